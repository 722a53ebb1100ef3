# Alertmanager for copies of `zk-autopilot run --mode on-alert`. Keep the route first. See docs/repair.md.
route:
  receiver: people
  routes:
    - receiver: zk-autopilot
      matchers:
        - alertname =~ "Zookeeper(Member(NotVoting|Down|Stranded)|ConfigDivergent|NoFailureTolerance|TooFewVoters)"
      group_by: [ensemble, ensemble_namespace]
      group_wait: 10s
      group_interval: 30s
      # An alert permits steps for --alert-ttl (5m) after each post. At Alertmanager's default of 4h it would lapse.
      repeat_interval: 1m
      continue: true
    # An alert that has matched one route does not fall back to the root's receiver.
    - receiver: people

receivers:
  - name: people
  - name: zk-autopilot
    # The copies share nothing, so each is told.
    webhook_configs:
      - url: http://ops1.example.com:9142/alerts
        send_resolved: true
        http_config: &token
          authorization:
            credentials_file: /etc/alertmanager/zk-autopilot-token
      - url: http://ops2.example.com:9142/alerts
        send_resolved: true
        http_config: *token
