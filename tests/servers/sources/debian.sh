# shellcheck shell=bash
# Debian packages, unpacked without root. apt runs on lists of our own, so the system's are neither needed nor changed.

debian_host_suite() {
  sed -n 's/^VERSION_CODENAME=//p' /etc/os-release | tr -d '"'
}

debian_mirrors() {
  # shellcheck disable=SC2016 # apt expands this, not the shell
  apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(debian_host_suite)" 'Component: main' |
    awk '!seen[$0]++'
}

# Makes $CACHE/apt/SUITE/apt.conf, with fresh lists from the first of the machine's mirrors that has the suite.
debian_update() { # suite
  local state=$CACHE/apt/$1 keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror
  [[ -n $(type -P apt-get) && -e $keyring ]] || fail "this machine has no apt with Debian's keys"
  mkdir -p "$state/lists/partial" "$state/cache"
  # The hooks and extra indexes serve the system's own lists.
  cat >"$state/apt.conf" <<CONF
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$state/lists";
Dir::State::status "/dev/null";
Dir::Cache "$state/cache";
APT::Sandbox::User "$(id -un)";
Acquire::Retries "2";
CONF
  for mirror in $(debian_mirrors); do
    echo "deb [signed-by=$keyring target=Packages] $mirror $1 main" >"$state/sources.list"
    if timeout 300 apt-get -c "$state/apt.conf" -qq --error-on=any update; then return; fi
  done
  fail "no mirror in this machine's apt configuration serves Debian $1"
}

debian_has() { # suite package
  apt-cache -c "$CACHE/apt/$1/apt.conf" show "$2" 2>/dev/null | grep '^Filename:' >/dev/null
}

# Unpacks exactly these packages, without their dependencies, into DIR/root. Call debian_update first.
debian_unpack() { # suite dir package...
  local suite=$1 dir=$2 deb link target
  shift 2
  mkdir -p "$dir/debs" "$dir/root"
  (cd "$dir/debs" && timeout 900 apt-get -c "$CACHE/apt/$suite/apt.conf" -qq download "$@")
  for deb in "$dir"/debs/*.deb; do dpkg -x "$deb" "$dir/root"; done
  rm -r "$dir/debs"
  # Packages link to their own files by absolute path: the Java runtime to its settings in /etc, for one.
  while IFS= read -r -d '' link; do
    target=$dir/root$(readlink "$link")
    if [[ -e $target ]]; then ln -sfn "$target" "$link"; fi
  done < <(find "$dir/root" -type l -lname '/*' -print0)
}

# Native programs come from the machine's own suite, since they must match its C library.
debian_programs() { # dir package...
  local dir=$1 suite package packages=()
  shift
  suite=$(debian_host_suite)
  debian_update "$suite"
  # Suites split a program's packages differently, so take those that this one has.
  for package; do
    if debian_has "$suite" "$package"; then packages+=("$package"); fi
  done
  ((${#packages[@]})) || fail "Debian $suite has none of: $*"
  debian_unpack "$suite" "$dir" "${packages[@]}"
  ln -s root/usr/bin "$dir/bin"
}
