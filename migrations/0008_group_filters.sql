CREATE INDEX groups_by_status ON buying_groups (campaign, status, number);
