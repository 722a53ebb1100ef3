# a and b are replicas. Each alert must fire once for both, and only for its own ensemble.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperQuorumLost fires for an outage, and not for an election, a replica that is cut off or a stop
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x9 1x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x9 1x9
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x9 0x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0 1x19
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="cut", instance="a"}'
        values: 0x19
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="cut", instance="a"}'
        values: 1x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="cut", instance="b"}'
        values: 1x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="stopped", instance="a"}'
        values: 0x19
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="stopped", instance="a"}'
        values: 1 0x19
      - series: 'zookeeper_autopilot_waiting{reason="stopped", ensemble="stopped", instance="a"}'
        values: 1x19
    alert_rule_test:
      - {alertname: ZookeeperQuorumLost, eval_time: 0m, exp_alerts: []}
      - alertname: ZookeeperQuorumLost
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: prod/orders has lost its quorum
              description: >-
                Find out why each missing voter is missing: it may be stopped, frozen, out of disk or cut off from the
                others. Bring them back on their own data. Do not wipe data, remove a member or shrink the config. If
                disks or hosts are gone for good, run `zk-autopilot recover`, which only inspects and proposes until you
                approve.
              runbook_url: docs/runbooks.md#zookeeperquorumlost
      - {alertname: ZookeeperUnreachable, eval_time: 9m, exp_alerts: []}
      - {alertname: ZookeeperQuorumLost, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperUnreachable fires when no replica hears a member, unless none is meant to be heard
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x9 1x9
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x9 1x9
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x19
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 0x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 0x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 1x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="stopped", instance="a"}'
        values: 0x19
      - series: 'zookeeper_autopilot_waiting{reason="stopped", ensemble="stopped", instance="a"}'
        values: 1x19
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="invalid", instance="a"}'
        values: 0x19
      - series: 'zookeeper_autopilot_waiting{reason="invalid_resource", ensemble="invalid", instance="a"}'
        values: 1x19
    alert_rule_test:
      - {alertname: ZookeeperUnreachable, eval_time: 2m, exp_alerts: []}
      - alertname: ZookeeperUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: No member of prod/orders answers
              description: >-
                Try the members from a client's host. Either every one is down or frozen, or no exporter can reach them.
              runbook_url: docs/runbooks.md#zookeeperunreachable
      - {alertname: ZookeeperQuorumLost, eval_time: 9m, exp_alerts: []}
      - {alertname: ZookeeperUnreachable, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperSplitBrain fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="split_brain", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="split_brain", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="split_brain", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x29
    alert_rule_test:
      - {alertname: ZookeeperSplitBrain, eval_time: 0m, exp_alerts: []}
      - alertname: ZookeeperSplitBrain
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: prod/orders has split into two ensembles
              description: >-
                Run `zk-autopilot recover`, which shows both sides and changes nothing until you approve. The larger
                side can be the empty one, and both may take writes. Keep clients away from the side with the wrong
                data, and do not let it rejoin on that data.
              runbook_url: docs/runbooks.md#zookeepersplitbrain
      - {alertname: ZookeeperSplitBrain, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperNoFailureTolerance fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="no_failure_tolerance", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="no_failure_tolerance", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="no_failure_tolerance", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x29
      - series: 'zookeeper_ensemble_failure_tolerance{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 0x19 1x9
      # One replica cannot count a voter that the other sees.
      - series: 'zookeeper_ensemble_finding{kind="no_failure_tolerance", ensemble="cut", instance="a"}'
        values: 1x29
      - series: 'zookeeper_ensemble_failure_tolerance{ensemble="cut", instance="b"}'
        values: 1x29
    alert_rule_test:
      - {alertname: ZookeeperNoFailureTolerance, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperNoFailureTolerance
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: One more failure can stop prod/orders
              description: >-
                Stop or restart no voter until more of them are healthy. Three healthy voters tolerate one failure.
              runbook_url: docs/runbooks.md#zookeepernofailuretolerance
      - {alertname: ZookeeperNoFailureTolerance, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperConfigDivergent fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="config_divergent", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="config_divergent", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="config_divergent", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x29
    alert_rule_test:
      - {alertname: ZookeeperConfigDivergent, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperConfigDivergent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: The members of prod/orders hold different configs
              description: >-
                Compare the members' server lines, since they may disagree on what a quorum is. With reconfig off, give
                every member the same lines and restart them one at a time. With it on, commit the config again.
              runbook_url: docs/runbooks.md#zookeeperconfigdivergent
      - {alertname: ZookeeperConfigDivergent, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperConfigVersionAhead fires until the version is put right
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="config_version_ahead", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x19 0x9
    alert_rule_test:
      - {alertname: ZookeeperConfigVersionAhead, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperConfigVersionAhead
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: No reconfig can take effect in prod/orders
              description: >-
                Plan a stop of every member, to take the version out of their config files. It is above the leader's
                zxid, as after a restore, so no member can be added.
              runbook_url: docs/runbooks.md#zookeeperconfigversionahead
      - {alertname: ZookeeperConfigVersionAhead, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperTooFewVoters fires for a lasting lack, and not for a scale-up or an unknown config
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 3x19 5x9
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 3x19 5x9
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 5x29
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 5x29
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x29
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x29
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 3x4 4x4 5x19
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 5x29
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1x29
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 0x29
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 5x29
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="b"}'
        values: 0x29
    alert_rule_test:
      - {alertname: ZookeeperTooFewVoters, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperTooFewVoters
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: prod/orders has fewer voters than it should
              description: >-
                Find the declared member that has not joined, or has lost its vote and not come back. The config has 3.
              runbook_url: docs/runbooks.md#zookeepertoofewvoters
      - {alertname: ZookeeperTooFewVoters, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperFrequentElections fires for the ensemble, and not for one member that keeps dropping out
    interval: 1m
    input_series:
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="prod", member="zk1", instance="a"}'
        values: 1+1x10 11x40
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="prod", member="zk1", instance="b"}'
        values: 1+1x10 11x40
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1+1x10 11x40
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="prod", member="zk3", instance="a"}'
        values: 1x50
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 3x50
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x50
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="test", member="zk1", instance="a"}'
        values: 1+1x50
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="test", member="zk1", instance="b"}'
        values: 1+1x50
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1x50
      - series: 'zookeeper_elections_total{ensemble="orders", ensemble_namespace="test", member="zk3", instance="a"}'
        values: 1x50
      - series: 'zookeeper_ensemble_voters{ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 3x50
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1x50
    alert_rule_test:
      - {alertname: ZookeeperFrequentElections, eval_time: 8m, exp_alerts: []}
      - alertname: ZookeeperFrequentElections
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: prod/orders keeps electing leaders
              description: >-
                Look for pauses of the JVM, a slow disk or a lossy network. Each election drops every client.
              runbook_url: docs/runbooks.md#zookeeperfrequentelections
      - {alertname: ZookeeperFrequentElections, eval_time: 40m, exp_alerts: []}

  - name: ZookeeperPeerAddressUnusable fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_ensemble_finding{kind="peer_address_unusable", ensemble="orders", ensemble_namespace="prod", instance="a"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="peer_address_unusable", ensemble="orders", ensemble_namespace="prod", instance="b"}'
        values: 1x19 0x9
      - series: 'zookeeper_ensemble_finding{kind="peer_address_unusable", ensemble="orders", ensemble_namespace="test", instance="a"}'
        values: 1 0x29
    alert_rule_test:
      - {alertname: ZookeeperPeerAddressUnusable, eval_time: 14m, exp_alerts: []}
      - alertname: ZookeeperPeerAddressUnusable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod}
            exp_annotations:
              summary: A server line of prod/orders has an address that its peers cannot use
              description: >-
                Correct the line that `zk-exporter check` names before any member restarts. Its address is a wildcard, a
                loopback address or that of another server, so the next election may fail.
              runbook_url: docs/runbooks.md#zookeeperpeeraddressunusable
      - {alertname: ZookeeperPeerAddressUnusable, eval_time: 20m, exp_alerts: []}
