-- Staff release up to a chunk of the front. Request: the key, its fingerprint, and the count.
-- Reply: the wins; none yet if tickets are still being graded, and the caller asks again.

return queue_transition(function(call, queue, request)
  return once(call, queue, request, function()
    if is_over(queue) then return 0 end
    local refusal = refuse_unless_open(queue)
    if refusal or not finish_grading(call, queue) then return refusal end
    local wins, is_cut_short = release(call, queue, request.count)
    if wins > 0 or not is_cut_short then return wins end
  end)
end)
