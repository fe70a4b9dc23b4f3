-- Reads journal entries from a seq on, up to a count and roughly up to a size.
-- ARGV: the first seq, the most entries, the most bytes.
-- Returns the head's seq (absent if the partition is unsound) and the entries.

local journal_key = KEYS[2]
local first_seq, max_entries, bytes_left = ARGV[1], ARGV[2], tonumber(ARGV[3])

local entries = {}
for index, item in ipairs(redis.call('XRANGE', journal_key, first_seq, '+', 'COUNT', max_entries)) do
  local fields = item[2]
  local seq, call_id, at_ms = tonumber(item[1]:sub(1, -3)), tonumber(fields[2]), tonumber(fields[4])
  -- The reader has the first entry already, and only compares its call id.
  local facts = index > 1 and fields[8] or ''
  entries[index] = { seq, call_id, at_ms, fields[6], facts }
  bytes_left = bytes_left - #facts
  if bytes_left < 0 then break end
end

return cmsgpack.pack({ head_seq = sound_head(), entries = entries })
