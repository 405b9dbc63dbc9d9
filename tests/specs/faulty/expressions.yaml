facade: 1
name: expressions
version: 1.0.0
upstreams:
  erp: { url: "{{ env.URL }}" }
types:
  Status: { enum: { new: { code: "01" }, done: { code: 2 } } }
  Order:
    fields: { id: integer, state: Status, note: string?, total: decimal, rate: number, lines: list<Order>, max-id: integer }
tools:
  get:
    description: One fault on each line.
    effect: read
    sumary: Hello # unknown-key
    input: { id: integer, order-id: string }
    calls:
      order: { get: "/orders/{{ id }}", returns: Order }
    let:
      a: b + 1
      b: a + 1 # cycle
    output:
      field: order.totl # unknown-field
      dashed: order.max-id # unknown-field
      name: ordr.id # unknown-name
      filter: order.note | uper # unknown-filter
      arguments: order.note | replace('a') # bad-arguments
      syntax: order.id > > # bad-syntax
      braces: "{{ order.id }}" # bad-syntax
      method: order.note.lower() # bad-syntax
      mixed: order.total * order.rate # type-mismatch
      misspelt: order.state == 'dnoe' # unknown-name
      inferred: ('a' if id > 1 else 'b') == 'c' # unknown-name
      code: order.id | to(Status) # type-mismatch
      none: order.note == none # type-mismatch
      truthy: 1 if order.note else 2 # type-mismatch
      grouped: 1 if ((order.lines | first).id + 1) * 2 else 2 # type-mismatch
      record: order.lines # whole-record
      secret: env.URL # out-of-scope
      claim: caller.team # unknown-name
      dropped: order.lines | selectattr('note', 'eq', 'a') | length # may-be-none
      zone: now | local_date('Europe/Berln') # bad-value
      format: today | format_date('DD.MM.YYYY') # bad-value
      regex: order.note | match('(a') # bad-pattern
      follows: a + b
      rows:
        each: order.lines
        where: item.note == 'a' # may-be-none
        limit: id # bad-value
        value: item.id
