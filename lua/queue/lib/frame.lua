-- The frame around every queue script: opens the queue, keeps its times, and saves or ends it.

-- Nodes report who is watching eight times in a timeout, and may each be a second late.
local function idle_limit_ms(rules)
  return rules.idle_timeout_s * 1000 + math.min(rules.idle_timeout_s * 125, 15000) + 1000
end

local function eligible_key(queue)
  return has_thresholds(queue.terms.queue) and queue.keys.ready or queue.keys.order
end

local function next_deadline_ms(call, queue)
  local rules, progress = queue.terms.queue, queue.progress
  if queue.life.status == 'closing' or queue.regrade_from then return queue.life.since_ms end
  local deadline_ms = lifecycle_deadline_ms(queue)
  if has_thresholds(rules) then deadline_ms = earliest(deadline_ms, first_score(queue.keys.ripening)) end
  if queue.life.status ~= 'open' then return deadline_ms end

  if rules.release.mode == 'auto' and redis.call('EXISTS', eligible_key(queue)) == 1 then
    deadline_ms = earliest(deadline_ms, math.max(math.ceil(progress.next_release_us / 1000), call.now_ms))
  end
  local seen_ms = rules.idle_timeout_s and first_score(queue.keys.seen)
  if seen_ms then
    deadline_ms = earliest(deadline_ms, math.max(seen_ms + idle_limit_ms(rules), queue.next_eviction_ms or 0))
  end
  return deadline_ms
end

local function end_if_done(call, queue)
  local rules = queue.terms.queue
  local has_nothing_left_to_do = queue.life.status == 'closing' and rules.release.mode ~= 'at_close'
  if has_nothing_left_to_do or queue.progress.won >= rules.quota then set_status(call, queue, 'ended') end
end

-- Tells each ticket once that it is nearly its turn. Where everyone wins at the close, there is no turn.
local function note_front(call, queue)
  local rules = queue.terms.queue
  local ranks = math.min(rules.notify_rank or 3, rules.quota - queue.progress.won)
  if ranks == 0 or queue.life.status ~= 'open' or rules.release.mode == 'at_close' then return end
  for rank, member in ipairs(redis.call('ZRANGE', queue.keys.order, 0, ranks - 1)) do
    local ticket = read_ticket(queue, member)
    if not ticket.was_near then
      ticket.was_near = true
      write_ticket(queue, ticket)
      record(call, { neared = { ticket.number, ticket.user, rank } })
    end
  end
end

local function save_queue(call, queue)
  save_entity(call, LAYOUT, queue, next_deadline_ms(call, queue))
end

local function close_queue(call, queue)
  end_if_done(call, queue)
  if #call.facts > 0 then
    note_front(call, queue)
    record(call, { progressed = { queue.life, queue.progress } })
  end
  if queue.life.status == 'ended' then return drop_entity(call, LAYOUT) end
  save_queue(call, queue)
end

-- Runs `decide(call, queue, request)`. `create` is as for `open_campaign`.
local function queue_transition(decide, create)
  return transition(function(call, request)
    local queue, wins_key = open_campaign(call, LAYOUT, request, create), series_wins_key(call)
    if queue == MISSING or queue == DAMAGED then return queue end
    if wins_key and redis.call('EXISTS', wins_key) == 0 then return DAMAGED end
    end_if_done(call, queue)
    local result = decide(call, queue, request)
    close_queue(call, queue)
    return result
  end)
end

-- Runs `act()` once for a request's key, and repeats its count from then on. If `act` gives
-- a refusal or nothing in place of a count, the key stays unused.
local function once(call, queue, keyed, act)
  local packed = redis.call('HGET', queue.keys.keys, keyed.key)
  if packed then
    local fingerprint, count = cmsgpack.unpack(packed)
    return { Ok = { fingerprint = fingerprint, count = count } }
  end
  local count = act()
  if type(count) ~= 'number' then return count or { Ok = { fingerprint = keyed.fingerprint } } end
  redis.call('HSET', queue.keys.keys, keyed.key, cmsgpack.pack(keyed.fingerprint, count))
  record(call, { keyed = { keyed.key, keyed.fingerprint, count } })
  return { Ok = { fingerprint = keyed.fingerprint, count = count } }
end
