tools:
  listed:
    description: A call looks at its own reply, which is a list, and at errors, which are records.
    effect: read
    calls:
      ids:
        get: /ids
        returns: list<integer>
        error_body: { fields: { error: string } }
        outcomes:
          - { status: 403, when: "header(ids, 'X-Left') == '0'", is: rate_limited }
          - { when: body.error is not none, is: rejected, details: { why: body.error, id: "header(body, 'X-Id')" } }
          - { when: body | length == 0, is: absent }
        pages: { by: token, param: page, next: "header(ids, 'X-Next')" }
    output:
      ids: ids

  one_row:
    description: A table of one row is a record.
    effect: read
    calls:
      row: { get: /row.csv, format: csv, returns: { fields: { id: integer } } }
    output:
      id: row.id
