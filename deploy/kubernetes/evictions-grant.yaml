# Written from deploy/chart by `make generate`.
# The evictions grant, for one namespace: kubectl apply -n NAMESPACE -f evictions-grant.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zk-autopilot-evictions
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
rules:
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zk-autopilot-evictions
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zk-autopilot-evictions}
subjects: [{kind: ServiceAccount, name: zk-autopilot, namespace: zk-autopilot}]
