# shellcheck shell=bash
# Prints NODE and NPM. Debian splits them into hundreds of packages.

locate_node() {
  locate_program NODE node "$1" && locate_program NPM npm "$1"
}

node_from_conda() {
  conda_create "$1" 'nodejs>=20'
}

node_from_release() {
  local version=v22.11.0 base
  base=${ZK_LAB_NODE_URL:-https://nodejs.org/dist}/$version
  release_archive "$base/node-$version-linux-$(release_arch x64 arm64).tar.gz" "$base/SHASUMS256.txt" sha256 "$1"
}
