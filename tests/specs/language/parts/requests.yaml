types:
  Line:
    fields:
      sku: string
      count: { type: integer, default: 1 }
      note: { type: string, nullable: true }
  Colour:
    enum:
      red: { code: [1, 2] }
      blue: { code: B }

tools:
  search:
    description: Templates with branches and loops.
    effect: read
    input:
      names: list<string>
      colour: Colour?
      tags: list<string>?
      order-by: { enum: [name, size], default: name }
    calls:
      found:
        get: /search
        query:
          filter: >-
            {% for name in names %}Name eq {{ name | quote('odata') }}{% if not loop.last %} or {% endif %}{% else %}true{% endfor %}
          colour: "{{ 'c:' ~ colour }}"
          tags: "{{ tags | join(',') }}"
          sort: "{{ input['order-by'] }} desc"
        returns: list<integer>
    output:
      count: found | length

  save:
    description: Bodies are trees.
    effect: write
    idempotency: natural
    input:
      lines: list<Line>
      colour: Colour
    calls:
      saved:
        put: /order
        json:
          whole: "{{ lines }}"
          rows: { $each: lines, $as: line, $value: { SKU: "{{ line.sku }}", NOTE: "{{ line.note | trim }}" } }
          colour: "{{ colour }}"
          fixed: [1.10, "2", null, true]
    output:
      lines: lines | map(attribute='count')

  judged:
    description: Outcomes can read an error as text, and end in one for all other replies.
    effect: read
    calls:
      row:
        get: /row
        error_body: string
        outcomes:
          - { when: "'is locked' in body", is: conflict }
          - { status: 200, is: ok }
          - { is: rejected }
    output:
      status: status(row)
