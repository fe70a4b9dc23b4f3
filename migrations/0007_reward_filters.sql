-- For lists whose filters match few of many rows.

-- The terms are JSON that starts with the kind, and four letters tell the kinds apart.
ALTER TABLE rewards ADD COLUMN kind_prefix VARCHAR(4) GENERATED ALWAYS AS (SUBSTR(terms, 10, 4)) /* stored */;
CREATE INDEX rewards_by_status ON rewards (status, kind_prefix, created_at_ms, id);
CREATE INDEX rewards_by_campaign_status ON rewards (campaign, status, kind_prefix, created_at_ms, id);
-- Finds those that are to get the status `expired`.
CREATE INDEX rewards_by_expiry ON rewards (status, expires_at_ms);
DROP INDEX rewards_by_time /*! ON rewards */;
