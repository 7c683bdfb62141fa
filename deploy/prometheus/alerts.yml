# Every worker and server reports the whole cluster's lag, so rules take the maximum, never the sum, of those.
groups:
  - name: wespoke
    rules:
      - alert: WespokeNoWorkers
        expr: max by (stage) (wespoke_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No worker runs the {{ $labels.stage }} stage."
          runbook: docs/operations.md#wespokenoworkers

      - alert: WespokeStageBehind
        expr: max by (stage) (wespoke_oldest_unprocessed_seconds{stage!="llm"}) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.stage }} stage is {{ $value | humanizeDuration }} behind."
          runbook: docs/operations.md#wespokestagebehind

      - alert: WespokeRecordsNearExpiry
        expr: max by (stage) (wespoke_oldest_unprocessed_seconds) > 3 * 86400
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Records have waited {{ $value | humanizeDuration }} for the {{ $labels.stage }} stage, and expire at broker.retention_hours."
          runbook: docs/operations.md#wespokerecordsnearexpiry

      - alert: WespokeProfilesSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(wespoke_entry_to_readable_seconds_bucket[5m]))) > 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One profile update in a hundred takes over {{ $value | humanizeDuration }}."
          runbook: docs/operations.md#wespokeprofilesslow

      - alert: WespokeProviderDown
        expr: min by (provider) (wespoke_provider_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The provider {{ $labels.provider }} fails its check."
          runbook: docs/operations.md#wespokeproviderdown

      - alert: WespokeNotReady
        expr: wespoke_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.process }} at {{ $labels.instance }} is not ready."
          runbook: docs/operations.md#wespokenotready

      - alert: WespokeDeadLetters
        expr: sum(increase(wespoke_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Workers have refused records."
          runbook: docs/operations.md#wespokedeadletters

      - alert: WespokeLlmBehind
        expr: max(wespoke_oldest_unprocessed_seconds{stage="llm"}) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The LLM stage is {{ $value | humanizeDuration }} behind."
          runbook: docs/operations.md#wespokellmbehind

      - alert: WespokeLlmErrors
        expr: sum by (type) (increase(wespoke_llm_errors_total[15m])) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "LLM calls are failing as {{ $labels.type }}."
          runbook: docs/operations.md#wespokellmerrors

      - alert: WespokeStaleCopy
        expr: max by (copy) (wespoke_copy_age_seconds) > 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The copy {{ $labels.copy }} is {{ $value | humanizeDuration }} old."
          runbook: docs/operations.md#wespokestalecopy

      - alert: WespokeNoMetrics
        expr: absent(wespoke_lag_records)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No worker or server reports lag."
          runbook: docs/operations.md#wespokenometrics
