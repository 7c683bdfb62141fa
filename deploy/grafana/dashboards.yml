apiVersion: 1
providers:
  - name: wespoke
    type: file
    options:
      path: /etc/grafana/dashboards
