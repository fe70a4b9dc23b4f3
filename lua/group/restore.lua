-- Loads one chunk of a group campaign from the ledger. The header comes first.

local restore = {}

function restore.groups(shop, rows)
  for _, row in ipairs(rows) do write_group(shop, row[1], row[2]) end
end

function restore.opened(shop, rows)
  for _, row in ipairs(rows) do redis.call('HSET', shop.keys.opened, row[2], '1') end
end

function restore.users(shop, rows)
  for _, row in ipairs(rows) do redis.call('HINCRBY', shop.keys.users, row[2], row[3]) end
end

function restore.marks(shop, rows)
  restore_marks(shop.keys.marks, rows)
end

return load_chunk(function(call, chunk)
  local part, rows = next(chunk)
  local shop = part == 'header' and rows or open_entity(call, LAYOUT)
  if shop == MISSING or shop == DAMAGED then return DAMAGED end
  shop.keys = named_keys(call, LAYOUT)
  if part ~= 'header' then restore[part](shop, rows) end
  save_shop(call, shop)
end)
