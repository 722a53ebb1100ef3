# deploy/kubernetes with the webhook behind spec.disruptionGuard: kubectl apply -k deploy/disruption-guard
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
  - webhook.yaml
patches:
  - target: {kind: Deployment, name: zk-autopilot}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--guard.listen-address=:9143"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --guard.webhook=zk-autopilot-guard}
      - {op: add, path: /spec/template/spec/containers/0/ports/-, value: {name: guard, containerPort: 9143}}
  - target: {kind: Service, name: zk-autopilot}
    patch: |
      - {op: add, path: /spec/ports/-, value: {name: guard, port: 443, targetPort: guard}}
