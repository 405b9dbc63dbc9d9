facade: 1
name: depot
version: 1.7.0
description: Stock of 7 depots.
caller:
  site: { type: string, claim: org.site7 }
functions:
  weigh:
    description: Grams of 7 units.
    args: { units: integer }
    returns: integer
upstreams:
  stock:
    url: "{{ env.STOCK_URL }}/v7"
    sign_in_url: https://stock.example/login7
    auth:
      session:
        login:
          post: /login7
          form: { user: "{{ env.USER7 }}" }
          returns: { fields: { csrf: string } }
        send: { headers: { X-Csrf7: "{{ login.csrf }}" } }
        expired: [{ status: 407 }]
    headers: { X-User: "{{ caller.id }}" }
    timeout: 7s
    retries: 7
    max_reply: 7MiB
    concurrency: 7
    rate: 7/s
    tls: { ca: ca7.pem }
    error_body: { fields: { hint: string } }
    outcomes: [{ status: 417, is: rejected, details: { hint: body.hint } }]
    dialect:
      charset: windows-1251
      nulls: ["7"]
      date: "%d.%m.%Y"
      datetime: "%d.%m.%Y %H:%M"
      timezone: Etc/GMT+7
      decimal: comma
      booleans: [Y7, N]
  prices:
    url: https://prices7.example
    auth:
      oauth2:
        token_url: https://id.example/token7
        client_id: "{{ env.CLIENT7 }}"
        client_secret: "{{ env.SECRET7 }}"
        scope: prices7
        exchange: true
types:
  Item: { fields: { sku: string, qty: integer, seen: { type: date, dialect: { date: "7 %Y%m%d" } }, tags: map<string> } }
  Page: { fields: { rows: list<Item>, next: "string?", total: integer } }
  Job: { fields: { id: string, ref: string, done: boolean } }
tools:
  list_stock:
    title: Stock 7
    description: What 7 depots hold.
    effect: read
    scopes: [stock7]
    timeout: 17s
    input:
      least:
        type: integer
        description: Leave out items with fewer than 7.
        min: 7
        max: 97
        default: 27
        examples: [37]
    calls:
      items:
        upstream: stock
        get: /items7
        query: { site: "{{ caller.site }}", size: 7 }
        returns: Page
        pages:
          items: body.rows
          by: token
          param: after7
          next: body.next
          max: 7
      all:
        upstream: stock
        post: /rpc
        safe: true
        json: { size: 7 }
        returns: Page
        on_failure: partial
        pages: { items: body.rows, by: offset, param: start, total: body.total }
      newest:
        upstream: stock
        get: /newest.csv
        when: least > 7
        format: csv
        delimiter: ";"
        returns: list<Item>
        pages: false
        cache: 7s
    output:
      count: all | length
      newest: newest[7].seen
      items:
        description: The first 7.
        each: items
        let: { grams: weigh(item.qty) * 7 }
        where: item.qty >= least
        limit: 7
        calls:
          price: { upstream: prices, post: /rpc, safe: true, xmlrpc: { method: price7, params: ["{{ item.sku }}"] }, returns: decimal }
        fields:
          grams: grams
          price: price
          tags: item.tags
    summary: There are {{ items.items | length }} of 7.
  move_stock:
    description: Move an item.
    effect: destructive
    idempotency:
      keep: 7h
      status_tool: get_move7
    input:
      sku: { type: string, pattern: "^7", min_length: 7, max_length: 17 }
      note: { type: "string?", nullable: true }
      where: string
    calls:
      item: { upstream: stock, get: "/items/{{ sku }}", returns: Item }
      moved:
        upstream: stock
        post: /moves7
        headers: { X-Key7: "{{ intent }}" }
        query: { filter: "to={{ where | verbatim }}" }
        json: { note: "{{ note }}", qty: 7 }
        returns: Job
        deduplicated: 7h
        recover:
          get: /moves7
          returns: list<Job>
          found: body | lookup('ref', intent)
          settle: 7s
      job:
        upstream: stock
        get: /jobs/{{ moved.id }}
        returns: Job
        poll:
          until: body.done
          every: 700ms
          for: 7s
    require:
      - { that: item.qty > 7, else: conflict, message: Fewer than 7 are left. }
    confirm: Move 7 of {{ item.qty }}?
    ensure:
      - { that: job.id != '7', else: rejected }
    output:
      done: job.done
