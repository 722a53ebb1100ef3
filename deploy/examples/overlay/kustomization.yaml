# The plain manifests with an image from your own registry, and with POST /alerts turned on. It needs two Secrets in
# the namespace zk-autopilot: registry-login, and zk-autopilot-alerts with the key `token`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../kubernetes
images:
  - {name: localhost/zk-autopilot, newName: registry.example.com/zk-autopilot}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: zk-autopilot, namespace: zk-autopilot}
      spec:
        template:
          spec:
            imagePullSecrets: [{name: registry-login}]
            containers:
              - name: zk-autopilot
                env: [{name: ZK_AUTOPILOT_ALERT_TOKEN_FILE, value: /etc/zk-autopilot/alerts/token}]
                volumeMounts: [{name: alerts, mountPath: /etc/zk-autopilot/alerts, readOnly: true}]
            volumes: [{name: alerts, secret: {secretName: zk-autopilot-alerts}}]
