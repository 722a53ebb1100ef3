{{- if .Values.exporterOnly.enabled }}
{{- if not .Values.exporterOnly.ensembles }}
{{- fail "the exporter has nothing to probe; set exporterOnly.ensembles, such as [{name: orders, members: [zk-0.zk.prod]}]" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
{{ include "zk-autopilot.ownMetadata" . }}
data:
  ensembles.yaml: | {{- pick .Values.exporterOnly "ensembles" | toYaml | nindent 4 }}
{{- end }}
