# shellcheck shell=bash
# The API server's store. Prints ETCD.

locate_etcd() {
  if [[ -n ${KUBEBUILDER_ASSETS-} && -x $KUBEBUILDER_ASSETS/etcd ]]; then
    echo "ETCD=$KUBEBUILDER_ASSETS/etcd"
  else
    locate_program ETCD etcd "$1"
  fi
}

etcd_from_debian() {
  debian_programs "$1" etcd-server
}

etcd_from_conda() {
  conda_create "$1" 'etcd>=3.4.16'
}

etcd_from_release() {
  local version=v3.5.21 base=${ZK_LAB_ETCD_URL:-https://github.com/etcd-io/etcd/releases/download} arch
  arch=$(release_arch amd64 arm64)
  release_archive "$base/$version/etcd-$version-linux-$arch.tar.gz" "$base/$version/SHA256SUMS" sha256 "$1/bin"
}
