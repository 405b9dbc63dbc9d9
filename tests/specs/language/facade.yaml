facade: 1
name: language
version: 1.0.0
include: ["parts/*.yaml"]
rust: functions.rs

caller:
  team: { type: string, claim: org.team }
  level: integer?

upstreams:
  api:
    url: "{{ env.API_URL }}"
    retries: 0
    headers: { X-Tenant: "{{ env.TENANT | default('main') }}" }
