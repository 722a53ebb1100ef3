# Stackable's operator, for the cluster `orders` with the one role group `default`. It has reconfig off and allows only
# srvr, so only spec.repairs can repair it. Each role group is a StatefulSet, and a resource follows one.
apiVersion: zk-autopilot.dev/v1alpha1
kind: ZookeeperEnsemble
metadata:
  name: orders
spec:
  statefulSet: {name: orders-server-default}
  # srvr does not show who votes. Leave this out if the cluster has a second role group.
  membersAreVoters: true
  # The client port takes plaintext even with TLS on. To probe over TLS, add the line below; docs/install.md shows how
  # to make the Secret. From Stackable 25.7 on, the certificates name the Listener's address and not the pods, so
  # serverName is an address in the status of the Listener `orders-server`. Before 25.7, leave out serverName.
  # tls: {secretName: orders-ca, serverName: orders-server.prod.svc.cluster.local}
