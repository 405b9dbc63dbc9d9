tools:
  get_order:
    description: The number of one order, as it is printed on the invoice.
    effect: read
    input:
      id: { type: string, description: The order's id. }
    calls:
      order:
        get: /orders/{{ id }}
        outcomes:
          - { status: 404, is: not_found, message: There is no such order. }
    output:
      number: order.ORD_NO
