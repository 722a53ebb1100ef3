# Stackable's operator, for the cluster `orders` with the one role group `default`. It has reconfig off and allows only
# srvr, so the ensemble is observed and not repaired. Each role group is a StatefulSet, and a resource follows one.
apiVersion: zk-autopilot.dev/v1alpha1
kind: ZookeeperEnsemble
metadata:
  name: orders
spec:
  statefulSet: {name: orders-server-default, clientPort: 2282}
  # Its ca.crt is the authority of the servers' certificates. It needs the label zk-autopilot.dev/credentials=true,
  # and the namespace needs the secrets grant.
  tls: {secretName: orders-ca}
