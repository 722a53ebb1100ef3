apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "zk-autopilot.ownMetadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "zk-autopilot.selector" . | nindent 6 }}
