defaults:
  never: [margin]
  upstream:
    GET /invoices/1:
      text: '{"CTRY": "DE", "margin": 0.4, "LINES": [{"QTY": 3, "PRICE": 9.99}, {"QTY": "1", "PRICE": "0.50"}]}'
    GET /invoices/2: { json: { CTRY: CH, LINES: [{ QTY: 1, PRICE: "10.00" }] } }
    GET /invoices/3: { status: 404 }

scenarios:
  - name: Tax is added to the cent
    steps:
      - { call: get_invoice_total, with: { number: 1 }, result: { country: germany, net: "30.47", gross: "36.26" } }
  - name: An unknown rate is not zero
    steps:
      - { call: get_invoice_total, with: { number: 2 }, result: { country: other, net: "10.00", gross: null } }
  - name: A missing invoice
    steps:
      - { call: get_invoice_total, with: { number: 3 }, error: { code: not_found } }
