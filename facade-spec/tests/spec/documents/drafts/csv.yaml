facade: 1
name: shop
version: 1.0.0
upstreams:
  api:
    url: https://api.example

types:
  Order:
    fields:
      Плательщик: string
      Amount: decimal
      Paid on: date?

tools:
  get_orders_by_id:
    description: Get orders by id.
    effect: read
    input:
      id: { type: string, description: Id. }
    calls:
      reply:
        get: /orders/{{ id }}
        format: csv
        delimiter: ";"
        returns: list<Order>
    output:
      items:
        each: reply
        as: item
        limit: 50
        fields:
          platelshchik: item.Плательщик
          amount: item.Amount
          paid_on: item['Paid on']
