-- Drops the journal entries before a committed seq. KEYS: head, journal. ARGV: the seq.

return cmsgpack.pack(redis.call('XTRIM', KEYS[2], 'MINID', ARGV[1]))
