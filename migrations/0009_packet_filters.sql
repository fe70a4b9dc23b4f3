CREATE INDEX packets_by_user_status ON packets (user_id, status, created_at_ms, id);
