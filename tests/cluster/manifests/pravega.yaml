# The objects that pravega/zookeeper-operator makes for a ZookeeperCluster `zk`, with shorter timers.
apiVersion: v1
kind: Service
metadata: {name: zk-headless}
spec: {clusterIP: None, selector: {app: zk}, ports: [{name: tcp-client, port: 2181}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: zk}
spec:
  serviceName: zk-headless
  podManagementPolicy: OrderedReady
  selector: {matchLabels: {app: zk}}
  volumeClaimTemplates:
    - metadata: {name: data, labels: {app: zk}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Mi}}}
  template:
    metadata: {labels: {app: zk, kind: ZookeeperMember}}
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
          command: [pravega-start]
          ports:
            - {name: client, containerPort: 2181}
            - {name: quorum, containerPort: 2888}
            - {name: leader-election, containerPort: 3888}
          readinessProbe: {exec: {command: [pravega-ready]}, periodSeconds: 3, timeoutSeconds: 60, failureThreshold: 5}
          lifecycle: {preStop: {exec: {command: [pravega-stop]}}}
          # Without a request, a busy node gives it next to no time.
          resources: {requests: {cpu: 50m}}
          volumeMounts: [{name: data, mountPath: /data}, {name: tmp, mountPath: /tmp}]
