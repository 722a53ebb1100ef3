# Servers outside the cluster, named as their config names them. The controller needs
# --allow-members='*.zk.example.com', which is allowMembers in the chart.
apiVersion: zk-autopilot.dev/v1alpha1
kind: ZookeeperEnsemble
metadata:
  name: legacy
spec:
  members: [a.zk.example.com, b.zk.example.com, c.zk.example.com]
