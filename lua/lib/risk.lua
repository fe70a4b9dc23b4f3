-- Caps the accounts on one device, phone or address. A shopper's marks are { holder, device, phone,
-- address }, all keyed hashes, with '' for one that is missing. The hash of marks maps an act's letter
-- and a mark to its holders, each of 8 characters and followed by a space.

local MARK_NAMES = { 'device', 'phone', 'address' }

-- Returns a refusal, or else counts the shopper in. So it must be an act's last check.
-- `ticket` is the one that a refused boost was meant for.
local function refuse_marks(call, key, act, caps, marks, ticket, is_asking)
  if not marks then return nil end
  local holder, new = marks[1] .. ' ', {}
  for index, cap in ipairs(caps) do
    if cap > 0 and marks[index + 1] ~= '' then
      local mark = act .. marks[index + 1]
      local holders = redis.call('HGET', key, mark) or ''
      if not holders:find(holder, 1, true) then
        if #holders >= cap * #holder then
          if index == 1 and not is_asking then
            record(call, { risk = { crowded = { mark, marks[1], ticket or 0 } } })
          end
          return refuse('risk_blocked', 'too many accounts have used this ' .. MARK_NAMES[index])
        end
        new[#new + 1] = { mark, holders .. holder }
      end
    end
  end
  for _, mark in ipairs(is_asking and {} or new) do
    redis.call('HSET', key, mark[1], mark[2])
    record(call, { risk = { marked = { mark[1], marks[1] } } })
  end
end

-- Rows are { mark, holder }.
local function rebuild_marks(key, rows)
  for _, row in ipairs(rows) do
    redis.call('HSET', key, row[1], (redis.call('HGET', key, row[1]) or '') .. row[2] .. ' ')
  end
end
