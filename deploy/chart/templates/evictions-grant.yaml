{{- define "zk-autopilot.evictionRules" }}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
# Only for a pod that is scaled away and holds up the scale-down, which a stale disruption budget would protect.
- {apiGroups: [""], resources: [pods], verbs: [delete]}
{{- end -}}
{{ include "zk-autopilot.grant" (dict "root" . "grant" "evictions" "rules" (include "zk-autopilot.evictionRules" .)) }}
