facade: 1
name: shop
version: 1.0.0
upstreams:
  api:
    url: https://api.example

types:
  Invoice:
    fields:
      Title: string
      "@id": integer
      Total:
        fields:
          "#text": decimal?
          "@currency": string?
      Pages: integer
      Due: date?
      Paid: date?
      Replaces: Invoice?

tools:
  get_invoice:
    description: One invoice.
    effect: write
    input:
      nomer: { type: string, description: Nomer. }
      year: { type: "integer?", description: Year. }
      tag: { type: "list<string>?", description: Tag. }
    calls:
      reply:
        # A WSDL does not say what only reads. If this does: `safe: true` here, and `effect: read`.
        post: /ws/books
        headers:
          SOAPAction: "\"urn:books/GetInvoice\""
        xml: |
          <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:n1="urn:books">
            <s:Body>
              <n1:GetInvoice>
                <n1:Номер>{{ nomer }}</n1:Номер>
                {% if year is not none %}<n1:Year>{{ year }}</n1:Year>{% endif %}
                {% for item in tag | default([]) %}<n1:Tag>{{ item }}</n1:Tag>{% endfor %}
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
                    Invoice: Invoice
        error_body: { fields: { Body: { fields: { Fault: { fields: { faultcode: string, faultstring: string } } } } } }
        outcomes:
          - when: "'Client' in body.Body.Fault.faultcode"
            is: rejected
            message: The service refused the request.
            details: { reason: body.Body.Fault.faultstring }
          - { when: body.Body.Fault.faultcode is not none, is: upstream_error, message: The service failed. }
    let:
      result: reply.Body.GetInvoiceResponse.Invoice
    output:
      title: result.Title
      id: result['@id'] | string
      total:
        fields:
          text: result.Total['#text']
          currency: result.Total['@currency']
      pages: result.Pages
      due: result.Due
      paid: result.Paid
      # Also in result: Replaces
