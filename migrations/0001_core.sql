-- One text serves every database: each dialect replaces the comments that end a table.

CREATE TABLE IF NOT EXISTS settings (
    name VARCHAR(64) NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
) /* table options */;

CREATE TABLE IF NOT EXISTS counters (
    name VARCHAR(64) NOT NULL PRIMARY KEY,
    value BIGINT NOT NULL
) /* table options */;

-- The last journal entry that each partition has committed.
CREATE TABLE IF NOT EXISTS cursors (
    part BIGINT NOT NULL PRIMARY KEY,
    epoch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    call_id BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    loading BIGINT NOT NULL
) /* table options */;

-- Which call wrote each recent entry, for a node whose entry another node committed.
CREATE TABLE IF NOT EXISTS calls (
    part BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    call_id BIGINT NOT NULL,
    PRIMARY KEY (part, seq)
) /* table options */;

CREATE TABLE IF NOT EXISTS rejections (
    entity VARCHAR(128) NOT NULL PRIMARY KEY,
    part BIGINT NOT NULL,
    strikes BIGINT NOT NULL,
    cause TEXT NOT NULL,
    at_ms BIGINT NOT NULL
) /* table options */;

-- The user '' marks an event that belongs to no shopper.
CREATE TABLE IF NOT EXISTS events (
    seq BIGINT NOT NULL PRIMARY KEY,
    user_id VARCHAR(128) NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (user_id, seq)
) /* table options */;

-- A row without a spec only reserves the number: the campaign's creation has not committed.
-- `fingerprint` is that of the spec before any edit.
CREATE TABLE IF NOT EXISTS campaigns (
    id VARCHAR(64) NOT NULL PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
    part BIGINT NOT NULL,
    kind VARCHAR(16) NOT NULL,
    series VARCHAR(32) NOT NULL,
    max_wins BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL,
    version BIGINT NOT NULL,
    fingerprint VARCHAR(64) NOT NULL,
    spec TEXT,
    UNIQUE (status, part, number),
    UNIQUE (series, number)
) /* table options */;

-- The store '' stands for every store.
CREATE TABLE IF NOT EXISTS campaign_stores (
    campaign BIGINT NOT NULL,
    store VARCHAR(64) NOT NULL,
    PRIMARY KEY (campaign, store)
) /* table options */;

CREATE TABLE IF NOT EXISTS stores (
    id VARCHAR(64) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    address VARCHAR(256) NOT NULL
) /* table options */;

-- `due_at_ms` is when its next campaigns are to be made.
CREATE TABLE IF NOT EXISTS series (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    part BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL,
    version BIGINT NOT NULL,
    fingerprint VARCHAR(64) NOT NULL,
    spec TEXT NOT NULL,
    due_at_ms BIGINT NOT NULL,
    UNIQUE (status, due_at_ms, id)
) /* table options */;

CREATE TABLE IF NOT EXISTS series_wins (
    series VARCHAR(32) NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    campaign BIGINT NOT NULL,
    PRIMARY KEY (series, user_id, campaign)
) /* table options */;

-- The one campaign of a series in which an order may qualify.
CREATE TABLE IF NOT EXISTS series_orders (
    series VARCHAR(32) NOT NULL,
    order_id VARCHAR(128) NOT NULL,
    campaign BIGINT NOT NULL,
    PRIMARY KEY (series, order_id)
) /* table options */;

-- `stores` is a JSON list, empty for a board that was not paired here.
CREATE TABLE IF NOT EXISTS boards (
    id VARCHAR(128) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    stores TEXT NOT NULL,
    paired_at_ms BIGINT NOT NULL,
    revoked BIGINT NOT NULL
) /* table options */;

CREATE TABLE IF NOT EXISTS queues (
    campaign BIGINT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL,
    life TEXT NOT NULL,
    progress TEXT NOT NULL
) /* table options */;

-- `attempt` counts a user's tickets in a campaign, so the same join cannot be stored twice.
-- A ticket still `waiting` has missed if its campaign has ended or its queue was cleared since.
CREATE TABLE IF NOT EXISTS tickets (
    campaign BIGINT NOT NULL,
    number BIGINT NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    attempt BIGINT NOT NULL,
    name VARCHAR(128) NOT NULL,
    joined_at_ms BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL DEFAULT 'waiting',
    order_key BIGINT NOT NULL,
    boosts BIGINT NOT NULL DEFAULT 0,
    settled_at_ms BIGINT NOT NULL DEFAULT 0,
    win_number BIGINT NOT NULL DEFAULT 0,
    was_near BIGINT NOT NULL DEFAULT 0,
    undone_boosts BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (campaign, number),
    UNIQUE (user_id, campaign, attempt)
) /* table options */;

CREATE TABLE IF NOT EXISTS boosts (
    campaign BIGINT NOT NULL,
    owner_id VARCHAR(128) NOT NULL,
    helper_id VARCHAR(128) NOT NULL,
    helper_name VARCHAR(128) NOT NULL,
    ticket BIGINT NOT NULL,
    gained BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    PRIMARY KEY (campaign, owner_id, helper_id)
) /* table options */;

CREATE TABLE IF NOT EXISTS ticket_orders (
    campaign BIGINT NOT NULL,
    order_id VARCHAR(128) NOT NULL,
    ticket BIGINT NOT NULL,
    amount_fen BIGINT NOT NULL,
    store VARCHAR(64) NOT NULL,
    PRIMARY KEY (campaign, order_id),
    UNIQUE (order_id, campaign),
    UNIQUE (campaign, ticket, order_id)
) /* table options */;

CREATE TABLE IF NOT EXISTS request_keys (
    campaign BIGINT NOT NULL,
    request_key VARCHAR(64) NOT NULL,
    fingerprint VARCHAR(64) NOT NULL,
    result BIGINT NOT NULL,
    PRIMARY KEY (campaign, request_key)
) /* table options */;
