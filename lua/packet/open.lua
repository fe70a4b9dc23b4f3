-- Opens a packet that was paid for, or ends one that never will be.
-- Request: its state, whether a chat is to bind it, its lifetime, and its shares (none if unpaid).

return transition(function(call, request)
  if redis.call('EXISTS', call.keys[1]) == 1 then return true end
  local packet = { keys = named_keys(call, LAYOUT), state = request.state, awaits_chat = request.awaits_chat }
  if #request.shares > 0 then
    packet.state.status, packet.state.expires_at_ms = 'open', call.now_ms + request.lifetime_s * 1000
    push_shares(packet, request.shares)
  else
    packet.state.status = 'closed'
  end
  close_packet(call, packet, true)
  return true
end)
