defaults:
  env: { PORTAL_PASSWORD: portal-password, BILLING_SECRET: billing-secret }
  caller: { sub: ann }
  never: [portal-password, billing-secret, csrf-1, token-1]
  upstream:
    POST /login:
      - { json: { csrf: csrf-1 }, headers: { Set-Cookie: sid=1; HttpOnly }, delay: 50ms }
      - { json: { csrf: csrf-2 }, headers: { Set-Cookie: sid=2 } }
    GET /profile: { json: { name: Ann } }
    GET /countries/*: { json: { name: Chile } }

scenarios:
  - name: One login serves all who wait
    steps:
      - { call: get_profile, with: {}, together: 5, result: { name: Ann } }
    sent:
      - { request: POST /login, times: 1, form: { user: ann, password: portal-password } }
      - { request: GET /profile, times: 5, headers: { cookie: sid=1, x-csrf: csrf-1 } }

  - name: A write that meets an expired session is made once more
    upstream:
      PUT /profile: [{ json: { error: expired } }, { status: 204 }]
    steps:
      - { call: rename, with: { name: Anna, idempotency_key: k }, result: { name: Anna } }
    sent: [{ request: POST /login, times: 2 }, { request: PUT /profile, times: 2 }]

  - name: A caller whom the portal keeps refusing is told where to sign in
    upstream: { PUT /profile: { status: 401 } }
    steps:
      - call: rename
        with: { name: Anna, idempotency_key: k }
        error: { code: unauthenticated, effect: none }
        says: https://portal.example/login

  - name: A token is fetched once, and again after a 401
    upstream:
      POST /token: [{ json: { access_token: token-1, expires_in: 3600 } }, { json: { access_token: token-2 } }]
      GET /payer: [{ json: { name: A } }, { json: { name: B } }, { status: 401 }, { json: { name: C } }]
    steps:
      - { call: get_payer, with: {}, result: { name: A } }
      - { call: get_payer, with: {}, result: { name: B } }
      - { call: get_payer, with: {}, result: { name: C } }
    sent: [{ request: POST /token, times: 2, form: { grant_type: client_credentials, scope: invoices.read } }]

  - name: Links are followed no further than needed, and never to another origin
    upstream:
      GET /linked: { json: [{ id: 1 }, { id: 2 }], headers: { Link: "<$elsewhere/linked?p=2>; rel=next" } }
      GET /linked?p=2: { json: [{ id: 4 }, { id: 5 }, { id: 6 }], headers: { Link: "<?p=3>; rel=next" } }
      GET /linked?p=3: { json: [{ id: 7 }] }
    steps:
      - { call: list_linked, with: {}, result: { ids: { items: [2, 4], has_more: true } } }
      - { call: list_linked, with: { cursor: $last.ids.next_cursor }, result: { ids: { items: [6], has_more: false } } }
    sent: [{ request: "GET /linked?p=3", times: 1 }]

  - name: A list that is absent is null and not empty
    upstream: { GET /linked: { status: 404 } }
    steps:
      - { call: list_linked, with: {}, result: { ids: null } }

  - name: A sorted list is read whole for each cursor
    upstream:
      POST /search:
        - &first { json: { rows: [{ id: 1 }, { id: 3 }], count: 3 } }
        - &second { json: { rows: [{ id: 2 }], count: 3 } }
        - *first
        - *second
    steps:
      - { call: list_sorted, with: {}, result: { ids: { items: [3, 2], has_more: true } } }
      - { call: list_sorted, with: { cursor: $last.ids.next_cursor }, result: { ids: { items: [1], has_more: false } } }
    sent: [{ request: POST /search, times: 4 }]

  - name: Polling stops when the job has ended
    upstream:
      GET /job: [{ json: { state: running } }, { json: { state: running } }, { json: { state: done } }]
    steps:
      - { call: wait_for_job, with: {}, result: { state: done } }
    sent: [{ request: GET /job, times: 3 }]

  - name: A cached read is sent once, and a silent partial one leaves time to answer
    upstream: { GET /offices/*: [{ json: { name: SII } }, { fault: hang }] }
    steps:
      - { call: get_country, with: { code: CL }, result: { name: Chile, office: SII, unavailable: [] } }
      - { call: get_country, with: { code: CL }, result: { name: Chile, office: null, unavailable: [office] } }
    sent: [{ request: GET /countries/CL, times: 1 }]

  - name: A session also ends by an error in JSON where CSV was asked for
    upstream: { GET /export: [{ json: { error: expired } }, { text: "name\nAnn\n" }] }
    steps:
      - { call: export_names, with: {}, result: { names: [Ann] } }
    sent: [{ request: POST /login, times: 2 }]

  - name: A success that shows nothing proves no write
    upstream:
      POST /items: { json: {} }
      GET /items/*: [{ json: [] }, { json: { id: 7 } }]
    steps:
      - { call: add_item, with: { idempotency_key: k }, error: { code: outcome_unknown, effect: unknown } }
      - { call: add_item, with: { idempotency_key: k }, result: { id: 7, replayed: true } }
    sent: [{ request: POST /items, times: 1 }]

  - name: A refusal that is absent has no effect, and frees its key
    upstream: { DELETE /items: [{ status: 404 }, { json: { count: 1 } }] }
    steps:
      - { call: remove_items, with: { ids: [1], idempotency_key: k }, error: { code: not_found, effect: none } }
      - { call: remove_items, with: { ids: [2], idempotency_key: k }, result: { count: 1, replayed: false } }

  - name: An empty list does not widen a write
    upstream: { DELETE /items: { json: { count: 9 } } }
    steps:
      - { call: remove_items, with: { ids: [], idempotency_key: k }, error: { code: invalid_input, effect: none } }
    sent: [{ request: DELETE /items, times: 0 }]
