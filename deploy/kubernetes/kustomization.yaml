# kubectl apply -k deploy/kubernetes. The grants are applied one by one: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crd.yaml
  - rbac.yaml
  - user-roles.yaml
  - controller.yaml
  - scale-guard.yaml
