image: {tag: test}
disruptionGuard: {install: true}
extraArgs: [--interval=2s, --timeout=4s]
test: {image: "localhost/zk-autopilot-test-pods:test"}
