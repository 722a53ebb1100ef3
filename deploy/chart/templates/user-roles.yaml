{{- /* `view` is part of `edit`, and `edit` of `admin`. None may write the status, which holds proposals and stops. */ -}}
{{- if and .Values.crd.install (not .Values.exporterOnly.enabled) }}
{{- $name := include "zk-autopilot.sharedName" . }}
{{- $writers := .Values.crd.writers | default "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "zk-autopilot.metadata" (dict "root" . "name" (print $name "-read") "labels" (dict "rbac.authorization.k8s.io/aggregate-to-view" "true")) }}
rules:
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, list, watch]}
---
{{- $labels := eq $writers "none" | ternary dict (dict (print "rbac.authorization.k8s.io/aggregate-to-" $writers) "true") }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "zk-autopilot.metadata" (dict "root" . "name" (print $name "-write") "labels" $labels) }}
rules:
  - {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, list, watch, create, update, patch, delete]}
---
# For the people who run `zk-autopilot recover`. It is bound to nobody, and the controller has no use for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "zk-autopilot.metadata" (dict "root" . "name" (print $name "-recover")) }}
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
{{- end }}
