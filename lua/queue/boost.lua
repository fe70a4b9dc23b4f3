-- Boosts a batch of tickets. Request: { ticket number, helper, helper's name, only asking?, marks? } each.
-- Reply: { from rank, to rank } or a refusal each.

local function pair_of(ticket, helper)
  return ticket.user .. '\0' .. helper
end

local function refuse_boost(queue, ticket, helper)
  local rule = queue.terms.queue.boost
  if not ticket or ticket.status ~= 'waiting' or is_over(queue) then
    return refuse('not_waiting', 'this ticket is no longer waiting')
  elseif not rule then
    return refuse('not_eligible', 'this campaign has no boosts')
  elseif ticket.user == helper then
    return refuse('self_boost', 'you cannot boost your own ticket')
  elseif redis.call('HEXISTS', queue.keys.boosts, pair_of(ticket, helper)) == 1 then
    return refuse('already_boosted', 'you have already boosted this friend')
  elseif ticket.received >= rule.max_per_ticket then
    return refuse('limit_reached', 'this ticket has had all the boosts that it may')
  elseif (tonumber(redis.call('HGET', queue.keys.helpers, helper)) or 0) >= rule.max_per_helper then
    return refuse('limit_reached', 'you have given all the boosts that you may')
  end
  return refuse_unless_open(queue)
end

local function boost(call, queue, ticket, helper, helper_name)
  local rule, from_rank = queue.terms.queue.boost, rank_of(queue, ticket)
  local key, to_rank
  if rule.seconds then
    key = order_key_of(queue, ticket.member) - rule.seconds * 1000000
    set_order_key(queue, ticket.member, key)
    to_rank = rank_of(queue, ticket)
  else
    to_rank = math.max(from_rank - rule.places, 1)
    key = to_rank < from_rank and move_to_rank(call, queue, ticket, to_rank) or order_key_of(queue, ticket.member)
  end
  ticket.boosts, ticket.received = ticket.boosts + 1, ticket.received + 1
  write_ticket(queue, ticket)
  grade(call, queue, ticket, key)
  redis.call('HSET', queue.keys.boosts, pair_of(ticket, helper), '1')
  redis.call('HINCRBY', queue.keys.helpers, helper, '1')
  local fact = { ticket.number, ticket.user, helper, helper_name, key, ticket.boosts, from_rank, to_rank }
  record(call, { boosted = fact })
  return { Ok = { from_rank, to_rank } }
end

return queue_transition(function(call, queue, requests)
  local answers = {}
  for index, request in ipairs(requests) do
    local ticket, helper, helper_name, is_asking = read_ticket(queue, request[1]), request[2], request[3], request[4]
    answers[index] = refuse_boost(queue, ticket, helper)
      or refuse_marks(call, queue.keys.marks, 'b', queue.terms.boost_caps, request[5], ticket.number, is_asking)
      or is_asking and { Ok = { 0, 0 } }
      or boost(call, queue, ticket, helper, helper_name)
  end
  return answers
end)
