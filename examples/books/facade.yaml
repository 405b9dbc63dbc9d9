facade: 1
name: books
version: 1.0.0
description: Invoices in an accounting system that speaks SOAP.

upstreams:
  books:
    url: "{{ env.BOOKS_URL }}"

types:
  Invoice:
    fields:
      Number: string
      Customer: string
      State: string
      DueDate: date?
      Total: decimal
      InternalNote: string?
      Lines: LineArray?
  LineArray:
    fields:
      Line: list<Line>
  Line:
    fields:
      Article: string
      Quantity: integer
      Price: decimal
  FindInvoicesState:
    enum: [open, paid]
  InvoiceArray:
    fields:
      Invoice: list<Invoice>

tools:
  get_invoice:
    description: One invoice with its lines.
    effect: read
    input:
      number: { type: string, description: Number. }
    calls:
      reply:
        post: /
        safe: true
        headers:
          SOAPAction: "\"GetInvoice\""
        xml: |
          <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:n1="urn:example:books">
            <s:Body>
              <n1:GetInvoice>
                <n1:Number>{{ number }}</n1:Number>
              </n1:GetInvoice>
            </s:Body>
          </s:Envelope>
        format: xml
        returns:
          fields:
            Body:
              fields:
                GetInvoiceResponse:
                  fields:
                    GetInvoiceResult: Invoice?
        error_body: { fields: { Body: { fields: { Fault: { fields: { faultcode: string, faultstring: string } } } } } }
        outcomes:
          - when: "'Client' in body.Body.Fault.faultcode"
            is: rejected
            message: The service refused the request.
            details: { reason: body.Body.Fault.faultstring }
          - { when: body.Body.Fault.faultcode is not none, is: upstream_error, message: The service failed. }
    let:
      result: reply.Body.GetInvoiceResponse.GetInvoiceResult
    output:
      number: result.Number
      customer: result.Customer
      state: result.State
      due_date: result.DueDate
      total: result.Total
      lines:
        each: result.Lines.Line
        as: line
        limit: 50
        fields:
          article: line.Article
          quantity: line.Quantity
          price: line.Price
      # Left out, as they look secret, personal or internal: InternalNote

  find_invoices:
    description: The invoices of a customer.
    effect: read
    input:
      customer: { type: string, description: Customer. }
      state: { type: "FindInvoicesState?", description: State. }
    calls:
      reply:
        post: /
        safe: true
        headers:
          SOAPAction: "\"FindInvoices\""
        xml: |
          <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:n1="urn:example:books">
            <s:Body>
              <n1:FindInvoices>
                <n1:Customer>{{ customer }}</n1:Customer>
                {% if state is not none %}<n1:State>{{ state }}</n1:State>{% endif %}
              </n1:FindInvoices>
            </s:Body>
          </s:Envelope>
        format: xml
        returns:
          fields:
            Body:
              fields:
                FindInvoicesResponse:
                  fields:
                    FindInvoicesResult: InvoiceArray?
        error_body: { fields: { Body: { fields: { Fault: { fields: { faultcode: string, faultstring: string } } } } } }
        outcomes:
          - when: "'Client' in body.Body.Fault.faultcode"
            is: rejected
            message: The service refused the request.
            details: { reason: body.Body.Fault.faultstring }
          - { when: body.Body.Fault.faultcode is not none, is: upstream_error, message: The service failed. }
    let:
      result: reply.Body.FindInvoicesResponse.FindInvoicesResult
    output:
      invoices:
        each: result.Invoice
        as: invoice
        limit: 50
        fields:
          number: invoice.Number
          customer: invoice.Customer
          state: invoice.State
          due_date: invoice.DueDate
          total: invoice.Total
          lines:
            each: invoice.Lines.Line
            as: line
            limit: 50
            fields:
              article: line.Article
              quantity: line.Quantity
              price: line.Price
          # Left out, as they look secret, personal or internal: InternalNote

  record_payment:
    description: Records that an invoice was paid in full.
    effect: write
    input:
      number: { type: string, description: Number. }
      amount: { type: decimal, description: Amount. }
    calls:
      reply:
        # A WSDL does not say what only reads. If this does: `safe: true` here, and `effect: read`.
        post: /
        headers:
          SOAPAction: "\"RecordPayment\""
        xml: |
          <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:n1="urn:example:books">
            <s:Body>
              <n1:RecordPayment>
                <n1:Number>{{ number }}</n1:Number>
                <n1:Amount>{{ amount }}</n1:Amount>
              </n1:RecordPayment>
            </s:Body>
          </s:Envelope>
        format: xml
        returns:
          fields:
            Body:
              fields:
                RecordPaymentResponse:
                  fields:
                    RecordPaymentResult: string
        error_body: { fields: { Body: { fields: { Fault: { fields: { faultcode: string, faultstring: string } } } } } }
        outcomes:
          - when: "'Client' in body.Body.Fault.faultcode"
            is: rejected
            message: The service refused the request.
            details: { reason: body.Body.Fault.faultstring }
          - { when: body.Body.Fault.faultcode is not none, is: upstream_error, message: The service failed. }
    let:
      result: reply.Body.RecordPaymentResponse
    output:
      record_payment_result: result.RecordPaymentResult
