-- Takes out a ticket whose order was refunded, if it is waiting. Request: its number.

return queue_transition(function(call, queue, number)
  local ticket = read_ticket(queue, number)
  if ticket and ticket.status == 'waiting' and not is_over(queue) then settle(call, queue, ticket, 'left') end
  return true
end)
