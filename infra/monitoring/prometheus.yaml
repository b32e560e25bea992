global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: trunkline
    static_configs:
      - targets: ["node1:9090", "node2:9090"]
