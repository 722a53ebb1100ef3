# shellcheck shell=sh
# What the three scripts that behave like those of pravega/zookeeper-operator have in common.

domain=$(hostname -f | cut -d. -f2-)
id=$(($(hostname -s | sed 's/.*-//') + 1))

own_line() { # role
  echo "server.$id=$(hostname -s).$domain:2888:3888:$1;2181"
}

# The headless Service has addresses only for pods that are Ready.
some_pod_is_ready() {
  zk-tool resolve "$domain:2181" >/dev/null 2>&1
}
