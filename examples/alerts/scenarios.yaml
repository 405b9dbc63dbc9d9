defaults:
  never: [runbook.internal]
  upstream:
    GET /api/v2/alerts:
      json:
        - labels: { alertname: DiskFilling, team: ops, severity: warning, instance: db-1 }
          annotations: { summary: The disk is 85% full, runbook: "https://runbook.internal/disk" }
          startsAt: "2026-10-28T09:00:00.000Z"
          status: { state: active, silencedBy: [], inhibitedBy: [] }
        - labels: { alertname: SiteDown, team: ops, severity: page }
          annotations: {}
          startsAt: "2026-10-28T09:30:00.000Z"
          status: { state: active, silencedBy: [], inhibitedBy: [] }
        - labels: { alertname: BackupLate, team: ops, severity: warning, instance: db-2 }
          annotations: {}
          startsAt: "2026-10-28T02:00:00.000Z"
          status: { state: suppressed, silencedBy: [s-1, s-2], inhibitedBy: [] }
    GET /api/v2/silences:
      json:
        - { id: s-2, endsAt: "2026-10-30T08:00:00.000Z", createdBy: storage, comment: The tape library is being moved }
        - { id: s-1, endsAt: "2026-10-28T12:00:00.000Z", createdBy: on-call, comment: Known }
        - { id: s-3, endsAt: "2027-01-01T00:00:00.000Z", createdBy: web, comment: Of another alert }

scenarios:
  - name: A muted alert shows the silence that lasts longest
    steps:
      - call: get_team_alerts
        with: { team: ops }
        result:
          firing:
            items:
              - { name: SiteDown, severity: critical, instance: null, summary: null }
              - { name: DiskFilling, severity: warning, summary: The disk is 85% full }
          muted:
            items: [{ name: BackupLate, until: "2026-10-30T08:00:00Z", by: storage, inhibited: false }]
        says: Team ops has 2 alerts firing and 1 muted.
    sent: [{ request: GET /api/v2/alerts, query: { filter: 'team="ops"' } }]

  - name: A team's name cannot widen the filter
    steps:
      - { call: get_team_alerts, with: { team: 'ops",team=~".*' }, error: { code: invalid_input } }
    sent: [{ request: GET /api/v2/alerts, times: 0 }]

  - name: Without the silences there is no answer
    upstream: { GET /api/v2/silences: { status: 500 } }
    steps:
      - { call: get_team_alerts, with: { team: ops }, error: { code: unavailable } }
