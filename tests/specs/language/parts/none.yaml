types:
  Row:
    fields:
      id: integer
      name: string?
      size: integer?
      open: boolean?
      parent: Row?
      children: list<Row>?
      stock: { type: integer, default: 0 }
      code: { type: string?, pattern: "^[A-Z]+$" }

tools:
  spread:
    description: None spreads, and logic is three-valued.
    effect: read
    calls:
      row: { get: /row, returns: Row }
    output:
      text: row.name ~ '!'
      deep: row.parent.parent.name | upper
      sum: "[row.size, 1] | sum"
      and_false: row.open and false
      and_true: row.open and true
      or_true: row.open or true
      choice: "'open' if row.open else 'shut'"
      narrowed: row.size + 1 if row.size is not none else -1
      children: { each: row.children, value: item.id }
      stock: row.stock
      code: row.code

  choose:
    description: Lists are filtered, sorted and cut.
    effect: read
    input:
      most: { type: integer, min: 1, max: 10, default: 2 }
    calls:
      rows: { get: /rows, returns: list<Row> }
    output:
      by_size: { each: rows, as: row, sort: [row.size, row.id], descending: true, value: row.id }
      named:
        each: rows
        as: row
        where: row.name is not none
        let: { loud: row.name | upper }
        limit: most
        value: loud
      known_sizes: rows | rejectattr('size', 'none') | map(attribute='size') | sum
      all_sizes: rows | map(attribute='size') | sum
      largest: (rows | max(attribute='size')).id
      second: rows[1].id
      missing: rows[99].id

  arithmetic:
    description: Numbers keep their meaning, or fail.
    effect: read
    input: { a: integer, b: integer, price: { type: decimal, default: "19.90" } }
    output:
      quotient: a / b
      floor: a // b
      product: a * b
      taxed: price * (1 + 0.2)
      between: 0 < a < b

  guarded:
    description: A rule narrows what comes after it, and hides what it refuses.
    effect: read
    calls:
      row: { get: /row, returns: Row, outcomes: [{ status: 404, is: absent }] }
      owner: { get: "/owners/{{ row.name }}", returns: Row }
      extra: { get: /extra, returns: Row, when: row.open | default(false) }
    require:
      - { that: row.name is not none, else: not_found, message: There is no such row. }
      - { that: row.name == caller.team, else: not_found, message: There is no such row. }
    output:
      id: row.id
      owner: owner.id
      extra: extra.id
      level: caller.level
