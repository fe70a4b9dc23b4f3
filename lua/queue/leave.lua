-- Takes a batch of users out of the queue. Request: the users.

return queue_transition(function(call, queue, users)
  for _, number in ipairs(is_over(queue) and {} or redis.call('HMGET', queue.keys.users, unpack(users))) do
    local ticket = number and read_ticket(queue, number)
    if ticket and ticket.status == 'waiting' then settle(call, queue, ticket, 'left') end
  end
  return true
end)
