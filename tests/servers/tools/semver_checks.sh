# shellcheck shell=bash
# Prints SEMVER_CHECKS. Each version reads the rustdoc output of only a few versions of Rust, so one on PATH is not used.

VERSION=0.51.0

locate_semver_checks() {
  [[ -n $1 ]] && echo "SEMVER_CHECKS=$1/bin/cargo-semver-checks"
}

# Optimising it would take longer than all the runs that it would speed up.
semver_checks_from_release() {
  CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 timeout 1800 \
    cargo install --config 'profile.dev.package."*".opt-level=0' \
    --quiet --locked --debug --root "$1" --target-dir "$1/build" "cargo-semver-checks@$VERSION"
  rm -rf "$1/build"
}
