# Bitnami's chart, installed as the release `orders`. Its config is static, so only spec.repairs can repair it.
# Add conf to its whitelist, which is srvr, mntr and ruok, to have the members' configs compared.
# Set its logLevel to INFO. At the default, ERROR, the log does not tell a damaged snapshot from an unreadable one.
apiVersion: zk-autopilot.dev/v1alpha1
kind: ZookeeperEnsemble
metadata:
  name: orders
spec:
  statefulSet: {name: orders-zookeeper}
  # These need the evictions and volumes grants, and mode: Repair.
  # repairs: {restart: true, hung: true, rebuild: true}
