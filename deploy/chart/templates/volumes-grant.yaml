{{- $rules := .Files.Get "files/grants.yaml" | fromYaml -}}
{{ include "zk-autopilot.grant" (dict "root" . "grant" "volumes" "rules" $rules.volumes) }}
{{- if .Values.grants.volumes }}
{{- /* Volumes have no namespace, so the admission policy of the same name narrows this role. */}}
{{- $shared := dict "root" . "name" (printf "%s-volumes" (include "zk-autopilot.sharedName" .)) }}
{{ include "zk-autopilot.role" (merge (dict "rules" $rules.volumesCluster) $shared) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "zk-autopilot.metadata" $shared }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [persistentvolumes]}
  matchConditions:
    - name: by-the-controller
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "zk-autopilot.name" . }}'
  variables:
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
  validations:
    # The right to delete its claims is what marks a namespace as granted.
    - expression: >-
        variables.old.spec.?claimRef.?namespace.orValue('') != '' &&
        authorizer.group('').resource('persistentvolumeclaims').namespace(variables.old.spec.claimRef.namespace)
        .check('delete').allowed()
      reason: Forbidden
      message: zk-autopilot may change only a volume that is bound in a namespace with the volumes grant
    - expression: >-
        variables.new.spec.persistentVolumeReclaimPolicy in [dyn('Retain'), variables.old.spec.persistentVolumeReclaimPolicy] &&
        [variables.old.spec, variables.new.spec].all(spec, spec.all(key,
        key == 'persistentVolumeReclaimPolicy' || variables.old.spec[?key] == variables.new.spec[?key]))
      reason: Forbidden
      message: zk-autopilot may change nothing in a volume's spec but the reclaim policy, and that only to Retain
    - expression: >-
        ['finalizers', 'ownerReferences'].all(field, variables.old.metadata[?field] == variables.new.metadata[?field]) &&
        ['labels', 'annotations'].all(field, [variables.old.metadata, variables.new.metadata].all(metadata,
        metadata[?field].orValue({}).all(key, key.startsWith('zk-autopilot.dev/') ||
        variables.old.metadata[?field][?key] == variables.new.metadata[?field][?key])))
      reason: Forbidden
      message: zk-autopilot may change nothing in a volume's metadata but labels and annotations under zk-autopilot.dev/
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "zk-autopilot.metadata" $shared }}
spec:
  policyName: {{ $shared.name }}
  validationActions: [Deny]
{{- end }}
