# shellcheck shell=bash
# Prints PROMETHEUS and PROMTOOL.

locate_prometheus() {
  locate_program PROMETHEUS prometheus "$1" && locate_program PROMTOOL promtool "$1"
}

prometheus_from_debian() {
  debian_programs "$1" prometheus promtool
}

prometheus_from_conda() {
  conda_create "$1" prometheus
}

prometheus_from_release() {
  local version=2.53.3 base=${ZK_LAB_PROMETHEUS_URL:-https://github.com/prometheus/prometheus/releases/download} arch
  arch=$(release_arch amd64 arm64)
  release_archive "$base/v$version/prometheus-$version.linux-$arch.tar.gz" "$base/v$version/sha256sums.txt" sha256 "$1/bin"
}
