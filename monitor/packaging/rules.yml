# The fleet's table in dashboard.json is made of these.
groups:
  - name: fsynctop-recording
    rules:
      # 1 while the verdict names a trouble, or the server or its monitor is down.
      - record: instance:fsynctop_in_trouble:bool
        expr: |
          (1 - fsynctop_up) == 1
            or sum without (cause) (fsynctop_verdict{cause!~"healthy|idle|unclear"})
            or (1 - up) == 1 and (up{job="fsynctop"} or last_over_time(fsynctop_up[1d]))
      - record: instance:fsynctop_in_trouble:ratio15m
        expr: avg_over_time(instance:fsynctop_in_trouble:bool[15m])
      # Without tracing there are stalls, but no pauses.
      - record: instance:fsynctop_stopped_seconds:increase15m
        expr: |
          sum without (cause) (
            increase(fsynctop_stall_seconds_total[15m]) + increase(fsynctop_pause_seconds_total[15m])
              or increase(fsynctop_stall_seconds_total[15m]))
      - record: instance:fsynctop_transactions:rate5m
        expr: rate(fsynctop_transactions_total[5m])
      - record: instance:fsynctop_syncs:rate5m
        expr: sum without (role) (rate(fsynctop_syncs_total[5m])) and fsynctop_syncs_complete == 1
      - record: instance:fsynctop_log_sync_duration_seconds:p99_5m
        expr: |
          histogram_quantile(0.99,
            sum without (role) (rate(fsynctop_sync_duration_seconds_bucket{role=~"redo|binlog"}[5m])))
