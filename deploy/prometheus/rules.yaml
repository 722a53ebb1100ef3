# Alerts on the metrics of zk-exporter and zk-autopilot. docs/runbooks.md lists them, and says how to make each
# runbook_url point at your own copy of it. Test with `promtool test rules tests/*.yaml`.
#
# Aggregating drops `instance` and `job`, so replicas that export the same ensemble raise one alert, and it outlives any
# one of them. Only what is `critical` should page.
#
# An AlertmanagerConfig gets only the alerts whose `namespace` is its own. Each label_replace makes that the ensemble's
# namespace if it has one, and otherwise leaves the scrape target's. It comes before aggregating, so that replicas in
# different namespaces still count as one.
groups:
  - name: zookeeper-quorum
    rules:
      # A replica that sees a quorum is believed over one that is cut off from it. Members that crash in a loop turn
      # `lost` into `unknown` and back, so this alert and the next divide an outage by its last 15 minutes.
      - alert: ZookeeperQuorumLost
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_quorum{state="held"} unless ignoring (state) zookeeper_exporter_probe_failed == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 0
          and on (ensemble, ensemble_namespace, namespace) label_replace(
            max_over_time(zookeeper_ensemble_quorum{state="lost"}[15m]) == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            max_over_time(zookeeper_ensemble_finding{kind="writes_stalled"}[5m]) == 1
              and ignoring (kind, state) zookeeper_ensemble_quorum{state="held"} == 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )
          unless on (ensemble, ensemble_namespace) zookeeper_autopilot_waiting{reason="stopped"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has lost its quorum
          description: >-
            Find out why each missing voter is missing: it may be stopped, frozen, out of disk or cut off from the
            others. Bring them back on their own data. Do not wipe data, remove a member or shrink the config. If disks
            or hosts are gone for good, run `zk-autopilot recover`, which only inspects and proposes until you approve.
          runbook_url: docs/runbooks.md#zookeeperquorumlost

      - alert: ZookeeperUnreachable
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_quorum{state="held"} unless ignoring (state) zookeeper_exporter_probe_failed == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 0
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            max_over_time(zookeeper_ensemble_quorum{state="lost"}[15m]) == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )
          unless on (ensemble, ensemble_namespace)
            zookeeper_autopilot_waiting{reason=~"stopped|invalid_resource|credentials_unusable"} == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: >-
            No member of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} answers
          description: >-
            Try the members from a client's host. Either every one is down or frozen, or no exporter can reach them.
          runbook_url: docs/runbooks.md#zookeeperunreachable

      # One replica's word is enough, since another may have no canary. The five minutes carry the alert through the
      # leader's restart, and ZookeeperQuorumLost leaves out exactly this.
      - alert: ZookeeperWritesStalled
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            max_over_time(zookeeper_ensemble_finding{kind="writes_stalled"}[5m]) == 1
              and ignoring (kind, state) zookeeper_ensemble_quorum{state="held"} == 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} commits no writes
          description: >-
            Take a thread dump of the leader, check its disk, and then restart the leader. It has its followers and
            commits nothing. Do not wipe data or change the config.
          runbook_url: docs/runbooks.md#zookeeperwritesstalled

      # It does not wait: the next start of the member with the only copy can truncate it, and no election or restart
      # raises the finding.
      - alert: ZookeeperHistoryLost
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="history_lost"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 0s
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has lost most of its data
          description: >-
            Start, restart and wipe no member: one may hold the only copy, as when empty members have formed a quorum.
            Run `zk-autopilot recover`, which only inspects and proposes until you approve. This alert can end while the
            data is still lost.
          runbook_url: docs/runbooks.md#zookeeperhistorylost

      # Where one side is empty, ZookeeperHistoryLost has the more urgent advice.
      - alert: ZookeeperSplitBrain
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="split_brain"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            zookeeper_ensemble_finding{kind="history_lost"} == 1, "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has split into two ensembles
          description: >-
            Run `zk-autopilot recover`, which shows both sides and changes nothing until you approve. The larger side
            can be the empty one, and both may take writes. Keep clients away from the side with the wrong data, and do
            not let it rejoin on that data.
          runbook_url: docs/runbooks.md#zookeepersplitbrain

      - alert: ZookeeperDataDivergent
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="data_divergent"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            zookeeper_ensemble_finding{kind=~"split_brain|history_lost"} == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            The members of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            hold different data
          description: >-
            Copy and compare the members' data before you restart or wipe any. The majority may be the wrong side, and a
            restart does not cure it.
          runbook_url: docs/runbooks.md#zookeeperdatadivergent

      # A lost quorum and a stalled member have their own alerts.
      - alert: ZookeeperCanaryFailing
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_canary_success and ignoring (state) zookeeper_ensemble_quorum{state="held"} == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 0
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            zookeeper_ensemble_finding{kind="member_stalled"} == 1, "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The canary of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} fails
          description: >-
            Check the exporter's credentials and its log. The members show no stall, but nothing proves that writes
            commit through each of them.
          runbook_url: docs/runbooks.md#zookeepercanaryfailing

      # Three voters have no tolerance for the whole of a rolling restart.
      - alert: ZookeeperNoFailureTolerance
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="no_failure_tolerance"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            zookeeper_ensemble_failure_tolerance > 0, "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            One more failure can stop {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Stop or restart no voter until more of them are healthy. Three healthy voters tolerate one failure.
          runbook_url: docs/runbooks.md#zookeepernofailuretolerance

      # With reconfig off, a new config arrives by a rolling restart.
      - alert: ZookeeperConfigDivergent
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="config_divergent"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The members of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            hold different configs
          description: >-
            Compare the members' server lines, since they may disagree on what a quorum is. With reconfig off, give
            every member the same lines and restart them one at a time. With it on, commit the config again.
          runbook_url: docs/runbooks.md#zookeeperconfigdivergent

      - alert: ZookeeperConfigVersionAhead
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="config_version_ahead"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            No reconfig can take effect in {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Plan a stop of every member, to take the version out of their config files. It is above the leader's zxid,
            as after a restore, so no member can be added.
          runbook_url: docs/runbooks.md#zookeeperconfigversionahead

      - alert: ZookeeperPeerAddressUnusable
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_finding{kind="peer_address_unusable"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            A server line of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            has an address that its peers cannot use
          description: >-
            Correct the line that `zk-exporter check` names before any member restarts. Its address is a wildcard, a
            loopback address or that of another server, so the next election may fail.
          runbook_url: docs/runbooks.md#zookeeperpeeraddressunusable

      - alert: ZookeeperTooFewVoters
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_ensemble_voters < zookeeper_autopilot_wanted_voters
              and ignoring (state) zookeeper_ensemble_quorum{state="held"} == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has fewer voters than it should
          description: >-
            Find the declared member that has not joined, or has lost its vote and not come back. The config has {{
            $value }}.
          runbook_url: docs/runbooks.md#zookeepertoofewvoters

      # A rolling restart can hit the leader every time, and a member's own start counts too. The median leaves out one
      # member that keeps dropping out.
      - alert: ZookeeperFrequentElections
        expr: |
          quantile by (ensemble, ensemble_namespace, namespace) (
            0.5,
            max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
              increase(zookeeper_elections_total[30m]), "namespace", "$1", "ensemble_namespace", "(.+)"
            ))
          ) > max by (ensemble, ensemble_namespace, namespace) (label_replace(
            max_over_time(zookeeper_ensemble_voters[30m]), "namespace", "$1", "ensemble_namespace", "(.+)"
          )) + 2
          and on (ensemble, ensemble_namespace, namespace) label_replace(
            max_over_time(zookeeper_ensemble_quorum{state="held"}[2m]) == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} keeps electing leaders
          description: >-
            Look for pauses of the JVM, a slow disk or a lossy network. Each election drops every client.
          runbook_url: docs/runbooks.md#zookeeperfrequentelections

  - name: zookeeper-members
    rules:
      # Without a quorum, the outage has its own alert. The two minutes keep an election from resolving this one.
      - alert: ZookeeperMemberDown
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="member_down"}
              unless ignoring (member, kind, state) max_over_time(zookeeper_ensemble_quorum{state="held"}[2m]) == 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
          unless on (ensemble, ensemble_namespace, namespace, member) label_replace(
            zookeeper_member_serving == 1, "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} is down
          description: >-
            Read the end of the member's log, and check its process and its disk. It does not answer, and may be
            stopped, frozen, out of disk or crashing in a loop. Remove the cause before you start it.
          runbook_url: docs/runbooks.md#zookeepermemberdown

      # When no write commits, ZookeeperWritesStalled stands for this one.
      - alert: ZookeeperMemberStalled
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="member_stalled"}
              unless ignoring (member, kind, state) max_over_time(zookeeper_ensemble_quorum{state="held"}[2m]) == 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            answers but has stalled
          description: >-
            Take a thread dump of it and check its disk, then restart it. Its log or its commits stand still, so stop no
            other voter meanwhile.
          runbook_url: docs/runbooks.md#zookeepermemberstalled

      - alert: ZookeeperMemberStranded
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="member_stranded"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            runs but has not joined the quorum
          description: >-
            Read the member's log. Check that its config names a voter that is serving, and that it can reach that
            voter's quorum and election ports.
          runbook_url: docs/runbooks.md#zookeepermemberstranded

      - alert: ZookeeperMemberFollowsAnother
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="follows_another"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            follows another leader
          description: >-
            Check that its address and its server lines belong to this ensemble. It has applied transactions that the
            leader has not. Do not let it rejoin on that data.
          runbook_url: docs/runbooks.md#zookeepermemberfollowsanother

      - alert: ZookeeperMemberNotVoting
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="member_not_voting"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            serves clients but has no vote
          description: >-
            Do not restart it yet, or it may refuse to start. It looks healthy but adds nothing to the quorum.
            `zk-autopilot plan` prints the steps that give it a vote, with reconfig on or off.
          runbook_url: docs/runbooks.md#zookeepermembernotvoting

      # The autopilot counts a member as in sync up to the same 1,000.
      - alert: ZookeeperMemberLagging
        expr: |
          min by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_lag_transactions, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            lags behind the leader
          description: >-
            Check its disk and network. It is {{ $value }} transactions behind, so its clients read old data.
          runbook_url: docs/runbooks.md#zookeepermemberlagging

      - alert: ZookeeperDigestMismatch
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="digest_mismatch"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            holds other data than the leader
          description: >-
            Compare the members' data before you restart any: the leader may be the wrong one. A restart clears this
            alert without repairing the data.
          runbook_url: docs/runbooks.md#zookeeperdigestmismatch

  - name: zookeeper-load
    rules:
      # ZooKeeper 3.4 has no fsync times, and counts those over a second instead.
      - alert: ZookeeperSlowFsync
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            rate(zookeeper_fsync_observed_seconds_total[5m]) / rate(zookeeper_fsync_observations_total[5m]) > 0.1
              or rate(zookeeper_slow_fsyncs_total[5m]) > 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            is slow to write its log
          description: >-
            Look for another writer on the disk of its transaction log. Every write waits for the disks of a quorum.
          runbook_url: docs/runbooks.md#zookeeperslowfsync

      - alert: ZookeeperRequestsQueued
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_outstanding_requests, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            cannot keep up with its clients
          description: >-
            Look for a slow disk, a full heap or a busy client. {{ $value }} requests wait for an answer.
          runbook_url: docs/runbooks.md#zookeeperrequestsqueued

      - alert: ZookeeperConnectionsRejected
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_member_finding{kind="connections_rejected"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            turns connections away
          description: >-
            Find the address that holds the most connections. It is probably at maxClientCnxns, through a leak or
            because many clients share it.
          runbook_url: docs/runbooks.md#zookeeperconnectionsrejected

      - alert: ZookeeperFileDescriptorsLow
        expr: |
          max by (ensemble, ensemble_namespace, namespace, member) (label_replace(
            zookeeper_open_file_descriptors / zookeeper_max_file_descriptors,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            is running out of file descriptors
          description: >-
            Find the client that holds the most connections. The member uses {{ $value | humanizePercentage }} of its
            descriptors, and at the limit it cannot open its next log.
          runbook_url: docs/runbooks.md#zookeeperfiledescriptorslow

      - alert: ZookeeperDataGrowing
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_data_size_bytes > 100e6, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) > 1.5 * max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_data_size_bytes offset 1d, "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
          or max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_znodes > 500e3, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) > 1.5 * max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_znodes offset 1d, "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            The data of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            has grown by half in a day
          description: >-
            Find the client that does not clean up. Every member holds all of the data in its heap.
          runbook_url: docs/runbooks.md#zookeeperdatagrowing

      # The ten minutes keep a member's restart from resolving it.
      - alert: ZookeeperRisk
        expr: |
          max by (ensemble, ensemble_namespace, namespace, kind) (label_replace(
            max_over_time(zookeeper_ensemble_risk[10m]), "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            has the risk {{ $labels.kind }}
          description: >-
            Run `zk-exporter audit` for the evidence and the cure. This can wait for working hours.
          runbook_url: docs/runbooks.md#zookeeperrisk

  - name: zookeeper-exporter
    rules:
      - alert: ZookeeperExporterBlind
        expr: |
          max by (ensemble, ensemble_namespace, namespace, instance) (label_replace(
            zookeeper_ensemble_quorum{state="held"}
              unless ignoring (state) zookeeper_exporter_probe_failed == 1
              unless ignoring (state, kind) zookeeper_ensemble_finding{kind="writes_stalled"} == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 0
          and on (ensemble, ensemble_namespace, namespace) label_replace(
            zookeeper_ensemble_quorum{state="held"} == 1, "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} cannot see the quorum of
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Check this replica's DNS and network. Another sees the quorum, so the fault is on the way from this one.
          runbook_url: docs/runbooks.md#zookeeperexporterblind

      # A shortage of file descriptors fails some probes and not others.
      - alert: ZookeeperExporterProbeFailing
        expr: |
          max by (ensemble, ensemble_namespace, namespace, instance) (label_replace(
            max_over_time(zookeeper_exporter_probe_failed[5m]), "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} cannot probe
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Read this replica's log, and check its limit on open files. The fault is its own, and says nothing about
            ZooKeeper.
          runbook_url: docs/runbooks.md#zookeeperexporterprobefailing

      # An ensemble that a working job no longer exports was removed on purpose. Once the names are forgotten, or if
      # there never were any, one alert stands for all. No series is left to give it a namespace, so it has that of the
      # plain manifests, which the chart replaces by the release's.
      - alert: ZookeeperExporterAbsent
        expr: |
          group by (ensemble, ensemble_namespace, namespace) (label_replace(
            last_over_time(zookeeper_ensemble_voters[6h]) and on (job, instance) up == 0
              or last_over_time(zookeeper_ensemble_voters[6h]) unless on (job, namespace) up == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            zookeeper_ensemble_voters, "namespace", "$1", "ensemble_namespace", "(.+)"
          )
          or on () label_replace(absent(zookeeper_exporter_build_info), "namespace", "zk-autopilot", "", "")
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            Nothing watches
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ or $labels.ensemble "ZooKeeper" }}
          description: >-
            Check that the exporter runs and that Prometheus scrapes it. Until then no other alert can fire.
          runbook_url: docs/runbooks.md#zookeeperexporterabsent

  - name: zookeeper-autopilot
    rules:
      - alert: ZookeeperAutopilotLeaderless
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_autopilot_lease_held, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            No replica holds the Lease of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Check the way to the API server. Nothing is repaired, and the resource's status is stale.
          runbook_url: docs/runbooks.md#zookeeperautopilotleaderless

      - alert: ZookeeperAutopilotStalled
        expr: |
          max by (ensemble, ensemble_namespace, namespace, instance) (label_replace(
            rate(zookeeper_autopilot_assessments_total[10m]), "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} has stopped looking at
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Keep its log and restart it. It still exports what it last saw, which can hide an outage.
          runbook_url: docs/runbooks.md#zookeeperautopilotstalled

      # The reasons that need a person, less those that have an alert of their own. A standby's do not count.
      - alert: ZookeeperAutopilotBlocked
        expr: |
          max by (ensemble, ensemble_namespace, namespace, reason) (label_replace(
            (
              zookeeper_autopilot_waiting{reason=~"invalid_resource|credentials_unusable|api_unavailable|unauthorized"}
                or zookeeper_autopilot_waiting{reason=~"other_owner|other_list|history_changed|ledger_unreadable"}
                or zookeeper_autopilot_waiting{reason=~"duplicate_member|no_single_leader|no_majority|view_incomplete"}
                or zookeeper_autopilot_waiting{reason=~"foreign_data|flapping|member_unidentified|unusable_address"}
                or zookeeper_autopilot_waiting{reason=~"unsafe|forbidden|ephemeral_volume|stale_cluster_size"}
                or zookeeper_autopilot_waiting{reason=~"local_sessions|local_member_unknown|needs_person|outside_cause"}
                or zookeeper_autopilot_waiting{reason=~"lock_stuck|overtaken|internal_error|config_version_ahead"}
                or zookeeper_autopilot_waiting{reason="recovering"}
            ) and ignoring (reason) zookeeper_autopilot_lease_held == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The autopilot of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            is blocked by {{ $labels.reason }}
          description: >-
            Read what is needed in `zk-autopilot status`. It will not repair this until a person acts.
          runbook_url: docs/runbooks.md#zookeeperautopilotblocked

      # A failed step is tried again at least every five minutes.
      - alert: ZookeeperAutopilotFailing
        expr: |
          group by (ensemble, ensemble_namespace, namespace) (label_replace(
            increase(zookeeper_autopilot_steps_total{outcome=~"failed|unknown"}[10m]) > 0
              or zookeeper_autopilot_waiting{reason="step_failed"} == 1,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
          unless on (ensemble, ensemble_namespace, namespace) label_replace(
            increase(zookeeper_autopilot_steps_total{outcome="applied"}[10m]) > 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The repair of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} keeps failing
          description: >-
            Read the error in `zk-autopilot status`. The autopilot keeps trying, and no step is applied.
          runbook_url: docs/runbooks.md#zookeeperautopilotfailing

      - alert: ZookeeperRebuildAwaitsApproval
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_autopilot_waiting{reason="approval"}, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            A rebuild in {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} waits for approval
          description: >-
            Read the evidence with `zk-autopilot approve`. The autopilot proposes to rebuild or restart a member.
          runbook_url: docs/runbooks.md#zookeeperrebuildawaitsapproval

      - alert: ZookeeperPodStuck
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_autopilot_stuck_pods, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            A pod of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} is stuck terminating
          description: >-
            Look at its node, which `zk-autopilot status` names. The member is not replaced until its pod has gone.
          runbook_url: docs/runbooks.md#zookeeperpodstuck

      - alert: ZookeeperAutopilotPaused
        expr: |
          max by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_autopilot_paused, "namespace", "$1", "ensemble_namespace", "(.+)"
          )) == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: >-
            The autopilot of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            has been paused for hours
          description: >-
            Resume it, if the work that it was paused for is over. Nothing is repaired meanwhile.
          runbook_url: docs/runbooks.md#zookeeperautopilotpaused

      # One replica that cannot judge lets its share of the requests through. The second half is for a controller
      # that has gone, as in ZookeeperExporterAbsent.
      - alert: ZookeeperDisruptionGuardDown
        expr: |
          group by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_autopilot_guard_enabled == 1 unless zookeeper_autopilot_guard_up == 1
              or (
                last_over_time(zookeeper_autopilot_guard_enabled[6h]) == 1 and on (job, instance) up == 0
                  or last_over_time(zookeeper_autopilot_guard_enabled[6h]) == 1 unless on (job, namespace) up == 1
              ) unless on (ensemble, ensemble_namespace) zookeeper_autopilot_guard_enabled,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: >-
            The disruption guard of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} is down
          description: >-
            Hold off drains and rollouts, which now pass unjudged. The resource's condition Guarded says why.
          runbook_url: docs/runbooks.md#zookeeperdisruptionguarddown

      - alert: ZookeeperMaintenanceHeld
        expr: |
          group by (ensemble, ensemble_namespace, namespace) (label_replace(
            zookeeper_autopilot_rollout_held == 1
              or zookeeper_autopilot_open_stops > 0
              or increase(zookeeper_autopilot_guard_requests_total{outcome="refused"}[5m]) > 0,
            "namespace", "$1", "ensemble_namespace", "(.+)"
          ))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            Maintenance waits for {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: >-
            Cure the member that `zk-autopilot status` names. A drain, a rollout or a roll cannot go on without it.
          runbook_url: docs/runbooks.md#zookeepermaintenanceheld
