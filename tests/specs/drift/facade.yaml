facade: 1
name: drift
version: 1.0.0
description: A small shop, for `facade probe`.

upstreams:
  shop:
    url: "{{ env.SHOP_URL }}"
    retries: 0
    error_body: { fields: { error: string } }
    outcomes:
      - { when: body.error is not none, is: rejected, message: The shop refused., details: { why: body.error } }

types:
  Status:
    enum:
      open: { code: 10 }
      unknown: { otherwise: true }
  Carrier:
    enum:
      post: { code: P }
  Stock:
    fields: { sku: string, qty: integer }
  Order:
    fields:
      ORD_NO: string
      STAT_CD: Status
      PRIO: integer
      CARRIER: string
      TOTAL: decimal
      NOTE: string?
      UNUSED: string

tools:
  get_order:
    description: One order.
    effect: read
    input:
      id: { type: string, examples: [A, B] }
    calls:
      order: { get: "/orders/{{ id }}", returns: Order }
    output:
      number: order.ORD_NO
      status: order.STAT_CD
      priority: order.PRIO | to(Status)
      carrier: order.CARRIER | to(Carrier)
      total: order.TOTAL
      note: order.NOTE

  count_stock:
    description: The units in stock.
    effect: read
    calls:
      rows: { get: /stock.csv, format: csv, returns: list<Stock> }
    output:
      units: rows | sum(attribute='qty')

  get_customer:
    description: One customer.
    effect: read
    input:
      customer: string
    calls:
      found: { get: "/customers/{{ customer }}", returns: { fields: { NAME: string } } }
    output:
      name: found.NAME

  cancel_order:
    description: Cancel one order.
    effect: write
    idempotency: natural
    input:
      id: { type: string, examples: [A] }
    calls:
      cancelled: { delete: "/orders/{{ id }}" }
    output:
      id: id
