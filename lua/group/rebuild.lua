-- Loads one chunk of a group campaign from the ledger. The header comes first.

local rebuild = {}

function rebuild.groups(_, buy, rows)
  for _, row in ipairs(rows) do write_group(buy, row[1], row[2]) end
end

function rebuild.opened(_, buy, rows)
  for _, row in ipairs(rows) do redis.call('HSET', buy.keys.opened, row[2], '1') end
end

function rebuild.users(_, buy, rows)
  for _, row in ipairs(rows) do redis.call('HINCRBY', buy.keys.users, row[2], row[3]) end
end

function rebuild.marks(_, buy, rows)
  rebuild_marks(buy.keys.marks, rows)
end

return load_campaign_chunk(LAYOUT, rebuild, save_buy)
