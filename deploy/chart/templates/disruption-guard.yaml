{{- with $guard := include "zk-autopilot.guard" . | fromYaml }}
{{- $service := include "zk-autopilot.name" $ }}
{{- $name := printf "%s-guard" (include "zk-autopilot.sharedName" $) }}
{{- $annotations := dict }}
{{- if $guard.issuerRef }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" $.Release.Namespace $service) }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "zk-autopilot.ownMetadata" $ }}
spec:
  secretName: {{ $service }}-guard
  dnsNames: [{{ $service }}.{{ $.Release.Namespace }}.svc]
  issuerRef: {{ toJson $guard.issuerRef }}
{{- else }}
{{- $rules := printf "- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [%s], verbs: [get, update]}" $name }}
{{ include "zk-autopilot.role" (dict "root" $ "name" (print $name "-certificate") "rules" $rules) }}
{{- end }}
{{- /* Any write to a StatefulSet makes its controller try a refused deletion again. This is the least of them. */}}
{{- $role := dict "root" $ "name" $name "rules" "- {apiGroups: [apps], resources: [statefulsets/status], verbs: [patch]}" }}
{{- range $.Values.namespaces }}
{{ include "zk-autopilot.role" (merge (dict "namespace" .) $role) }}
{{- else }}
{{ include "zk-autopilot.role" $role }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "zk-autopilot.metadata" (dict "root" $ "name" $name "annotations" $annotations) }}
webhooks:
  - name: guard.zk-autopilot.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: {{ $service }}, namespace: {{ toYaml $.Release.Namespace }}, port: 443}
    # A controller that is away must not stop a drain.
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 15
    {{- with $.Values.namespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets, statefulsets/scale]}
      - {apiGroups: [zk-autopilot.dev], apiVersions: [v1alpha1], operations: [UPDATE], resources: [zookeeperensembles/status]}
    # Everything else passes without a call.
    matchConditions:
      - name: a-pod-with-an-ordinal
        expression: request.resource.resource != 'pods' || request.?name.orValue('').matches('-[0-9]+$')
      - name: a-running-pod-of-a-stateful-set
        expression: >-
          request.operation != 'DELETE' || (!has(oldObject.metadata.deletionTimestamp) &&
          oldObject.metadata.?ownerReferences.orValue([]).exists(it, it.kind == 'StatefulSet'))
      - name: a-change-of-replicas
        expression: request.resource.resource != 'statefulsets' || object.?spec.?replicas != oldObject.?spec.?replicas
      - name: the-controllers-own-check
        expression: request.resource.resource != 'zookeeperensembles' || request.dryRun
{{- end }}
