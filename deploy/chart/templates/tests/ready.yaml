{{- /* The controller is ready only once it has listed its resources, so this tests the CRD and the RBAC too. */ -}}
{{- $name := include "zk-autopilot.name" . }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-test
  namespace: {{ toYaml .Release.Namespace }}
  # Not the selector's labels, or the Service would send requests here.
  labels: {{- merge (dict "zk-autopilot.dev/test" $name) (omit .Values.commonLabels "app.kubernetes.io/name") | toYaml | nindent 4 }}
  annotations: {{- merge $hook .Values.commonAnnotations | toYaml | nindent 4 }}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- include "zk-autopilot.podSettings" . | nindent 2 }}
  securityContext: {{- merge (deepCopy .Values.podSecurityContext) (dict "runAsUser" 65532) | toYaml | nindent 4 }}
  containers:
    - name: ready
      image: {{ .Values.test.image }}
      imagePullPolicy: IfNotPresent
      # Just after an upgrade, the Service may still lead to a pod that has gone.
      command:
        - sh
        - -c
        - for _ in 1 2 3 4 5; do timeout 4 wget -O - "$0" && exit; sleep 1; done; exit 1
        - "http://{{ $name }}:{{ include "zk-autopilot.port" . }}/readyz"
      {{- pick .Values "resources" "securityContext" | toYaml | nindent 6 }}
