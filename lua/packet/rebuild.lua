-- Loads an open packet from the ledger. Chunk: its header, the shares left, its grabs and its marks.

return load_chunk(function(call, chunk)
  local packet = { keys = named_keys(call, LAYOUT), state = chunk.state, awaits_chat = chunk.awaits_chat }
  push_shares(packet, chunk.shares)
  for _, grab in ipairs(chunk.grabs) do redis.call('HSET', packet.keys.grabs, grab[1], grab[2]) end
  rebuild_marks(packet.keys.marks, chunk.marks)
  close_packet(call, packet, false)
end)
