{{- define "zk-autopilot.rules" }}
- {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles], verbs: [get, list, watch]}
- {apiGroups: [zk-autopilot.dev], resources: [zookeeperensembles/status], verbs: [update]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch]}
- {apiGroups: [zookeeper.pravega.io], resources: [zookeeperclusters], verbs: [get, list, watch]}
- {apiGroups: [zookeeper.pravega.io], resources: [zookeeperclusters/status], verbs: [patch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
{{- if not .Values.namespaces }}
- {apiGroups: [""], resources: [nodes], verbs: [get]}
{{- end }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
{{ include "zk-autopilot.ownMetadata" . }}
{{- if not .Values.exporterOnly.enabled }}
{{- $role := dict "root" . "name" (include "zk-autopilot.sharedName" .) "rules" (include "zk-autopilot.rules" .) }}
{{- range .Values.namespaces }}
{{ include "zk-autopilot.role" (merge (dict "namespace" .) $role) }}
{{- else }}
{{ include "zk-autopilot.role" $role }}
{{- end }}
{{- end }}
