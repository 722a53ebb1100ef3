# shellcheck shell=bash
# A bare control plane. Prints ETCD, KUBE_APISERVER, KUBE_CONTROLLER_MANAGER and KUBECTL. Debian packages no server.

VERSION=1.34.3

if [[ -n ${KUBEBUILDER_ASSETS-} && ! -x $KUBEBUILDER_ASSETS/kube-apiserver ]]; then
  fail "KUBEBUILDER_ASSETS is $KUBEBUILDER_ASSETS, which has no kube-apiserver; correct it or unset it"
fi

provide etcd

# kubectl supports servers within one minor version of its own, so the one beside the server beats the one on PATH.
locate_kubernetes() {
  local server kubectl manager
  for manager in "$(on_path kube-controller-manager)" "${1:+$1/bin/kube-controller-manager}"; do
    [[ -x $manager ]] && break
  done
  [[ -x $manager ]] || return 1
  for server in "${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS/kube-apiserver}" "$(on_path kube-apiserver)" "${1:+$1/bin/kube-apiserver}"; do
    [[ -x $server ]] || continue
    for kubectl in "$(dirname "$server")/kubectl" "$(on_path kubectl)" "${1:+$1/bin/kubectl}"; do
      [[ -x $kubectl ]] || continue
      echo "KUBE_APISERVER=$server"
      echo "KUBE_CONTROLLER_MANAGER=$manager"
      echo "KUBECTL=$kubectl"
      return
    done
  done
  return 1
}

kubernetes_from_conda() {
  conda_create "$1" "kubernetes-server=$VERSION" "kubernetes-client=$VERSION"
}

kubernetes_from_release() {
  local base=${ZK_LAB_KUBERNETES_URL:-https://dl.k8s.io/release} program url
  for program in kube-apiserver kube-controller-manager kubectl; do
    url=$base/v$VERSION/bin/linux/$(release_arch amd64 arm64)/$program
    release_file "$url" "$url.sha256" sha256 "$1/bin/$program"
    chmod +x "$1/bin/$program"
  done
}
