defaults:
  caller: { sub: u-1, org: { team: blue } }

scenarios:
  - name: None spreads
    upstream:
      GET /row: { json: { id: 1 } }
    steps:
      - call: spread
        with: {}
        result:
          { text: null, deep: null, sum: null, and_false: false, and_true: null, or_true: true, choice: null,
            narrowed: -1, children: null, stock: 0, code: null }
    sent:
      - { request: GET /row, headers: { x-tenant: main } }

  - name: Values that are there go through
    upstream:
      GET /row:
        json: { name: a, size: 2, open: true, parent: { parent: { name: b } }, children: [{ id: 5 }], stock: 3, code: AB }
    steps:
      - call: spread
        with: {}
        result: { text: a!, deep: B, sum: 3, and_true: true, choice: open, narrowed: 3, children: [5], stock: 3, code: AB }

  - name: A bad value is neither none nor a default
    steps:
      - { call: spread, with: {}, upstream: { GET /row: { json: { stock: many } } }, error: { code: upstream_error } }
      - { call: spread, with: {}, upstream: { GET /row: { json: { code: "a' or 1" } } }, error: { code: upstream_error } }

  - name: None sorts last, and spreads through sums
    upstream:
      GET /rows: { json: [{ id: 1, name: a }, { id: 2, size: 5 }, { id: 3, size: 7, name: b }, { id: 4, size: 5, name: c }] }
    steps:
      - call: choose
        with: {}
        result:
          by_size: [3, 4, 2, 1]
          named: { items: [A, B], has_more: true, total: 3 }
          known_sizes: 17
          all_sizes: null
          largest: null
          second: 2
          missing: null
      - { call: choose, with: { most: 3 }, result: { named: { items: [A, B, C], has_more: false, total: 3 } } }
      - { call: choose, with: {}, upstream: { GET /rows: { json: [{ id: 1, size: 1 }, { id: 2, size: 9 }] } }, result: { largest: 2 } }

  - name: Arithmetic never wraps
    steps:
      - { call: arithmetic, with: { a: -7, b: 2 }, result: { quotient: -3.5, floor: -4, product: -14, taxed: "23.880", between: false } }
      - { call: arithmetic, with: { a: 1, b: 0 }, error: { code: invalid_input } }
      - { call: arithmetic, with: { a: 4000000000, b: 4000000000 }, error: { code: invalid_input } }

  - name: A rule comes before the failures that it hides
    upstream:
      GET /owners/*: { status: 500 }
    steps:
      - { call: guarded, with: {}, upstream: { GET /row: { status: 404 } }, error: &hidden { code: not_found } }
      - { call: guarded, with: {}, upstream: { GET /row: { json: { id: bad, name: red, open: bad } } }, error: *hidden }
      - { call: guarded, with: {}, upstream: { GET /row: { json: { id: 1, name: blue } } }, error: { code: unavailable } }
      - { call: guarded, with: {}, caller: { sub: u-2 }, error: { code: forbidden } }

  - name: A call whose condition fails is not sent
    upstream:
      GET /row: { json: { id: 1, name: blue } }
      GET /owners/blue: { json: { id: 2 } }
      GET /extra: { json: { id: 3 } }
    steps:
      - { call: guarded, with: {}, result: { id: 1, owner: 2, extra: null, level: null } }
    sent:
      - { request: GET /extra, times: 0 }

  - name: A loop quotes each value
    upstream:
      GET /search: { json: [] }
    steps:
      - { call: search, with: { names: ["O'Hara", b], colour: red, tags: [x, y], order-by: size }, result: { count: 0 } }
      - { call: search, with: { names: [], tags: ["x,y"] }, error: { code: invalid_input } }
    sent:
      - request: GET /search
        times: 1
        query: { filter: "Name eq 'O''Hara' or Name eq 'b'", colour: "c:1", tags: "x,y", sort: size desc }

  - name: What was left out is not sent
    upstream:
      GET /search: { json: [] }
    steps:
      - { call: search, with: { names: [] }, result: { count: 0 } }
    sent:
      - { request: GET /search, query: { filter: "true", colour: null, tags: null, sort: name desc } }

  - name: Null and left out stay apart at any depth
    upstream:
      PUT /order: { status: 204 }
    steps:
      - call: save
        with: { colour: red, lines: [{ sku: a }, { sku: b, count: 2, note: null }, { sku: c, note: " x " }] }
        result: { lines: [1, 2, 1] }
    sent:
      - request: PUT /order
        json:
          whole: [{ sku: a, count: 1 }, { sku: b, count: 2, note: null }, { sku: c, count: 1, note: " x " }]
          rows: [{ SKU: a }, { SKU: b, NOTE: null }, { SKU: c, NOTE: x }]
          colour: 1
          fixed: [1.10, "2", null, true]

  - name: Spellings and wire names are kept
    upstream:
      GET /unit: { json: { unitId: 1, unit_id: 2, self: A-, branch: "010" } }
    steps:
      - { call: spelling, with: { country: "NO", branch: north }, result: { unitId: 1, unit_id: 2, self: A-, type: north } }
    sent:
      - { request: GET /unit, query: { v: "1.10", country: "NO", branch: "010", flag: "no" } }

  - name: Outcomes are tried in order
    steps:
      - { call: judged, with: {}, upstream: { GET /row: { text: "<p>The row is locked</p>" } }, error: { code: conflict } }
      - { call: judged, with: {}, upstream: { GET /row: { json: {} } }, result: { status: 200 } }
      - { call: judged, with: {}, upstream: { GET /row: { status: 418 } }, error: { code: rejected } }

  - name: Filters take Jinja's arguments
    steps:
      - call: filters
        upstream:
          GET /shelf:
            json: { label: "k=é\n=c", blank: "", names: [b, null, C, a, B], stock: { y: 1, x: 3 }, opened: "2000-01-01" }
        result:
          { replaced: "k:é\n=c", cut: [k, "é\n=c"], words: [a, "b c "], trimmed: "=é\n=", reversed: "c=\né=k",
            matched: "é\n", encoded: az3DqQo9Yw==, blank: none given, kept: "k=é\n=c", price: "0.00",
            sorted: [a, b, B, C, null], by_code: [B, C, a, b], least: a, unknown_least: null, distinct: 4,
            spelled_apart: 3, keys: [x, y], most: x, total: 4, opened: "2000-01-01" }
      - call: filters
        upstream: { GET /shelf: { json: { label: a, blank: b, names: [], stock: {}, opened: "1999-12-31" } } }
        error: { code: upstream_error }

  - name: Dates, times and limits keep to their bounds
    steps:
      - { call: bounded, result: { day: "2020-06-01", numbers: { items: [1, 2], has_more: true } } }
      - { call: bounded, with: { time: "2020-01-01T00:00:00Z", count: 1 }, result: { numbers: { items: [1] } } }
      - { call: bounded, with: { day: "2021-01-01" }, error: { code: invalid_input }, says: "2020-12-31" }
      - { call: bounded, with: { time: "2019-12-31T23:59:59Z" }, error: { code: invalid_input } }

  - name: A call reads its own headers, and a body of either kind
    upstream:
      GET /ids?page=b: { json: [3], headers: { X-Next: "" } }
    steps:
      - { call: listed, upstream: { GET /ids: { json: [1, 2], headers: { X-Next: b } } }, result: { ids: [1, 2, 3] } }
      - { call: listed, upstream: { GET /ids: { json: [] } }, result: { ids: null } }
      - { call: listed, upstream: { GET /ids: { status: 403, headers: { X-Left: "0" } } }, error: { code: rate_limited } }
      - call: listed
        upstream: { GET /ids: { json: { error: closed }, headers: { X-Id: e-1 } } }
        error: { code: rejected, details: { why: closed, id: e-1 } }

  - name: A table of one row is a record
    steps:
      - { call: one_row, upstream: { GET /row.csv: { text: "id,name\n7,a\n" } }, result: { id: 7 } }

  - name: A record that is left out has its defaults at every depth
    steps:
      - { call: measure, with: { size: { width: 1, depth: 5 } }, result: { usual: 6, given: 15 } }

  - name: A join finds the first item for each key
    steps:
      - call: joined
        upstream:
          GET /orders:
            json: [{ id: 1, code: b, parts: [{ id: 9, code: x }] }, { id: 2, code: a, parts: [{ id: 8 }, { id: 9, code: y }] }, { id: 3 }]
          GET /known: { json: [{ id: 7 }, { id: 2, code: a }, { id: 5, code: a }, { id: 6, code: b }] }
        result:
          twice: 8
          known_ids: [2]
          rows:
            - { by_optional_key: 6, in_a_selection: a, in_its_own_parts: x, is_open: false }
            - { by_optional_key: 2, in_a_selection: null, in_its_own_parts: y, is_open: true }
            - { by_optional_key: null, in_a_selection: null, in_its_own_parts: null, is_open: true }
