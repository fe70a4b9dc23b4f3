-- A group campaign's counters. `seq` is that of the last journal entry that changed it.
CREATE TABLE IF NOT EXISTS group_campaigns (
    campaign BIGINT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL,
    life TEXT NOT NULL,
    last_seat BIGINT NOT NULL,
    taken BIGINT NOT NULL
) /* table options */;

-- `number` is that of the seat that opened it.
CREATE TABLE IF NOT EXISTS buying_groups (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    campaign BIGINT NOT NULL,
    number BIGINT NOT NULL,
    size BIGINT NOT NULL,
    min_size BIGINT NOT NULL,
    fingerprint VARCHAR(64) NOT NULL,
    opened_at_ms BIGINT NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL DEFAULT 'open',
    seq BIGINT NOT NULL DEFAULT 0,
    ended_at_ms BIGINT NOT NULL DEFAULT 0,
    UNIQUE (campaign, number),
    UNIQUE (campaign, status, ended_at_ms, number)
) /* table options */;

-- A seat is held, paid, lapsed or left; the end of its group does not change a paid one.
-- `payment` is the cashier's and `order_id` the merchant's; either may be ''.
-- `refund_reason` is '' until the seat's money is to go back.
CREATE TABLE IF NOT EXISTS seats (
    group_id VARCHAR(32) NOT NULL,
    number BIGINT NOT NULL,
    campaign BIGINT NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    name VARCHAR(128) NOT NULL,
    units BIGINT NOT NULL,
    amount_fen BIGINT NOT NULL,
    store VARCHAR(64) NOT NULL,
    meta TEXT NOT NULL,
    payment VARCHAR(32) NOT NULL,
    joined_at_ms BIGINT NOT NULL,
    held_until_ms BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL,
    order_id VARCHAR(128) NOT NULL DEFAULT '',
    refund_reason VARCHAR(32) NOT NULL DEFAULT '',
    PRIMARY KEY (group_id, number),
    UNIQUE (user_id, joined_at_ms, campaign, number)
) /* table options */;

-- `id` follows from what earned the reward. `terms` is JSON. `campaign` is 0 for a batch's.
-- One that is `available` after `expires_at_ms` has expired.
CREATE TABLE IF NOT EXISTS rewards (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    code VARCHAR(16) NOT NULL UNIQUE,
    user_id VARCHAR(128) NOT NULL,
    campaign BIGINT NOT NULL,
    source VARCHAR(16) NOT NULL,
    terms TEXT NOT NULL,
    created_at_ms BIGINT NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL,
    redemption VARCHAR(32) NOT NULL DEFAULT '',
    UNIQUE (user_id, created_at_ms, id)
) /* table options */;

-- Kept when it is reversed. `id` follows from the request's key, and `reversal` from that of the reversal.
CREATE TABLE IF NOT EXISTS redemptions (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    reward VARCHAR(32) NOT NULL,
    fingerprint VARCHAR(64) NOT NULL,
    staff VARCHAR(128) NOT NULL,
    store VARCHAR(64) NOT NULL,
    order_id VARCHAR(128) NOT NULL,
    order_fen BIGINT NOT NULL,
    discount_fen BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    reversal VARCHAR(32) NOT NULL DEFAULT '',
    reversed_at_ms BIGINT NOT NULL DEFAULT 0,
    UNIQUE (order_id, id),
    UNIQUE (reward, id)
) /* table options */;

-- Rewards that were used although the order that earned them was refunded.
CREATE TABLE IF NOT EXISTS reward_flags (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    created_at_ms BIGINT NOT NULL,
    UNIQUE (created_at_ms, id)
) /* table options */;

CREATE TABLE IF NOT EXISTS point_spends (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    fingerprint VARCHAR(64) NOT NULL,
    points_left BIGINT NOT NULL
) /* table options */;

-- The merchant's own orders. One that was refunded before it was reported has the user ''.
CREATE TABLE IF NOT EXISTS orders (
    id VARCHAR(128) NOT NULL PRIMARY KEY,
    user_id VARCHAR(128) NOT NULL,
    amount_fen BIGINT NOT NULL,
    store VARCHAR(64) NOT NULL,
    at_ms BIGINT NOT NULL,
    refunded_at_ms BIGINT NOT NULL DEFAULT 0,
    UNIQUE (user_id, at_ms, id)
) /* table options */;

CREATE TABLE IF NOT EXISTS batches (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    fingerprint VARCHAR(64) NOT NULL,
    title VARCHAR(128) NOT NULL,
    offer TEXT NOT NULL,
    created_at_ms BIGINT NOT NULL,
    user_count BIGINT NOT NULL,
    issued BIGINT NOT NULL,
    UNIQUE (created_at_ms, id)
) /* table options */;

-- The users still to be issued to, as JSON lists. A chunk is deleted as it is issued.
CREATE TABLE IF NOT EXISTS batch_chunks (
    batch VARCHAR(32) NOT NULL,
    number BIGINT NOT NULL,
    users TEXT NOT NULL,
    PRIMARY KEY (batch, number)
) /* table options */;

-- `status` is the HTTP status, or 0 without an answer. `id` tells attempts of one millisecond apart.
CREATE TABLE IF NOT EXISTS deliveries (
    created_at_ms BIGINT NOT NULL,
    id VARCHAR(32) NOT NULL,
    endpoint VARCHAR(32) NOT NULL,
    seq BIGINT NOT NULL,
    kind VARCHAR(32) NOT NULL,
    attempt BIGINT NOT NULL,
    status BIGINT NOT NULL,
    cause VARCHAR(512) NOT NULL,
    PRIMARY KEY (created_at_ms, id)
) /* table options */;
