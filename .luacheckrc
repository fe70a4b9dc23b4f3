-- For scripts/lib/lint_lua.sh, which turns the helpers' top-level locals into globals.
std = 'lua51'
allow_defined_top = true
read_globals = { 'KEYS', 'ARGV', 'redis', 'cmsgpack', 'cjson', 'struct', 'bit' }
-- Redis does not have these.
not_globals = { 'io', 'os', 'debug', 'package', 'require', 'module', 'dofile', 'loadfile', 'print' }
max_line_length = 120
