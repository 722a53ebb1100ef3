# shellcheck shell=bash
# Programs that the machine has already.

on_path() { # program
  [[ " $SOURCES " == *" path "* ]] && type -P "$1"
}

# Prints KEY=location for a program on PATH, or else in a finished install.
locate_program() { # key program dir
  local found
  if ! found=$(on_path "$2"); then
    found=$3/bin/$2
    [[ -n $3 && -x $found ]] || return 1
  fi
  echo "$1=$found"
}
