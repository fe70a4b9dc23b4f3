-- Does a chunk of whatever is due: grading, eviction, paced release, or the release at closing.

-- Timers are no finer than this, so a faster pace releases small groups.
local MIN_RELEASE_INTERVAL_US = 50000
local EVICTION_RECHECK_MS = 250

-- Idle time counts only while the campaign was open and every node was at work.
local function evict(call, queue)
  local limit_ms = idle_limit_ms(queue.terms.queue)
  local nodes = redis.call('HMGET', KEYS[1], 'awake_ms', 'heard_ms')
  local awake_ms = math.max(tonumber(nodes[1]) or call.now_ms, queue.life.since_ms)
  local seen_by_ms = (tonumber(nodes[2]) or 0) - limit_ms
  local idle = awake_ms > seen_by_ms and {}
    or redis.call('ZRANGE', queue.keys.seen, '-inf', seen_by_ms, 'BYSCORE', 'LIMIT', 0, CHUNK)
  for _, member in ipairs(idle) do settle(call, queue, read_ticket(queue, member), 'evicted') end
  queue.next_eviction_ms = #idle < CHUNK and math.max(call.now_ms + EVICTION_RECHECK_MS, awake_ms + limit_ms) or nil
end

-- The next release counts from now, so time without one earns no burst.
local function release_at_pace(call, queue)
  local per_minute, progress = queue.terms.queue.release.per_minute, queue.progress
  if call.now_us < progress.next_release_us then return end
  local interval_us = per_minute and 60000000 / per_minute
  local wins = release(call, queue, interval_us and math.ceil(MIN_RELEASE_INTERVAL_US / interval_us) or CHUNK)
  if interval_us and wins > 0 then progress.next_release_us = call.now_us + math.ceil(wins * interval_us) end
end

return queue_transition(function(call, queue)
  local rules, status = queue.terms.queue, queue.life.status
  if status == 'ended' or not finish_grading(call, queue) then return true end
  if status == 'closing' then
    local _, is_cut_short = release(call, queue, rules.quota)
    if not is_cut_short then set_status(call, queue, 'ended') end
  elseif status == 'open' then
    if rules.idle_timeout_s then evict(call, queue) end
    if rules.release.mode == 'auto' then release_at_pace(call, queue) end
  end
  return true
end)
