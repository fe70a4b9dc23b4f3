-- Lets the foremost eligible tickets win.

-- Releases this long ago count for about a third in the estimate.
local RATE_MEMORY_MS = 300000

-- Works on the tickets whose grade is out of date. True if none are left.
local function finish_grading(call, queue)
  local from = queue.regrade_from
  if from then
    local to = math.min(from + CHUNK - 1, queue.progress.last_number)
    for number = from, to do
      local ticket = read_ticket(queue, number)
      if ticket.status == 'waiting' then
        grade(call, queue, ticket, order_key_of(queue, ticket.member))
        mark_seen(call, queue, ticket)
      end
    end
    queue.regrade_from = to < queue.progress.last_number and to + 1 or nil
    if queue.regrade_from then return false end
  end
  local ripe_by_ms = judged_at_ms(call, queue)
  local ripe = redis.call('ZRANGE', queue.keys.ripening, '-inf', ripe_by_ms, 'BYSCORE', 'LIMIT', 0, CHUNK)
  for _, member in ipairs(ripe) do
    redis.call('ZREM', queue.keys.ripening, member)
    redis.call('ZADD', queue.keys.ready, order_key_of(queue, member), member)
  end
  return #ripe < CHUNK
end

local function note_rate(call, queue, wins)
  local progress = queue.progress
  -- The time of a pause says nothing about the rate.
  if progress.last_win_ms >= queue.life.since_ms then
    local elapsed_ms = call.now_ms - progress.last_win_ms
    local kept = math.exp(-elapsed_ms / RATE_MEMORY_MS)
    progress.recent_ms = progress.recent_ms * kept + elapsed_ms
    progress.recent_wins = progress.recent_wins * kept + wins
  end
  progress.last_win_ms = call.now_ms
end

-- Returns the wins, and whether it stopped only because a script may do no more.
local function release(call, queue, count)
  local progress, wins_key = queue.progress, series_wins_key(call)
  local wanted, wins, budget = math.min(count, queue.terms.queue.quota - progress.won), 0, CHUNK
  while wins < wanted and budget > 0 do
    local members = redis.call('ZRANGE', eligible_key(queue), 0, math.min(wanted - wins, budget) - 1)
    if #members == 0 then break end
    budget = budget - #members
    for _, member in ipairs(members) do
      local ticket = read_ticket(queue, member)
      if has_reached_series_cap(call, queue, ticket.user) then
        settle(call, queue, ticket, 'missed')
      else
        wins, progress.won = wins + 1, progress.won + 1
        if wins_key then redis.call('HINCRBY', wins_key, ticket.user, 1) end
        settle(call, queue, ticket, 'won')
      end
    end
  end
  if wins > 0 then note_rate(call, queue, wins) end
  return wins, wins < wanted and budget == 0
end
