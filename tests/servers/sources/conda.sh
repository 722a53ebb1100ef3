# shellcheck shell=bash
# Packages from conda-forge, and from no other channel that the user has configured.

conda_create() { # dir package...
  local dir=$1 client
  shift
  client=$(type -P micromamba || type -P mamba || type -P conda) || fail "none of micromamba, mamba and conda is on PATH"
  CONDA_PKGS_DIRS=$CACHE/conda-packages timeout 1200 \
    "$client" create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "$@"
}
