# shellcheck shell=bash
# A Java runtime for ZooKeeper. Prints JAVA.

if [[ -n ${JAVA_HOME-} && ! -x $JAVA_HOME/bin/java ]]; then
  fail "JAVA_HOME is $JAVA_HOME, which has no bin/java; correct it or unset it"
fi

locate_java() {
  if [[ -n ${JAVA_HOME-} ]]; then echo "JAVA=$JAVA_HOME/bin/java"; else locate_program JAVA java "$1"; fi
}

java_from_debian() {
  local suite package
  suite=$(debian_host_suite)
  debian_update "$suite"
  package=$(apt-cache -c "$CACHE/apt/$suite/apt.conf" depends default-jre-headless |
    awk '$1 == "Depends:" && $2 ~ /^openjdk-/ { print $2 }')
  debian_unpack "$suite" "$1" "$package"
  mkdir "$1/bin"
  ln -s "$(find "$1/root/usr/lib/jvm" -path '*/bin/java' -print -quit)" "$1/bin/java"
  "$1/bin/java" -version 2>/dev/null
}

java_from_conda() {
  conda_create "$1" 'openjdk>=17,<22'
}

java_from_release() {
  local base=${ZK_LAB_JAVA_URL:-https://github.com/adoptium/temurin17-binaries/releases/download} url
  url=$base/jdk-17.0.13%2B11/OpenJDK17U-jre_$(release_arch x64 aarch64)_linux_hotspot_17.0.13_11.tar.gz
  release_archive "$url" "$url.sha256.txt" sha256 "$1"
}
