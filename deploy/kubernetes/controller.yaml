# Written from deploy/chart by `make generate`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zk-autopilot
  namespace: zk-autopilot
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: zk-autopilot
      app.kubernetes.io/instance: "zk-autopilot"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: zk-autopilot
        app.kubernetes.io/name: zk-autopilot
    spec:
      serviceAccountName: zk-autopilot
      automountServiceAccountToken: true
      # A Service's variables would share their prefix with those of the flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          # Without this, the pods that a rollout is about to replace would count.
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: zk-autopilot
              app.kubernetes.io/instance: "zk-autopilot"
      containers:
        - name: zk-autopilot
          image: localhost/zk-autopilot:0.1.0
          imagePullPolicy: IfNotPresent
          command: [zk-autopilot]
          args:
            - controller
          ports:
            - {name: http, containerPort: 9142}
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: v1
kind: Service
metadata:
  name: zk-autopilot
  namespace: zk-autopilot
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
spec:
  selector:
    app.kubernetes.io/name: zk-autopilot
    app.kubernetes.io/instance: "zk-autopilot"
  ports:
    - {name: http, port: 9142, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zk-autopilot
  namespace: zk-autopilot
  labels:
    app.kubernetes.io/instance: zk-autopilot
    app.kubernetes.io/name: zk-autopilot
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: zk-autopilot
      app.kubernetes.io/instance: "zk-autopilot"
