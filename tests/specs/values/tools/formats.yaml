tools:
  from_json:
    description: Lines from JSON.
    effect: read
    calls:
      lines: { upstream: plain, get: /lines, returns: list<Line> }
    output: &lines
      lines:
        each: lines
        as: line
        fields:
          { sku: line.sku, qty: line.qty, price: line.price, weight: line.weight, stage: line.stage, due: line.due, paid: line.paid }

  from_xml:
    description: Lines from XML.
    effect: read
    calls:
      lines: { upstream: plain, get: /lines.xml, format: xml, returns: list<Line> }
    output: *lines

  from_csv:
    description: Lines from CSV in a local dialect.
    effect: read
    calls:
      lines: { upstream: local, get: /lines.csv, format: csv, delimiter: ";", returns: list<Line> }
    output: *lines

  from_xmlrpc:
    description: Lines from XML-RPC.
    effect: read
    input:
      stage: { type: Stage, default: closed }
      since: datetime?
      limit: integer?
    calls:
      lines:
        upstream: plain
        post: /RPC2
        safe: true
        xmlrpc:
          method: lines.list
          params: ["{{ stage }}", { since: "{{ since }}", all: true, ratio: 0.5 }, "{{ limit }}"]
        returns: list<Line>
        error_body: { fields: { fault: { fields: { faultCode: integer, faultString: string } } } }
        outcomes:
          - { when: body.fault.faultCode == 4, is: rejected, message: Refused., details: { why: body.fault.faultString } }
    output: *lines

  from_text:
    description: A value inside a text.
    effect: read
    calls:
      page: { upstream: local, get: /status, format: text, returns: string }
      count: { upstream: local, get: /count, format: text, returns: integer }
    output:
      owner: "page | match('Inhaber: (.+)') | required"
      count: count
      printed: "page | match('Stand: (.+)') | datetime('%d.%m.%y %H:%M')"

  from_soap:
    description: A quote from a SOAP 1.2 service.
    effect: read
    input:
      customer: string
    calls:
      envelope:
        upstream: plain
        post: /soap
        safe: true
        headers: { Content-Type: application/soap+xml; charset=utf-8 }
        xml: |
          <e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope">
            <e:Body><GetQuote for="{{ customer }}"/></e:Body>
          </e:Envelope>
        format: xml
        returns:
          fields:
            Body:
              fields:
                Quote:
                  fields:
                    Total: { fields: { "@currency": string, "#text": decimal } }
                    Until: { type: "date?", dialect: { date: "%Y%m%d" } }
                    Note: list<string>
        error_body:
          fields:
            Body: { fields: { Fault: { fields: { Code: { fields: { Subcode: { fields: { Value: string } } } } } } } }
        outcomes:
          - when: body.Body.Fault.Code.Subcode.Value is endingwith(':NoCustomer')
            is: not_found
            message: There is no such customer.
    let:
      quote: envelope.Body.Quote
    output:
      total: quote.Total['#text']
      currency: quote.Total['@currency']
      until: quote.Until
      notes: quote.Note

  send_local:
    description: Values on their way into a request, in a local dialect.
    effect: write
    idempotency: natural
    input:
      name: string
      day: date
      at: datetime
      price: decimal
      paid: boolean
      stage: Stage
    calls:
      as_xml:
        upstream: local
        put: /days/{{ day }}
        query: { at: "{{ at }}", price: "{{ price }}", paid: "{{ paid }}", stage: "{{ stage }}" }
        xml: "<n>{{ name }}</n>"
        format: xml
      as_json:
        upstream: local
        post: /days
        json: { day: "{{ day }}", price: "{{ price }}", paid: "{{ paid }}", stage: "{{ stage }}" }
    output:
      stage: stage
    summary: "It is {{ stage }}."
