# Alerts on symptoms, as a team would write them before knowing of any fault.
groups:
  - name: checkout
    rules:
      - record: service:request_rate
        expr: sum by (service, environment) (rate(http_requests_total[4s]))
      - record: service:error_rate
        expr: sum by (service, environment) (rate(http_requests_total{code="5xx"}[4s])) / service:request_rate
      - record: service:mean_latency_ms
        expr: 1000 * sum by (service, environment) (rate(http_request_seconds_total[4s])) / service:request_rate
      - record: service:db_connection_saturation
        expr: sum by (service, environment) (db_connections) / sum by (service, environment) (db_connection_limit)

      - alert: HighErrorRate
        expr: service:error_rate > 0.1
        for: 2s
        annotations:
          summary: Requests to {{ $labels.service }} are failing
      - alert: HighLatency
        expr: service:mean_latency_ms > 650
        for: 2s
        annotations:
          summary: Requests to {{ $labels.service }} are slow
      - alert: DatabaseConnectionsSaturated
        expr: service:db_connection_saturation > 0.9
        for: 2s
        annotations:
          summary: The database of {{ $labels.service }} is almost out of connections
