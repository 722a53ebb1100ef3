{{- define "zk-autopilot.secretRules" }}
# It asks only for the named Secrets with the label zk-autopilot.dev/credentials=true. RBAC cannot select by label;
# add `resourceNames` to narrow the grant itself.
- {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
{{- end -}}
{{ include "zk-autopilot.grant" (dict "root" . "grant" "secrets" "rules" (include "zk-autopilot.secretRules" .)) }}
