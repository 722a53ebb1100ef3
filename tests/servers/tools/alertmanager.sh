# shellcheck shell=bash
# Prints ALERTMANAGER and AMTOOL.

locate_alertmanager() {
  # Debian gives the program a longer name.
  { locate_program ALERTMANAGER alertmanager "$1" || locate_program ALERTMANAGER prometheus-alertmanager "$1"; } &&
    locate_program AMTOOL amtool "$1"
}

alertmanager_from_debian() {
  debian_programs "$1" prometheus-alertmanager
  # Debian's build reads its templates from a fixed path, with no flag for it. Our copy gets a relative path of the same
  # length, and a launcher that starts it where that path leads to them. Give it absolute paths.
  LC_ALL=C sed -i 's|/usr/share/prometheus/alertmanager|.././share/prometheus/alertmanager|g' "$1/bin/prometheus-alertmanager"
  cat >"$1/bin/alertmanager" <<'LAUNCHER'
#!/bin/sh
cd -P "$(dirname "$0")" && exec ./prometheus-alertmanager "$@"
LAUNCHER
  chmod +x "$1/bin/alertmanager"
}

alertmanager_from_release() {
  local version=0.27.0 base=${ZK_LAB_ALERTMANAGER_URL:-https://github.com/prometheus/alertmanager/releases/download} arch
  arch=$(release_arch amd64 arm64)
  release_archive "$base/v$version/alertmanager-$version.linux-$arch.tar.gz" "$base/v$version/sha256sums.txt" sha256 "$1/bin"
}
