{{- /* To change a dashboard, edit it in Grafana and save its JSON in the repository's dashboards/. Remove the keys that
the tests' schema refuses, and run `make generate` for the copy in files/. */ -}}
{{- $options := .Values.dashboards }}
{{- if $options.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $board := base $path | trimSuffix ".json" }}
{{- if not (and $.Values.exporterOnly.enabled (eq $board "autopilot")) }}
{{- $name := printf "%s-dashboard-%s" (include "zk-autopilot.sharedName" $) $board }}
---
apiVersion: v1
kind: ConfigMap
{{ include "zk-autopilot.metadata" (dict "root" $ "name" $name "namespace" ($options.namespace | default $.Release.Namespace) "labels" $options.labels "annotations" $options.annotations) }}
data:
  zookeeper-{{ $board }}.json: | {{- $.Files.Get $path | trim | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
