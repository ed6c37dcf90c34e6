groups:
  - name: fsynctop
    rules:
      - alert: FsynctopServerDown
        expr: fsynctop_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The server on {{ $labels.instance }} is down, hangs or refuses the login.
      - alert: FsynctopMonitorDown
        # Under another job's name, it holds for a day.
        expr: up == 0 and (up{job="fsynctop"} or last_over_time(fsynctop_up[1d]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: fsynctop on {{ $labels.instance }} cannot be scraped.
      - alert: FsynctopTracingStopped
        expr: fsynctop_tracing == 0 and fsynctop_up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Syncs on {{ $labels.instance }} are not traced, so pauses go unseen; its log says why.
      - alert: FsynctopCommitsPause
        expr: increase(fsynctop_pause_seconds_total[10m]) > 3
        labels:
          severity: warning
        annotations:
          summary: Commits on {{ $labels.instance }} have paused for over 3 seconds in 10 minutes ({{ $labels.cause }}).
      - alert: FsynctopSyncStalled
        expr: fsynctop_oldest_in_flight_seconds > 5
        labels:
          severity: critical
        annotations:
          summary: A sync on {{ $labels.instance }} has not returned for over 5 seconds.
      - alert: FsynctopCommitsStalled
        expr: fsynctop_stalled_seconds > 5
        labels:
          severity: critical
        annotations:
          summary: Commits on {{ $labels.instance }} have stalled for over 5 seconds ({{ $labels.cause }}).
      - alert: FsynctopStallsRecur
        expr: increase(fsynctop_stalls_total[10m]) > 2
        labels:
          severity: warning
        annotations:
          summary: Commits on {{ $labels.instance }} keep stalling ({{ $labels.cause }}).
      - alert: FsynctopSyncErrors
        expr: increase(fsynctop_sync_errors_total[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: Syncs of {{ $labels.role }} files on {{ $labels.instance }} are failing.
      - alert: FsynctopEventsLost
        expr: increase(fsynctop_lost_events_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Sync counts from {{ $labels.instance }} are too low, as events were lost.
      - alert: FsynctopDurabilityOff
        expr: fsynctop_durable == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Commits on {{ $labels.instance }} do not sync the {{ $labels.log }}.
      - alert: FsynctopFiguresMissing
        expr: rate(fsynctop_gap_seconds_total[5m]) > 0.5 unless fsynctop_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Figures from {{ $labels.instance }} are missing; its log says why.
      - alert: FsynctopRecordingStopped
        expr: fsynctop_recording == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The recording on {{ $labels.instance }} does not reach its disk; its log says why.
      - alert: FsynctopReplicationStopped
        expr: fsynctop_replica_channels{state=~"stopped|connecting"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A replication channel on {{ $labels.instance }} is {{ $labels.state }}.
