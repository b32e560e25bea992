# Values for the prometheus-adapter Helm chart: the share of a pod's seats that it cannot offer.
# A worker that lags offers none, so an overloaded pod counts as full.
rules:
  custom:
    - seriesQuery: trunkline_seats{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: { resource: namespace }
          pod: { resource: pod }
      name: { as: trunkline_seats_used }
      metricsQuery: >-
        1 - sum by (<<.GroupBy>>) (avg_over_time(trunkline_seats_free{<<.LabelMatchers>>}[1m]))
        / sum by (<<.GroupBy>>) (avg_over_time(trunkline_seats{<<.LabelMatchers>>}[1m]) > 0)
