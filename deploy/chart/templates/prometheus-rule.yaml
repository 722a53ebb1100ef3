{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "zk-autopilot.metadata" (dict "root" . "name" (include "zk-autopilot.name" .) "namespace" .Release.Namespace "labels" .Values.prometheusRule.labels) }}
{{- $rules := .Files.Get "files/rules.yaml" | replace "docs/runbooks.md" .Values.prometheusRule.runbookUrl }}
spec: {{- $rules | replace `"namespace", "zk-autopilot"` (printf `"namespace", %q` .Release.Namespace) | fromYaml | toYaml | nindent 2 }}
{{- end }}
