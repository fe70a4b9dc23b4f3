-- Boosts a batch of tickets. Request: { ticket number, helper, helper's name, only asking?, marks? } each.
-- Reply: { from rank, to rank } or a refusal each.

-- `pair` names the owner and the helper.
local function refuse_boost(queue, known, ticket, helper, pair)
  local rule = queue.terms.queue.boost
  if not ticket or ticket.status ~= 'waiting' or is_over(queue) then
    return refuse('not_waiting', 'this ticket is no longer waiting')
  elseif not rule then
    return refuse('not_eligible', 'this campaign has no boosts')
  elseif ticket.user == helper then
    return refuse('self_boost', 'you cannot boost your own ticket')
  elseif known.boosts[pair] then
    return refuse('already_boosted', 'you have already boosted this friend')
  elseif ticket.received >= rule.max_per_ticket then
    return refuse('limit_reached', 'this ticket has had all the boosts that it may')
  elseif (tonumber(known.helpers[helper]) or 0) >= rule.max_per_helper then
    return refuse('limit_reached', 'you have given all the boosts that you may')
  end
  return refuse_unless_open(queue)
end

local function boost(call, queue, ticket, helper, helper_name)
  local rule, from_rank = queue.terms.queue.boost, rank_of(queue, ticket)
  local key, to_rank
  if rule.seconds then
    key = lower_order_key(queue, ticket.member, rule.seconds * 1000000)
    to_rank = rank_of(queue, ticket)
  else
    to_rank = math.max(from_rank - rule.places, 1)
    key = to_rank < from_rank and move_to_rank(call, queue, ticket, to_rank) or order_key_of(queue, ticket.member)
  end
  ticket.boosts, ticket.received = ticket.boosts + 1, ticket.received + 1
  grade(call, queue, ticket, key)
  local fact = { ticket.number, ticket.user, helper, helper_name, key, ticket.boosts, from_rank, to_rank }
  record(call, { boosted = fact })
  return { Ok = { from_rank, to_rank } }
end

local function fields_of(key, names)
  local values = {}
  for index, value in ipairs(redis.call('HMGET', key, unpack(names))) do
    values[names[index]] = value
  end
  return values
end

-- A call to Redis costs more than what it does, so each hash is read once and written once.
return queue_transition(function(call, queue, requests)
  local keys, members, helpers, pair_names, tickets = queue.keys, {}, {}, {}, {}
  for index, request in ipairs(requests) do
    members[index], helpers[index] = member_of(request[1]), request[2]
  end
  for index, packed in ipairs(redis.call('HMGET', keys.tickets, unpack(members))) do
    local member = members[index]
    tickets[member] = tickets[member] or unpack_ticket(queue, member, packed)
    pair_names[index] = packed and tickets[member].user .. '\0' .. helpers[index] or ''
  end
  local known = { boosts = fields_of(keys.boosts, pair_names), helpers = fields_of(keys.helpers, helpers) }
  local add_ticket, write_tickets = collector('HSET', keys.tickets)
  local add_boost, write_boosts = collector('HSET', keys.boosts)
  local add_helper, write_helpers = collector('HSET', keys.helpers)

  local answers = {}
  for index, request in ipairs(requests) do
    local ticket, helper, pair, is_asking = tickets[members[index]], request[2], pair_names[index], request[4]
    answers[index] = refuse_boost(queue, known, ticket, helper, pair)
      or refuse_marks(call, keys.marks, 'b', queue.terms.boost_caps, request[5], ticket.number, is_asking)
      or is_asking and { Ok = { 0, 0 } }
    if not answers[index] then
      answers[index] = boost(call, queue, ticket, helper, request[3])
      known.boosts[pair], known.helpers[helper] = true, (tonumber(known.helpers[helper]) or 0) + 1
      add_ticket(ticket.member, pack_ticket(ticket))
      add_boost(pair, '1')
      add_helper(helper, digits(known.helpers[helper]))
    end
  end
  write_tickets()
  write_boosts()
  write_helpers()
  return answers
end)
