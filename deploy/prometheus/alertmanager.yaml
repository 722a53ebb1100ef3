# Sends the alerts of rules.yaml that call for a repair to zk-autopilot. Copy the route and the receiver into your own
# config, and keep the route first. See docs/repair.md.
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
    webhook_configs:
      - url: http://zk-autopilot.zk-autopilot.svc:9142/alerts
        send_resolved: true
        http_config:
          authorization:
            credentials_file: /etc/alertmanager/secrets/zk-autopilot/token
