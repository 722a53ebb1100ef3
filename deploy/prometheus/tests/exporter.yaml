# a and b are replicas. Each alert must fire once for both, and only for its own ensemble.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperExporterBlind names the replica that alone sees no quorum
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x14 1x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0x24
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 0x24
    alert_rule_test:
      - {alertname: ZookeeperExporterBlind, eval_time: 9m, exp_alerts: []}
      - alertname: ZookeeperExporterBlind
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, instance: a}
            exp_annotations:
              summary: a cannot see the quorum of prod/orders
              description: >-
                Check this replica's DNS and network. Another sees the quorum, so the fault is on the way from this one.
              runbook_url: docs/runbooks.md#zookeeperexporterblind
      - {alertname: ZookeeperExporterBlind, eval_time: 15m, exp_alerts: []}

  - name: ZookeeperExporterAbsent fires for an ensemble that is left with no replica, and not for one that was removed
    interval: 1m
    input_series:
      - series: 'up{instance="a", job="zk"}'
        values: 1 0x19 1x9
      - series: 'up{instance="b", job="zk"}'
        values: 1x30
      - series: 'zookeeper_exporter_build_info{instance="b", job="zk"}'
        values: 1x30
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="a", job="zk"}'
        values: 3 stale _x19 3x9
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="test", instance="a", job="zk"}'
        values: 3 stale _x19 3x9
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="test", instance="b", job="zk"}'
        values: 3x30
      - series: 'zookeeper_ensemble_voters{ensemble="removed", instance="b", job="zk"}'
        values: 3 stale
    alert_rule_test:
      - {alertname: ZookeeperExporterAbsent, eval_time: 10m, exp_alerts: []}
      - alertname: ZookeeperExporterAbsent
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: Nothing watches prod/orders
              description: >-
                Check that the exporter runs and that Prometheus scrapes it. Until then no other alert can fire.
              runbook_url: docs/runbooks.md#zookeeperexporterabsent
      - {alertname: ZookeeperExporterAbsent, eval_time: 25m, exp_alerts: []}

  - name: ZookeeperExporterProbeFailing names the replica, which is not called blind, and not for one failed probe
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_probe_failed{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x14 0x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x14 1x9
      - series: 'zookeeper_exporter_probe_failed{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1 0x23
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0 1x23
    alert_rule_test:
      - {alertname: ZookeeperExporterProbeFailing, eval_time: 9m, exp_alerts: []}
      - alertname: ZookeeperExporterProbeFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, instance: a}
            exp_annotations:
              summary: a cannot probe prod/orders
              description: >-
                Read this replica's log, and check its limit on open files. The fault is its own, and says nothing about
                ZooKeeper.
              runbook_url: docs/runbooks.md#zookeeperexporterprobefailing
      - {alertname: ZookeeperExporterBlind, eval_time: 14m, exp_alerts: []}
      - {alertname: ZookeeperExporterProbeFailing, eval_time: 21m, exp_alerts: []}

  - name: ZookeeperExporterAbsent has the ensemble's namespace or else the target's, though a namesake is still watched
    interval: 1m
    input_series:
      - series: 'up{instance="a", job="zk", namespace="shop"}'
        values: 1 stale
      - series: 'zookeeper_ensemble_voters{ensemble="orders", instance="a", job="zk", namespace="shop"}'
        values: 3 stale
      - series: 'up{instance="b", job="zk", namespace="test"}'
        values: 1x15
      - series: 'zookeeper_exporter_build_info{instance="b", job="zk", namespace="test"}'
        values: 1x15
      - series: 'zookeeper_ensemble_voters{ensemble="orders", instance="b", job="zk", namespace="test"}'
        values: 3x15
      - series: 'up{instance="c", job="controller", namespace="ops"}'
        values: 1 0x14
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="c", job="controller", namespace="ops"}'
        values: 3 stale
    alert_rule_test:
      - alertname: ZookeeperExporterAbsent
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, namespace: shop}
            exp_annotations:
              summary: Nothing watches orders
              description: &ZookeeperExporterAbsent >-
                Check that the exporter runs and that Prometheus scrapes it. Until then no other alert can fire.
              runbook_url: docs/runbooks.md#zookeeperexporterabsent
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: Nothing watches prod/orders
              description: *ZookeeperExporterAbsent
              runbook_url: docs/runbooks.md#zookeeperexporterabsent
