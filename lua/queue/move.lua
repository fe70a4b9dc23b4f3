-- Staff move a ticket. Request: its number and the rank. Reply: { from rank, to rank }.

return queue_transition(function(call, queue, request)
  local ticket = read_ticket(queue, request.number)
  if not ticket then return refuse('not_found', 'there is no such ticket') end
  if ticket.status ~= 'waiting' or is_over(queue) then
    return refuse('not_waiting', 'this ticket is no longer waiting')
  end

  local from_rank, to_rank = rank_of(queue, ticket), math.min(request.to_rank, redis.call('ZCARD', queue.keys.order))
  if to_rank ~= from_rank then
    record(call, { moved = { ticket.number, move_to_rank(call, queue, ticket, to_rank) } })
  end
  return { Ok = { from_rank, to_rank } }
end)
