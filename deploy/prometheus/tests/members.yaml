# a and b are replicas. Each alert must fire once for both, and only for its own ensemble.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: ZookeeperMemberDown fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk2", instance="c"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperMemberDown, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperMemberDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders is down
              description: &ZookeeperMemberDown >-
                Read the end of the member's log, and check its process and its disk. It does not answer, and may be
                stopped, frozen, out of disk or crashing in a loop. Remove the cause before you start it.
              runbook_url: docs/runbooks.md#zookeepermemberdown
          - exp_labels: {severity: warning, ensemble: orders, member: zk2}
            exp_annotations:
              summary: zk2 of orders is down
              description: *ZookeeperMemberDown
              runbook_url: docs/runbooks.md#zookeepermemberdown
      - {alertname: ZookeeperMemberDown, eval_time: 10m, exp_alerts: []}

  - name: A member is down only to a replica that sees a quorum, if no other sees it serve, and through an election
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk1", instance="blind"}'
        values: 1x10
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="blind"}'
        values: 0x10
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk2", instance="a"}'
        values: 1x10
      - series: 'zookeeper_member_finding{kind="member_down", ensemble="orders", member="zk3", instance="a"}'
        values: 1x10
      - series: 'zookeeper_ensemble_quorum{state="held", ensemble="orders", instance="a"}'
        values: 1x7 0 1 1
      - series: 'zookeeper_member_serving{ensemble="orders", member="zk2", instance="b"}'
        values: 0x10
      - series: 'zookeeper_member_serving{ensemble="orders", member="zk3", instance="b"}'
        values: 1x10
    alert_rule_test:
      - alertname: ZookeeperMemberDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, member: zk2}
            exp_annotations:
              summary: zk2 of orders is down
              description: *ZookeeperMemberDown
              runbook_url: docs/runbooks.md#zookeepermemberdown

  - name: ZookeeperMemberStranded fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", member="zk2", instance="c"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_stranded", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperMemberStranded, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperMemberStranded
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders runs but has not joined the quorum
              description: &ZookeeperMemberStranded >-
                Read the member's log. Check that its config names a voter that is serving, and that it can reach that
                voter's quorum and election ports.
              runbook_url: docs/runbooks.md#zookeepermemberstranded
          - exp_labels: {severity: warning, ensemble: orders, member: zk2}
            exp_annotations:
              summary: zk2 of orders runs but has not joined the quorum
              description: *ZookeeperMemberStranded
              runbook_url: docs/runbooks.md#zookeepermemberstranded
      - {alertname: ZookeeperMemberStranded, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperMemberNotVoting fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="member_not_voting", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_not_voting", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_not_voting", ensemble="orders", member="zk2", instance="c"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="member_not_voting", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperMemberNotVoting, eval_time: 1m, exp_alerts: []}
      - alertname: ZookeeperMemberNotVoting
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders serves clients but has no vote
              description: &ZookeeperMemberNotVoting >-
                Do not restart it yet, or it may refuse to start. It looks healthy but adds nothing to the quorum.
                `zk-autopilot plan` prints the steps that give it a vote, with reconfig on or off.
              runbook_url: docs/runbooks.md#zookeepermembernotvoting
          - exp_labels: {severity: warning, ensemble: orders, member: zk2}
            exp_annotations:
              summary: zk2 of orders serves clients but has no vote
              description: *ZookeeperMemberNotVoting
              runbook_url: docs/runbooks.md#zookeepermembernotvoting
      - {alertname: ZookeeperMemberNotVoting, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperMemberLagging fires for a lasting lag that every replica sees
    interval: 1m
    input_series:
      - series: 'zookeeper_member_lag_transactions{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 5000x9 0x9
      - series: 'zookeeper_member_lag_transactions{ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 5000x9 0x9
      - series: 'zookeeper_member_lag_transactions{ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 5000x2 900x16
      - series: 'zookeeper_member_lag_transactions{ensemble="orders", ensemble_namespace="test", member="zk3", instance="a"}'
        values: 5000x19
      - series: 'zookeeper_member_lag_transactions{ensemble="orders", ensemble_namespace="test", member="zk3", instance="b"}'
        values: 3x19
    alert_rule_test:
      - {alertname: ZookeeperMemberLagging, eval_time: 4m, exp_alerts: []}
      - alertname: ZookeeperMemberLagging
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders lags behind the leader
              description: >-
                Check its disk and network. It is 5000 transactions behind, so its clients read old data.
              runbook_url: docs/runbooks.md#zookeepermemberlagging
      - {alertname: ZookeeperMemberLagging, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperDigestMismatch fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="digest_mismatch", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="digest_mismatch", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="digest_mismatch", ensemble="orders", member="zk2", instance="c"}'
        values: 1x9 stale
      - series: 'zookeeper_member_finding{kind="digest_mismatch", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperDigestMismatch, eval_time: 0m, exp_alerts: []}
      - alertname: ZookeeperDigestMismatch
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders holds other data than the leader
              description: &ZookeeperDigestMismatch >-
                Compare the members' data before you restart any: the leader may be the wrong one. A restart clears this
                alert without repairing the data.
              runbook_url: docs/runbooks.md#zookeeperdigestmismatch
          - exp_labels: {severity: warning, ensemble: orders, member: zk2}
            exp_annotations:
              summary: zk2 of orders holds other data than the leader
              description: *ZookeeperDigestMismatch
              runbook_url: docs/runbooks.md#zookeeperdigestmismatch
      - {alertname: ZookeeperDigestMismatch, eval_time: 10m, exp_alerts: []}

  - name: ZookeeperMemberStalled fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="member_stalled", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x19 stale
      - series: 'zookeeper_member_finding{kind="member_stalled", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x19 stale
      - series: 'zookeeper_member_finding{kind="member_stalled", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperMemberStalled, eval_time: 1m, exp_alerts: []}
      - alertname: ZookeeperMemberStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders answers but has stalled
              description: >-
                Take a thread dump of it and check its disk, then restart it. Its log or its commits stand still, so
                stop no other voter meanwhile.
              runbook_url: docs/runbooks.md#zookeepermemberstalled
      - {alertname: ZookeeperMemberStalled, eval_time: 20m, exp_alerts: []}

  - name: ZookeeperMemberFollowsAnother fires for a lasting fault, and not for a passing one
    interval: 1m
    input_series:
      - series: 'zookeeper_member_finding{kind="follows_another", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="a"}'
        values: 1x19 stale
      - series: 'zookeeper_member_finding{kind="follows_another", ensemble="orders", ensemble_namespace="prod", member="zk2", instance="b"}'
        values: 1x19 stale
      - series: 'zookeeper_member_finding{kind="follows_another", ensemble="orders", ensemble_namespace="test", member="zk2", instance="a"}'
        values: 1 stale
    alert_rule_test:
      - {alertname: ZookeeperMemberFollowsAnother, eval_time: 1m, exp_alerts: []}
      - alertname: ZookeeperMemberFollowsAnother
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, ensemble: orders, ensemble_namespace: prod, namespace: prod, member: zk2}
            exp_annotations:
              summary: zk2 of prod/orders follows another leader
              description: >-
                Check that its address and its server lines belong to this ensemble. It has applied transactions that
                the leader has not. Do not let it rejoin on that data.
              runbook_url: docs/runbooks.md#zookeepermemberfollowsanother
      - {alertname: ZookeeperMemberFollowsAnother, eval_time: 20m, exp_alerts: []}
