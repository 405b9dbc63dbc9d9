defaults:
  upstream:
    POST /:
      headers: &xml { Content-Type: text/xml }
      text: |
        <e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns="urn:example:books"><e:Body>
          <GetInvoiceResponse><GetInvoiceResult>
            <Number>INV-1</Number><Customer>Example Ltd</Customer><State>open</State><Total>59.70</Total>
            <InternalNote>Slow payer</InternalNote>
            <Lines><Line><Article>Desk lamp</Article><Quantity>3</Quantity><Price>19.90</Price></Line></Lines>
          </GetInvoiceResult></GetInvoiceResponse>
        </e:Body></e:Envelope>
  never: [Slow payer]

scenarios:
  - name: An invoice, without its internal note
    steps:
      - call: get_invoice
        with: { number: INV-1 }
        result: { total: "59.70", due_date: null, lines: { items: [{ article: Desk lamp }] } }
    sent: [{ request: POST /, headers: { SOAPAction: '"GetInvoice"' } }]

  - name: A fault that blames the request is a refusal
    upstream:
      POST /:
        status: 500
        headers: *xml
        text: <Envelope><Body><Fault><faultcode>e:Client</faultcode><faultstring>No.</faultstring></Fault></Body></Envelope>
    steps:
      - { call: get_invoice, with: { number: INV-9 }, error: { code: rejected, details: { reason: No. } } }
      - { call: find_invoices, with: { customer: Nobody }, error: { code: rejected } }
      - call: record_payment
        with: { number: INV-9, amount: "1.00", idempotency_key: k1 }
        error: { code: rejected, effect: none }

  - name: After a fault of the service, a payment may have been recorded
    upstream:
      POST /:
        status: 500
        headers: *xml
        text: <Envelope><Body><Fault><faultcode>e:Server</faultcode></Fault></Body></Envelope>
    steps:
      - { call: get_invoice, with: { number: INV-1 }, error: { code: upstream_error } }
      - { call: find_invoices, with: { customer: Nobody }, error: { code: upstream_error } }
      - call: record_payment
        with: { number: INV-1, amount: "59.70", idempotency_key: k2 }
        error: { code: outcome_unknown }
