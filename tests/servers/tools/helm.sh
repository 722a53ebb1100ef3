# shellcheck shell=bash
# Prints HELM. Debian does not package it.

locate_helm() {
  locate_program HELM helm "$1"
}

helm_from_conda() {
  conda_create "$1" kubernetes-helm
}

helm_from_release() {
  local url
  url=${ZK_LAB_HELM_URL:-https://get.helm.sh}/helm-v3.19.0-linux-$(release_arch amd64 arm64).tar.gz
  release_archive "$url" "$url.sha256sum" sha256 "$1/bin"
}
