-- Order keys: whole numbers that sort the queue. With boosts by seconds a key is an arrival time
-- in microseconds; otherwise keys are far apart, to leave room between them.

local function arrival_gap(queue)
  return boost_seconds(queue.terms.queue) and 8 or 2 ^ 26
end

local function key_at_back(call, queue)
  local key = queue.progress.last_key + arrival_gap(queue)
  if boost_seconds(queue.terms.queue) then key = math.max(key, call.now_us) end
  queue.progress.last_key = key
  return key
end

local function move_if_ready(queue, member, key)
  if has_thresholds(queue.terms.queue) then redis.call('ZADD', queue.keys.ready, 'XX', key, member) end
end

local function set_order_key(queue, member, key)
  redis.call('ZADD', queue.keys.order, digits(key), member)
  move_if_ready(queue, member, key)
end

-- Returns the new key.
local function lower_order_key(queue, member, amount)
  local key = tonumber(redis.call('ZADD', queue.keys.order, 'incr', digits(-amount), member))
  move_if_ready(queue, member, key)
  return key
end

-- A free key with `ahead` tickets before it. When that gap has run out, the nearest tickets are
-- spread evenly. A wider window must end up roomier, which keeps the cost of a boost small.
local function key_in_gap(call, queue, ahead)
  local waiting, gap, reach = redis.call('ZCARD', queue.keys.order), arrival_gap(queue), 0
  if ahead >= waiting then return key_at_back(call, queue) end
  while true do
    local first, last = math.max(ahead - reach, 0), math.min(ahead + reach, waiting) - 1
    local slots = last - first + 3
    -- The window and the ticket on either side of it, each as a member and a key.
    local start = math.max(first - 1, 0)
    local near = redis.call('ZRANGE', queue.keys.order, digits(start), digits(last + 1), 'WITHSCORES')
    local below, above = first > 0 and tonumber(near[2]), tonumber(near[2 * (last + 2 - start)])
    if not above then
      above = queue.progress.last_key + gap * slots
      queue.progress.last_key = above
    end
    below = below or tonumber(near[2]) - gap * slots
    local spacing = math.floor((above - below) / slots)
    if spacing >= math.max(math.min(16 * reach, gap / 4), 1) then
      for offset = 1, last - first + 1 do
        local member = near[2 * (first + offset - start) - 1]
        local key = below + spacing * (first + offset > ahead and offset + 1 or offset)
        set_order_key(queue, member, key)
        record(call, { moved = { tonumber(member), key } })
      end
      return below + spacing * (ahead - first + 1)
    end
    reach = math.max(reach * 2, 4)
  end
end

-- Returns the ticket's new order key.
local function move_to_rank(call, queue, ticket, rank)
  redis.call('ZREM', queue.keys.order, ticket.member)
  local key = key_in_gap(call, queue, rank - 1)
  set_order_key(queue, ticket.member, key)
  return key
end
