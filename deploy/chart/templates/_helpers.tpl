{{- define "zk-autopilot.name" -}}
{{- $made := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- .Values.fullnameOverride | default $made | trunc 58 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where another install may have the same release name. */}}
{{- define "zk-autopilot.sharedName" -}}
{{- $name := include "zk-autopilot.name" . -}}
{{- eq $name .Release.Namespace | ternary $name (printf "%s.%s" $name .Release.Namespace) -}}
{{- end -}}

{{- define "zk-autopilot.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes root and name, and perhaps namespace, labels and annotations. The selector's labels cannot be replaced. */}}
{{- define "zk-autopilot.metadata" -}}
{{- $values := .root.Values -}}
{{- $labels := merge (include "zk-autopilot.selector" .root | fromYaml) (.labels | default dict) $values.commonLabels -}}
metadata:
  {{- with .name }}
  name: {{ . }}
  {{- end }}
  {{- with .namespace }}
  namespace: {{ toYaml . }}
  {{- end }}
  labels: {{- toYaml $labels | nindent 4 }}
  {{- with merge (dict) (.annotations | default dict) $values.commonAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* The metadata of an object that is named after the release and lives in its namespace. */}}
{{- define "zk-autopilot.ownMetadata" -}}
{{- include "zk-autopilot.metadata" (dict "root" . "name" (include "zk-autopilot.name" .) "namespace" .Release.Namespace) -}}
{{- end -}}

{{/* A role and its binding to the controller. Takes root, name and rules; without a namespace it is cluster-wide. */}}
{{- define "zk-autopilot.role" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "zk-autopilot.metadata" . }}
rules: {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "zk-autopilot.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects: [{kind: ServiceAccount, name: {{ include "zk-autopilot.name" .root }}, namespace: {{ toYaml .root.Release.Namespace }}}]
{{- end -}}

{{/* One grant's role in each of its namespaces. Takes root, grant and rules. */}}
{{- define "zk-autopilot.grant" -}}
{{- $values := .root.Values -}}
{{- $name := printf "%s-%s" (include "zk-autopilot.sharedName" .root) .grant -}}
{{- range get $values.grants .grant }}
{{- if $values.exporterOnly.enabled }}
{{- fail (printf "the exporter uses no grant; empty grants.%s or turn exporterOnly off" $.grant) }}
{{- else if and $values.namespaces (not (has . $values.namespaces)) }}
{{- fail (printf "grants.%s names %s, where the controller does not look; add it to namespaces" $.grant .) }}
{{- end }}
{{ include "zk-autopilot.role" (dict "root" $.root "name" $name "namespace" . "rules" $.rules) }}
{{- end }}
{{- end -}}

{{- define "zk-autopilot.port" -}}
{{- .Values.exporterOnly.enabled | ternary 9141 9142 -}}
{{- end -}}

{{/* What the Deployment's pods and the test's have in common. */}}
{{- define "zk-autopilot.podSettings" -}}
# A Service's variables would share their prefix with those of the flags.
enableServiceLinks: false
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The values under disruptionGuard while it is installed, as YAML. `--reuse-values` may leave that key out. */}}
{{- define "zk-autopilot.guard" -}}
{{- $guard := .Values.disruptionGuard | default dict -}}
{{- if and $guard.install .Values.exporterOnly.enabled -}}
{{- fail "the exporter has no guard; unset disruptionGuard.install or turn exporterOnly off" -}}
{{- else if $guard.install -}}
{{- toYaml $guard -}}
{{- end -}}
{{- end -}}
