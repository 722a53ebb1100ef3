# shellcheck shell=bash
# ZooKeeper and a Java runtime. Prints JAVA, ZOOKEEPER_VERSION and ZOOKEEPER_CLASSPATH.

# The default is not known to lose acknowledged writes by itself. Debian has no such release.
DEFAULT=3.9.7
FALLBACK=3.9.3

# A failed install is remembered, since each test process asks again.
zookeeper_default() {
  local failed=$CACHE/zookeeper-$DEFAULT.failed
  if [[ -n ${ZOOKEEPER_HOME-} || -e $CACHE/zookeeper-$DEFAULT/.finished ]] ||
    { [[ ! -e $failed ]] && ZOOKEEPER_VERSION=$DEFAULT "$HERE/ensure" zookeeper >/dev/null; }; then
    echo "$DEFAULT"
  else
    mkdir -p "$CACHE" && touch "$failed"
    say "ZooKeeper $DEFAULT could not be installed, so $FALLBACK is used. Remove $failed to try again."
    echo "$FALLBACK"
  fi
}

VERSION=${ZOOKEEPER_VERSION:-$(zookeeper_default)}
[[ $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "ZOOKEEPER_VERSION is '$VERSION'; write it like $DEFAULT"

zookeeper_version_in() { # home
  local jar
  for jar in "$1"/lib/zookeeper-[0-9]*.jar; do
    [[ -e $jar ]] || return 1
    jar=${jar##*/zookeeper-}
    echo "${jar%.jar}"
    return
  done
}

if [[ -n ${ZOOKEEPER_HOME-} ]]; then
  VERSION=$(zookeeper_version_in "$ZOOKEEPER_HOME") ||
    fail "ZOOKEEPER_HOME is $ZOOKEEPER_HOME, which has no lib/zookeeper-VERSION.jar; point it at an unpacked binary release or unset it"
  [[ $VERSION == "${ZOOKEEPER_VERSION:-$VERSION}" ]] ||
    fail "ZOOKEEPER_HOME holds $VERSION but ZOOKEEPER_VERSION is $ZOOKEEPER_VERSION; unset one of them"
fi

JAVA_LINE=$(set -e; provide java)
echo "$JAVA_LINE"

# Debian's jars name others in /usr/share/java in their manifests, and the JVM searches those right after the jar that
# names them. The server's jar therefore comes last, or a system-wide ZooKeeper of another version would be mixed in.
zookeeper_classpath() { # home
  local jar server=$1/lib/zookeeper-$VERSION.jar
  for jar in "$1"/lib/*.jar; do
    if [[ $jar != "$server" ]]; then printf '%s:' "$jar"; fi
  done
  echo "$server"
}

locate_zookeeper() {
  local home script beside_script=''
  if script=$(on_path zkServer.sh); then beside_script=$(dirname "$(dirname "$(readlink -f "$script")")"); fi
  for home in "${ZOOKEEPER_HOME-}" "$beside_script" "$1"; do
    if [[ -n $home && $(zookeeper_version_in "$home") == "$VERSION" ]]; then
      echo "ZOOKEEPER_VERSION=$VERSION"
      echo "ZOOKEEPER_CLASSPATH=$(zookeeper_classpath "$(realpath "$home")")"
      return
    fi
  done
  return 1
}

zookeeper_verify() { # home
  local reported
  reported=$("${JAVA_LINE#JAVA=}" -Dorg.slf4j.simpleLogger.defaultLogLevel=off -cp "$(zookeeper_classpath "$1")" \
    org.apache.zookeeper.Version)
  # A release's logger prints to standard output too, so the version may not be on the first line.
  [[ $'\n'$reported == *$'\n'"$VERSION"-* ]] || fail "wanted ZooKeeper $VERSION, but the server says it is $reported"
}

# Jars do not depend on the C library, so any suite's will run. Debian does not build the Prometheus metrics provider.
zookeeper_from_debian() {
  local suite jar jars=$1/root/usr/share/java
  case $VERSION in
    3.8.0) suite=bookworm ;;
    3.9.3) suite=trixie ;;
    *) fail "Debian has ZooKeeper 3.8.0 and 3.9.3 only" ;;
  esac
  debian_update "$suite"
  debian_unpack "$suite" "$1" libzookeeper-java libcommons-cli-java libcommons-io-java libdropwizard-metrics-java \
    libsnappy-java libslf4j-java libjackson2-{annotations,core,databind}-java libjetty9-java libservlet-api-java \
    libnetty-java libnetty-tcnative-java libjctools-java
  mkdir "$1/lib"
  for jar in "zookeeper-$VERSION" zookeeper-jute commons-{cli,io} metrics-core snappy-java slf4j-{api,simple} \
    jackson-{annotations,core,databind} jetty9-{http,io,security,server,servlet,util,util-ajax} servlet-api \
    netty-{buffer,codec,common,handler,resolver,tcnative,transport,transport-native-epoll,transport-native-unix-common} \
    jctools-core; do
    cp --dereference "$jars/$jar.jar" "$1/lib/"
  done
  rm -r "$1/root"
  zookeeper_verify "$1"
}

# The server's POM leaves the others to whoever runs it. It logs through slf4j-simple here, as Debian's does.
zookeeper_from_maven() {
  local others=(commons-cli:commons-cli org.eclipse.jetty:jetty-servlet com.fasterxml.jackson.core:jackson-databind)
  [[ $VERSION == 3.5.* ]] || others+=(io.dropwizard.metrics:metrics-core org.xerial.snappy:snappy-java)
  maven_copy "$1" "org.apache.zookeeper:parent:$VERSION" "org.apache.zookeeper:zookeeper:$VERSION" \
    org.slf4j:slf4j-{api,simple}:2.0.13 "${others[@]}"
  rm -f "$1"/lib/{logback-,slf4j-log4j12-,slf4j-reload4j-}*.jar
  zookeeper_verify "$1"
}

zookeeper_from_release() {
  local base=${ZK_LAB_ZOOKEEPER_URL:-https://archive.apache.org/dist/zookeeper} url
  url=$base/zookeeper-$VERSION/apache-zookeeper-$VERSION-bin.tar.gz
  release_archive "$url" "$url.sha512" sha512 "$1"
  zookeeper_verify "$1"
}
