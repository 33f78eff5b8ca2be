# For Sandwatch itself. Route these to people without going through Sandwatch.
# Every web node reports the same figures for the whole install, hence `max`.
groups:
  - name: sandwatch
    rules:
      - alert: SandwatchDown
        expr: absent(up{job="sandwatch"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No web node answers, so nobody can set a toggle.
          description: Run `sandwatch doctor` on a web node. An expired token or a dead database looks the same from here.

      - alert: SandwatchWebNodeDown
        expr: up{job="sandwatch"} == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: A web node does not answer.
          description: Read its log, and run `sandwatch doctor` there.

      - alert: SandwatchDetectorsStopped
        expr: time() - max(sandwatch_last_detection_timestamp_seconds) > 60
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The detectors have stopped, so no alert can open.
          description: Check the workers, with `sandwatch doctor`.

      - alert: SandwatchBeatUnheard
        expr: max(sandwatch_beat_unheard) == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The workers hear nothing from beat, and keep time themselves.
          description: Check beat and Redis, with `sandwatch doctor`.

      - alert: SandwatchRoleMissing
        expr: max by (role) (sandwatch_nodes) == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: No node of this role is running.
          description: Start one, and read why the last one ended.

      - alert: SandwatchRefusingEvents
        expr: |
          sum(rate(sandwatch_ingest_requests_total{status="503"}[5m]))
          / sum(rate(sandwatch_ingest_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Events cannot be stored, and wait with their senders.
          description: Check the database, the event store and the disk, with `sandwatch doctor`.

      - alert: SandwatchThrottlingEvents
        expr: |
          sum(rate(sandwatch_ingest_requests_total{status="429"}[5m]))
          / sum(rate(sandwatch_ingest_requests_total[5m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Senders are being told to slow down.
          description: Find the sender on the Sources page, or add web nodes.

      - alert: SandwatchRejectingRecords
        expr: |
          sum by (source) (rate(sandwatch_ingest_records_total{outcome="rejected"}[15m]))
          / sum by (source) (rate(sandwatch_ingest_records_total[15m])) > 0.01
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Records of this source are rejected, and so are lost.
          description: The Sources page gives the causes.

      - alert: SandwatchIngestProcessesDying
        expr: increase(sandwatch_ingest_process_restarts_total[15m]) > 2
        labels: {severity: ticket}
        annotations:
          summary: Ingest processes keep dying or hanging.
          description: Check this node's memory and log.

      - alert: SandwatchRunnersBehind
        expr: max(sandwatch_runners_behind) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Some runners have not confirmed their state, and may not obey a toggle.
          description: The Fleet page names them.

      - alert: SandwatchChannelFailing
        expr: max(sandwatch_failing_channels) > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: A channel keeps failing, so people are not being told.
          description: The Channels page gives the cause.

      - alert: SandwatchOutboxStuck
        expr: |
          max(sandwatch_notifications_waiting) > 0
          unless sum(increase(sandwatch_notification_attempts_total{outcome="delivered"}[10m])) > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Notifications wait, and none is being delivered.
          description: Check the workers and the Channels page.

      - alert: SandwatchClockWrong
        expr: max by (node) (abs(sandwatch_clock_offset_seconds)) > 2
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: This node's clock disagrees with the database's.
          description: Leases, grants and detectors go by it. Check time synchronisation on both.
