# Prometheus for hosts without Kubernetes. Put deploy/prometheus/rules.yaml beside this file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [localhost:9093]

# The autopilot serves the exporter's metrics too, so keep the job of the program that you run. Each copy probes the
# whole ensemble; two of them outlast the loss of a host.
scrape_configs:
  - job_name: zk-exporter
    static_configs:
      - targets: [ops1.example.com:9141, ops2.example.com:9141]
  - job_name: zk-autopilot
    static_configs:
      - targets: [ops1.example.com:9142, ops2.example.com:9142]
