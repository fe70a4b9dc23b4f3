-- Seats a batch of shoppers, in order. Request: { group, fingerprint if opening it, user, name, units,
-- store, meta, marks? } each.
-- Reply: a seat, a refusal, or `ask_ledger` for a group that is not open or is a repeat.

local function answer(seat)
  return { Ok = { seated = { seat[NUMBER], seat[HELD_UNTIL_MS], seat[AMOUNT_FEN] } } }
end

local function refuse_seat(buy, group, user, units)
  local rules = buy.terms.group
  local _, taken = count_places(buy, group)
  if taken + places_of(buy, units) > group[SIZE] then
    return refuse('full', 'the group has ' .. group[SIZE] - taken .. ' places left')
  elseif buy.life.status ~= 'open' then
    return refuse_unless_open(buy)
  elseif (tonumber(redis.call('HGET', buy.keys.users, user)) or 0) + units > rules.max_per_user then
    return refuse('limit_reached', 'one shopper may have ' .. rules.max_per_user .. ' in this campaign')
  elseif buy.progress.taken + units > rules.stock then
    return refuse('sold_out', rules.stock - buy.progress.taken .. ' are left in stock')
  end
end

local function new_group(call, buy)
  local rules = buy.terms.group
  local expires_at_ms = earliest(call.now_ms + rules.expires_in_s * 1000, buy.terms.ends_at_ms)
  return { rules.size, rules.min_size or rules.size, expires_at_ms, {} }
end

local function seat_one(call, buy, request)
  local id, fingerprint, user, name, units, store, meta = unpack(request, 1, 7)
  local rules, progress = buy.terms.group, buy.progress
  local group
  if not fingerprint then
    group = open_group(call, buy, id)
  elseif redis.call('HEXISTS', buy.keys.opened, id) == 0 then
    group = new_group(call, buy)
  end
  if not group then return { Ok = 'ask_ledger' } end
  local seat = find_seat(group, USER, user)
  if seat then return answer(seat) end
  local refusal = refuse_seat(buy, group, user, units)
    or refuse_marks(call, buy.keys.marks, 'j', buy.terms.join_caps, request[8])
  if refusal then return refusal end

  progress.last_seat = progress.last_seat + 1
  if fingerprint then
    call.groups[id] = group
    redis.call('HSET', buy.keys.opened, id, '1')
    local fact = { id, progress.last_seat, group[SIZE], group[MIN_SIZE], group[EXPIRES_AT_MS], fingerprint }
    record(call, { opened = fact })
  end
  local amount_fen = units * (fingerprint and rules.leader_price_fen or rules.price_fen)
  local held_until_ms = amount_fen > 0 and math.min(call.now_ms + rules.hold_s * 1000, group[EXPIRES_AT_MS]) or 0
  seat = { progress.last_seat, user, units, held_until_ms, amount_fen }
  table.insert(group[SEATS], seat)
  take_stock(buy, user, units)
  record(call, { seated = { id, seat[NUMBER], user, name, units, amount_fen, held_until_ms, store, meta } })
  end_if_decided(call, buy, id, group)
  return answer(seat)
end

return group_transition(function(call, buy, requests)
  local answers = {}
  for index, request in ipairs(requests) do answers[index] = seat_one(call, buy, request) end
  return answers
end)
