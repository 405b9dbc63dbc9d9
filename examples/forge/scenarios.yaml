defaults:
  upstream:
    GET /repos/demo/shop/pulls/1:
      json: { title: Add a basket, state: open, draft: false, merged: false, mergeable: true, head: { sha: abc } }
    GET /repos/demo/shop/pulls/1/reviews?page=1:
      json:
        - { state: REQUEST_CHANGES, dismissed: false, stale: false, user: { login: reviewer } }
        - { state: APPROVED, dismissed: false, stale: false, user: { login: reviewer, email: r@example.com } }
    GET /repos/demo/shop/pulls/1/reviews: { json: [] }
    GET /repos/demo/shop/commits/abc/status: { json: { state: success, total_count: 2 } }
    GET /repos/demo/shop/issues: { json: [{ number: 2, title: Slow search, assignees: null }] }
    GET /repos/demo/shop/issues/2:
      json: { title: Slow search, state: open, body: It takes a minute., assignees: null, milestone: null }
    GET /repos/*/*/pulls/*: { status: 404 }
    GET /repos/*/*/pulls/*/reviews: { status: 404 }
    GET /repos/*/*/issues: { status: 404 }
    GET /repos/*/*/issues/*: { status: 404 }
  never: [r@example.com]

scenarios:
  - name: A reviewer's last verdict counts
    steps:
      - call: check_pull_request
        with: { owner: demo, repo: shop, number: 1 }
        result: { state: ready, checks: passed, approved_by: { items: [reviewer] }, changes_requested_by: { total: 0 } }

  - name: A failed check stands in the way, and having no checks does not
    upstream:
      GET /repos/demo/shop/commits/abc/status:
        - { json: { state: failure, total_count: 1 } }
        - { json: { state: pending, total_count: 0 } }
    steps:
      - { call: check_pull_request, with: { owner: demo, repo: shop, number: 1 }, result: { state: checks_failed } }
      - { call: check_pull_request, with: { owner: demo, repo: shop, number: 1 }, result: { state: ready, checks: null } }

  - name: Nulls that the document does not allow do no harm
    steps:
      - call: get_issue
        with: { owner: demo, repo: shop, number: 2 }
        result: { state: open, assigned_to: { items: [] }, milestone: null }
      - call: list_open_issues
        with: { owner: demo, repo: shop, unassigned: true }
        result: { issues: { items: [{ number: 2 }], has_more: false } }

  - name: What does not exist is not found
    steps:
      - { call: check_pull_request, with: { owner: demo, repo: shop, number: 9 }, error: { code: not_found } }
      - { call: get_issue, with: { owner: demo, repo: shop, number: 9 }, error: { code: not_found } }
      - { call: list_open_issues, with: { owner: demo, repo: none }, error: { code: not_found } }

  - name: An issue is filed once
    upstream:
      POST /repos/demo/shop/issues: { status: 201, json: { number: 3 } }
    steps:
      - call: file_issue
        with: &filing { owner: demo, repo: shop, title: No receipt, idempotency_key: k1 }
        result: { number: 3, replayed: false }
      - { call: file_issue, with: *filing, result: { number: 3, replayed: true } }
      - { call: get_filing_status, with: { idempotency_key: k1 }, result: { state: done } }
    sent: [{ request: POST /repos/demo/shop/issues, times: 1 }]

  - name: An issue is deleted only with the person's consent
    upstream:
      DELETE /repos/demo/shop/issues/2: { status: 204 }
    steps:
      - call: delete_issue
        with: &deleting { owner: demo, repo: shop, number: 2, idempotency_key: k2 }
        confirm: decline
        error: { code: not_confirmed }
      - { call: delete_issue, with: *deleting, confirm: accept, asks: [Slow search], result: { number: 2 } }
    sent: [{ request: DELETE /repos/demo/shop/issues/2, times: 1 }]
