rule_files: [alerts.yml, rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: fsynctop_oldest_in_flight_seconds{instance="db1"}
        values: 0.004x9 60x9
      - series: fsynctop_sync_errors_total{instance="db1", role="redo"}
        values: 7x9 8x9
      - series: fsynctop_lost_events_total{instance="db1"}
        values: 0x9 500x9
      - series: fsynctop_durable{instance="db1", log="binlog"}
        values: 1x9 0x9
      - series: fsynctop_gap_seconds_total{instance="db1"}
        values: 0x9 60+60x9
      - series: fsynctop_stalled_seconds{instance="db1", cause="server_lock"}
        values: 0x8 2 60x9
      - series: fsynctop_stalls_total{instance="db1", cause="rotation"}
        values: 0x4 1x4 5x9
      - series: fsynctop_recording{instance="db1"}
        values: 1x9 0x9
      - series: fsynctop_replica_channels{instance="db1", state="stopped"}
        values: 0x9 1x9
    alert_rule_test:
      - { eval_time: 12m, alertname: FsynctopReplicationStopped }
      - eval_time: 16m
        alertname: FsynctopReplicationStopped
        exp_alerts:
          - exp_labels: { instance: db1, state: stopped, severity: warning }
            exp_annotations:
              summary: A replication channel on db1 is stopped.
      - { eval_time: 10m, alertname: FsynctopRecordingStopped }
      - eval_time: 11m
        alertname: FsynctopRecordingStopped
        exp_alerts:
          - exp_labels: { instance: db1, severity: warning }
            exp_annotations:
              summary: The recording on db1 does not reach its disk; its log says why.
      - { eval_time: 9m, alertname: FsynctopCommitsStalled }
      - { eval_time: 9m, alertname: FsynctopStallsRecur }
      - eval_time: 10m
        alertname: FsynctopCommitsStalled
        exp_alerts:
          - exp_labels: { instance: db1, cause: server_lock, severity: critical }
            exp_annotations:
              summary: Commits on db1 have stalled for over 5 seconds (server_lock).
      - eval_time: 10m
        alertname: FsynctopStallsRecur
        exp_alerts:
          - exp_labels: { instance: db1, cause: rotation, severity: warning }
            exp_annotations:
              summary: Commits on db1 keep stalling (rotation).
      - { eval_time: 12m, alertname: FsynctopFiguresMissing }
      - { eval_time: 9m, alertname: FsynctopSyncStalled }
      - { eval_time: 9m, alertname: FsynctopSyncErrors }
      - { eval_time: 9m, alertname: FsynctopEventsLost }
      - { eval_time: 12m, alertname: FsynctopDurabilityOff }
      - eval_time: 10m
        alertname: FsynctopSyncStalled
        exp_alerts:
          - exp_labels: { instance: db1, severity: critical }
            exp_annotations:
              summary: A sync on db1 has not returned for over 5 seconds.
      - eval_time: 10m
        alertname: FsynctopSyncErrors
        exp_alerts:
          - exp_labels: { instance: db1, role: redo, severity: critical }
            exp_annotations:
              summary: Syncs of redo files on db1 are failing.
      - eval_time: 10m
        alertname: FsynctopEventsLost
        exp_alerts:
          - exp_labels: { instance: db1, severity: warning }
            exp_annotations:
              summary: Sync counts from db1 are too low, as events were lost.
      - eval_time: 16m
        alertname: FsynctopDurabilityOff
        exp_alerts:
          - exp_labels: { instance: db1, log: binlog, severity: warning }
            exp_annotations:
              summary: Commits on db1 do not sync the binlog.
      - eval_time: 19m
        alertname: FsynctopFiguresMissing
        exp_alerts:
          - exp_labels: { instance: db1, severity: warning }
            exp_annotations:
              summary: Figures from db1 are missing; its log says why.
  # From minute 10, db1's server is down, db2 has fallen back to counters, db3 pauses and db4's
  # monitor is gone. web1 never had one.
  - interval: 1m
    input_series:
      - { series: 'fsynctop_up{instance="db1"}', values: 1x9 0x14 }
      - { series: 'fsynctop_tracing{instance="db1"}', values: 1x9 0x14 }
      - { series: 'fsynctop_verdict{instance="db1", cause="slow_log"}', values: 0x24 }
      - { series: 'fsynctop_up{instance="db2"}', values: 1x24 }
      - { series: 'fsynctop_tracing{instance="db2"}', values: 1x9 0x14 }
      - { series: 'fsynctop_verdict{instance="db2", cause="slow_log"}', values: 0x24 }
      - { series: 'fsynctop_verdict{instance="db2", cause="healthy"}', values: 1x24 }
      - { series: 'fsynctop_verdict{instance="db3", cause="rotation"}', values: 0x9 1x14 }
      - { series: 'fsynctop_pause_seconds_total{instance="db3", cause="rotation"}', values: 0+0.1x9 2+1x14 }
      - { series: 'fsynctop_up{instance="db4"}', values: 1x9 stale }
      - { series: 'up{instance="db4"}', values: 1x9 0x14 }
      - { series: 'up{instance="web1"}', values: 0x24 }
    alert_rule_test:
      - { eval_time: 10m, alertname: FsynctopServerDown }
      - eval_time: 11m
        alertname: FsynctopServerDown
        exp_alerts:
          - exp_labels: { instance: db1, severity: critical }
            exp_annotations:
              summary: The server on db1 is down, hangs or refuses the login.
      - { eval_time: 14m, alertname: FsynctopTracingStopped }
      - eval_time: 15m
        alertname: FsynctopTracingStopped
        exp_alerts:
          - exp_labels: { instance: db2, severity: warning }
            exp_annotations:
              summary: Syncs on db2 are not traced, so pauses go unseen; its log says why.
      - { eval_time: 10m, alertname: FsynctopCommitsPause }
      - eval_time: 13m
        alertname: FsynctopCommitsPause
        exp_alerts:
          - exp_labels: { instance: db3, cause: rotation, severity: warning }
            exp_annotations:
              summary: Commits on db3 have paused for over 3 seconds in 10 minutes (rotation).
      - { eval_time: 14m, alertname: FsynctopMonitorDown }
      - eval_time: 15m
        alertname: FsynctopMonitorDown
        exp_alerts:
          - exp_labels: { instance: db4, severity: warning }
            exp_annotations:
              summary: fsynctop on db4 cannot be scraped.
    promql_expr_test:
      - expr: instance:fsynctop_in_trouble:bool + 0
        eval_time: 12m
        exp_samples:
          - { labels: '{instance="db1"}', value: 1 }
          - { labels: '{instance="db2"}', value: 0 }
          - { labels: '{instance="db3"}', value: 1 }
          - { labels: '{instance="db4"}', value: 1 }
