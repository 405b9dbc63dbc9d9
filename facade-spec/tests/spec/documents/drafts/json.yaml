facade: 1
name: shop
version: 1.0.0
upstreams:
  api:
    url: https://api.example

types:
  Line:
    fields:
      Qty: integer
      At: datetime?

tools:
  get_orders_by_id:
    description: Get orders by id.
    effect: read
    input:
      id: { type: string, description: Id. }
    calls:
      reply:
        get: /orders/{{ id }}
        returns:
          fields:
            ID: string
            Total: decimal
            Due: date
            Note: string?
            PASSWORD: string
            Lines: list<Line>
            By: map<integer>?
    output:
      id: reply.ID
      total: reply.Total
      due: reply.Due
      note: reply.Note
      lines:
        each: reply.Lines
        as: line
        limit: 50
        fields:
          qty: line.Qty
          at: line.At
      # Left out, as they look secret, personal or internal: PASSWORD
      # Also in reply: By
