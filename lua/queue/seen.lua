-- Notes that tickets are being watched. Presence is not in the ledger, so this writes no entry.
-- ARGV: the tickets' numbers.

local call = new_call('', 0)
local seen_key = named_keys(call, LAYOUT).seen
for _, number in ipairs(cmsgpack.unpack(ARGV[1])) do
  redis.call('ZADD', seen_key, 'XX', call.now_ms, member_of(number))
end
return cmsgpack.pack(true)
