-- Gives a batch of users a share each, in order. Request: the caps, and
-- { user, name, avatar, chat, marks? } each.
-- Reply: an amount each; -1 past a cap; or 0, and the packet's committed state says why.

return packet_transition(function(call, packet, request)
  local caps, grabbers = request[1], request[2]
  local state, keys, users = packet.state, packet.keys, {}
  for index, grabber in ipairs(grabbers) do users[index] = grabber[1] end
  local earlier = redis.call('HMGET', keys.grabs, unpack(users))
  local shares = state.status == 'open' and redis.call('LRANGE', keys.shares, 0, #grabbers) or {}
  local add_grab, write_grabs = collector('HSET', keys.grabs)

  local amounts, given, taken = {}, {}, 0
  for index, grabber in ipairs(grabbers) do
    local user, chat = grabber[1], grabber[4]
    local amount = tonumber(earlier[index]) or given[user]
    local is_in_chat = chat ~= '' and (packet.awaits_chat or chat == state.chat)
    local may_grab = not amount and taken < #shares and (is_in_chat or state.chat == '' and not packet.awaits_chat)
    if may_grab and refuse_marks(call, keys.marks, 'g', caps, grabber[5]) then
      amount = -1
    elseif may_grab then
      if packet.awaits_chat then state.chat, packet.awaits_chat = chat, false end
      taken = taken + 1
      amount = tonumber(shares[taken])
      given[user], state.grabbed, state.grabbed_fen = amount, state.grabbed + 1, state.grabbed_fen + amount
      add_grab(user, shares[taken])
      record(call, { grabbed = { state.grabbed, user, amount, grabber[2], grabber[3] } })
    end
    amounts[index] = amount or 0
  end
  write_grabs()
  redis.call('LTRIM', keys.shares, taken, -1)
  if taken > 0 and taken == #shares then state.status = 'emptied' end
  return amounts
end)
