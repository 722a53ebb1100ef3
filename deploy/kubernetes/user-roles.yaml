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
