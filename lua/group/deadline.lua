-- Lapses the holds and ends the groups that are due, up to a chunk of seats.

local CHUNK = 500

return group_transition(function(call, shop)
  local due_by_ms, budget = is_over(shop) and '+inf' or call.now_ms, CHUNK
  for _, id in ipairs(redis.call('ZRANGE', shop.keys.due, '-inf', due_by_ms, 'BYSCORE', 'LIMIT', 0, CHUNK)) do
    -- A seat takes about 40 bytes.
    budget = budget - math.ceil(redis.call('HSTRLEN', shop.keys.groups, id) / 40)
    open_group(call, shop, id)
    if budget <= 0 then break end
  end
  return true
end)
