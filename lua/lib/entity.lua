-- An entity's first key is its header: its small state, and the size of each of its other keys,
-- so that the loss of any one is noticed. A layout lists those keys as { name, size command }.

local function named_keys(call, layout)
  local keys = {}
  for index, key in ipairs(layout) do keys[key[1]] = call.keys[index + 1] end
  return keys
end

local function key_sizes(call, layout)
  local sizes = {}
  for index, key in ipairs(layout) do sizes[index] = redis.call(key[2], call.keys[index + 1]) end
  return table.concat(sizes, ' ')
end

-- The header with its `keys`; or MISSING; or DAMAGED.
local function open_entity(call, layout)
  local packed = redis.call('GET', call.keys[1])
  if not packed or packed == '' then return MISSING end
  local entity = cmsgpack.unpack(packed)
  if entity.sizes ~= key_sizes(call, layout) then return DAMAGED end
  entity.keys = named_keys(call, layout)
  return entity
end

local function save_entity(call, layout, entity, deadline_ms)
  if deadline_ms ~= entity.deadline_ms then schedule(call, deadline_ms) end
  entity.keys, entity.sizes, entity.deadline_ms = nil, key_sizes(call, layout), deadline_ms
  redis.call('SET', call.keys[1], cmsgpack.pack(entity))
end

-- If the entry that ends it does not commit, the rebuild brings the entity back. An empty
-- header stays for a while, so that a slow repeat of its creation cannot make it again.
local function drop_entity(call, layout)
  schedule(call, nil)
  redis.call('UNLINK', unpack(call.keys, 2, #layout + 1))
  redis.call('SET', call.keys[1], '', 'EX', 120)
end

local function earliest(first, second)
  return first and second and math.min(first, second) or first or second
end

-- Collects the arguments of one command, to send them at once.
local function collector(command, key)
  local arguments, count = {}, 0
  local function add(first, second)
    arguments[count + 1], arguments[count + 2], count = first, second, count + 2
  end
  local function flush()
    if count > 0 then redis.call(command, key, unpack(arguments)) end
  end
  return add, flush
end
