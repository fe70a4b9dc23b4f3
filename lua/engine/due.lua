-- Lists the entities whose deadline has come, and notes that the calling node is alive.
-- ARGV: the node's id, 1 if it is stopping, the most entities, the cursor that it knows.
-- Returns the entities, the wait until the first deadline, and whether the journal ends at that cursor.

-- A node silent for longer than this may have missed people who were there.
local LATE_MS = 1000
-- By now a dead node's sockets have moved to the others.
local GONE_MS = 30000

local head_key, journal_key, deadlines_key = KEYS[1], KEYS[2], KEYS[3]
local node, is_stopping, max_entities = ARGV[1], ARGV[2] == '1', ARGV[3]
local head_seq, cursor = sound_head(), cmsgpack.unpack(ARGV[4])
if not head_seq then return cmsgpack.pack({ entities = {}, is_level = false }) end

local last = head_seq == cursor.seq and not cursor.loading
  and redis.call('XRANGE', journal_key, digits(head_seq), digits(head_seq))[1]
local is_level = last and tonumber(last[2][2]) == cursor.call_id or false

local now_ms = math.floor(now_us() / 1000)
local beats = cmsgpack.unpack(redis.call('HGET', head_key, 'beats') or cmsgpack.pack({}))
local had_outage = is_stopping or now_ms - (beats[node] or 0) > LATE_MS
beats[node] = not is_stopping and now_ms or nil
local heard_ms = now_ms
for other, beat_ms in pairs(beats) do
  if now_ms - beat_ms > GONE_MS then
    beats[other], had_outage = nil, true
  else
    heard_ms = math.min(heard_ms, beat_ms)
  end
end
-- Every node has been at work from `awake_ms` to `heard_ms`.
redis.call('HSET', head_key, 'beats', cmsgpack.pack(beats), 'heard_ms', heard_ms)
if had_outage then redis.call('HSET', head_key, 'awake_ms', now_ms) end

local entities = redis.call('ZRANGE', deadlines_key, '-inf', now_ms, 'BYSCORE', 'LIMIT', 0, max_entities)
return cmsgpack.pack({ entities = entities, due_in_ms = set_alarm(now_ms), is_level = is_level })
