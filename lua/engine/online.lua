-- Notes how many sockets a node has on an entity's topics, and returns the sum over the nodes
-- that have reported lately. KEYS: after the partition's, the counts. ARGV: { node, sockets }.

local FRESH_MS = 3000

local counts_key, now_ms = KEYS[5], math.floor(now_us() / 1000)
local node, sockets = unpack(cmsgpack.unpack(ARGV[1]))
redis.call('HSET', counts_key, node, cmsgpack.pack(sockets, now_ms))
redis.call('PEXPIRE', counts_key, FRESH_MS)

local online, fields = 0, redis.call('HGETALL', counts_key)
for index = 1, #fields, 2 do
  local count, at_ms = cmsgpack.unpack(fields[index + 1])
  if now_ms - at_ms <= FRESH_MS then online = online + count else redis.call('HDEL', counts_key, fields[index]) end
end
return cmsgpack.pack(online)
