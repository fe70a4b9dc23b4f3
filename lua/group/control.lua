-- Creates, edits, pauses, resumes or ends a group campaign. Request: the command.

local function create()
  return { progress = { last_seat = 0, taken = 0 } }
end

local function adapt(_, buy, terms)
  local old, new = buy.terms.group, terms.group
  if new.stock < buy.progress.taken then
    return refuse('conflict', 'stock: ' .. buy.progress.taken .. ' are already held or sold')
  elseif new.counts ~= old.counts or new.checkout ~= old.checkout then
    return refuse('conflict', '`counts` and `checkout` cannot change')
  end
end

return group_transition(function(call, buy, command)
  return control(call, buy, command, adapt)
end, create)
