defaults:
  caller: { sub: u-1, scope: desk.write }
  never: [private note]
  upstream:
    GET /tickets/*: { json: { title: Принтер, cost: 1.10, team: office, note: private note } }
    DELETE /tickets/*: { status: 204 }

scenarios:
  - name: A ticket is read
    steps:
      - { call: get_ticket, with: { id: "007" }, result: { subject: Принтер, cost: "1.10" }, says: about Принтер }
    sent:
      - { request: GET /api/tickets/007, times: 1, headers: { authorization: Bearer mock-desk-token-value } }

  - name: A missing ticket is not found
    upstream: { GET /tickets/8: { status: 404 } }
    steps:
      - { call: get_ticket, with: { id: "8" }, error: { code: not_found } }

  - name: A ticket is deleted after a yes
    steps:
      - call: delete_ticket
        with: { id: "7", idempotency_key: key-1 }
        confirm: accept
        asks: [ticket 7]
        result: { replayed: false }
    sent: [{ request: DELETE /tickets/7, times: 1 }]
