-- Takes a waiting ticket back by what its boosts gained. Request: its number, and the places gained.

return queue_transition(function(call, queue, request)
  local ticket, seconds = read_ticket(queue, request[1]), boost_seconds(queue.terms.queue)
  if not ticket or ticket.status ~= 'waiting' or ticket.boosts == 0 or is_over(queue) then return true end

  local key
  if seconds then
    key = math.min(order_key_of(queue, ticket.member) + ticket.boosts * seconds * 1000000, queue.progress.last_key)
    set_order_key(queue, ticket.member, key)
  else
    key = move_to_rank(call, queue, ticket, rank_of(queue, ticket) + request[2])
  end
  record(call, { unboosted = { ticket.number, key, ticket.boosts } })
  ticket.boosts = 0
  write_ticket(queue, ticket)
  redis.call('ZREM', queue.keys.ready, ticket.member)
  redis.call('ZREM', queue.keys.ripening, ticket.member)
  grade(call, queue, ticket, key)
  return true
end)
