-- Loads one chunk of a group campaign from the ledger. The header comes first.

local restore = {}

function restore.groups(_, shop, rows)
  for _, row in ipairs(rows) do write_group(shop, row[1], row[2]) end
end

function restore.opened(_, shop, rows)
  for _, row in ipairs(rows) do redis.call('HSET', shop.keys.opened, row[2], '1') end
end

function restore.users(_, shop, rows)
  for _, row in ipairs(rows) do redis.call('HINCRBY', shop.keys.users, row[2], row[3]) end
end

function restore.marks(_, shop, rows)
  restore_marks(shop.keys.marks, rows)
end

return load_campaign_chunk(LAYOUT, restore, save_shop)
