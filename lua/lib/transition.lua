-- The frame around every script that decides something.
-- KEYS: the partition's head and journal, then the entity's own keys.
-- ARGV: the call's id, the last seq that the node knows to be committed, the entity, the request.

local MAX_UNCOMMITTED_ENTRIES = 1024

-- What `decide` returns in place of a result.
local DAMAGED, MISSING = {}, {}

local function now_us()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function append_entry(journal_key, seq, call_id, at_ms, entity, facts)
  redis.call('XADD', journal_key, string.format('%d-0', seq),
    'call', call_id, 'at_ms', at_ms, 'entity', entity, 'facts', cmsgpack.pack(facts))
end

-- Runs `decide(call, request)` and appends the facts that it recorded to the journal. A refusal
-- appends an empty entry: it too is only true if the state that it saw reaches the ledger.
local function transition(decide)
  local head_key, journal_key = KEYS[1], KEYS[2]
  local call_id, committed_seq, entity = ARGV[1], tonumber(ARGV[2]), ARGV[3]

  local head = redis.call('HMGET', head_key, 'seq', 'at_ms', 'busy')
  local seq = tonumber(head[1])
  if not seq or head[3] == '1' or seq < committed_seq then return cmsgpack.pack('damaged') end
  if seq - committed_seq >= MAX_UNCOMMITTED_ENTRIES then return cmsgpack.pack('too_far_ahead') end

  -- Redis never rolls back, so a script that dies halfway must leave a mark.
  redis.call('HSET', head_key, 'busy', 1)
  local at_us = math.max(now_us(), head[2] * 1000)
  local call = { keys = { unpack(KEYS, 3) }, now_us = at_us, now_ms = math.floor(at_us / 1000), facts = {} }
  local result = decide(call, cmsgpack.unpack(ARGV[4]))
  if result == DAMAGED then return cmsgpack.pack('damaged') end

  seq = seq + 1
  append_entry(journal_key, seq, call_id, call.now_ms, entity, call.facts)
  redis.call('HSET', head_key, 'seq', seq, 'at_ms', call.now_ms, 'busy', 0)
  if result == MISSING then return cmsgpack.pack({ missing = seq }) end
  return cmsgpack.pack({ decided = { seq, result } })
end

local function record(call, fact)
  call.facts[#call.facts + 1] = fact
end

-- The frame around a script that restores part of a partition. Chunks apply once and in order.
-- KEYS: as above. ARGV: the chunk's number, and the chunk.
local function load_chunk(restore)
  local head_key, number = KEYS[1], tonumber(ARGV[1])
  local head = redis.call('HMGET', head_key, 'chunks', 'busy')
  if (tonumber(head[1]) or 0) ~= number - 1 or head[2] == '1' then return cmsgpack.pack(false) end

  redis.call('HSET', head_key, 'busy', 1)
  local call = { keys = { unpack(KEYS, 3) }, facts = {} }
  if restore(call, cmsgpack.unpack(ARGV[2])) == DAMAGED then return cmsgpack.pack(false) end
  redis.call('HSET', head_key, 'chunks', number, 'busy', 0)
  return cmsgpack.pack(true)
end
