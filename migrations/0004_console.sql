-- `version` rises whenever the account's tokens are to stop working. The hashes are '' when there is none.
CREATE TABLE IF NOT EXISTS staff_accounts (
    login VARCHAR(64) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    role VARCHAR(16) NOT NULL,
    stores TEXT NOT NULL,
    disabled BIGINT NOT NULL,
    version BIGINT NOT NULL,
    password_hash VARCHAR(256) NOT NULL,
    code_hash VARCHAR(64) NOT NULL,
    code_expires_at_ms BIGINT NOT NULL
) /* table options */;

-- Also for logins that do not exist, so that a wait gives nothing away.
CREATE TABLE IF NOT EXISTS sign_in_failures (
    login_hash VARCHAR(64) NOT NULL PRIMARY KEY,
    failures BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    UNIQUE (at_ms, login_hash)
) /* table options */;

CREATE TABLE IF NOT EXISTS staff_log (
    created_at_ms BIGINT NOT NULL,
    id VARCHAR(32) NOT NULL,
    user_id VARCHAR(128) NOT NULL,
    role VARCHAR(16) NOT NULL,
    op VARCHAR(64) NOT NULL,
    fields TEXT NOT NULL,
    reason VARCHAR(256) NOT NULL,
    refusal VARCHAR(32) NOT NULL DEFAULT '',
    PRIMARY KEY (created_at_ms, id),
    UNIQUE (user_id, created_at_ms, id)
) /* table options */;

CREATE TABLE IF NOT EXISTS leaders (
    user_id VARCHAR(128) NOT NULL PRIMARY KEY,
    name VARCHAR(128) NOT NULL,
    created_at_ms BIGINT NOT NULL
) /* table options */;

-- `id` is a keyed hash of the kind and the value.
CREATE TABLE IF NOT EXISTS risk_entries (
    id VARCHAR(32) NOT NULL PRIMARY KEY,
    kind VARCHAR(16) NOT NULL,
    label VARCHAR(128) NOT NULL,
    list VARCHAR(16) NOT NULL,
    note VARCHAR(256) NOT NULL,
    created_at_ms BIGINT NOT NULL
) /* table options */;

-- The accounts that an entity has seen on a device, phone or address, all as keyed hashes.
CREATE TABLE IF NOT EXISTS risk_marks (
    entity VARCHAR(64) NOT NULL,
    mark VARCHAR(16) NOT NULL,
    holder VARCHAR(8) NOT NULL,
    refused BIGINT NOT NULL,
    PRIMARY KEY (entity, refused, mark, holder)
) /* table options */;

-- `ticket` is 0 for an alert that flags none. `id` follows from what raised it.
CREATE TABLE IF NOT EXISTS alerts (
    campaign BIGINT NOT NULL,
    ticket BIGINT NOT NULL,
    id VARCHAR(32) NOT NULL,
    rule VARCHAR(32) NOT NULL,
    status VARCHAR(16) NOT NULL,
    created_at_ms BIGINT NOT NULL,
    PRIMARY KEY (campaign, ticket, id),
    UNIQUE (id),
    UNIQUE (created_at_ms, id)
) /* table options */;

-- Counts by the quarter of an hour, which fits the midnight of every time zone.
CREATE TABLE IF NOT EXISTS tallies (
    at_ms BIGINT NOT NULL,
    campaign BIGINT NOT NULL,
    store VARCHAR(64) NOT NULL,
    figure VARCHAR(32) NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (at_ms, campaign, store, figure),
    UNIQUE (campaign, at_ms, store, figure)
) /* table options */;

-- The same by the minute, for the last hour.
CREATE TABLE IF NOT EXISTS recent_tallies (
    campaign BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    figure VARCHAR(32) NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (campaign, at_ms, figure)
) /* table options */;

-- Who has viewed or shared a campaign, or (as `helped`, in campaign 0) came as a helper without a ticket.
CREATE TABLE IF NOT EXISTS visits (
    user_id VARCHAR(128) NOT NULL,
    campaign BIGINT NOT NULL,
    act VARCHAR(16) NOT NULL,
    PRIMARY KEY (user_id, campaign, act)
) /* table options */;

CREATE INDEX payments_by_time ON payments (created_at_ms, id);
CREATE INDEX transfers_by_time ON transfers (kind, created_at_ms, id);
CREATE INDEX rewards_by_time ON rewards (created_at_ms, id);
CREATE INDEX rewards_by_campaign ON rewards (campaign, created_at_ms, id);
CREATE INDEX postings_by_time ON postings (at_ms, number);
CREATE INDEX redemptions_by_time ON redemptions (at_ms, id);
CREATE INDEX orders_by_time ON orders (at_ms, user_id, amount_fen, store, refunded_at_ms);
