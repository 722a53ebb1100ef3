# deploy/disruption-guard with the tests' image and shorter timers. values.yaml is the same for Helm.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../deploy/disruption-guard]
images: [{name: localhost/zk-autopilot, newTag: test}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --interval=2s}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --timeout=4s}
      # Beside a dozen JVMs that start, a smaller share makes the guard answer too late, and it fails open.
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 200m}
