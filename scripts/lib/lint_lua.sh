# shellcheck shell=bash
# A Lua script is a concatenation: helper files, whose top-level locals the later files use, and then
# a body, which ends with a `return`. luacheck sees one file at a time, so it gets a copy in which
# the helpers' locals are globals. It then finds names that no file defines, and names that none uses.

lint_lua() (
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp -R lua .luacheckrc "$copy"
  cd "$copy" || exit
  find lua -name '*.lua' | while read -r file; do
    grep -q '^return' "$file" || sed -i.orig -E 's/^local (function |.*=)/\1/' "$file"
  done
  luacheck --quiet lua
)
