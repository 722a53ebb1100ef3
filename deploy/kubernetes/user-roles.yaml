# Written from deploy/chart by `make generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-autopilot-read
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-autopilot-write
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, list, watch, create, update, patch, delete]}
---
# For the people who run `zk-autopilot recover`. It is bound to nobody, and the controller has no use for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-autopilot-recover
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
rules:
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, create, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, create]}
  - {apiGroups: [""], resources: [secrets], verbs: [list]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get]}
  - {apiGroups: [apps], resources: [statefulsets/scale], verbs: [patch]}
  - {apiGroups: [zookeeper.pravega.io], resources: [zookeeperclusters], verbs: [get, patch]}
  - {apiGroups: [solr.apache.org], resources: [solrclouds], verbs: [patch]}
