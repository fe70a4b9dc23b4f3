-- One step of deleting the keys that earlier epochs of a partition left behind.
-- KEYS: head, which routes the call. ARGV: the partition's key prefix, its epoch, a SCAN cursor.
-- Returns the next cursor.

local prefix, epoch, cursor = ARGV[1], tonumber(ARGV[2]), ARGV[3]

local page = redis.call('SCAN', cursor, 'MATCH', prefix .. '*', 'COUNT', 500)
for _, key in ipairs(page[2]) do
  if (tonumber(key:match('^%d+', #prefix + 1)) or epoch) < epoch then redis.call('UNLINK', key) end
end
return cmsgpack.pack(page[1])
