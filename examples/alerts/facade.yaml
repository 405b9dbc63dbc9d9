facade: 1
name: alerts
version: 1.0.0
description: What is firing for a team, and what is muted until when.

upstreams:
  alertmanager:
    url: "{{ env.ALERTMANAGER_URL }}/api/v2"
    timeout: 5s

types:
  Severity:
    enum:
      critical: { code: [critical, page] }
      warning: { code: warning }
      info: { code: [info, none] }
      other: { otherwise: true, description: "The alert's `severity` label has a value that this facade does not know." }

  Alert:
    fields:
      labels: { fields: { alertname: "string?", severity: "string?", instance: "string?", team: string } }
      annotations: map<string>
      startsAt: datetime
      status: { fields: { silencedBy: list<string>, inhibitedBy: list<string> } }
  Silence:
    fields:
      id: string
      endsAt: datetime
      createdBy: string
      comment: string

tools:
  get_team_alerts:
    title: A team's alerts
    description: The alerts that are firing for one team, the gravest first, and those that are muted, with until when.
    effect: read
    input:
      team:
        type: string
        description: The value of the alerts' `team` label.
        pattern: "^[A-Za-z0-9_.-]+$"
        examples: [ops]
      limit: { type: integer, min: 1, max: 100, default: 20, description: How many alerts of each kind to show. }
    calls:
      alerts:
        get: /alerts
        query:
          filter: 'team="{{ team }}"'
        returns: list<Alert>
      # Not filtered by team: a silence can mute a team's alert without naming the team.
      silences:
        get: /silences
        returns: list<Silence>
    output:
      team: team
      firing:
        description: Alerts that someone is being told about.
        each: alerts
        as: alert
        let:
          severity: alert.labels.severity | to(Severity)
        where: alert.status.silencedBy | length == 0 and alert.status.inhibitedBy | length == 0
        sort: severity
        limit: limit
        fields:
          name: alert.labels.alertname
          instance: alert.labels.instance
          severity: severity
          summary: alert.annotations['summary']
          since: alert.startsAt
      muted:
        description: Alerts that no one is told about. Those that will be heard again soonest come first.
        each: alerts
        as: alert
        let:
          longest: silences | selectattr('id', 'in', alert.status.silencedBy) | sort(attribute='endsAt') | last
        where: alert.status.silencedBy | length > 0 or alert.status.inhibitedBy | length > 0
        sort: longest.endsAt
        limit: limit
        fields:
          name: alert.labels.alertname
          instance: alert.labels.instance
          inhibited:
            description: Whether another alert holds this one back, for as long as that fires.
            value: alert.status.inhibitedBy | length > 0
          until:
            description: When the last of its silences ends. Null if it is only inhibited.
            value: longest.endsAt
          by: longest.createdBy
          reason: longest.comment
    summary: "Team {{ team }} has {{ firing.total }} alerts firing and {{ muted.total }} muted."
