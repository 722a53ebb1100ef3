# shellcheck shell=bash
# Prints LUA and LUACHECK. Argo CD runs Lua 5.1.

locate_lua() {
  locate_program LUA lua5.1 "$1" && locate_program LUACHECK luacheck "$1"
}

lua_from_debian() {
  debian_programs "$1" lua5.1 lua-check lua-argparse lua-filesystem
  local modules=$1/root/usr/share/lua/5.1 libraries=("$1"/root/usr/lib/*/lua/5.1)
  cat >"$1/bin/luacheck" <<SCRIPT
#!/bin/sh
LUA_PATH='$modules/?.lua;$modules/?/init.lua' LUA_CPATH='${libraries[0]}/?.so' \\
  exec '$1/bin/lua5.1' '$modules/luacheck/main.lua' "\$@"
SCRIPT
  "$1/bin/luacheck" --version >/dev/null
}
