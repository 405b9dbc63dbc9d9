scenarios:
  - name: The same records in every format give the same output
    upstream:
      GET /lines:
        text: >
          [{"sku": "Öl; \"€\"", "qty": 9007199254740995, "price": 1200.50, "weight": 0.5, "stage": 10, "due": "2027-01-05", "paid": true},
           {"sku": 7, "qty": "-1", "price": "0.10", "weight": null, "stage": "?", "paid": false}]
      GET /lines.xml:
        text: |
          <lines xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
            <line><sku>Öl; "&#8364;"</sku><qty>9007199254740995</qty><price>1200.50</price><weight>0.5</weight>
              <stage>10</stage><due>2027-01-05</due><paid>1</paid></line>
            <line><sku>7</sku><qty>-1</qty><price>0.10</price><weight/><stage>?</stage><due i:nil="true"/><paid>false</paid></line>
          </lines>
      GET /lines.csv:
        charset: ISO-8859-15
        headers: { Content-Type: text/csv }
        text: "Offene Posten\r\n\r\nSKU;Qty;Price;Weight;Stage;Due;Paid\r\n\"Öl; \"\"€\"\"\";9007199254740995;1 200,50;0,5;10;05.01.2027;J\r\n;;;;;;\r\n7;-1;0,10;;?;00.00.0000;N\r\n"
      POST /RPC2:
        text: |
          <methodResponse><params><param><value><array><data>
            <value><struct>
              <member><name>sku</name><value>Öl; "€"</value></member>
              <member><name>qty</name><value><i8>9007199254740995</i8></value></member>
              <member><name>price</name><value><double>1200.50</double></value></member>
              <member><name>weight</name><value><double>0.5</double></value></member>
              <member><name>stage</name><value><int>10</int></value></member>
              <member><name>due</name><value><dateTime.iso8601>20270105T00:00:00</dateTime.iso8601></value></member>
              <member><name>paid</name><value><boolean>1</boolean></value></member>
            </struct></value>
            <value><struct>
              <member><name>sku</name><value><int>7</int></value></member>
              <member><name>qty</name><value><i4>-1</i4></value></member>
              <member><name>price</name><value><string>0.10</string></value></member>
              <member><name>weight</name><value><nil/></value></member>
              <member><name>stage</name><value>?</value></member>
              <member><name>paid</name><value><boolean>0</boolean></value></member>
            </struct></value>
          </data></array></value></param></params></methodResponse>
    steps:
      - call: from_json
        with: {}
        result: &lines
          lines:
            - { sku: Öl; "€", qty: 9007199254740995, price: "1200.50", weight: 0.5, stage: open, due: "2027-01-05", paid: true }
            - { sku: "7", qty: -1, price: "0.10", weight: null, stage: unknown, due: null, paid: false }
      - { call: from_xml, with: {}, result: *lines }
      - { call: from_csv, with: {}, result: *lines }
      - { call: from_xmlrpc, with: { since: "2027-01-05T10:00:00Z" }, result: *lines }
    sent:
      - request: POST /RPC2
        contains: "<methodName>lines.list</methodName><params><param><value><string>Z</string></value></param>\
          <param><value><struct>\
          <member><name>since</name><value><dateTime.iso8601>20270105T10:00:00</dateTime.iso8601></value></member>\
          <member><name>all</name><value><boolean>1</boolean></value></member>\
          <member><name>ratio</name><value><double>0.5</double></value></member>\
          </struct></value></param></params>"

  - name: A login page is no empty list, in any format
    upstream:
      GET /*: &page { text: "<!DOCTYPE html><html><body>Please sign in</body></html>", headers: { Content-Type: text/html } }
      POST /*: *page
    steps:
      - { call: from_json, with: {}, error: &refused { code: upstream_error }, logs: login page }
      - { call: from_xml, with: {}, error: *refused }
      - { call: from_csv, with: {}, error: *refused }
      - { call: from_xmlrpc, with: {}, error: *refused }
      - { call: from_soap, with: { customer: a }, error: *refused }
      - { call: from_text, with: {}, error: *refused }

  - name: The log says what is wrong with a reply
    never: [secret-77]
    steps:
      - { call: from_csv, with: {}, upstream: { GET /*: { text: "sku;qty;stage;paid\n" } }, error: *refused, logs: no column for Line.price }
      - call: from_csv
        with: {}
        upstream: { GET /*: { text: "sku;qty;price;stage;paid\na;1;secret-77;10;J\n" } }
        error: *refused
        logs: "Line.price: expected a decimal"
      - call: from_xml
        with: {}
        upstream: { GET /*: { text: "<lines><line><sku>é</sku></line></lines>", charset: ISO-8859-1, headers: { Content-Type: text/xml } } }
        error: *refused
        logs: not valid in the charset UTF-8
      - call: from_xml
        with: {}
        upstream: { GET /*: { text: "<!DOCTYPE l [<!ENTITY a 'secret-77'>]><l>&a;</l>" } }
        error: *refused
        logs: DOCTYPE
      - { call: from_xml, with: {}, upstream: { GET /*: { text: "<a>", repeat: 100000 } }, error: *refused, logs: 200 levels }

  - name: An XML declaration names the charset
    upstream:
      GET /lines.xml:
        charset: ISO-8859-1
        headers: { Content-Type: text/xml }
        text: <?xml version="1.0" encoding="ISO-8859-1"?><line><sku>é</sku><qty>1</qty><price>1</price><stage>Z</stage><paid>0</paid></line>
    steps:
      - { call: from_xml, with: {}, result: { lines: [{ sku: é }] } }

  - name: An XML-RPC fault is a business error only where the spec says so
    steps:
      - call: from_xmlrpc
        with: {}
        upstream:
          POST /RPC2:
            text: |
              <methodResponse><fault><value><struct>
                <member><name>faultCode</name><value><int>4</int></value></member>
                <member><name>faultString</name><value>Too many</value></member>
              </struct></value></fault></methodResponse>
        error: { code: rejected, details: { why: Too many } }
      - call: from_xmlrpc
        with: {}
        upstream: { POST /RPC2: { text: "<methodResponse><fault><value><struct/></value></fault></methodResponse>" } }
        error: *refused
        logs: XML-RPC fault

  - name: A value inside a text
    upstream:
      GET /status: { text: "Stand: 05.01.27 12:00\r\nInhaber: Müller €\r\n", charset: ISO-8859-15, headers: { Content-Type: text/plain } }
      GET /count: { text: "1 200\n" }
    steps:
      - { call: from_text, with: {}, result: { owner: Müller €, count: 1200, printed: "2027-01-05T11:00:00Z" } }

  - name: SOAP 1.2
    steps:
      - call: from_soap
        with: { customer: '"A" & B' }
        upstream:
          POST /soap:
            text: |
              <s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"><s:Header/><s:Body>
                <q:Quote xmlns:q="urn:q"><q:Total currency="EUR">5.10</q:Total><q:Until>20270105</q:Until></q:Quote>
              </s:Body></s:Envelope>
        result: { total: "5.10", currency: EUR, until: "2027-01-05", notes: [] }
      - call: from_soap
        with: { customer: '"A" & B' }
        upstream:
          POST /soap:
            status: 400
            text: |
              <s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"><s:Body><s:Fault>
                <s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>q:NoCustomer</s:Value></s:Subcode></s:Code>
              </s:Fault></s:Body></s:Envelope>
        error: { code: not_found }
      - call: from_soap
        with: { customer: '"A" & B' }
        upstream: { POST /soap: { text: "<Envelope><Body><Fault><faultcode>Server</faultcode></Fault></Body></Envelope>" } }
        error: *refused
    sent:
      - request: POST /soap
        contains: <GetQuote for="&quot;A&quot; &amp; B"/>
        headers: { content-type: application/soap+xml; charset=utf-8 }

  - name: A request is spelled in the dialect
    upstream: { PUT /days/*: { text: <ok/> }, POST /days: { status: 204 } }
    steps:
      - call: send_local
        with: &local { name: Müller €, day: "2027-07-05", at: "2027-07-05T10:00:00Z", price: "1200.50", paid: true, stage: open }
        says: It is open.
      - { call: send_local, with: { <<: *local, name: Ж }, error: { code: invalid_input, effect: none } }
    sent:
      - request: PUT /days/05.07.2027
        times: 1
        query: { at: "05.07.2027 12:00", price: "1200,50", paid: J, stage: "10" }
        charset: ISO-8859-15
        contains: <n>Müller €</n>
      - { request: POST /days, json: { day: 05.07.2027, price: 1200.50, paid: J, stage: 10 } }

  - name: A SOAP fault inside a 200 is no finished write
    upstream: { PUT /days/*: { text: "<Envelope><Body><Fault/></Body></Envelope>" } }
    steps:
      - { call: send_local, with: *local, error: { effect: unknown } }
