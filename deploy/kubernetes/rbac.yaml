# Written from deploy/chart by `make generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zk-autopilot
  namespace: zk-autopilot
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-autopilot
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
rules:
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, list, watch]}
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles/status], verbs: [update]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [zookeeper.pravega.io], resources: [zookeeperclusters], verbs: [get, list, watch]}
  - {apiGroups: [zookeeper.pravega.io], resources: [zookeeperclusters/status], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zk-autopilot
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: zk-autopilot}
subjects: [{kind: ServiceAccount, name: zk-autopilot, namespace: zk-autopilot}]
