facade: 1
name: shop
version: 1.0.0
caller:
  region: string
upstreams:
  erp:
    url: https://erp.example/v1
types:
  Order:
    fields:
      REGION: string
      NOTE: string
tools:
  get_order:
    description: The state of one order.
    effect: read
    scopes: [orders.read]
    input:
      id: { type: integer, min: 1 }
      archive: { type: boolean, default: false }
    calls:
      order:
        get: /orders/{{ id }}
        query:
          archive: "{{ archive }}"
          region: "{{ caller.region }}"
        returns: Order
    output:
      note: order.NOTE
