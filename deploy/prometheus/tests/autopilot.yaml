# a and b are replicas. Each alert must fire once for both, and only for its own ensemble.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperAutopilotLeaderless fires when neither replica holds the Lease, and not for a failover
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x9 1x9
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x19
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x18
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 0 0 1x17
    alert_rule_test:
      - {alertname: ZookeeperAutopilotLeaderless, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperAutopilotLeaderless
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: No replica holds the Lease of prod/orders
              description: >-
                Check the way to the API server. Nothing is repaired, and the resource's status is stale.
              runbook_url: docs/runbooks.md#zookeeperautopilotleaderless
      - {alertname: ZookeeperAutopilotLeaderless, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperAutopilotStalled names the replica that has stopped, and not one that has restarted
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_assessments_total{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 7x19 8+12x9
      - series: 'zookeeper_autopilot_assessments_total{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0+12x29
      - series: 'zookeeper_autopilot_assessments_total{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 900 0+12x28
    alert_rule_test:
      - {alertname: ZookeeperAutopilotStalled, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperAutopilotStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, instance: a}
            exp_annotations:
              summary: a has stopped looking at prod/orders
              description: >-
                Keep its log and restart it. It still exports what it last saw, which can hide an outage.
              runbook_url: docs/runbooks.md#zookeeperautopilotstalled
      - {alertname: ZookeeperAutopilotStalled, eval_time: 21m, exp_alerts: []}

  - name: ZookeeperAutopilotBlocked gives the holder's reason, and none that needs no person
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_waiting{reason="other_owner", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x19 0x9
      - series: 'zookeeper_autopilot_waiting{reason="other_owner", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x19 0x9
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x7 0x21
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x7 1x21
      - series: 'zookeeper_autopilot_waiting{reason="reconfig_disabled", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1x29
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1x29
      - series: 'zookeeper_autopilot_waiting{reason="view_incomplete", ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 1x29
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 0x29
    alert_rule_test:
      - {alertname: ZookeeperAutopilotBlocked, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperAutopilotBlocked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, reason: other_owner}
            exp_annotations:
              summary: The autopilot of prod/orders is blocked by other_owner
              description: >-
                Read what is needed in `zk-autopilot status`. It will not repair this until a person acts.
              runbook_url: docs/runbooks.md#zookeeperautopilotblocked
      - {alertname: ZookeeperAutopilotBlocked, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperAutopilotBlocked fires for a recovery that was left unfinished
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_waiting{reason="recovering", ensemble="orders", instance="a"}'
        values: 1x19
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", instance="a"}'
        values: 1x19
    alert_rule_test:
      - {alertname: ZookeeperAutopilotBlocked, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperAutopilotBlocked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, reason: recovering}
            exp_annotations:
              summary: The autopilot of orders is blocked by recovering
              description: >-
                Read what is needed in `zk-autopilot status`. It will not repair this until a person acts.
              runbook_url: docs/runbooks.md#zookeeperautopilotblocked

  - name: ZookeeperAutopilotFailing fires until a step is applied, and not for one failure
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_steps_total{outcome="failed", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0 1x4 2x4 3x4 4x19
      - series: 'zookeeper_autopilot_steps_total{outcome="applied", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x19 1x15
      - series: 'zookeeper_autopilot_steps_total{outcome="failed", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x35
      - series: 'zookeeper_autopilot_steps_total{outcome="failed", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0 1x34
      # It fails before a step can be sent.
      - series: 'zookeeper_autopilot_waiting{reason="step_failed", ensemble="orders", instance="c"}'
        values: 1x19 0x15
    alert_rule_test:
      - {alertname: ZookeeperAutopilotFailing, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperAutopilotFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The repair of prod/orders keeps failing
              description: &ZookeeperAutopilotFailing >-
                Read the error in `zk-autopilot status`. The autopilot keeps trying, and no step is applied.
              runbook_url: docs/runbooks.md#zookeeperautopilotfailing
          - exp_labels: {severity: warning, ensemble: orders}
            exp_annotations:
              summary: The repair of orders keeps failing
              description: *ZookeeperAutopilotFailing
              runbook_url: docs/runbooks.md#zookeeperautopilotfailing
      - {alertname: ZookeeperAutopilotFailing, eval_time: 21m, exp_alerts: []}

  - name: ZookeeperRebuildAwaitsApproval fires until the rebuild is approved
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_waiting{reason="approval", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_autopilot_waiting{reason="approval", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_autopilot_waiting{reason="approval", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x18
    alert_rule_test:
      - {alertname: ZookeeperRebuildAwaitsApproval, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperRebuildAwaitsApproval
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: A rebuild in prod/orders waits for approval
              description: >-
                Read the evidence with `zk-autopilot approve`. The autopilot proposes to rebuild or restart a member.
              runbook_url: docs/runbooks.md#zookeeperrebuildawaitsapproval
      - {alertname: ZookeeperRebuildAwaitsApproval, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperPodStuck fires once for both replicas until the pod has gone, and not for one that is only slow
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_stuck_pods{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_autopilot_stuck_pods{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_autopilot_stuck_pods{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 1 0x17
    alert_rule_test:
      - {alertname: ZookeeperPodStuck, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperPodStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: A pod of prod/orders is stuck terminating
              description: >-
                Look at its node, which `zk-autopilot status` names. The member is not replaced until its pod has gone.
              runbook_url: docs/runbooks.md#zookeeperpodstuck
      - {alertname: ZookeeperPodStuck, eval_time: 10m, exp_alerts: []}
