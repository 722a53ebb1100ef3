# Whole incidents, against all the rules at once. Each lists every alert that was ever raised in its hour.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: A slow rolling restart that takes the leader every time raises nothing
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_build_info{instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_voters{ensemble="orders", instance="a"}'
        values: 3x60
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", instance="a"}'
        values: 3x60
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", instance="a"}'
        values: 1x60
      # From the fifth minute, each member is down for three and joins for one, with no rest between them.
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 1x4 0 1x2 0 1x2 0 1x46
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", instance="a"}'
        values: 0x4 1 0x2 1 0x2 1 0x46
      - series: 'zookeeper_ensemble_finding{kind="no_failure_tolerance", ensemble="orders", instance="a"}'
        values: 0x4 1x11 0x43
      - series: 'zookeeper_ensemble_finding{kind="config_divergent", ensemble="orders", instance="a"}'
        values: 0x8 1x3 0x47
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk1", instance="a"}'
        values: _x5 1x2 stale
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk2", instance="a"}'
        values: _x9 1x2 stale
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk3", instance="a"}'
        values: _x13 1x2 stale
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", member="zk1", instance="a"}'
        values: _x8 1 stale
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", member="zk2", instance="a"}'
        values: _x12 1 stale
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", member="zk3", instance="a"}'
        values: _x16 1 stale
      - series: 'zookeeper_elections_total{ensemble="orders", member="zk1", instance="a"}'
        values: 9x4 stale _x3 1x3 2x47
      - series: 'zookeeper_elections_total{ensemble="orders", member="zk2", instance="a"}'
        values: 9x5 10x2 stale _x3 1 2x46
      - series: 'zookeeper_elections_total{ensemble="orders", member="zk3", instance="a"}'
        values: 9x5 10x3 11x2 stale _x3 1x43
      - series: 'zookeeper_member_lag_transactions{ensemble="orders", member="zk1", instance="a"}'
        values: 0x4 stale _x3 90000 0x50
      - series: 'zookeeper_outstanding_requests{ensemble="orders", member="zk2", instance="a"}'
        values: 0x5 800 0x53
      - series: 'zookeeper_autopilot_waiting{reason="view_incomplete", ensemble="orders", instance="a"}'
        values: 0x4 1 0x54
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples: []
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="pending"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperQuorumLost"}', value: 1}
          - {labels: '{alertname="ZookeeperNoFailureTolerance"}', value: 1}
          - {labels: '{alertname="ZookeeperConfigDivergent"}', value: 1}
          - {labels: '{alertname="ZookeeperMemberDown"}', value: 3}
          - {labels: '{alertname="ZookeeperMemberStranded"}', value: 3}
          - {labels: '{alertname="ZookeeperMemberLagging"}', value: 1}
          - {labels: '{alertname="ZookeeperRequestsQueued"}', value: 1}
          - {labels: '{alertname="ZookeeperAutopilotBlocked"}', value: 1}

  - name: A lost quorum pages once, though two replicas see two members down and the third crash in a loop
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_build_info{instance="a"}'
        values: 1x60
      - series: 'zookeeper_exporter_build_info{instance="b"}'
        values: 1x60
      - series: 'zookeeper_ensemble_voters{ensemble="orders", instance="a"}'
        values: 3x60
      - series: 'zookeeper_ensemble_voters{ensemble="orders", instance="b"}'
        values: 3x60
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", instance="a"}'
        values: 3x60
      - series: 'zookeeper_autopilot_wanted_voters{ensemble="orders", instance="b"}'
        values: 3x60
      - series: 'zookeeper_autopilot_lease_held{ensemble="orders", instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 1x4 0x55
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="b"}'
        values: 1x4 0x55
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", instance="a"}'
        values: 0x4 1 0 1x9 0x4 1 0x9 1x27
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", instance="b"}'
        values: 0x4 1 0 1x9 0x4 1 0x9 1x27
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk1", instance="a"}'
        values: _x5 1x55
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk1", instance="b"}'
        values: _x5 1x55
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk2", instance="a"}'
        values: _x5 1x55
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk2", instance="b"}'
        values: _x5 1x55
      - series: 'zookeeper_ensemble_finding{kind="no_failure_tolerance", ensemble="orders", instance="a"}'
        values: 0x60
      - series: 'zookeeper_autopilot_waiting{reason="quorum_lost", ensemble="orders", instance="a"}'
        values: 0x4 1x55
      - series: 'zookeeper_autopilot_waiting{reason="quorum_lost", ensemble="orders", instance="b"}'
        values: 0x4 1x55
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperQuorumLost"}', value: 1}
      # It never resolved in between.
      - expr: changes(ALERTS_FOR_STATE{alertname="ZookeeperQuorumLost"}[1h])
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperQuorumLost", ensemble="orders", severity="critical"}', value: 0}

  - name: A stall pages once, through the leader's restart and the election after it
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_build_info{instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 1x4 0x22 1x32
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", instance="a"}'
        values: 0x4 1x22 0x32
      - series: 'zookeeper_ensemble_finding{kind="quorum_lost", ensemble="orders", instance="a"}'
        values: 0x4 1x22 0x32
      - series: 'zookeeper_ensemble_finding{kind="writes_stalled", ensemble="orders", instance="a"}'
        values: 0x4 1x19 0x35
      - series: 'zookeeper_member_finding{kind="member_stalled", ensemble="orders", member="zk1", instance="a"}'
        values: _x5 1x19 stale
      - series: 'zookeeper_ensemble_canary_success{ensemble="orders", instance="a"}'
        values: 1x4 0x22 1x32
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperWritesStalled"}', value: 1}

  - name: A quorum that does not return after a stall pages with its own advice
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_build_info{instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 1x4 0x55
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", instance="a"}'
        values: 0x4 1x55
      - series: 'zookeeper_ensemble_finding{kind="writes_stalled", ensemble="orders", instance="a"}'
        values: 0x4 1x9 0x45
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperWritesStalled"}', value: 1}
          - {labels: '{alertname="ZookeeperQuorumLost"}', value: 1}

  - name: An exporter that cannot probe does not blame ZooKeeper, even just after an election
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_build_info{instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 1x4 0 1 0x53
      - series: 'zookeeper_ensemble_quorum{state="lost", ensemble="orders", instance="a"}'
        values: 0x4 1 0x54
      - series: 'zookeeper_exporter_probe_failed{ensemble="orders", instance="a"}'
        values: 0x6 1x53
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperExporterProbeFailing"}', value: 1}

  - name: A replica that cannot probe does not hide an outage that another sees
    interval: 1m
    input_series:
      - series: 'zookeeper_exporter_build_info{instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 0x60
      - series: 'zookeeper_exporter_probe_failed{ensemble="orders", instance="a"}'
        values: 1x60
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="b"}'
        values: 1x4 0x55
      - series: 'zookeeper_exporter_probe_failed{ensemble="orders", instance="b"}'
        values: 0x60
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ZookeeperExporterProbeFailing"}', value: 1}
          - {labels: '{alertname="ZookeeperUnreachable"}', value: 1}
