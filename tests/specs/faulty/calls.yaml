facade: 1
name: calls
version: 1.0.0
upstreams:
  erp:
    url: "{{ env.URL }}/{{ caller.id | verbatim }}" # out-of-scope
    max_reply: plenty # bad-value
    dialect: { charset: cp-unknown } # bad-value
types:
  Order: { fields: { id: integer, note: string?, next: string? } }
tools:
  requests:
    description: Values that could change a request.
    effect: read
    input: { text: string, maybe: string? }
    calls:
      order: { get: /order, returns: Order }
      cached: { get: /a, returns: Order, cache: 1m }
      host: { get: "http://{{ text }}/a" } # bad-path
      question: { get: "/a?b=1" } # bad-path
      optional: { get: "/a/{{ maybe }}" } # may-be-none
      segment: { get: "/Orders('{{ text }}')" } # unquoted-text
      widened: { get: /a, query: { q: "{{ order.note }}" } } # may-be-none
      hidden: { get: /a, query: { q: "{{ 'name:' ~ text }}" } } # unquoted-text
      joined: { get: /a, query: { q: "{{ text | split | join(' or ') }}" } } # unquoted-text
      inserted: { get: /a, query: { q: "{{ 'name=X' | replace('X', text) }}" } } # unquoted-text
      listed: { get: /a, query: { q: "{{ ['name=', text] | join }}" } } # unquoted-text
      twice: { get: /a, query: { q: "name like '%{{ text | quote('sql') }}%'" } } # unquoted-text
      once: { get: /a, query: { q: "kind = 'O''Neil' and name = {{ text | quote('sql') }}" } }
      element: { post: /a, safe: true, xml: "<a><{{ text }}/></a>" } # unquoted-text
      attribute: { post: /a, safe: true, xml: "<?xml version='1.0'?><a b='>{{ text }}'>it's {{ text }}</a>" }
      whole: { post: /a, safe: true, json: "{{ order }}" } # whole-record
      shifted: { post: /a, safe: true, xmlrpc: { method: m, params: ["{{ maybe }}", 1] } } # may-be-none
      writes: { post: /a } # write-in-read
      pages: { get: /a, returns: list<Order>, pages: { by: token, param: after } } # missing-key
      leaky:
        get: /a
        outcomes: [{ status: 404, is: not_found, message: "No {{ order.id }}" }] # out-of-scope
    require:
      - { that: cached.id > 0, else: forbidden } # bad-dependency
  writes:
    description: Writes that could not keep their promises.
    effect: destructive # unsafe-write
    input:
      idempotency_key: string # reserved-name
    calls:
      early: { get: "/a/{{ made.id }}" } # cycle
      made: { post: /a, returns: Order, deduplicated: 1h } # unsafe-write
      again:
        post: /b
        recover: { get: /b/latest } # unsafe-write
      filed:
        post: /c/{{ intent }}
        recover: { get: "/c/{{ intent }}", returns: list<Order>, found: body | first }
    output:
      place: header(filed, 'Location') # bad-dependency
    require:
      - { that: made.id > 0, else: conflict } # bad-dependency
