{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "zk-autopilot.metadata" (dict "root" . "name" (include "zk-autopilot.name" .) "namespace" .Release.Namespace "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: {{- include "zk-autopilot.selector" . | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
