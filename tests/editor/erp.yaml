openapi: 3.0.3
info: { title: ERP, version: "1" }
paths:
  /orders/{id}:
    get:
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema:
                type: object
                required: [ORD_NO]
                properties:
                  ORD_NO: { type: string, description: As printed on the invoice. }
                  Net Total: { type: number }
