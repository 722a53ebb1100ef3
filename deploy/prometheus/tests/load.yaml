# a and b are replicas. Each alert must fire once for both, and only for its own ensemble.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperSlowFsync fires for a slow disk, and not for a fast or an idle one, or one slow write
    interval: 1m
    input_series:
      - series: 'zookeeper_fsync_observed_seconds_total{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 0+20x19 380+1x19
      - series: 'zookeeper_fsync_observed_seconds_total{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 0+20x19 380+1x19
      - series: 'zookeeper_fsync_observations_total{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 0+100x39
      - series: 'zookeeper_fsync_observations_total{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 0+100x39
      - series: 'zookeeper_fsync_observed_seconds_total{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 0+1x39
      - series: 'zookeeper_fsync_observations_total{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 0+100x39
      - series: 'zookeeper_fsync_observed_seconds_total{ensemble="idle", member="zk2", instance="a"}'
        values: 9x39
      - series: 'zookeeper_fsync_observations_total{ensemble="idle", member="zk2", instance="a"}'
        values: 9x39
      # ZooKeeper 3.4.
      - series: 'zookeeper_slow_fsyncs_total{ensemble="old", member="zk1", instance="a"}'
        values: 0 1x38
      - series: 'zookeeper_slow_fsyncs_total{ensemble="old", member="zk2", instance="a"}'
        values: 0+1x19 19x19
    alert_rule_test:
      - {alertname: ZookeeperSlowFsync, eval_time: 9m, exp_alerts: []}
      - alertname: ZookeeperSlowFsync
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders is slow to write its log
              description: &ZookeeperSlowFsync >-
                Look for another writer on the disk of its transaction log. Every write waits for the disks of a quorum.
              runbook_url: docs/runbooks.md#zookeeperslowfsync
          - exp_labels: {severity: warning, ensemble: old, member: zk2}
            exp_annotations:
              summary: zk2 of old is slow to write its log
              description: *ZookeeperSlowFsync
              runbook_url: docs/runbooks.md#zookeeperslowfsync
      - {alertname: ZookeeperSlowFsync, eval_time: 30m, exp_alerts: []}

  - name: ZookeeperRequestsQueued fires for a lasting queue, and does not add up the replicas
    interval: 1m
    input_series:
      - series: 'zookeeper_outstanding_requests{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 400x14 0x9
      - series: 'zookeeper_outstanding_requests{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 400x14 0x9
      - series: 'zookeeper_outstanding_requests{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 400x3 90x19
      - series: 'zookeeper_outstanding_requests{ensemble="orders", ensemble_namespace="test", member="zk2", instance="b"}'
        values: 400x3 90x19
    alert_rule_test:
      - {alertname: ZookeeperRequestsQueued, eval_time: 9m, exp_alerts: []}
      - alertname: ZookeeperRequestsQueued
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders cannot keep up with its clients
              description: >-
                Look for a slow disk, a full heap or a busy client. 400 requests wait for an answer.
              runbook_url: docs/runbooks.md#zookeeperrequestsqueued
      - {alertname: ZookeeperRequestsQueued, eval_time: 15m, exp_alerts: []}

  - name: ZookeeperFileDescriptorsLow fires by each member's own limit
    interval: 1m
    input_series:
      - series: 'zookeeper_open_file_descriptors{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 900x14 100x9
      - series: 'zookeeper_open_file_descriptors{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 900x14 100x9
      - series: 'zookeeper_max_file_descriptors{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1000x24
      - series: 'zookeeper_max_file_descriptors{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1000x24
      - series: 'zookeeper_open_file_descriptors{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 900x24
      - series: 'zookeeper_max_file_descriptors{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 65536x24
    alert_rule_test:
      - {alertname: ZookeeperFileDescriptorsLow, eval_time: 9m, exp_alerts: []}
      - alertname: ZookeeperFileDescriptorsLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders is running out of file descriptors
              description: >-
                Find the client that holds the most connections. The member uses 90% of its descriptors, and at the
                limit it cannot open its next log.
              runbook_url: docs/runbooks.md#zookeeperfiledescriptorslow
      - {alertname: ZookeeperFileDescriptorsLow, eval_time: 15m, exp_alerts: []}

  - name: ZookeeperConnectionsRejected fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="connections_rejected", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x19 stale
      - series: 'zookeeper_member_finding{kind="connections_rejected", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x19 stale
      - series: 'zookeeper_member_finding{kind="connections_rejected", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperConnectionsRejected, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperConnectionsRejected
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders turns connections away
              description: >-
                Find the address that holds the most connections. It is probably at maxClientCnxns, through a leak or
                because many clients share it.
              runbook_url: docs/runbooks.md#zookeeperconnectionsrejected
      - {alertname: ZookeeperConnectionsRejected, eval_time: 20m, exp_alerts: []}
