# pravega/zookeeper-operator, whose servers need no change for repair. Name the ZookeeperCluster and not its
# StatefulSet, so that the scale-down guard refuses your edit and not the operator's.
apiVersion: zk-autopilot.dev/v1alpha1
kind: ZookeeperEnsemble
metadata:
  name: zookeeper
spec:
  pravega: {name: zookeeper}
  # Set it to Repair once you agree with the next step in `kubectl describe zke zookeeper`.
  mode: Observe
