# It lacks the label that an uninstall selects, since it may hold your Secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: zk-autopilot
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
