# The same install with another pod template, as an upgrade has.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../install]
commonAnnotations: {upgraded: "true"}
