facade: 1
name: shop
version: 1.0.0
upstreams:
  erp:
    url: https://erp.example/v1
tools:
  cancel_order:
    description: Cancel one order.
    effect: write
    idempotency: { keep: 24h }
    input:
      id: integer
    calls:
      cancelled:
        post: /orders/{{ id }}/cancel
        json: { refund: false }
      mailed: { post: "/orders/{{ id }}/mail" }
    output:
      id: id
