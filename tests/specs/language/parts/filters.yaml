types:
  Shelf:
    fields:
      label: string
      blank: string
      price: decimal?
      names: list<string?>
      stock: map<integer>
      opened: { type: date, min: 2000-01-01 }

tools:
  filters:
    description: Filters take the arguments that they have in Jinja.
    effect: read
    calls:
      shelf: { get: /shelf, returns: Shelf }
    let:
      names: shelf.names | reject('none')
      stock: shelf.stock | items
    output:
      replaced: shelf.label | replace('=', ':', 1)
      cut: shelf.label | split('=', 1)
      words: "' a  b c ' | split(count=1)"
      trimmed: shelf.label | trim('kc')
      reversed: shelf.label | reverse
      matched: shelf.label | match('(?is)K=(.*)=')
      encoded: shelf.label | to_base64
      blank: shelf.blank | default('none given', true)
      kept: shelf.label | default('none given', true)
      price: shelf.price | default('0.00')
      sorted: shelf.names | sort
      by_code: names | sort(case_sensitive=true)
      least: names | min
      unknown_least: shelf.names | min
      distinct: names | unique | length
      spelled_apart: names | unique(case_sensitive=false) | length
      keys: stock | sort | map('first')
      most: (stock | max(attribute=1))[0]
      total: stock | map('last') | sum
      opened: shelf.opened

  bounded:
    description: Dates have bounds, and a limit that is left out is its greatest value.
    effect: read
    input:
      day: { type: date, min: 2020-01-01, max: 2020-12-31, default: 2020-06-01 }
      time: { type: datetime?, min: "2020-01-01T03:00:00+03:00" }
      count: { type: integer?, max: 2 }
    output:
      day: day
      numbers: { each: "[1, 2, 3]", limit: count, value: item }
