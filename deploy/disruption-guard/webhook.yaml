# Written from deploy/chart by `make generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-autopilot-guard-certificate
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
rules:
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [zk-autopilot-guard], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-autopilot-guard
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
rules:
  - {apiGroups: [apps], resources: [statefulsets/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zk-autopilot-guard-certificate
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: zk-autopilot-guard-certificate}
subjects: [{kind: ServiceAccount, name: zk-autopilot, namespace: zk-autopilot}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zk-autopilot-guard
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: zk-autopilot-guard}
subjects: [{kind: ServiceAccount, name: zk-autopilot, namespace: zk-autopilot}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: zk-autopilot-guard
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
webhooks:
  - name: guard.zk-autopilot.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: zk-autopilot, namespace: zk-autopilot, port: 443}
    # A controller that is away must not stop a drain.
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 15
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets, statefulsets/scale]}
      - {apiGroups: [zk-autopilot.dev], apiVersions: [v1alpha1], operations: [UPDATE], resources: [zookeeperensembles/status]}
    # Everything else passes without a call.
    matchConditions:
      - name: a-pod-with-an-ordinal
        expression: request.resource.resource != 'pods' || request.?name.orValue('').matches('-[0-9]+$')
      - name: a-running-pod-of-a-stateful-set
        expression: >-
          request.operation != 'DELETE' || (!has(oldObject.metadata.deletionTimestamp) &&
          oldObject.metadata.?ownerReferences.orValue([]).exists(it, it.kind == 'StatefulSet'))
      - name: a-change-of-replicas
        expression: request.resource.resource != 'statefulsets' || object.?spec.?replicas != oldObject.?spec.?replicas
      - name: the-controllers-own-check
        expression: request.resource.resource != 'zookeeperensembles' || request.dryRun
