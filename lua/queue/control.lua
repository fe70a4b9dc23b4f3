-- Creates, edits, pauses, resumes or ends a queue campaign. Request: the command.

local function create(call, command)
  if command.starts_series then redis.call('HSETNX', series_wins_key(call), '', 0) end
  local progress = {
    last_number = 0, last_key = 0, won = 0, cleared_through = 0,
    next_release_us = 0, last_win_ms = 0, recent_ms = 0, recent_wins = 0,
  }
  return { progress = progress }
end

local function grading_inputs(rules)
  return cmsgpack.pack(rules.release.min_wait_s, rules.release.min_boosts, boost_seconds(rules), rules.idle_timeout_s)
end

local function adapt(call, queue, terms)
  local old, new, progress = queue.terms.queue, terms.queue, queue.progress
  if new.quota < progress.won then
    return refuse('conflict', 'quota: ' .. progress.won .. ' have already won')
  elseif progress.last_number > 0 and (not boost_seconds(old)) ~= (not boost_seconds(new)) then
    return refuse('conflict', 'boost: once there are tickets, it cannot change to or from `seconds`')
  end
  if new.release.per_minute ~= old.release.per_minute then
    local interval_us = new.release.per_minute and math.ceil(60000000 / new.release.per_minute) or 0
    progress.next_release_us = math.min(progress.last_win_ms * 1000 + interval_us, call.now_us + interval_us)
  end
  if grading_inputs(old) ~= grading_inputs(new) then
    redis.call('UNLINK', queue.keys.ready, queue.keys.ripening, queue.keys.seen)
    queue.regrade_from = progress.cleared_through + 1
  end
end

return queue_transition(function(call, queue, command)
  return control(call, queue, command, adapt)
end, create)
