{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "zk-autopilot.ownMetadata" . }}
spec:
  podSelector:
    matchLabels: {{- include "zk-autopilot.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: {{ include "zk-autopilot.port" . }}}]
      {{- with $policy.from }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            matchLabels: {zk-autopilot.dev/test: {{ include "zk-autopilot.name" $ }}}
      {{- end }}
    {{- if include "zk-autopilot.guard" . }}
    - ports: [{port: 9143}]
      {{- with $policy.guardFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
