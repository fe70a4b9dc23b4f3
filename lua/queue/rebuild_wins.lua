-- Loads one chunk of a series' wins. Chunk: { user, wins } each.

return load_chunk(function(call, rows)
  redis.call('HSET', call.keys[1], '', 0)
  for _, row in ipairs(rows) do redis.call('HSET', call.keys[1], row[1], row[2]) end
end)
