# For deploy/compose.yaml. Its DNS names every replica of a service.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: wespoke-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464}
  - job_name: wespoke-api
    dns_sd_configs:
      - {names: [api], type: A, port: 8000}
