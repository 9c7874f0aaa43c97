apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: screenlens
spec:
  groups:
    - name: screenlens
      rules:
        - alert: ScreenlensServiceDown
          expr: >-
            max by (component) (max_over_time(screenlens_ready[1d]))
            unless max by (component) (screenlens_ready) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "No {{ $labels.component }} is ready."
        - alert: ScreenlensFailing
          expr: >-
            sum by (component) (rate(screenlens_requests_total{code=~"INTERNAL|UNAVAILABLE|FAILED_PRECONDITION"}[5m]))
            / sum by (component) (rate(screenlens_requests_total[5m])) > 0.02
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "Over 2% of the {{ $labels.component }}'s requests fail."
        - alert: ScreenlensShedding
          expr: >-
            sum by (component) (rate(screenlens_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (component) (rate(screenlens_requests_total[5m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "The {{ $labels.component }} refuses over 10% of requests: add replicas, or see which key is past its rate."
        - alert: ScreenlensSlowSearch
          expr: >-
            histogram_quantile(0.99, sum by (le) (rate(screenlens_request_seconds_bucket{method="Search"}[5m]))) > 2.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "One search in a hundred takes over 2.5 seconds."
        - alert: ScreenlensLibraryShrank
          expr: max(screenlens_library_screens) < 0.9 * max(screenlens_library_screens offset 1h)
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The library has lost over a tenth of its screens in an hour."
