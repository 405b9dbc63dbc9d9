facade: 1
name: upstreams
version: 1.0.0
description: Logins, tokens, pages, polling, the cache and partial answers, as a spec writes them.

upstreams:
  erp:
    url: "{{ env.ERP_URL }}"
    retries: 0
  portal:
    url: "{{ env.PORTAL_URL }}"
    retries: 0
    sign_in_url: https://portal.example/login
    error_body: { fields: { error: string } }
    auth:
      session:
        login:
          post: /login
          form: { user: "{{ caller.id }}", password: "{{ env.PORTAL_PASSWORD }}" }
          returns: { fields: { csrf: string } }
        send:
          headers: { X-Csrf: "{{ login.csrf }}" }
        expired:
          - { status: 401 }
          - { when: body.error == 'expired' }
  billing:
    url: "{{ env.BILLING_URL }}"
    retries: 0
    auth:
      oauth2:
        token_url: "{{ env.BILLING_URL }}/token"
        client_id: facade
        client_secret: "{{ env.BILLING_SECRET }}"
        scope: invoices.read
  people:
    url: "{{ env.PEOPLE_URL }}"
    auth:
      oauth2:
        token_url: "{{ env.PEOPLE_URL }}/token"
        client_id: facade
        client_secret: "{{ env.BILLING_SECRET }}"
        exchange: true

types:
  Item: { fields: { id: integer } }
  Named: { fields: { name: string } }

tools:
  get_profile:
    description: The caller's name in the portal.
    effect: read
    calls:
      profile: { upstream: portal, get: /profile, returns: Named }
    output:
      name: profile.name

  rename:
    description: Change the caller's name in the portal.
    effect: write
    input:
      name: { type: string, description: The new name. }
    calls:
      saved: { upstream: portal, put: /profile, json: { name: "{{ name }}" } }
    output:
      name: name

  get_payer:
    description: Who pays the invoices.
    effect: read
    calls:
      payer: { upstream: billing, get: /payer, returns: Named }
    output:
      name: payer.name

  get_me:
    description: The caller's name, read with a token of their own.
    effect: read
    calls:
      me: { upstream: people, get: /me, returns: Named, cache: 10m }
    output:
      name: me.name

  list_linked:
    description: Even ids, two at a time.
    effect: read
    calls:
      found:
        upstream: erp
        get: /linked
        returns: list<Item>
        outcomes: [{ status: 404, is: absent }]
        pages: { by: link }
    output:
      ids: { each: found, as: item, where: item.id % 2 == 0, limit: 2, value: item.id }

  list_sorted:
    description: The highest ids first, two at a time.
    effect: read
    calls:
      found:
        upstream: erp
        post: /search
        safe: true
        json: { page: 0, size: 2 }
        returns: { fields: { rows: list<Item>, count: integer } }
        pages: { items: body.rows, by: number, param: page, total: body.count }
    output:
      ids: { each: found, as: item, sort: item.id, descending: true, limit: 2, value: item.id }

  wait_for_job:
    description: Wait briefly for the job to end.
    effect: read
    calls:
      job:
        upstream: erp
        get: /job
        returns: { fields: { state: string } }
        poll: { until: body.state != 'running', every: 20ms, for: 2s }
    output:
      state: job.state

  get_country:
    description: A country's name, and its tax office if that answers in time.
    effect: read
    timeout: 2s
    input:
      code: { type: string, description: The country's code. }
    calls:
      country: { upstream: erp, get: "/countries/{{ code }}", returns: Named, cache: 10m }
      office: { upstream: erp, get: "/offices/{{ code }}", returns: Named, on_failure: partial }
    output:
      name: country.name
      office: office.name

  export_names:
    description: The names in the portal's export.
    effect: read
    calls:
      rows: { upstream: portal, get: /export, format: csv, returns: list<Named> }
    output:
      names: rows | map(attribute='name')

  add_item:
    description: Add an item, and look it up if the reply shows nothing.
    effect: write
    calls:
      added:
        upstream: erp
        post: /items
        json: { ref: "{{ intent }}" }
        returns: Item
        recover: { get: "/items/{{ intent }}" }
    output:
      id: added.id

  remove_items:
    description: Remove items.
    effect: write
    input:
      ids: { type: list<integer>, description: Their ids. }
    calls:
      removed:
        upstream: erp
        delete: /items
        query: { id: "{{ ids }}" }
        returns: { fields: { count: integer } }
        outcomes: [{ status: 404, is: absent }]
    ensure:
      - { that: removed is not none, else: not_found, message: There are no such items. }
    output:
      count: removed.count
