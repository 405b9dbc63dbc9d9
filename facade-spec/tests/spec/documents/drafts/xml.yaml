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

tools:
  get_orders_by_id:
    description: Get orders by id.
    effect: read
    input:
      id: { type: string, description: Id. }
    calls:
      reply:
        get: /orders/{{ id }}
        format: xml
        returns:
          fields:
            "@no": string
            Price:
              fields:
                "@currency": string
                "#text": decimal
            Lines:
              fields:
                Line: list<Line>
            Tag: list<string>
    output:
      "no": reply['@no']
      price:
        fields:
          currency: reply.Price['@currency']
          text: reply.Price['#text']
      lines:
        each: reply.Lines.Line
        as: line
        limit: 50
        fields:
          qty: line.Qty
      tag:
        each: reply.Tag
        as: tag
        limit: 50
        value: tag
