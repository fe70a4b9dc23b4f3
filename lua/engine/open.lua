-- The last chunk of a rebuild: writes the entry that the ledger's cursor names, which opens the partition.

return load_chunk(function(_, cursor)
  local head_key, journal_key = KEYS[1], KEYS[2]
  append_entry(journal_key, cursor.seq, cursor.call_id, cursor.at_ms, '', {})
  redis.call('HSET', head_key, 'seq', cursor.seq, 'at_ms', cursor.at_ms)
end)
