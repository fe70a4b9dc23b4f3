-- The frame around every packet script. A packet's header holds its `state`, and whether the
-- first grabber's chat is to bind it.

local LAYOUT = {
  { 'shares', 'LLEN' }, -- the amounts still to be grabbed
  { 'grabs', 'HLEN' }, -- user: their amount
  { 'marks', 'HLEN' }, -- the accounts on each device, phone and address
}

local function close_packet(call, packet, has_changed)
  if has_changed then record(call, { state = packet.state }) end
  if packet.state.status ~= 'open' then return drop_entity(call, LAYOUT) end
  save_entity(call, LAYOUT, packet, packet.state.expires_at_ms)
end

-- Runs `decide(call, packet, request)`, after expiring the packet if its time has come.
local function packet_transition(decide)
  return transition(function(call, request)
    local packet = open_entity(call, LAYOUT)
    if packet == MISSING or packet == DAMAGED then return packet end
    if packet.state.expires_at_ms <= call.now_ms then packet.state.status = 'expired' end
    local result = decide(call, packet, request)
    close_packet(call, packet, #call.facts > 0 or packet.state.status ~= 'open')
    return result
  end)
end

local function push_shares(packet, shares)
  for first = 1, #shares, 1000 do
    redis.call('RPUSH', packet.keys.shares, unpack(shares, first, math.min(first + 999, #shares)))
  end
end
