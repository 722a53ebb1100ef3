# Written from deploy/chart by `make generate`.
# The secrets grant, for one namespace: kubectl apply -n NAMESPACE -f secrets-grant.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zk-autopilot-secrets
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
rules:
  # It asks only for the named Secrets with the label zk-autopilot.dev/credentials=true. RBAC cannot select by label;
  # add `resourceNames` to narrow the grant itself.
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zk-autopilot-secrets
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zk-autopilot-secrets}
subjects: [{kind: ServiceAccount, name: zk-autopilot, namespace: zk-autopilot}]
