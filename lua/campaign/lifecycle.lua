-- The life of any campaign: scheduled, open, paused, closing, ended. It works on an entity's
-- `terms` and `life`. Each kind of campaign decides when `closing` becomes `ended`.

local function set_status(call, campaign, status)
  if campaign.life.status == status then return end
  campaign.life.status, campaign.life.since_ms = status, call.now_ms
  record(call, { campaign = { status = status } })
end

local function is_over(campaign)
  return campaign.life.status == 'closing' or campaign.life.status == 'ended'
end

local function has_started(call, terms)
  return (terms.starts_at_ms or 0) <= call.now_ms
end

-- Every script starts here, so that the times hold exactly even if a deadline runs late.
local function keep_time(call, campaign)
  local ends_at_ms = campaign.terms.ends_at_ms
  if is_over(campaign) then return end
  if ends_at_ms and ends_at_ms <= call.now_ms then
    set_status(call, campaign, 'closing')
    campaign.life.since_ms = ends_at_ms
  elseif campaign.life.status == 'scheduled' and has_started(call, campaign.terms) then
    set_status(call, campaign, 'open')
  end
end

local function lifecycle_deadline_ms(campaign)
  if campaign.life.status == 'scheduled' then return campaign.terms.starts_at_ms end
  return campaign.terms.ends_at_ms
end

local function refuse_unless_open(campaign)
  local status = campaign.life.status
  if status == 'open' then return nil end
  return refuse('not_open', 'the campaign ' .. (is_over(campaign) and 'has ended' or 'is ' .. status))
end

local function run(call, campaign)
  set_status(call, campaign, has_started(call, campaign.terms) and 'open' or 'scheduled')
end

local function configure(call, campaign, command)
  campaign.terms, campaign.life.version = command.terms, command.version
  record(call, { campaign = { configured = { version = command.version, spec = command.spec } } })
end

-- The campaign with its times kept; or MISSING; or DAMAGED. For the command that creates one,
-- `create(call, command)` gives what its kind starts with.
local function open_campaign(call, layout, command, create)
  local campaign = open_entity(call, layout)
  if campaign == MISSING and create and command.action == 'create' and redis.call('EXISTS', call.keys[1]) == 0 then
    campaign = create(call, command)
    campaign.keys, campaign.life = named_keys(call, layout), {}
    configure(call, campaign, command)
    run(call, campaign)
  end
  if campaign ~= MISSING and campaign ~= DAMAGED then keep_time(call, campaign) end
  return campaign
end

local function edit(call, campaign, command, adapt)
  local old, new = campaign.terms, command.terms
  if command.version ~= campaign.life.version + 1 then return { Ok = false } end
  if new.starts_at_ms ~= old.starts_at_ms and has_started(call, old) then
    return refuse('conflict', 'starts_at_ms: the campaign has started')
  end
  if new.ends_at_ms and new.ends_at_ms <= call.now_ms then
    return refuse('conflict', 'ends_at_ms: that is in the past; use campaign.end')
  end
  local refusal = adapt(call, campaign, new)
  if refusal then return refusal end
  configure(call, campaign, command)
  keep_time(call, campaign)
  return { Ok = true }
end

-- Answers false to an edit of an outdated version. `adapt` may refuse new terms.
local function control(call, campaign, command, adapt)
  local action = command.action
  if is_over(campaign) then
    return (action == 'end' or action == 'create') and { Ok = true } or refuse('conflict', 'the campaign has ended')
  elseif action == 'edit' then
    return edit(call, campaign, command, adapt)
  elseif action == 'pause' then
    set_status(call, campaign, 'paused')
  elseif action == 'resume' then
    run(call, campaign)
  elseif action == 'end' then
    set_status(call, campaign, 'closing')
  end
  return { Ok = true }
end

-- Loads one chunk of a campaign: its header, or rows for `rebuild[part](call, campaign, rows)`.
local function load_campaign_chunk(layout, rebuild, save)
  return load_chunk(function(call, chunk)
    local part, rows = next(chunk)
    local campaign = part == 'header' and rows or open_entity(call, layout)
    if campaign == MISSING or campaign == DAMAGED then return DAMAGED end
    campaign.keys = named_keys(call, layout)
    if part ~= 'header' then rebuild[part](call, campaign, rows) end
    save(call, campaign)
  end)
end
