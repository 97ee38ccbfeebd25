# For a Prometheus on the Docker network refclass-metrics. See docs/deployment.md.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: refclass
    # Docker's name server gives every replica's address, and each becomes a target of its own.
    dns_sd_configs:
      - names: [refclass]
        type: A
        port: 8000
        refresh_interval: 5s
    authorization:
      # The secret of a key whose role is `metrics`.
      credentials_file: refclass.key
