-- A packet's deadline. The frame does all that there is to do.

return packet_transition(function() return true end)
