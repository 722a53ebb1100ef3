# a and b are replicas. Each alert must fire once for both, and only for its own ensemble.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperWritesStalled fires on the word of one replica, which is not called blind, and not for a passing stall
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="writes_stalled", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x14 0x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x14 1x9
      - series: 'zookeeper_ensemble_finding{kind="writes_stalled", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x24
      - series: 'zookeeper_ensemble_finding{kind="writes_stalled", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x23
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0 1x23
    alert_rule_test:
      - {alertname: ZookeeperWritesStalled, eval_time: 0m, exp_alerts: []}
      - alertname: ZookeeperWritesStalled
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: prod/orders commits no writes
              description: >-
                Take a thread dump of the leader, check its disk, and then restart the leader. It has its followers and
                commits nothing. Do not wipe data or change the config.
              runbook_url: docs/runbooks.md#zookeeperwritesstalled
      - {alertname: ZookeeperExporterBlind, eval_time: 14m, exp_alerts: []}
      - {alertname: ZookeeperWritesStalled, eval_time: 15m, exp_alerts: []}

  - name: ZookeeperCanaryFailing fires if no replica gets one through, and not during an outage or a stall
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_canary_success{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x14 1x9
      - series: 'zookeeper_ensemble_canary_success{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x14 1x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x24
      - series: 'zookeeper_ensemble_canary_success{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0x24
      - series: 'zookeeper_ensemble_canary_success{ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 1x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 1x24
      - series: 'zookeeper_ensemble_canary_success{ensemble="stalled", instance="a"}'
        values: 0x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="stalled", instance="a"}'
        values: 1x24
      - series: 'zookeeper_ensemble_finding{kind="member_stalled", ensemble="stalled", instance="a"}'
        values: 1x24
      - series: 'zookeeper_ensemble_canary_success{ensemble="lost", instance="a"}'
        values: 0x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="lost", instance="a"}'
        values: 0x24
    alert_rule_test:
      - {alertname: ZookeeperCanaryFailing, eval_time: 9m, exp_alerts: []}
      - alertname: ZookeeperCanaryFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The canary of prod/orders fails
              description: >-
                Check the exporter's credentials and its log. The members show no stall, but nothing proves that writes
                commit through each of them.
              runbook_url: docs/runbooks.md#zookeepercanaryfailing
      - {alertname: ZookeeperWritesStalled, eval_time: 10m, exp_alerts: []}
      - {alertname: ZookeeperCanaryFailing, eval_time: 15m, exp_alerts: []}

  - name: ZookeeperHistoryLost fires at once, and stands for the split and the differing data that come with it
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="history_lost", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_finding{kind="history_lost", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_finding{kind="split_brain", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_finding{kind="split_brain", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_finding{kind="history_lost", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0x19
    alert_rule_test:
      - alertname: ZookeeperHistoryLost
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: critical, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: prod/orders has lost most of its data
              description: >-
                Start, restart and wipe no member: one may hold the only copy, as when empty members have formed a
                quorum. Run `zk-autopilot recover`, which only inspects and proposes until you approve. This alert can
                end while the data is still lost.
              runbook_url: docs/runbooks.md#zookeeperhistorylost
      - {alertname: ZookeeperSplitBrain, eval_time: 9m, exp_alerts: []}
      - {alertname: ZookeeperDataDivergent, eval_time: 9m, exp_alerts: []}
      - {alertname: ZookeeperHistoryLost, eval_time: 10m, exp_alerts: []}
      - {alertname: ZookeeperDataDivergent, eval_time: 12m, exp_alerts: []}

  - name: ZookeeperDataDivergent fires once for all sides, ends with the finding, and does not fire for one that passes
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x6 0x18
      - series: 'zookeeper_ensemble_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x6 0x18
      - series: 'zookeeper_member_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="prod", member="zk1", instance="a"}'
        values: 1x6 stale
      - series: 'zookeeper_member_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x6 stale
      - series: 'zookeeper_ensemble_finding{kind="data_divergent", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x25
    alert_rule_test:
      - {alertname: ZookeeperDataDivergent, eval_time: 0m, exp_alerts: []}
      - alertname: ZookeeperDataDivergent
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The members of prod/orders hold different data
              description: >-
                Copy and compare the members' data before you restart or wipe any. The majority may be the wrong side,
                and a restart does not cure it.
              runbook_url: docs/runbooks.md#zookeeperdatadivergent
      - {alertname: ZookeeperDataDivergent, eval_time: 7m, exp_alerts: []}
