# shellcheck shell=bash
# Prints SHELLCHECK. There is no release source, for want of a published checksum file to verify it with.

locate_shellcheck() {
  locate_program SHELLCHECK shellcheck "$1"
}

shellcheck_from_debian() {
  debian_programs "$1" shellcheck
  # It needs libraries that a minimal system may lack.
  "$1/bin/shellcheck" --version >/dev/null
}

shellcheck_from_conda() {
  conda_create "$1" shellcheck
}
