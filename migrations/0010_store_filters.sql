-- Only a hint: an earlier version leaves it at 0.
ALTER TABLE campaign_stores ADD COLUMN has_ended BIGINT NOT NULL DEFAULT 0;
UPDATE campaign_stores SET has_ended = 1 WHERE campaign IN (SELECT number FROM campaigns WHERE status = 'ended');
CREATE INDEX live_campaigns_by_store ON campaign_stores (store, has_ended, campaign);

-- Each start adds the boards that an earlier version paired.
CREATE TABLE IF NOT EXISTS board_stores (
    store VARCHAR(64) NOT NULL,
    board VARCHAR(128) NOT NULL,
    PRIMARY KEY (store, board)
) /* table options */;

-- The general events that hold a user's `meta`, as far as erasures have read them.
CREATE TABLE IF NOT EXISTS event_mentions (
    user_id VARCHAR(128) NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (user_id, seq)
) /* table options */;
