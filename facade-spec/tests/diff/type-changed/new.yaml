facade: 1
name: shop
version: 1.0.0
upstreams:
  erp:
    url: https://erp.example/v1
types:
  Order:
    fields:
      NOTE: integer
tools:
  get_order:
    description: The state of one order.
    effect: read
    scopes: [orders.read]
    input:
      id: { type: integer, min: 1 }
    calls:
      order:
        get: /orders/{{ id }}
        returns: Order
    output:
      note: order.NOTE
