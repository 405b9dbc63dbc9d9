scenarios:
  - name: Text
    steps:
      - call: texts
        with: { text: " éCOLE no-42 " }
        result:
          lower: " école no-42 "
          upper: " ÉCOLE NO-42 "
          capitalized: École no-42
          title: École No-42
          replaced: éCOLE_no-42
          words: [éCOLE, no-42]
          parts: [éCOLE no, "42"]
          length: 13
          first: é
          last: "2"
          middle: COLE no-4
          start: { text: " éCO", truncated: true, total_chars: 13 }
          end: { text: " éCOLE no-42 ", truncated: false, total_chars: 13 }
          number: 42
          has_dash: true
          starts: true
          ends: false
      - { call: texts, with: { text: "" }, result: { first: null, number: null, words: [], middle: "", joined: <>1.5 } }
      - { call: texts, with: { text: "99999999999999999999" }, error: { code: invalid_input } }

  - name: Numbers
    steps:
      - call: numbers
        with: { a: -10, b: 4 }
        result:
          { sum: -6, product: -40, quotient: -2.5, floor: -3, rest: 2, square: 100, size: 10, odd: false, divisible: false,
            rounded: -3, cents: "-2.68", total: "-10.700", with_tax: "-3.21", share: "-0.66875", as_number: -2.675,
            as_decimal: "-2.5", as_text: "-10", stage: open }
      - { call: numbers, with: { a: 1, b: 0 }, error: { code: invalid_input } }
      - { call: numbers, with: { a: 9223372036854775807, b: 1 }, error: { code: invalid_input } }

  - name: Dates
    steps:
      - call: dates
        with: { at: "2020-02-28T23:30:00+01:00" }
        result:
          day: "2028-02-29"
          next_year: "2029-03-01"
          later: "2020-02-29T00:00:00Z"
          tokyo: "2020-02-29"
          days: 2923
          clock: "23:30"
          weekday: Tuesday
          epoch: "1582929000"
          mail: Fri, 28 Feb 2020 22:30:00 +0000
          from_epoch: "2027-01-05T00:00:00.123Z"
          from_dotnet: "2027-01-05T00:00:00Z"
          from_local: "2027-07-01T10:00:00Z"
          is_past: true
          is_after: true
      - { call: dates, with: { at: "2020-02-28T23:30:00Z", written: 29.02.2027 }, error: { code: invalid_input } }

  - name: Lists and maps
    upstream:
      GET /lines:
        json:
          - { sku: a, qty: 3, price: "1.50", weight: 0.5, stage: 10, due: "2027-01-01", paid: true }
          - { sku: b, qty: 2, price: 7, stage: Z, paid: false }
          - { sku: c, qty: 3, price: "0.25", weight: 1, stage: 11, due: "2027-02-01", paid: true }
      GET /labels: { json: { zone: 1, packed: WzEsICIyIl0= } }
    steps:
      - call: lists
        with: {}
        result:
          { count: 3, units: 8, value: "8.75", weight: null, known_weight: 1.5, least: 2, dearest: b, distinct: [3, 2],
            stages: [open, closed], by_due: [c, a, b], backwards: [3, 2, 3], listed: "open, closed, open", large: [3, 3],
            even: [2], open: [A, C], unpaid: [b], dated: 2, of_b: 2, of_z: null, last: c, tenth: null, rest: [2, 3, 0],
            keys: [zone, packed], team: nobody, packed: [1, 2], status: 200 }
      - call: lists
        with: {}
        upstream: { GET /lines: { json: [] } }
        result: { count: 0, units: 0, value: "0", least: null, dearest: null, listed: "", last: null }
      - { call: lists, with: {}, upstream: { GET /labels: { json: { packed: "%" } } }, error: { code: upstream_error }, logs: base64 }

  - name: Quoting
    upstream: { GET /search: { status: 204 } }
    steps:
      - { call: quoted, with: { text: "O'Neil \"x\"" }, result: { status: 204 } }
      - { call: quoted, with: { text: "a\\' OR 1=1" }, error: { code: invalid_input } }
    sent:
      - request: GET /search
        query:
          odata: Name eq 'O''Neil "x"'
          sql: name = 'O''Neil "x"'
          json: '{"name": "O''Neil \"x\""}'
          lucene: name:"O'Neil \"x\""
