global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # The rules and the dashboard go by this name.
  - job_name: sandwatch
    authorization:
      credentials_file: sandwatch.token
    # Each web node itself, not the proxy. They speak for the workers too.
    static_configs:
      - targets: ["127.0.0.1:8000", "127.0.0.1:8001"]
