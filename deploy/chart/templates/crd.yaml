{{- /* Not in crds/, which Helm never upgrades. */ -}}
{{- if and .Values.crd.install (not .Values.exporterOnly.enabled) }}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
{{- end }}
