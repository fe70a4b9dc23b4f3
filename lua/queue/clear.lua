-- Every waiting ticket misses, and the queue stays open. Request: the key and its fingerprint.

return queue_transition(function(call, queue, request)
  return once(call, queue, request, function()
    if is_over(queue) then return 0 end
    local keys = queue.keys
    local waiting = redis.call('ZCARD', keys.order)
    redis.call('UNLINK', keys.order, keys.ready, keys.ripening, keys.seen)
    queue.progress.cleared_through, queue.regrade_from = queue.progress.last_number, nil
    return waiting
  end)
end)
