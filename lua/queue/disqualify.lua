-- Staff bar a ticket's owner from the campaign. Request: the ticket's number.

return queue_transition(function(call, queue, number)
  local ticket = read_ticket(queue, number)
  if not ticket then return refuse('not_found', 'there is no such ticket') end
  if ticket.status == 'disqualified' then return { Ok = true } end
  local is_decided = ticket.status == 'won' or ticket.status == 'missed' or is_over(queue)
  if is_decided or redis.call('HGET', queue.keys.users, ticket.user) ~= ticket.member then
    return refuse('not_waiting', 'this ticket has won, missed or been replaced, or the campaign has ended')
  end
  settle(call, queue, ticket, 'disqualified')
  return { Ok = true }
end)
