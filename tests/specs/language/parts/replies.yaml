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

  joined:
    description: Lists are searched for each item of another.
    effect: read
    calls:
      orders: { get: /orders, returns: list<Joined> }
      known: { get: /known, returns: list<Joined>? }
    let:
      open: orders | selectattr('id', 'gt', 1)
      codes: open | map(attribute='id')
    output:
      rows:
        each: orders
        as: order
        fields:
          by_optional_key: (known | lookup('code', order.code)).id
          in_a_selection: (open | lookup('id', order.id + 1)).code
          in_its_own_parts: (order.parts | lookup('id', 9)).code
          is_open: order.id in codes
      twice: (known + known) | length
      known_ids: { each: orders, where: "known | lookup('id', item.id) is not none", value: item.id }

types:
  Joined: { fields: { id: integer, code: string?, parts: list<Joined>? } }
