# A StatefulSet with dynamic reconfig and no operator. Its pods are Ready whether or not they serve.
apiVersion: v1
kind: Service
metadata: {name: zk-headless}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: zk}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: zk}
spec:
  serviceName: zk-headless
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: zk}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Mi}}}
  template:
    metadata: {labels: {app: zk}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 6
      securityContext: {fsGroup: 1000}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: zookeeper
          image: localhost/zk-autopilot-test-pods:test
          imagePullPolicy: Never
          command: [plain-start]
          terminationMessagePolicy: FallbackToLogsOnError
          ports: [{name: client, containerPort: 2181}]
          readinessProbe: {tcpSocket: {port: 2181}, periodSeconds: 2, timeoutSeconds: 5}
          # Without a request, a busy node gives it next to no time.
          resources: {requests: {cpu: 50m}}
          volumeMounts: [{name: data, mountPath: /data}, {name: tmp, mountPath: /tmp}]
