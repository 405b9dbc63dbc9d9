facade: 1
name: values
version: 1.0.0
description: Every filter, format and dialect, as a spec uses them.
include: [tools/*.yaml]

upstreams:
  plain:
    url: "{{ env.PLAIN_URL }}"
    retries: 0
  local:
    url: "{{ env.LOCAL_URL }}"
    retries: 0
    dialect:
      charset: ISO-8859-15
      nulls: ["", "00.00.0000"]
      date: "%d.%m.%Y"
      datetime: "%d.%m.%Y %H:%M"
      timezone: Europe/Berlin
      decimal: comma
      booleans: [J, N]

types:
  Stage:
    enum:
      open: { code: [10, 11] }
      closed: { code: Z }
      unknown: { otherwise: true }
  Line:
    fields:
      sku: string
      qty: integer
      price: decimal
      weight: number?
      stage: Stage
      due: date?
      paid: boolean
