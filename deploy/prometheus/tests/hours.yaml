# The cases that span hours, apart so that the rules are evaluated less often. a, b and c are replicas.
rule_files: [../rules.yaml]
evaluation_interval: 10m
tests:
  - name: ZookeeperDataGrowing fires across a change of replica, and not for small or steady data
    interval: 10m
    input_series:
      - series: 'zookeeper_data_size_bytes{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 100000000x50 stale
      - series: 'zookeeper_data_size_bytes{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: _x50 200000000x100
      - series: 'zookeeper_data_size_bytes{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="c"}'
        values: _x50 200000000x100
      - series: 'zookeeper_data_size_bytes{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1000+1000x150
      - series: 'zookeeper_data_size_bytes{ensemble="steady", member="zk2", instance="a"}'
        values: 900000000+10000x150
      - series: 'zookeeper_znodes{ensemble="many", member="zk2", instance="a"}'
        values: 400000x50 800000x100
    alert_rule_test:
      - {alertname: ZookeeperDataGrowing, eval_time: 24h10m, exp_alerts: []}
      - alertname: ZookeeperDataGrowing
        eval_time: 24h40m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The data of prod/orders has grown by half in a day
              description: &ZookeeperDataGrowing >-
                Find the client that does not clean up. Every member holds all of the data in its heap.
              runbook_url: docs/runbooks.md#zookeeperdatagrowing
          - exp_labels: {severity: warning, ensemble: many}
            exp_annotations:
              summary: The data of many has grown by half in a day
              description: *ZookeeperDataGrowing
              runbook_url: docs/runbooks.md#zookeeperdatagrowing

  - name: ZookeeperExporterAbsent fires when the targets themselves have gone, and goes on firing
    interval: 10m
    input_series:
      - series: 'up{instance="a", job="zk"}'
        values: 1 stale
      - series: 'up{instance="b", job="zk"}'
        values: 1 stale
      - series: 'zookeeper_exporter_build_info{instance="a", job="zk"}'
        values: 1 stale
      - series: 'zookeeper_exporter_build_info{instance="b", job="zk"}'
        values: 1 stale
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="a", job="zk"}'
        values: 3 stale
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="b", job="zk"}'
        values: 3 stale
    alert_rule_test:
      - {alertname: ZookeeperExporterAbsent, eval_time: 10m, exp_alerts: []}
      - alertname: ZookeeperExporterAbsent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: Nothing watches prod/orders
              description: &ZookeeperExporterAbsent >-
                Check that the exporter runs and that Prometheus scrapes it. Until then no other alert can fire.
              runbook_url: docs/runbooks.md#zookeeperexporterabsent
      - alertname: ZookeeperExporterAbsent
        eval_time: 7h
        exp_alerts:
          - exp_labels: {severity: warning, namespace: zk-autopilot}
            exp_annotations:
              summary: Nothing watches ZooKeeper
              description: *ZookeeperExporterAbsent
              runbook_url: docs/runbooks.md#zookeeperexporterabsent

  - name: ZookeeperAutopilotPaused fires for a long pause, and not for a short one
    interval: 10m
    input_series:
      - series: 'zookeeper_autopilot_paused{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x29 0x9
      - series: 'zookeeper_autopilot_paused{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x29 0x9
      - series: 'zookeeper_autopilot_paused{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1x5 0x33
    alert_rule_test:
      - {alertname: ZookeeperAutopilotPaused, eval_time: 3h50m, exp_alerts: []}
      - alertname: ZookeeperAutopilotPaused
        eval_time: 4h
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The autopilot of prod/orders has been paused for hours
              description: >-
                Resume it, if the work that it was paused for is over. Nothing is repaired meanwhile.
              runbook_url: docs/runbooks.md#zookeeperautopilotpaused
      - {alertname: ZookeeperAutopilotPaused, eval_time: 5h, exp_alerts: []}

  - name: ZookeeperRisk fires for each kind that lasts
    interval: 10m
    input_series:
      - series: 'zookeeper_ensemble_risk{kind="lasting", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_risk{kind="lasting", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_risk{kind="passing", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1 1 0x17
      - series: 'zookeeper_ensemble_risk{kind="passing", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1 1 0x17
      - series: 'zookeeper_ensemble_risk{kind="none", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x19
      - series: 'zookeeper_ensemble_risk{kind="none", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x19
    alert_rule_test:
      - {alertname: ZookeeperRisk, eval_time: 50m, exp_alerts: []}
      - alertname: ZookeeperRisk
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, kind: lasting}
            exp_annotations:
              summary: prod/orders has the risk lasting
              description: >-
                Run `zk-exporter audit` for the evidence and the cure. This can wait for working hours.
              runbook_url: docs/runbooks.md#zookeeperrisk
      - {alertname: ZookeeperRisk, eval_time: 2h, exp_alerts: []}
