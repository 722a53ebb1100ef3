apiVersion: v1
kind: Service
{{ include "zk-autopilot.ownMetadata" . }}
spec:
  selector: {{- include "zk-autopilot.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ include "zk-autopilot.port" . }}, targetPort: http}
    {{- if include "zk-autopilot.guard" . }}
    - {name: guard, port: 443, targetPort: guard}
    {{- end }}
