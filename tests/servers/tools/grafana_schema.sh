# shellcheck shell=bash
# Grafana's types for dashboards, and the compiler that checks against them. Prints NODE, NPM and GRAFANA_MODULES.

VERSION=11.6.1

NODE_LINES=$(set -e; provide node)
echo "$NODE_LINES"

locate_grafana_schema() {
  [[ -n $1 ]] && echo "GRAFANA_MODULES=$1/node_modules"
}

# Both makers release on npm. The one further package, tslib, is pinned by the schema.
grafana_schema_from_release() {
  local npm=${NODE_LINES##*NPM=}
  mkdir -p "$1"
  PATH=${npm%/*}:$PATH timeout 900 "$npm" install --prefix "$1" --ignore-scripts --no-audit --no-fund \
    "@grafana/schema@$VERSION" typescript@5.9.3
}
