# Alerts on the metrics of zk-exporter and zk-autopilot. docs/runbooks.md lists them, and says how to make each
# runbook_url point at your own copy of it. Test with `promtool test rules tests/*.yaml`.
#
# Aggregating drops `instance` and `job`, so replicas that export the same ensemble raise one alert, and it outlives any
# one of them. Only what is `critical` should page.
groups:
  - name: zookeeper-quorum
    rules:
      # A replica that sees a quorum is believed over one that is cut off from it. Members that crash in a loop turn
      # `lost` into `unknown` and back, so this alert and the next divide an outage by its last 15 minutes.
      - alert: ZookeeperQuorumLost
        expr: |
          max by (ensemble, ensemble_namespace) (zookeeper_ensemble_quorum{state="held"}) == 0
            and on (ensemble, ensemble_namespace) max_over_time(zookeeper_ensemble_quorum{state="lost"}[15m]) == 1
            unless on (ensemble, ensemble_namespace) zookeeper_autopilot_waiting{reason="stopped"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has lost its quorum
          description: >-
            No member serves writes. Start the stopped voters on their own data, and check that the running ones reach
            each other. Do not wipe data or shrink the config.
          runbook_url: docs/runbooks.md#zookeeperquorumlost

      - alert: ZookeeperUnreachable
        expr: |
          max by (ensemble, ensemble_namespace) (zookeeper_ensemble_quorum{state="held"}) == 0
            unless on (ensemble, ensemble_namespace) max_over_time(zookeeper_ensemble_quorum{state="lost"}[15m]) == 1
            unless on (ensemble, ensemble_namespace)
              zookeeper_autopilot_waiting{reason=~"stopped|invalid_resource|credentials_unusable"} == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: >-
            No member of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} answers
          description: Either every member is down, or no exporter can reach them. Find out which from a client's host.
          runbook_url: docs/runbooks.md#zookeeperunreachable

      - alert: ZookeeperSplitBrain
        expr: max by (ensemble, ensemble_namespace) (zookeeper_ensemble_finding{kind="split_brain"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has split into two ensembles
          description: >-
            Both sides take writes. Keep clients away from the side with the wrong data, and do not let it rejoin on
            that data.
          runbook_url: docs/runbooks.md#zookeepersplitbrain

      # Three voters have no tolerance for the whole of a rolling restart.
      - alert: ZookeeperNoFailureTolerance
        expr: |
          max by (ensemble, ensemble_namespace) (zookeeper_ensemble_finding{kind="no_failure_tolerance"}) == 1
            unless on (ensemble, ensemble_namespace) zookeeper_ensemble_failure_tolerance > 0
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
        expr: max by (ensemble, ensemble_namespace) (zookeeper_ensemble_finding{kind="config_divergent"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The members of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            hold different configs
          description: >-
            They may disagree on what a quorum is. With reconfig off, give every member the same server lines and
            restart them one at a time.
          runbook_url: docs/runbooks.md#zookeeperconfigdivergent

      - alert: ZookeeperConfigVersionAhead
        expr: max by (ensemble, ensemble_namespace) (zookeeper_ensemble_finding{kind="config_version_ahead"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            No reconfig can take effect in {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: Its config's version is above the leader's zxid, as after a restore. No member can be added.
          runbook_url: docs/runbooks.md#zookeeperconfigversionahead

      - alert: ZookeeperTooFewVoters
        expr: |
          max by (ensemble, ensemble_namespace) (
            zookeeper_ensemble_voters < zookeeper_autopilot_wanted_voters
              and ignoring (state) zookeeper_ensemble_quorum{state="held"} == 1
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} has fewer voters than it should
          description: The config has {{ $value }}. A member has not joined, or has lost its vote and not come back.
          runbook_url: docs/runbooks.md#zookeepertoofewvoters

      # A rolling restart can hit the leader every time, and a member's own start counts too. The median leaves out one
      # member that keeps dropping out.
      - alert: ZookeeperFrequentElections
        expr: |
          quantile by (ensemble, ensemble_namespace) (
            0.5, max by (ensemble, ensemble_namespace, member) (increase(zookeeper_elections_total[30m]))
          ) > max by (ensemble, ensemble_namespace) (max_over_time(zookeeper_ensemble_voters[30m])) + 2
            and on (ensemble, ensemble_namespace) max_over_time(zookeeper_ensemble_quorum{state="held"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} keeps electing leaders
          description: Each election drops every client. Look for pauses of the JVM, a slow disk or a lossy network.
          runbook_url: docs/runbooks.md#zookeeperfrequentelections

  - name: zookeeper-members
    rules:
      # Without a quorum, the outage has its own alert. The two minutes keep an election from resolving this one.
      - alert: ZookeeperMemberDown
        expr: |
          max by (ensemble, ensemble_namespace, member) (
            zookeeper_member_finding{kind="member_down"}
              unless ignoring (member, kind, state) max_over_time(zookeeper_ensemble_quorum{state="held"}[2m]) == 0
          ) == 1
            unless on (ensemble, ensemble_namespace, member) zookeeper_member_serving == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} is down
          description: >-
            The member does not answer. Start it, or if it has left for good, remove it from the config and from the
            list of members.
          runbook_url: docs/runbooks.md#zookeepermemberdown

      - alert: ZookeeperMemberStranded
        expr: max by (ensemble, ensemble_namespace, member) (zookeeper_member_finding{kind="member_stranded"}) == 1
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

      - alert: ZookeeperMemberNotVoting
        expr: max by (ensemble, ensemble_namespace, member) (zookeeper_member_finding{kind="member_not_voting"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            serves clients but has no vote
          description: >-
            The member looks healthy but adds nothing to the quorum. Give it a vote with a reconfig, or let
            zk-autopilot do so. Do not restart it first, or it may refuse to start.
          runbook_url: docs/runbooks.md#zookeepermembernotvoting

      # The autopilot counts a member as in sync up to the same 1,000.
      - alert: ZookeeperMemberLagging
        expr: min by (ensemble, ensemble_namespace, member) (zookeeper_member_lag_transactions) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            lags behind the leader
          description: It is {{ $value }} transactions behind, so its clients read old data. Check its disk and network.
          runbook_url: docs/runbooks.md#zookeepermemberlagging

      - alert: ZookeeperDigestMismatch
        expr: max by (ensemble, ensemble_namespace, member) (zookeeper_member_finding{kind="digest_mismatch"}) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            holds other data than the leader
          description: Keep clients away from it. A restart clears this alert without repairing the data.
          runbook_url: docs/runbooks.md#zookeeperdigestmismatch

  - name: zookeeper-load
    rules:
      # ZooKeeper 3.4 has no fsync times, and counts those over a second instead.
      - alert: ZookeeperSlowFsync
        expr: |
          max by (ensemble, ensemble_namespace, member) (
            rate(zookeeper_fsync_observed_seconds_total[5m]) / rate(zookeeper_fsync_observations_total[5m]) > 0.1
              or rate(zookeeper_slow_fsyncs_total[5m]) > 0
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            is slow to write its log
          description: Every write waits for the disks of a quorum. Give the transaction log a fast disk of its own.
          runbook_url: docs/runbooks.md#zookeeperslowfsync

      - alert: ZookeeperRequestsQueued
        expr: max by (ensemble, ensemble_namespace, member) (zookeeper_outstanding_requests) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            cannot keep up with its clients
          description: '{{ $value }} requests wait for an answer. Look for a slow disk, a full heap or a busy client.'
          runbook_url: docs/runbooks.md#zookeeperrequestsqueued

      - alert: ZookeeperFileDescriptorsLow
        expr: |
          max by (ensemble, ensemble_namespace, member) (
            zookeeper_open_file_descriptors / zookeeper_max_file_descriptors
          ) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.member }} of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            is running out of file descriptors
          description: It uses {{ $value | humanizePercentage }} of them. At the limit it cannot open its next log.
          runbook_url: docs/runbooks.md#zookeeperfiledescriptorslow

      - alert: ZookeeperDataGrowing
        expr: |
          max by (ensemble, ensemble_namespace) (zookeeper_data_size_bytes > 100e6)
            > 1.5 * max by (ensemble, ensemble_namespace) (zookeeper_data_size_bytes offset 1d)
          or
          max by (ensemble, ensemble_namespace) (zookeeper_znodes > 500e3)
            > 1.5 * max by (ensemble, ensemble_namespace) (zookeeper_znodes offset 1d)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            The data of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            has grown by half in a day
          description: Every member holds all of it in its heap. Find the client that does not clean up.
          runbook_url: docs/runbooks.md#zookeeperdatagrowing

  - name: zookeeper-exporter
    rules:
      - alert: ZookeeperExporterBlind
        expr: |
          max by (ensemble, ensemble_namespace, instance) (zookeeper_ensemble_quorum{state="held"}) == 0
            and on (ensemble, ensemble_namespace) zookeeper_ensemble_quorum{state="held"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} cannot see the quorum of
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: Another replica sees it, so the fault is on the way from this one. Check its DNS and network.
          runbook_url: docs/runbooks.md#zookeeperexporterblind

      # An ensemble that a working job no longer exports was removed on purpose. Once the names are forgotten, or if
      # there never were any, one alert without labels stands for all.
      - alert: ZookeeperExporterAbsent
        expr: |
          group by (ensemble, ensemble_namespace) (
            last_over_time(zookeeper_ensemble_voters[6h]) and on (job, instance) up == 0
              or last_over_time(zookeeper_ensemble_voters[6h]) unless on (job) up == 1
          ) unless on (ensemble, ensemble_namespace) zookeeper_ensemble_voters
          or on () absent(zookeeper_exporter_build_info)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            Nothing watches
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ or $labels.ensemble "ZooKeeper" }}
          description: No other alert can fire for it. Check that the exporter runs and that Prometheus scrapes it.
          runbook_url: docs/runbooks.md#zookeeperexporterabsent

  - name: zookeeper-autopilot
    rules:
      - alert: ZookeeperAutopilotLeaderless
        expr: max by (ensemble, ensemble_namespace) (zookeeper_autopilot_lease_held) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            No replica holds the Lease of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: Nothing is repaired, and the resource's status is stale. Check the way to the API server.
          runbook_url: docs/runbooks.md#zookeeperautopilotleaderless

      - alert: ZookeeperAutopilotStalled
        expr: max by (ensemble, ensemble_namespace, instance) (rate(zookeeper_autopilot_assessments_total[10m])) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} has stopped looking at
            {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
          description: It still exports what it last saw, which can hide an outage. Keep its log and restart it.
          runbook_url: docs/runbooks.md#zookeeperautopilotstalled

      # The reasons that need a person, less those that have an alert of their own. A standby's do not count.
      - alert: ZookeeperAutopilotBlocked
        expr: |
          max by (ensemble, ensemble_namespace, reason) (
            (
              zookeeper_autopilot_waiting{reason=~"invalid_resource|credentials_unusable|api_unavailable|unauthorized"}
                or zookeeper_autopilot_waiting{reason=~"other_owner|other_list|history_changed|ledger_unreadable"}
                or zookeeper_autopilot_waiting{reason=~"duplicate_member|no_single_leader|no_majority|view_incomplete"}
                or zookeeper_autopilot_waiting{reason=~"foreign_data|flapping|member_unidentified|unusable_address"}
                or zookeeper_autopilot_waiting{reason=~"unsafe|forbidden|ephemeral_volume|stale_cluster_size"}
                or zookeeper_autopilot_waiting{reason=~"lock_stuck|overtaken|internal_error|config_version_ahead"}
            ) and ignoring (reason) zookeeper_autopilot_lease_held == 1
          ) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The autopilot of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            is blocked by {{ $labels.reason }}
          description: It will not repair this until a person acts. `zk-autopilot status` says what is needed.
          runbook_url: docs/runbooks.md#zookeeperautopilotblocked

      # A failed step is tried again at least every five minutes.
      - alert: ZookeeperAutopilotFailing
        expr: |
          group by (ensemble, ensemble_namespace) (
            increase(zookeeper_autopilot_steps_total{outcome=~"failed|unknown"}[10m]) > 0
              or zookeeper_autopilot_waiting{reason="step_failed"} == 1
          ) unless on (ensemble, ensemble_namespace)
            increase(zookeeper_autopilot_steps_total{outcome="applied"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The repair of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} keeps failing
          description: The autopilot tries again and again, and no step is applied. `zk-autopilot status` has the error.
          runbook_url: docs/runbooks.md#zookeeperautopilotfailing

      - alert: ZookeeperRebuildAwaitsApproval
        expr: max by (ensemble, ensemble_namespace) (zookeeper_autopilot_waiting{reason="approval"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            A rebuild in {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }} waits for approval
          description: >-
            The autopilot proposes to give a member a new volume. Read its evidence with `zk-autopilot approve`.
          runbook_url: docs/runbooks.md#zookeeperrebuildawaitsapproval

      - alert: ZookeeperAutopilotPaused
        expr: max by (ensemble, ensemble_namespace) (zookeeper_autopilot_paused) == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: >-
            The autopilot of {{ with $labels.ensemble_namespace }}{{ . }}/{{ end }}{{ $labels.ensemble }}
            has been paused for hours
          description: Nothing is repaired meanwhile. If the work that it was paused for is over, resume it.
          runbook_url: docs/runbooks.md#zookeeperautopilotpaused
