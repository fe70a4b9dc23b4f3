-- How many chunks another node's rebuild has loaded. KEYS: head.

return cmsgpack.pack(tonumber(redis.call('HGET', KEYS[1], 'chunks')) or 0)
