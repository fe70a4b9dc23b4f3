-- For the audit; writes nothing. Returns the shares left and the amounts grabbed, or nothing
-- if Redis does not hold the partition.

if not sound_head() then return cmsgpack.pack(nil) end
local keys = named_keys(new_call('', 0), LAYOUT)
local function numbers(texts)
  for index, text in ipairs(texts) do texts[index] = tonumber(text) or -1 end
  return texts
end
return cmsgpack.pack({ numbers(redis.call('LRANGE', keys.shares, 0, -1)), numbers(redis.call('HVALS', keys.grabs)) })
