-- The frame around every group script. One entity holds a campaign's stock and all its open groups.
-- A group is { size, min size, expiry, seats }, and a seat { number, user, units, held until, amount }.

local LAYOUT = {
  { 'groups', 'HLEN' }, -- id: an open group
  { 'due', 'ZCARD' }, -- the open groups, by their next deadline
  { 'users', 'HLEN' }, -- user: their units in open and formed groups
  { 'opened', 'HLEN' }, -- the id of every group that there has been
  { 'marks', 'HLEN' }, -- the accounts on each device, phone and address
}

local SIZE, MIN_SIZE, EXPIRES_AT_MS, SEATS = 1, 2, 3, 4
-- A seat that is paid is held until 0.
local NUMBER, USER, UNITS, HELD_UNTIL_MS, AMOUNT_FEN = 1, 2, 3, 4, 5

local function places_of(buy, units)
  return buy.terms.group.counts == 'units' and units or 1
end

-- The places that are paid for, and those that are paid for or held.
local function count_places(buy, group)
  local filled, taken = 0, 0
  for _, seat in ipairs(group[SEATS]) do
    local places = places_of(buy, seat[UNITS])
    filled, taken = filled + (seat[HELD_UNTIL_MS] == 0 and places or 0), taken + places
  end
  return filled, taken
end

local function take_stock(buy, user, units)
  buy.progress.taken = buy.progress.taken + units
  if redis.call('HINCRBY', buy.keys.users, user, digits(units)) == 0 then redis.call('HDEL', buy.keys.users, user) end
end

local function free_seat(call, buy, id, group, index, status)
  local seat = table.remove(group[SEATS], index)
  take_stock(buy, seat[USER], -seat[UNITS])
  record(call, { freed = { id, seat[NUMBER], status } })
end

local function lapse_holds(call, buy, id, group, by_ms)
  for index = #group[SEATS], 1, -1 do
    local held_until_ms = group[SEATS][index][HELD_UNTIL_MS]
    if held_until_ms > 0 and held_until_ms <= by_ms then free_seat(call, buy, id, group, index, 'lapsed') end
  end
end

-- `outcome` is formed, or why the group failed.
local function end_group(call, buy, id, group, outcome)
  lapse_holds(call, buy, id, group, math.huge)
  if outcome ~= 'formed' then
    for _, seat in ipairs(group[SEATS]) do take_stock(buy, seat[USER], -seat[UNITS]) end
  end
  call.groups[id] = false
  record(call, { ended = { id, outcome } })
end

-- Ends a group that is full or empty.
local function end_if_decided(call, buy, id, group)
  if #group[SEATS] == 0 then
    end_group(call, buy, id, group, 'emptied')
  elseif count_places(buy, group) >= group[SIZE] then
    end_group(call, buy, id, group, 'formed')
  end
end

-- An open group with its times kept, or false. Each is read once and written once in a script.
local function open_group(call, buy, id)
  if call.groups[id] == nil then
    local packed = redis.call('HGET', buy.keys.groups, id)
    local group = packed and cmsgpack.unpack(packed)
    call.groups[id], call.seats_read = group, call.seats_read + (group and #group[SEATS] or 0)
    if group and (group[EXPIRES_AT_MS] <= call.now_ms or is_over(buy)) then
      end_group(call, buy, id, group, count_places(buy, group) >= group[MIN_SIZE] and 'formed' or 'expired')
    elseif group then
      lapse_holds(call, buy, id, group, call.now_ms)
      end_if_decided(call, buy, id, group)
    end
  end
  return call.groups[id]
end

local function find_seat(group, field, value)
  for index, seat in ipairs(group and group[SEATS] or {}) do
    if seat[field] == value then return seat, index end
  end
end

local function write_group(buy, id, group)
  local due_ms = group[EXPIRES_AT_MS]
  for _, seat in ipairs(group[SEATS]) do
    if seat[HELD_UNTIL_MS] > 0 then due_ms = math.min(due_ms, seat[HELD_UNTIL_MS]) end
  end
  redis.call('HSET', buy.keys.groups, id, cmsgpack.pack(group))
  redis.call('ZADD', buy.keys.due, digits(due_ms), id)
end

local function save_buy(call, buy)
  local deadline_ms = buy.life.status == 'closing' and buy.life.since_ms
    or earliest(lifecycle_deadline_ms(buy), first_score(buy.keys.due))
  save_entity(call, LAYOUT, buy, deadline_ms)
end

-- Runs `decide(call, buy, request)`. `create` is as for `open_campaign`.
local function group_transition(decide, create)
  return transition(function(call, request)
    local buy = open_campaign(call, LAYOUT, request, create)
    if buy == MISSING or buy == DAMAGED then return buy end
    call.groups, call.seats_read = {}, 0
    local result = decide(call, buy, request)
    local ended = {}
    for id, group in pairs(call.groups) do
      if group then write_group(buy, id, group) else ended[#ended + 1] = id end
    end
    if #ended > 0 then
      redis.call('HDEL', buy.keys.groups, unpack(ended))
      redis.call('ZREM', buy.keys.due, unpack(ended))
    end

    if is_over(buy) and redis.call('EXISTS', buy.keys.due) == 0 then set_status(call, buy, 'ended') end
    if #call.facts > 0 then record(call, { progressed = { buy.life, buy.progress } }) end
    if buy.life.status == 'ended' then drop_entity(call, LAYOUT) else save_buy(call, buy) end
    return result
  end)
end
