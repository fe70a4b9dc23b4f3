-- Joins a batch of shoppers, in order.
-- Request: the lists of their users, names, orders and marks. An order's `fault` is what the ledger
-- holds against it. Reply: `Joined` in `src/queue/joining.rs`.
-- A rush spends most of its time in Redis on tables and calls, so a new ticket makes few of either.

local function refuse_order(queue, order)
  local min_spend_fen = queue.terms.queue.min_spend_fen
  if not order then
    return min_spend_fen and refuse('not_eligible', 'joining takes an order of at least ' .. min_spend_fen .. ' fen')
  elseif order.fault then
    return refuse('not_eligible', order.fault)
  elseif order.amount_fen < (min_spend_fen or 0) then
    return refuse('not_eligible', 'the order is below the minimum spend of ' .. min_spend_fen .. ' fen')
  elseif redis.call('HEXISTS', queue.keys.orders, order.id) == 1 then
    return refuse('not_eligible', 'this order has already qualified a ticket')
  end
end

local function refuse_shopper(call, queue, user, earlier)
  if earlier and (earlier.status == 'won' or earlier.status == 'disqualified') then
    return refuse('not_eligible', earlier.status == 'won' and 'you have already won' or 'you were disqualified')
  elseif has_reached_series_cap(call, queue, user) then
    return refuse('not_eligible', 'you have won as often as this series allows')
  end
end

return queue_transition(function(call, queue, request)
  local users, names, orders, marks = unpack(request)
  local keys, terms, progress = queue.keys, queue.terms, queue.progress
  local numbers = redis.call('HMGET', keys.users, unpack(users))
  local closed, gone = refuse_unless_open(queue), progress.last_number - redis.call('ZCARD', keys.order)
  local is_choosy = terms.max_wins or terms.queue.min_spend_fen
  local is_tracked = has_thresholds(terms.queue) or terms.queue.idle_timeout_s
  local add_user, write_users = collector('HSET', keys.users)
  local add_ticket, write_tickets = collector('HSET', keys.tickets)
  local add_place, write_places = collector('ZADD', keys.order)

  local function new_ticket(earlier, member)
    return {
      member = member, status = 'waiting', boosts = 0, joined_at_ms = call.now_ms,
      attempt = earlier and earlier.attempt + 1 or 1, received = earlier and earlier.received or 0,
    }
  end
  local first_state = pack_ticket_state(new_ticket())

  -- Returns the new ticket's rank.
  local function issue(user, name, order, earlier)
    local number, key = progress.last_number + 1, key_at_back(call, queue)
    local member = member_of(number)
    local ticket = (earlier or is_tracked) and new_ticket(earlier, member)
    progress.last_number = number
    add_user(user, member)
    add_ticket(member, cmsgpack.pack(user) .. (earlier and pack_ticket_state(ticket) or first_state))
    add_place(digits(key), member)
    if is_tracked then
      grade(call, queue, ticket, key)
      mark_seen(call, queue, ticket)
    end
    record(call, { joined = { number, user, earlier and ticket.attempt or 1, name, key } })
    if order then
      redis.call('HSET', keys.orders, order.id, 1)
      record(call, { ordered = { number, order.id, order.amount_fen, order.store } })
    end
    return number - gone
  end

  local ranks, others, issued = {}, {}, {}
  for index, user in ipairs(users) do
    local earlier, order = numbers[index] and read_ticket(queue, numbers[index]), orders[index]
    local other
    if earlier and earlier.status == 'waiting' and queue.life.status ~= 'ended' then
      mark_seen(call, queue, earlier)
      other = { Ok = { earlier.number, rank_of(queue, earlier), earlier.boosts, earlier.joined_at_ms } }
    elseif not issued[user] then
      other = closed
        or (earlier or order or is_choosy)
          and (refuse_shopper(call, queue, user, earlier) or refuse_order(queue, order))
        or marks[index] and refuse_marks(call, keys.marks, 'j', terms.join_caps, marks[index])
      if not other then issued[user] = issue(user, names[index], order, earlier) end
    end
    ranks[index] = issued[user] or 0
    if other then others[#others + 1] = other end
  end
  write_users()
  write_tickets()
  write_places()
  return { ranks, others, gone, call.now_ms, { terms, queue.life, progress } }
end)
