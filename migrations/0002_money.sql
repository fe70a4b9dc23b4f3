-- `id` names the job's cause, so the same cause never makes two. A parked job is due at the end of time.
CREATE TABLE IF NOT EXISTS jobs (
    lane VARCHAR(64) NOT NULL,
    id VARCHAR(64) NOT NULL,
    due_at_ms BIGINT NOT NULL,
    failures BIGINT NOT NULL DEFAULT 0,
    cause VARCHAR(512) NOT NULL DEFAULT '',
    PRIMARY KEY (lane, id),
    UNIQUE (lane, due_at_ms, id)
) /* table options */;

-- Postings and their entries are only ever added. The entries of a posting sum to zero.
CREATE TABLE IF NOT EXISTS postings (
    number BIGINT NOT NULL PRIMARY KEY,
    kind VARCHAR(32) NOT NULL,
    reference VARCHAR(128) NOT NULL,
    at_ms BIGINT NOT NULL
) /* table options */;

CREATE TABLE IF NOT EXISTS entries (
    account VARCHAR(160) NOT NULL,
    posting BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (account, posting)
) /* table options */;

CREATE TABLE IF NOT EXISTS accounts (
    id VARCHAR(160) NOT NULL PRIMARY KEY,
    balance BIGINT NOT NULL
) /* table options */;

-- Money coming in. `purpose` names the activity that it is for, and `subject` the thing there.
-- `params` is the cashier's JSON for the client, or '' until the cashier has answered.
CREATE TABLE IF NOT EXISTS payments (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    user_id VARCHAR(128) NOT NULL,
    amount_fen BIGINT NOT NULL,
    purpose VARCHAR(16) NOT NULL,
    subject VARCHAR(64) NOT NULL,
    created_at_ms BIGINT NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    status VARCHAR(16) NOT NULL DEFAULT 'pending',
    params TEXT NOT NULL,
    transaction_id VARCHAR(128) NOT NULL DEFAULT '',
    paid_at_ms BIGINT NOT NULL DEFAULT 0
) /* table options */;

-- Money going out: a refund of the payment `reference`, a withdrawal by the user `reference`, or a
-- grab of the packet `reference`, paid to the merchant's wallet. The cashier knows it by `id` and `attempt`.
CREATE TABLE IF NOT EXISTS transfers (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    kind VARCHAR(16) NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    amount_fen BIGINT NOT NULL,
    reference VARCHAR(128) NOT NULL,
    reason VARCHAR(32) NOT NULL,
    created_at_ms BIGINT NOT NULL,
    status VARCHAR(24) NOT NULL DEFAULT 'pending',
    attempt BIGINT NOT NULL DEFAULT 0,
    params TEXT NOT NULL,
    transaction_id VARCHAR(128) NOT NULL DEFAULT '',
    ended_at_ms BIGINT NOT NULL DEFAULT 0,
    UNIQUE (kind, reference, created_at_ms, id)
) /* table options */;

-- `seq` is that of the last journal entry that changed the packet. `chat` is '' while it is unbound.
CREATE TABLE IF NOT EXISTS packets (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    part BIGINT NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    payment VARCHAR(32) NOT NULL,
    total_fen BIGINT NOT NULL,
    share_count BIGINT NOT NULL,
    spec TEXT NOT NULL,
    created_at_ms BIGINT NOT NULL,
    chat VARCHAR(256) NOT NULL,
    status VARCHAR(16) NOT NULL DEFAULT 'unpaid',
    seq BIGINT NOT NULL DEFAULT 0,
    expires_at_ms BIGINT NOT NULL DEFAULT 0,
    grabbed BIGINT NOT NULL DEFAULT 0,
    grabbed_fen BIGINT NOT NULL DEFAULT 0,
    UNIQUE (user_id, created_at_ms, id),
    UNIQUE (status, part, id)
) /* table options */;

-- A JSON list of amounts, in the order in which they are grabbed.
CREATE TABLE IF NOT EXISTS packet_shares (
    packet VARCHAR(32) NOT NULL PRIMARY KEY,
    shares TEXT NOT NULL
) /* table options */;

-- One claim a share, and one claim a user. `share` counts from 1.
CREATE TABLE IF NOT EXISTS grabs (
    packet VARCHAR(32) NOT NULL,
    share BIGINT NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    amount_fen BIGINT NOT NULL,
    name VARCHAR(128) NOT NULL,
    avatar VARCHAR(512) NOT NULL,
    at_ms BIGINT NOT NULL,
    PRIMARY KEY (packet, share),
    UNIQUE (packet, user_id)
) /* table options */;
