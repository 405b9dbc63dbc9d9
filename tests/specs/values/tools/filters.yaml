tools:
  texts:
    description: Filters for text.
    effect: read
    input:
      text: string
    output:
      lower: text | lower
      upper: text | upper
      capitalized: text | trim | capitalize
      title: text | trim | title
      replaced: text | trim | replace(' ', '_')
      words: text | split
      parts: text | trim | split('-')
      length: text | length
      first: text | trim | first
      last: text | trim | last
      middle: (text | trim)[1:-1]
      start: text | excerpt(4)
      end: text | tail(100)
      number: text | match('([0-9]+)') | integer
      joined: "'<' ~ text | trim ~ '>' ~ 1.50"
      has_dash: "'-' in text"
      starts: text | trim is startingwith('é')
      ends: text is endingwith('x')

  numbers:
    description: Arithmetic and conversions.
    effect: read
    input:
      a: integer
      b: integer
      price: { type: decimal, default: "-2.675" }
    output:
      sum: a + b
      product: a * b
      quotient: a / b
      floor: a // b
      rest: a % b
      square: a ** 2
      size: a | abs
      odd: a is odd
      divisible: a is divisibleby(b)
      rounded: (a / b) | round
      cents: price | round(2)
      total: price * b
      with_tax: (price * 1.20) | round(2)
      share: price / b
      as_number: price | number
      as_decimal: (a / b) | decimal
      as_text: a | string
      stage: a | abs | string | to(Stage)

  dates:
    description: Filters for dates.
    effect: read
    input:
      at: datetime
      written: { type: string, default: 29.02.2028 }
    let:
      day: written | date('%d.%m.%Y')
    output:
      day: day
      next_year: day | plus(days=366)
      later: at | plus(hours=2, minutes=-30)
      tokyo: at | local_date('Asia/Tokyo')
      days: at | local_date('UTC') | days_until(day)
      clock: at | format_date('%H:%M', 'Europe/Berlin')
      weekday: day | format_date('%A')
      epoch: at | format_date('epoch')
      mail: at | format_date('rfc2822')
      from_epoch: 1799107200123 | datetime('epoch_ms')
      from_dotnet: "'/Date(1799107200000+0100)/' | datetime('dotnet')"
      from_local: "'2027-07-01 12:00' | datetime('%Y-%m-%d %H:%M', 'Europe/Berlin')"
      is_past: at < now
      is_after: day > '2028-01-01'

  lists:
    description: Filters for lists and maps.
    effect: read
    calls:
      lines: { upstream: plain, get: /lines, returns: list<Line> }
      labels: { upstream: plain, get: /labels, returns: map<string> }
    let:
      quantities: lines | map(attribute='qty')
    output:
      count: lines | length
      units: quantities | sum
      value: lines | sum(attribute='price')
      weight: lines | map(attribute='weight') | sum
      known_weight: lines | map(attribute='weight', default=0) | sum
      least: quantities | min
      dearest: (lines | max(attribute='price')).sku
      distinct: quantities | unique
      stages: lines | unique(attribute='stage') | map(attribute='stage')
      by_due: lines | sort(attribute='due', reverse=true) | map(attribute='sku')
      backwards: quantities | reverse
      listed: lines | join(', ', attribute='stage')
      large: quantities | select('gt', 2)
      even: quantities | reject('odd')
      open: lines | selectattr('stage', 'eq', 'open') | map(attribute='sku') | map('upper')
      unpaid: lines | rejectattr('paid') | map(attribute='sku')
      dated: lines | rejectattr('due', 'none') | length
      of_b: (lines | lookup('sku', 'b')).qty
      of_z: (lines | lookup('sku', 'z')).qty
      last: lines[-1].sku
      tenth: lines[9].sku
      rest: quantities[1:] + [0]
      keys: labels | items | map(attribute='key')
      team: labels['team'] | default('nobody')
      packed: labels.packed | from_base64 | from_json('list<integer>')
      status: status(lines)

  quoted:
    description: Text inside query languages.
    effect: read
    input:
      text: string
    calls:
      found:
        upstream: plain
        get: /search
        query:
          odata: "Name eq {{ text | quote('odata') }}"
          sql: "name = {{ text | quote('sql') }}"
          json: '{"name": {{ text | quote("json") }}}'
          lucene: "name:{{ text | quote('lucene') }}"
    output:
      status: status(found)
