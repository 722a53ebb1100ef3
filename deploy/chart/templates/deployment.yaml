{{- $exporter := .Values.exporterOnly.enabled }}
{{- $token := .Values.alerts.tokenSecret }}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- $guard := include "zk-autopilot.guard" . | fromYaml }}
{{- $args := list }}
{{- $volumes := list }}
{{- $mounts := list }}
{{- if $exporter }}
  {{- if or $token .Values.namespaces .Values.selector .Values.allowMembers }}
    {{- fail "alerts, namespaces, selector and allowMembers are the controller's; unset them or turn exporterOnly off" }}
  {{- end }}
  {{- $_ := set $annotations "checksum/config" (toYaml .Values.exporterOnly.ensembles | sha256sum) }}
  {{- $args = list "--config=/etc/zk-exporter/ensembles.yaml" }}
  {{- $volumes = list (dict "name" "config" "configMap" (dict "name" (include "zk-autopilot.name" .))) }}
  {{- $mounts = list (dict "name" "config" "mountPath" "/etc/zk-exporter" "readOnly" true) }}
{{- else }}
  {{- $args = list "controller" }}
  {{- range .Values.namespaces }}{{ $args = append $args (print "--namespace=" .) }}{{ end }}
  {{- with .Values.selector }}{{ $args = append $args (print "--selector=" .) }}{{ end }}
  {{- range .Values.allowMembers }}{{ $args = append $args (print "--allow-members=" .) }}{{ end }}
  {{- with $token }}
    {{- $args = append $args "--alert-token-file=/etc/zk-autopilot/alerts/token" }}
    {{- $volumes = list (dict "name" "alerts" "secret" (dict "secretName" .)) }}
    {{- $mounts = list (dict "name" "alerts" "mountPath" "/etc/zk-autopilot/alerts" "readOnly" true) }}
  {{- end }}
  {{- if $guard }}{{ $args = append $args "--guard.listen-address=:9143" }}{{ end }}
  {{- if $guard.issuerRef }}
    {{- $args = append $args "--guard.tls-cert-file=/etc/zk-autopilot/guard/tls.crt" }}
    {{- $args = append $args "--guard.tls-key-file=/etc/zk-autopilot/guard/tls.key" }}
    {{- $volumes = append $volumes (dict "name" "guard" "secret" (dict "secretName" (printf "%s-guard" (include "zk-autopilot.name" .)))) }}
    {{- $mounts = append $mounts (dict "name" "guard" "mountPath" "/etc/zk-autopilot/guard" "readOnly" true) }}
  {{- else if $guard }}
    {{- $args = append $args (printf "--guard.webhook=%s-guard" (include "zk-autopilot.sharedName" .)) }}
  {{- end }}
{{- end }}
{{- $image := .Values.image -}}
apiVersion: apps/v1
kind: Deployment
{{ include "zk-autopilot.ownMetadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "zk-autopilot.selector" . | nindent 6 }}
  template:
    {{- include "zk-autopilot.metadata" (dict "root" . "labels" .Values.podLabels "annotations" $annotations) | nindent 4 }}
    spec:
      serviceAccountName: {{ include "zk-autopilot.name" . }}
      automountServiceAccountToken: {{ not $exporter }}
      {{- include "zk-autopilot.podSettings" . | nindent 6 }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          # Without this, the pods that a rollout is about to replace would count.
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "zk-autopilot.selector" . | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $exporter | ternary "zk-exporter" "zk-autopilot" }}
          image: {{ $image.repository }}{{ with $image.digest }}@{{ . }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
          imagePullPolicy: {{ $image.pullPolicy }}
          command: [{{ $exporter | ternary "zk-exporter" "zk-autopilot" }}]
          args: {{- concat $args .Values.extraArgs | toYaml | nindent 12 }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: {{ include "zk-autopilot.port" . }}}
            {{- if $guard }}
            - {name: guard, containerPort: 9143}
            {{- end }}
          {{- pick .Values "livenessProbe" "readinessProbe" "resources" "securityContext" | toYaml | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with concat $mounts .Values.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat $volumes .Values.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
