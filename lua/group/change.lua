-- Pays, leaves or cancels, for a batch. Request: { action = { group, seat number or user, order } } each.
-- A request that finds nothing to do does nothing; its caller reads the outcome from the ledger.

local actions = {}

function actions.pay(call, buy, id, group, number, order)
  local seat = find_seat(group, NUMBER, number)
  if not seat or seat[HELD_UNTIL_MS] == 0 then return end
  seat[HELD_UNTIL_MS] = 0
  record(call, { paid = { id, number, order } })
  end_if_decided(call, buy, id, group)
end

function actions.leave(call, buy, id, group, user)
  local _, index = find_seat(group, USER, user)
  if not index then return end
  free_seat(call, buy, id, group, index, 'left')
  end_if_decided(call, buy, id, group)
end

function actions.cancel(call, buy, id, group)
  end_group(call, buy, id, group, 'cancelled')
end

return group_transition(function(call, buy, requests)
  for _, request in ipairs(requests) do
    local action, body = next(request)
    local group = open_group(call, buy, body[1])
    if group then actions[action](call, buy, body[1], group, body[2], body[3]) end
  end
  return true
end)
