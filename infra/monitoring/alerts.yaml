groups:
  - name: trunkline
    rules:
      - alert: TrunklineNodeDown
        expr: up{job="trunkline"} == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} does not answer. Its calls have resumed elsewhere if the cluster had room."

      - alert: TrunklineCallsRefused
        expr: sum by (reason) (increase(trunkline_refusals_total{reason=~"full|draining|limit"}[5m])) > 0
        labels: { severity: page }
        annotations:
          summary: "Callers are being turned away ({{ $labels.reason }}). Add a node, or raise the limit."

      - alert: TrunklineCallsFailing
        expr: >-
          sum(increase(trunkline_calls_ended_total{reason=~"provider_failed|checkpoint_lost|crashed_worker|internal_error"}[10m]))
          > 2 + 0.01 * sum(increase(trunkline_calls_ended_total[10m]))
        labels: { severity: page }
        annotations:
          summary: Over 1% of calls end in a fault. Their records say which.

      - alert: TrunklineProviderDown
        expr: sum by (stage, provider) (trunkline_provider_down) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.provider }} ({{ $labels.stage }}) keeps failing. The workers' logs say why."

      - alert: TrunklineSeatsLow
        expr: sum(trunkline_seats_free) / sum(trunkline_seats) < 0.15
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Under 15% of seats are free. Add a node.

      - alert: TrunklineSlowReplies
        expr: >-
          histogram_quantile(0.95, sum by (le) (rate(trunkline_stage_seconds_bucket{stage="speech_end_to_first_audio"}[5m])))
          > 2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One reply in twenty takes over 2 s. The dashboard shows in which stage.

      - alert: TrunklineLoopLag
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(trunkline_loop_lag_seconds_bucket[5m]))) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Workers on {{ $labels.instance }} run late. Set or lower maxCallsPerWorker, or look for agent code that blocks."

      - alert: TrunklineAudioGaps
        expr: >-
          sum(rate(trunkline_underruns_total[10m]))
          > 0.01 * sum(rate(trunkline_stage_seconds_count{stage="speech_end_to_first_audio"}[10m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of replies have a gap. Either TTS is slow or the workers are overloaded.

      - alert: TrunklineTrunkPoor
        expr: >-
          sum by (trunk) (increase(trunkline_sip_calls_total{quality="poor"}[15m]))
          > 2 + 0.1 * sum by (trunk) (increase(trunkline_sip_calls_total[15m]))
        labels: { severity: warning }
        annotations:
          summary: "Over 10% of calls on the trunk {{ $labels.trunk }} have loss, jitter, delay or one-way audio. Their records say which."

      - alert: TrunklineWorkersCrashing
        expr: increase(trunkline_worker_crashes_total[15m]) > 2
        labels: { severity: warning }
        annotations:
          summary: "Workers on {{ $labels.instance }} keep dying or hanging. The log says why."

      - alert: TrunklineRedisAway
        expr: trunkline_redis_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} has lost Redis. Calls go on but cannot change node, and webhooks wait."

      - alert: TrunklineCannotServe
        expr: trunkline_ready == 0 unless on (instance) (trunkline_draining == 1 or trunkline_records_problem == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot serve a call. Its /readyz says why."

      - alert: TrunklineNewCodeFailing
        expr: trunkline_generation_failing == 1
        labels: { severity: page }
        annotations:
          summary: "Calls on {{ $labels.instance }} fail on its newest code, and go to the code before. trunkline status says why."

      - alert: TrunklineVariantRemoved
        expr: max by (agent, variant) (trunkline_variant_removed) == 1
        labels: { severity: page }
        annotations:
          summary: "Variant {{ $labels.variant }} of agent {{ $labels.agent }} failed too many calls, and takes no more. trunkline variants list has the counts."

      - alert: TrunklineRecordsWaiting
        expr: sum by (instance) (trunkline_records_waiting) > 0
        for: 30s
        labels: { severity: page }
        annotations:
          summary: "Call records on {{ $labels.instance }} wait to be stored. Do not kill it; trunkline status says what to do."

      - alert: TrunklineRecordsNotStored
        expr: trunkline_records_problem{kind=~"outbox|database"} == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot write to its {{ $labels.kind }}. Its disk may be full; trunkline status says."

      - alert: TrunklineDatabaseAway
        expr: trunkline_records_problem{kind="database_server"} == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot use PostgreSQL. Calls go on, and their records wait; trunkline status says why."

      - alert: TrunklineDatabaseDamaged
        expr: trunkline_records_problem{kind="database_damaged"} == 1
        labels: { severity: page }
        annotations:
          summary: "records.db on {{ $labels.instance }} is damaged. Move it away, or restore it; trunkline status says how."

      - alert: TrunklineJobsProcessDown
        expr: trunkline_records_problem{kind="jobs_process"} == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "The jobs process on {{ $labels.instance }} keeps dying or hangs, so records and webhooks wait. The log says why."

      - alert: TrunklineDiskLow
        expr: trunkline_disk_low == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The data disk of {{ $labels.instance }} is low on space. Free some, or shorten records.retentionMs."

      - alert: TrunklineRecordingPaused
        expr: max by (instance) (trunkline_recording_paused) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has paused recording, to leave its disk's last space to call records. Free some space."

      - alert: TrunklineRecordingsNotStored
        expr: max by (instance) (trunkline_recordings_problem) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot use S3. Recordings wait on its disk, and deletions wait too; trunkline status says why."

      - alert: TrunklineJobsWaiting
        expr: max(min_over_time(trunkline_jobs_pending[15m])) > 100
        labels: { severity: warning }
        annotations:
          summary: Webhooks or summaries are piling up. A receiver may be down.

      - alert: TrunklineWebhooksFailed
        expr: max(trunkline_webhooks_failed) > 0
        labels: { severity: warning }
        annotations:
          summary: Webhooks have used up their retries. Mend the receiver, then POST /v1/webhooks/replay.
