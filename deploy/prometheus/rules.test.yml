# promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: SandwatchDown
    interval: 1m
    input_series:
      - {series: 'up{job="sandwatch",instance="a"}', values: 1x10 0x30}
      - {series: 'up{job="sandwatch",instance="b"}', values: 1x20 0x20}
    alert_rule_test: [{alertname: SandwatchDown, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchDown",alertstate="firing"}
        eval_time: 25m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchDown",alertstate="firing",severity="page"}'}

  - name: SandwatchWebNodeDown
    interval: 1m
    input_series:
      - {series: 'up{job="sandwatch",instance="a"}', values: 1x10 0x30}
    alert_rule_test: [{alertname: SandwatchWebNodeDown, eval_time: 13m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchWebNodeDown",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchWebNodeDown",alertstate="firing",severity="ticket",job="sandwatch",instance="a"}'}

  - name: SandwatchDetectorsStopped
    interval: 1m
    input_series:
      - {series: 'sandwatch_last_detection_timestamp_seconds', values: 0+60x10 600x20}
    alert_rule_test: [{alertname: SandwatchDetectorsStopped, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchDetectorsStopped",alertstate="firing"}
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchDetectorsStopped",alertstate="firing",severity="page"}'}

  - name: SandwatchBeatUnheard
    interval: 1m
    input_series:
      - {series: sandwatch_beat_unheard, values: 0x10 1x30}
    alert_rule_test: [{alertname: SandwatchBeatUnheard, eval_time: 13m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchBeatUnheard",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchBeatUnheard",alertstate="firing",severity="ticket"}'}

  - name: SandwatchRoleMissing
    interval: 1m
    input_series:
      - {series: 'sandwatch_nodes{role="beat"}', values: 1x10 0x20}
      - {series: 'sandwatch_nodes{role="worker"}', values: 2x30}
    alert_rule_test: [{alertname: SandwatchRoleMissing, eval_time: 12m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchRoleMissing",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchRoleMissing",alertstate="firing",severity="ticket",role="beat"}'}

  - name: SandwatchRefusingEvents
    interval: 1m
    input_series:
      - {series: 'sandwatch_ingest_requests_total{status="200"}', values: 0+100x30}
      - {series: 'sandwatch_ingest_requests_total{status="503"}', values: 0+1x10 100+100x20}
    alert_rule_test: [{alertname: SandwatchRefusingEvents, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchRefusingEvents",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchRefusingEvents",alertstate="firing",severity="page"}'}

  - name: SandwatchThrottlingEvents
    interval: 1m
    input_series:
      - {series: 'sandwatch_ingest_requests_total{status="200"}', values: 0+100x40}
      - {series: 'sandwatch_ingest_requests_total{status="429"}', values: 0+1x10 100+100x30}
    alert_rule_test: [{alertname: SandwatchThrottlingEvents, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchThrottlingEvents",alertstate="firing"}
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchThrottlingEvents",alertstate="firing",severity="ticket"}'}

  - name: SandwatchRejectingRecords
    interval: 1m
    input_series:
      - {series: 'sandwatch_ingest_records_total{source="otlp",outcome="accepted"}', values: 0+100x40}
      - {series: 'sandwatch_ingest_records_total{source="otlp",outcome="rejected"}', values: 0x10 50+50x30}
    alert_rule_test: [{alertname: SandwatchRejectingRecords, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchRejectingRecords",alertstate="firing"}
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchRejectingRecords",alertstate="firing",severity="ticket",source="otlp"}'}

  - name: SandwatchIngestProcessesDying
    interval: 1m
    input_series:
      - {series: 'sandwatch_ingest_process_restarts_total{instance="a"}', values: 0x10 1x10 2+1x10}
    alert_rule_test: [{alertname: SandwatchIngestProcessesDying, eval_time: 18m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchIngestProcessesDying",alertstate="firing"}
        eval_time: 28m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchIngestProcessesDying",alertstate="firing",severity="ticket",instance="a"}'}

  - name: SandwatchRunnersBehind
    interval: 1m
    input_series:
      - {series: 'sandwatch_runners_behind', values: 0x5 3 3 0x5 1x20}
    alert_rule_test: [{alertname: SandwatchRunnersBehind, eval_time: 8m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchRunnersBehind",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchRunnersBehind",alertstate="firing",severity="page"}'}

  - name: SandwatchChannelFailing
    interval: 1m
    input_series:
      - {series: 'sandwatch_failing_channels', values: 0x5 1x20}
    alert_rule_test: [{alertname: SandwatchChannelFailing, eval_time: 12m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchChannelFailing",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchChannelFailing",alertstate="firing",severity="page"}'}

  - name: SandwatchOutboxStuck
    interval: 1m
    input_series:
      - {series: 'sandwatch_notifications_waiting', values: 4x50}
      - {series: 'sandwatch_notification_attempts_total{outcome="delivered"}', values: 0+1x20 20x30}
    alert_rule_test: [{alertname: SandwatchOutboxStuck, eval_time: 20m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchOutboxStuck",alertstate="firing"}
        eval_time: 45m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchOutboxStuck",alertstate="firing",severity="page"}'}

  - name: SandwatchClockWrong
    interval: 1m
    input_series:
      - {series: 'sandwatch_clock_offset_seconds{node="a:1"}', values: 0.2x10 -9x20}
    alert_rule_test: [{alertname: SandwatchClockWrong, eval_time: 10m, exp_alerts: []}]
    promql_expr_test:
      - expr: ALERTS{alertname="SandwatchClockWrong",alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="SandwatchClockWrong",alertstate="firing",severity="ticket",node="a:1"}'}
