# Bitnami's chart, installed as the release `orders`. It has reconfig off, so the ensemble is observed and not repaired.
# Add conf to its whitelist, which is srvr, mntr and ruok, to have the members' configs compared.
apiVersion: zk-autopilot.dev/v1alpha1
kind: ZookeeperEnsemble
metadata:
  name: orders
spec:
  statefulSet: {name: orders-zookeeper}
