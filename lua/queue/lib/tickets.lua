-- A queue's keys, and the tickets in them.

local LAYOUT = {
  { 'order', 'ZCARD' }, -- waiting tickets, by order key
  { 'tickets', 'HLEN' }, -- number: the ticket
  { 'users', 'HLEN' }, -- user: their latest ticket's number
  { 'boosts', 'HLEN' }, -- each pair of an owner and a helper
  { 'helpers', 'HLEN' }, -- helper: boosts given
  { 'keys', 'HLEN' }, -- request key: its fingerprint and result
  { 'orders', 'HLEN' }, -- each order that qualified a ticket
  { 'ready', 'ZCARD' }, -- with thresholds: the tickets that meet them, by order key
  { 'ripening', 'ZCARD' }, -- those that only have to wait, by when they will have
  { 'seen', 'ZCARD' }, -- with an idle timeout: waiting tickets, by when they were last seen
  { 'marks', 'HLEN' }, -- the accounts on each device, phone and address
}

-- What one script may work through. Its commit holds up the whole partition.
local CHUNK = 125

-- After the layout's keys comes the series' hash of wins by user. Its field '' is always there.
local function series_wins_key(call)
  return call.keys[#LAYOUT + 2]
end

local function has_reached_series_cap(call, queue, user)
  local max_wins = queue.terms.max_wins
  return max_wins and (tonumber(redis.call('HGET', series_wins_key(call), user)) or 0) >= max_wins
end

-- Of fixed width, so that tickets with equal order keys sort by number.
local function member_of(number)
  return string.format('%09d', number)
end

-- What follows the user in a packed ticket.
local function pack_ticket_state(ticket)
  return cmsgpack.pack(
    ticket.status, ticket.attempt, ticket.boosts, ticket.received, ticket.joined_at_ms, ticket.was_near)
end

local function pack_ticket(ticket)
  return cmsgpack.pack(ticket.user) .. pack_ticket_state(ticket)
end

-- `received` also counts the boosts of the user's earlier tickets.
local function unpack_ticket(queue, member, packed)
  if not packed then return nil end
  local user, status, attempt, boosts, received, joined_at_ms, was_near = cmsgpack.unpack(packed)
  local number = tonumber(member)
  if status == 'waiting' and number <= queue.progress.cleared_through then status = 'missed' end
  return {
    number = number, member = member, user = user, status = status, attempt = attempt,
    boosts = boosts, received = received, joined_at_ms = joined_at_ms, was_near = was_near,
  }
end

local function read_ticket(queue, number)
  local member = member_of(number)
  return unpack_ticket(queue, member, redis.call('HGET', queue.keys.tickets, member))
end

local function write_ticket(queue, ticket)
  redis.call('HSET', queue.keys.tickets, ticket.member, pack_ticket(ticket))
end

local function rank_of(queue, ticket)
  return redis.call('ZRANK', queue.keys.order, ticket.member) + 1
end

local function order_key_of(queue, member)
  return tonumber(redis.call('ZSCORE', queue.keys.order, member))
end

local function has_thresholds(rules)
  return (rules.release.min_wait_s or 0) > 0 or (rules.release.min_boosts or 0) > 0
end

local function boost_seconds(rules)
  return rules.boost and rules.boost.seconds
end

-- A closing queue judges its tickets as of its end.
local function judged_at_ms(call, queue)
  return queue.life.status == 'closing' and queue.life.since_ms or call.now_ms
end

-- Puts a waiting ticket in `ready`, `ripening` or neither. A ticket only ever moves towards `ready`.
local function grade(call, queue, ticket, order_key)
  local rules = queue.terms.queue
  if not has_thresholds(rules) or ticket.boosts < (rules.release.min_boosts or 0) then return end
  local wait_s = (rules.release.min_wait_s or 0) - ticket.boosts * (boost_seconds(rules) or 0)
  local ripe_at_ms = ticket.joined_at_ms + wait_s * 1000
  if ripe_at_ms > judged_at_ms(call, queue) then
    redis.call('ZADD', queue.keys.ripening, ripe_at_ms, ticket.member)
  else
    redis.call('ZREM', queue.keys.ripening, ticket.member)
    redis.call('ZADD', queue.keys.ready, order_key, ticket.member)
  end
end

local function mark_seen(call, queue, ticket)
  if queue.terms.queue.idle_timeout_s then redis.call('ZADD', queue.keys.seen, call.now_ms, ticket.member) end
end

-- Takes a ticket out of the queue for good.
local function settle(call, queue, ticket, status)
  local keys, rules = queue.keys, queue.terms.queue
  redis.call('ZREM', keys.order, ticket.member)
  if has_thresholds(rules) then
    redis.call('ZREM', keys.ready, ticket.member)
    redis.call('ZREM', keys.ripening, ticket.member)
  end
  if rules.idle_timeout_s then redis.call('ZREM', keys.seen, ticket.member) end
  ticket.status = status
  write_ticket(queue, ticket)
  record(call, { settled = { ticket.number, ticket.user, status, status == 'won' and queue.progress.won or 0 } })
end
