# `demo`, `test` and `lint` install the servers and tools that they need. See docs/contributing.md.

ENSURE := tests/servers/ensure
SCRIPTS := .ci/run tests/compat/check tests/script/lint fuzz/run deploy/image/compile deploy/image/pack $(ENSURE) $(wildcard tests/servers/*/*.sh)
SCRIPTS += tests/cluster/image/build $(wildcard tests/cluster/image/bin/*)
# Each scenario starts up to seven servers, so more at once only starves them.
TEST_THREADS ?= 3

# Cargo picks the dependencies' features by what is built, so a build without the tests would be a second compile.
BUILD := cargo build --locked --workspace --bins --tests

SEEDS ?= 10000
SIMULATION := cargo test --locked --workspace --config tests/sim/profile.toml --test simulation --

.PHONY: build image demo test test-fast test-releases compat test-hosts cluster-images test-cluster simulate bench chaos incidents lint fuzz generate

build:
	cargo build --locked --release -p zk-exporter -p zk-autopilot

# `make image IMAGE=registry.example.com/zk-autopilot:1` gives it another name.
image:
	deploy/image/compile target/image
	deploy/image/pack target/image target/zk-autopilot.tar $(IMAGE)

demo:
	@$(ENSURE) zookeeper >/dev/null
	cargo build --locked --workspace
	@cargo run --locked --quiet --bin zk-demo

test:
	@$(ENSURE) zookeeper kubernetes helm prometheus alertmanager chromium grafana_schema lua strace >/dev/null
	$(BUILD)
	cargo test --locked --workspace --no-fail-fast -- --test-threads $(TEST_THREADS)
	ZK_SIM_SEEDS=$(SEEDS) $(SIMULATION) --test-threads 1

# The tests that need no server.
test-fast:
	$(BUILD)
	cargo test --locked --workspace --no-fail-fast --lib --test decisions -- --skip generated::

# Probes, stalls, `inspect`, reconfigs and recoveries on each release. Those that are skipped need 3.6 or 3.7.
RELEASES ?= 3.5.10 3.6.4 3.7.2 3.8.6 3.9.7
test-releases:
	$(BUILD)
	@for release in $(RELEASES); do echo "ZooKeeper $$release"; \
		env -u ZOOKEEPER_HOME ZOOKEEPER_VERSION=$$release cargo test --quiet --locked --workspace --test lab -- \
			--test-threads $(TEST_THREADS) exporter:: stalls:: inspect:: repair:: recover::ways:: \
			--skip a_canary_that_is_refused --skip compressed_snapshots --skip although_empty_members \
			|| failed="$$failed $$release"; \
	done; [ -z "$$failed" ] || { echo "failed on$$failed"; exit 1; }

# Programs that were written against the release still compile, and still work.
compat:
	$(BUILD)
	target/debug/zk-compat
	tests/compat/check

# Scenarios whose members have network namespaces of their own.
test-hosts:
	@$(ENSURE) zookeeper iproute2 >/dev/null
	$(BUILD)
	cargo test --locked --workspace --test hosts

# Everything that `test-cluster` needs the network for.
cluster-images:
	deploy/image/compile target/image
	deploy/image/pack target/image target/cluster/autopilot.tar localhost/zk-autopilot:test
	$(BUILD)
	cargo test --locked --workspace --test scenarios --no-run
	tests/cluster/image/build target/debug/zk-tool target/cluster/pods.tar

# Installs and removes cluster-wide objects, so it takes no kubeconfig but the one named. See docs/contributing.md.
# PRAVEGA and BITNAMI name the real deployers' sources, to run in place of the imitations, and IMAGES their images.
test-cluster:
	$(if $(ZK_CLUSTER_KUBECONFIG),,$(error set ZK_CLUSTER_KUBECONFIG to the kubeconfig of a disposable cluster))
	$(if $(LOAD_IMAGE),,$(error set LOAD_IMAGE to a command that loads a tar into its nodes, such as "kind load image-archive"))
	$(MAKE) cluster-images
	for tar in target/cluster/autopilot.tar target/cluster/pods.tar $(IMAGES); do $(LOAD_IMAGE) "$$tar" || exit; done
	@echo "pravega's operator: $(or $(PRAVEGA),imitated). Bitnami's chart: $(or $(BITNAMI),imitated)."
	ZK_CLUSTER_KUBECONFIG="$(abspath $(ZK_CLUSTER_KUBECONFIG))" \
		ZK_CLUSTER_PRAVEGA="$(abspath $(PRAVEGA))" ZK_CLUSTER_BITNAMI="$(abspath $(BITNAMI))" \
		cargo test --locked --workspace --test scenarios -- --test-threads $(TEST_THREADS) $(SCENARIOS) \
		$(if $(PRAVEGA),--include-ignored)

# `make simulate SEEDS=1000000` runs more seeds, and `make simulate SEED=42` tells the story of one.
simulate:
	ZK_SIM_SEEDS=$(SEEDS) ZK_SIM_SEED=$(SEED) $(SIMULATION) --nocapture no_seed_breaks_a_rule

# `make bench BENCHES="scrape fleet" PEER=path/to/zookeeper-exporter`. It measures the image's binaries.
bench:
	@$(ENSURE) zookeeper kubernetes >/dev/null
	deploy/image/compile target/image
	cargo build --locked --workspace
	ZK_LAB_PROGRAMS="$(abspath target/image)" target/debug/zk-bench $(BENCHES) $(if $(PEER),--peer "$(PEER)")

# One round of each kind, or with MINUTES=90 as many as fit. `make chaos SEED=42 JOBS=1` runs one round again.
chaos:
	@$(ENSURE) zookeeper kubernetes iproute2 >/dev/null
	$(BUILD)
	target/debug/zk-chaos $(if $(SEED),--seed $(SEED)) $(if $(MINUTES),--minutes $(MINUTES)) $(if $(JOBS),--jobs $(JOBS))

# `make incidents ROWS="6 7b" TABLE=cures` selects cases, and `QUIET=30` watches healthy ensembles for 30 minutes.
# `TABLE=downtime` runs each incident with the autopilot and without it, and takes an hour of its own.
incidents:
	@$(ENSURE) zookeeper kubernetes iproute2 >/dev/null
	@for version in 3.8.0 3.9.3 3.9.4; do \
		env -u ZOOKEEPER_HOME ZOOKEEPER_VERSION=$$version $(ENSURE) zookeeper >/dev/null || exit; done
	$(BUILD)
	target/debug/zk-incidents $(ROWS) $(if $(TABLE),--table $(TABLE)) $(if $(JOBS),--jobs $(JOBS)) \
		$(if $(QUIET),--quiet $(QUIET))

# A macro declares the repairs' modules, so `cargo fmt` does not find them. The autopilot is linted again
# without the tests' feature, which makes its layers public and so hides dead code.
lint:
	cargo fmt --all --check
	rustfmt --edition 2024 --check autopilot/src/repairs/*.rs
	cargo clippy --locked --workspace --lib --bins --tests --test '*' -- -D warnings
	cargo clippy --locked -p zk-autopilot -- -D warnings
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings
	@found=$$($(ENSURE) shellcheck) && "$${found#SHELLCHECK=}" -x $(SCRIPTS)
	tests/script/lint
	@found=$$($(ENSURE) lua) && "$${found##*LUACHECK=}" --std lua51 --read-globals obj -- deploy/argocd

# Needs cargo-fuzz and a C++ compiler.
fuzz:
	fuzz/run $(FUZZ_TARGETS)

# Rewrites the CRD, the plain manifests, the metric reference and the golden files. Review the diff.
generate:
	ZK_LAB_GENERATE=1 INSTA_UPDATE=always cargo test --workspace --test decisions
