-- Loads one chunk of a queue from the ledger. The header comes first, then tickets by number.

local rebuild = {}

function rebuild.tickets(call, queue, rows)
  local add_user, write_users = collector('HSET', queue.keys.users)
  local add_ticket, write_tickets = collector('HSET', queue.keys.tickets)
  local add_place, write_places = collector('ZADD', queue.keys.order)
  local received_by_user = {}
  for _, row in ipairs(rows) do
    local ticket = {
      member = member_of(row[1]), user = row[2], status = row[3], attempt = row[4], boosts = row[5],
      received = row[5] + row[9], joined_at_ms = row[6], was_near = row[8] == 1,
    }
    if ticket.attempt > 1 then
      ticket.received = ticket.received + (received_by_user[ticket.user]
        or read_ticket(queue, redis.call('HGET', queue.keys.users, ticket.user)).received)
    end
    received_by_user[ticket.user] = ticket.received
    add_user(ticket.user, ticket.member)
    add_ticket(ticket.member, pack_ticket(ticket))
    if ticket.status == 'waiting' and row[1] > queue.progress.cleared_through then
      add_place(digits(row[7]), ticket.member)
      grade(call, queue, ticket, row[7])
      mark_seen(call, queue, ticket)
    end
  end
  write_users()
  write_tickets()
  write_places()
end

function rebuild.boosts(_, queue, rows)
  for _, row in ipairs(rows) do
    redis.call('HSET', queue.keys.boosts, row[1] .. '\0' .. row[2], '1')
    redis.call('HINCRBY', queue.keys.helpers, row[2], '1')
  end
end

function rebuild.keys(_, queue, rows)
  for _, row in ipairs(rows) do redis.call('HSET', queue.keys.keys, row[1], cmsgpack.pack(row[2], row[3])) end
end

function rebuild.orders(_, queue, rows)
  for _, row in ipairs(rows) do redis.call('HSET', queue.keys.orders, row[1], '1') end
end

function rebuild.marks(_, queue, rows)
  rebuild_marks(queue.keys.marks, rows)
end

return load_campaign_chunk(LAYOUT, rebuild, save_queue)
