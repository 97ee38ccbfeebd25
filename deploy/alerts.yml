# Example rules for Prometheus. See docs/monitoring.md.
groups:
  - name: refclass-models
    rules:
      # Every replica reads the same ledger, so `max` gives one alert for them all.
      - alert: RefclassFeedChanged
        expr: max by (model, code, feature) (refclass_alerts{code=~"unit_change|new_level|more_blanks"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }}: {{ $labels.code }} in {{ $labels.feature }}"
          description: "Risks may be wrong. Run refclass monitor {{ $labels.model }}, and check the feed."
      - alert: RefclassPatientsChanged
        expr: max by (model, code, feature) (refclass_alerts{code=~"shift|positive_share"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }}: {{ $labels.code }} {{ $labels.feature }}"
          description: "The patients differ from training's. Run refclass monitor {{ $labels.model }}."
      - alert: RefclassCalibrationMoved
        expr: max by (model) (refclass_alerts{code="calibration"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }}: the risks no longer match the outcomes"
          description: "Recalibrate on recent patients with POST /models/{{ $labels.model }}/revise."
      - alert: RefclassAucFell
        expr: max by (model) (refclass_alerts{code="auc"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }}: the AUC is below the card's"
          description: "Check the columns, or train on recent patients."
      - alert: RefclassRecordsGetNoRisk
        expr: >-
          sum by (model) (increase(refclass_records_without_risk_total[1h]))
          > 0.2 * sum by (model) (increase(refclass_request_seconds_count{route=~"/cds-services/.id.|.*/risk-assessment"}[1h]))
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }}: over a fifth of the records get no risk"
          description: "A required value may have changed its unit or code. Try a record with refclass hook preview."
      # A caller whose key is refused has no model yet, so that alert's `model` is empty.
      # The longer window is for a ward that calls only a few times an hour.
      - alert: RefclassFeedRefused
        expr: >-
          (sum by (model, route) (increase(refclass_errors_total{route=~"/predict(/batch)?|/cds-services/.id.|.*/risk-assessment|/v2/.*/infer", status=~"40.|41.|422"}[15m])) >= 5)
          > 0.9 * sum by (model, route) (increase(refclass_request_seconds_count[15m]))
          or
          (sum by (model, route) (increase(refclass_errors_total{route=~"/cds-services/.id.|.*/risk-assessment", status=~"40.|41.|422"}[6h])) >= 10)
          > 0.9 * sum by (model, route) (increase(refclass_request_seconds_count[6h]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} {{ $labels.model }}: nearly every call is refused"
          description: "A key may have been rotated, or a hook's codes changed. The log has the cause."
      - alert: RefclassLedgerNotWritten
        expr: sum by (model) (increase(refclass_ledger_failures_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }}: answers are missing from the ledger"
          description: "Check the database and its disk."
      - alert: RefclassNotMonitored
        expr: max by (model) (refclass_monitored) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }}: no replica can work out its alerts"
          description: "Run refclass monitor {{ $labels.model }} for the cause."
  - name: refclass-service
    rules:
      - alert: RefclassReplicaDown
        expr: up{job="refclass"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: RefclassRequestsFail
        expr: sum by (status) (increase(refclass_replies_total{status=~"429|5.."}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Requests got status {{ $labels.status }}"
