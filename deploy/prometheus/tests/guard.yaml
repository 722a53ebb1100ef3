rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperDisruptionGuardDown fires for one replica that cannot judge, and not where the guard is off
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_guard_enabled{ensemble="orders", ensemble_namespace="prod", job="autopilot", instance="a"}'
        values: 1x19
      - series: 'zookeeper_autopilot_guard_up{ensemble="orders", ensemble_namespace="prod", job="autopilot", instance="a"}'
        values: 1x19
      - series: 'zookeeper_autopilot_guard_enabled{ensemble="orders", ensemble_namespace="prod", job="autopilot", instance="b"}'
        values: 1x19
      - series: 'zookeeper_autopilot_guard_up{ensemble="orders", ensemble_namespace="prod", job="autopilot", instance="b"}'
        values: 1 1 0x7 1x9
      - series: 'zookeeper_autopilot_guard_enabled{ensemble="orders", ensemble_namespace="test", job="autopilot", instance="a"}'
        values: 1 0x18
      - series: 'zookeeper_autopilot_guard_up{ensemble="orders", ensemble_namespace="test", job="autopilot", instance="a"}'
        values: 1 0x18
    alert_rule_test:
      - {alertname: ZookeeperDisruptionGuardDown, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperDisruptionGuardDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The disruption guard of prod/orders is down
              description: >-
                Hold off drains and rollouts, which now pass unjudged. The resource's condition Guarded says why.
              runbook_url: docs/runbooks.md#zookeeperdisruptionguarddown
      - {alertname: ZookeeperDisruptionGuardDown, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperDisruptionGuardDown fires when the controller has gone, and not for a resource that was deleted
    interval: 1m
    input_series:
      - series: 'up{job="autopilot", instance="a"}'
        values: 1 1 stale
      - series: 'zookeeper_autopilot_guard_enabled{ensemble="orders", ensemble_namespace="prod", job="autopilot", instance="a"}'
        values: 1 1 stale
      - series: 'zookeeper_autopilot_guard_up{ensemble="orders", ensemble_namespace="prod", job="autopilot", instance="a"}'
        values: 1 1 stale
      - series: 'up{job="other", instance="b"}'
        values: 1x19
      - series: 'zookeeper_autopilot_guard_enabled{ensemble="orders", ensemble_namespace="test", job="other", instance="b"}'
        values: 1 1 stale
      - series: 'zookeeper_autopilot_guard_up{ensemble="orders", ensemble_namespace="test", job="other", instance="b"}'
        values: 1 1 stale
    alert_rule_test:
      - {alertname: ZookeeperDisruptionGuardDown, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperDisruptionGuardDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The disruption guard of prod/orders is down
              description: >-
                Hold off drains and rollouts, which now pass unjudged. The resource's condition Guarded says why.
              runbook_url: docs/runbooks.md#zookeeperdisruptionguarddown

  - name: ZookeeperMaintenanceHeld fires for a rollout, a stop or a drain that lasts, and not for a short wait
    interval: 1m
    input_series:
      - series: 'zookeeper_autopilot_rollout_held{ensemble="rollout", ensemble_namespace="prod"}'
        values: 1x39 0x9
      - series: 'zookeeper_autopilot_open_stops{ensemble="stop", ensemble_namespace="prod"}'
        values: 1x39 0x9
      - series: 'zookeeper_autopilot_guard_requests_total{ensemble="drain", ensemble_namespace="prod", outcome="refused"}'
        values: 0+12x39 468x9
      - series: 'zookeeper_autopilot_guard_requests_total{ensemble="short", ensemble_namespace="prod", outcome="refused"}'
        values: 0+12x9 108x39
    alert_rule_test:
      - {alertname: ZookeeperMaintenanceHeld, eval_time: 29m, exp_alerts: []}
      - alertname: ZookeeperMaintenanceHeld
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: rollout, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: Maintenance waits for prod/rollout
              description: >-
                Cure the member that `zk-autopilot status` names. A drain, a rollout or a roll cannot go on without it.
              runbook_url: docs/runbooks.md#zookeepermaintenanceheld
          - exp_labels: {severity: warning, ensemble: stop, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: Maintenance waits for prod/stop
              description: >-
                Cure the member that `zk-autopilot status` names. A drain, a rollout or a roll cannot go on without it.
              runbook_url: docs/runbooks.md#zookeepermaintenanceheld
          - exp_labels: {severity: warning, ensemble: drain, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: Maintenance waits for prod/drain
              description: >-
                Cure the member that `zk-autopilot status` names. A drain, a rollout or a roll cannot go on without it.
              runbook_url: docs/runbooks.md#zookeepermaintenanceheld
      - {alertname: ZookeeperMaintenanceHeld, eval_time: 46m, exp_alerts: []}
