# shellcheck shell=bash
# A browser for the status page. Prints CHROMIUM. Its makers publish no checksums, so there is no release source.

locate_chromium() {
  local name
  for name in chromium-headless-shell google-chrome chromium; do
    if locate_program CHROMIUM "$name" "$1"; then return; fi
  done
  return 1
}

chromium_from_debian() {
  local suite missing
  suite=$(debian_host_suite)
  debian_update "$suite"
  # Only the libraries that this machine lacks. A newer copy of one that it has could be the C library.
  mapfile -t missing < <(
    apt-get -c "$CACHE/apt/$suite/apt.conf" -o Dir::State::status=/var/lib/dpkg/status -o Dir::Cache::pkgcache= \
      --simulate --no-install-recommends install chromium-headless-shell |
      awk '$1 == "Inst" && $2 ~ /^lib/ && $3 !~ /^\[/ { print $2 }'
  )
  debian_unpack "$suite" "$1" chromium-headless-shell chromium-common fonts-dejavu-core "${missing[@]}"
  cat >"$1/fonts.conf" <<FONTS
<fontconfig>
  <dir>$1/root/usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
  <alias><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>
  <alias><family>system-ui</family><prefer><family>DejaVu Sans</family></prefer></alias>
  <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
</fontconfig>
FONTS
  mkdir "$1/bin"
  cat >"$1/bin/chromium-headless-shell" <<'LAUNCHER'
#!/bin/sh
here=$(dirname "$(dirname "$0")")
triplet=$(uname -m)-linux-gnu
export LD_LIBRARY_PATH="$here/root/usr/lib/$triplet:$here/root/usr/lib/$triplet/pulseaudio:$here/root/lib/$triplet"
export FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/root/usr/lib/chromium/chromium-headless-shell" "$@"
LAUNCHER
  chmod +x "$1/bin/chromium-headless-shell"
  "$1/bin/chromium-headless-shell" --version >/dev/null
}
