-- The frame around every script that decides something.
-- KEYS: the partition's head, journal, deadlines and alarm, then the entity's own keys.
-- ARGV: the call's id, the last seq that the node knows to be committed, the entity, the request.

local MAX_UNCOMMITTED_ENTRIES = 1024

-- What `decide` returns in place of a result.
local DAMAGED, MISSING = {}, {}

local function append_entry(journal_key, seq, call_id, at_ms, entity, facts)
  redis.call('XADD', journal_key, string.format('%d-0', seq),
    'call', call_id, 'at_ms', at_ms, 'entity', entity, 'facts', cmsgpack.pack(facts))
end

local function new_call(entity, not_before_ms)
  local at_us = math.max(now_us(), not_before_ms * 1000)
  return {
    entity = entity, keys = { unpack(KEYS, 5) }, facts = {}, now_us = at_us, now_ms = math.floor(at_us / 1000),
  }
end

-- Runs `decide(call, request)` and appends the facts that it recorded to the journal. A refusal
-- appends an empty entry: it too is only true if the state that it saw reaches the ledger.
local function transition(decide)
  local head_key, journal_key = KEYS[1], KEYS[2]
  local call_id, committed_seq = ARGV[1], tonumber(ARGV[2])

  local seq, at_ms = sound_head()
  if not seq or seq < committed_seq then return cmsgpack.pack('damaged') end
  if seq - committed_seq >= MAX_UNCOMMITTED_ENTRIES then return cmsgpack.pack('too_far_ahead') end

  -- Redis never rolls back, so a script that dies halfway must leave a mark.
  redis.call('HSET', head_key, 'busy', 1)
  local call = new_call(ARGV[3], at_ms)
  local result = decide(call, cmsgpack.unpack(ARGV[4]))
  if result == DAMAGED then return cmsgpack.pack('damaged') end

  seq = seq + 1
  append_entry(journal_key, seq, call_id, call.now_ms, call.entity, call.facts)
  local due_in_ms = call.has_rescheduled and set_alarm(call.now_ms) or nil
  redis.call('HSET', head_key, 'seq', seq, 'at_ms', call.now_ms, 'busy', 0)
  if result == MISSING then return cmsgpack.pack({ missing = seq }) end
  return cmsgpack.pack({ decided = { seq = seq, result = result, due_in_ms = due_in_ms } })
end

-- Has the entity's deadline script run at `at_ms`, or never if that is nil.
local function schedule(call, at_ms)
  local head_key, deadlines_key = KEYS[1], KEYS[3]
  if at_ms then
    redis.call('ZADD', deadlines_key, at_ms, call.entity)
  else
    redis.call('ZREM', deadlines_key, call.entity)
  end
  redis.call('HSET', head_key, 'deadlines', redis.call('ZCARD', deadlines_key))
  call.has_rescheduled = true
end

local function record(call, fact)
  call.facts[#call.facts + 1] = fact
end

-- A script's answer is `{ Ok = result }` or a refusal.
local function refuse(code, message)
  return { Err = { code = code, message = message } }
end

-- The frame around a script that rebuilds part of a partition. Chunks apply once and in order.
-- KEYS: as above. ARGV: the chunk's number, the entity, and the chunk.
local function load_chunk(rebuild)
  local head_key, number = KEYS[1], tonumber(ARGV[1])
  local head = redis.call('HMGET', head_key, 'chunks', 'busy')
  if (tonumber(head[1]) or 0) ~= number - 1 or head[2] == '1' then return cmsgpack.pack(false) end

  redis.call('HSET', head_key, 'busy', 1)
  if rebuild(new_call(ARGV[2], 0), cmsgpack.unpack(ARGV[3])) == DAMAGED then return cmsgpack.pack(false) end
  redis.call('HSET', head_key, 'chunks', number, 'busy', 0)
  return cmsgpack.pack(true)
end
