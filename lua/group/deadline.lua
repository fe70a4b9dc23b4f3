-- Lapses the holds and ends the groups that are due, up to a chunk of seats.

local CHUNK = 500

return group_transition(function(call, buy)
  local due_by_ms = is_over(buy) and '+inf' or call.now_ms
  for _, id in ipairs(redis.call('ZRANGE', buy.keys.due, '-inf', due_by_ms, 'BYSCORE', 'LIMIT', 0, CHUNK)) do
    open_group(call, buy, id)
    if call.seats_read >= CHUNK then break end
  end
  return true
end)
