# shellcheck shell=bash
# The makers' own releases, verified against the checksum that they publish beside each file.

# Prints the first name on x86-64 and the second on 64-bit Arm; makers do not agree on what to call them.
release_arch() { # x86-name arm-name
  case $(uname -m) in
    x86_64) echo "$1" ;;
    aarch64) echo "$2" ;;
    *) fail "no release is known for $(uname -m)" ;;
  esac
}

release_get() { # url file
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 900 --output "$2" "$1"
  elif command -v wget >/dev/null; then
    timeout 900 wget --no-verbose --tries 3 --timeout 20 --output-document "$2" "$1"
  else
    fail "neither curl nor wget is on PATH"
  fi || fail "cannot download $1"
}

# The checksum file holds a bare digest, or lines of a digest and a file name.
release_file() { # url checksum-url sha256|sha512 file
  local url=$1 file=$4 published actual
  mkdir -p "$(dirname "$file")"
  release_get "$2" "$file.sums"
  published=$(awk -v name="${url##*/}" '{ sub(/\r$/, ""); sub(/^(\*|.*\/)/, "", $2) } NF == 1 || $2 == name || $2 == "" { print tolower($1); exit }' "$file.sums")
  rm "$file.sums"
  [[ -n $published ]] || fail "$2 has no checksum for ${url##*/}"
  release_get "$url" "$file"
  actual=$("${3}sum" <"$file")
  [[ ${actual%% *} == "$published" ]] || fail "wrong checksum for $url: published $published, got ${actual%% *}"
}

# Unpacks the archive's one top-level directory as DIR.
release_archive() { # url checksum-url sha256|sha512 dir
  release_file "$1" "$2" "$3" "$4/archive.tar.gz"
  tar --extract --gzip --no-same-owner --strip-components 1 --file "$4/archive.tar.gz" --directory "$4"
  rm "$4/archive.tar.gz"
}
