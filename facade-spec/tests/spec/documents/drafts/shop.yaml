facade: 1
name: shop
version: 1.0.0
upstreams:
  api:
    url: https://api.example
    openapi: api.yaml
    headers:
      X-Api-Key: "{{ env.API_API_KEY }}"

types:
  ListPartsKind:
    enum: [nut, bolt]
  GetVehiclesByPlateRegion:
    enum: [SE, "NO"]

tools:
  get_part:
    description: Get part.
    effect: read
    input:
      id: { type: string, pattern: "^-?[0-9]+$", description: Id. }
    calls:
      reply:
        get: /parts/{{ id | integer }}
        outcomes: [{ status: 404, is: not_found, message: "Nothing was found (id: {{ id }})." }]
    output:
      id: reply.id | string
      name: { value: reply.name, description: What the part is called. }
      state: reply.state
      note: reply.note
      weight: reply.weight
      code: reply.code
      checked_at: reply.checkedAt
      # Left out, as they look secret, personal or internal: apiToken
      # Also in reply: colour, labels, extra, children

  list_parts:
    description: List parts.
    effect: read
    input:
      bin: { type: "list<integer>?", description: Bin. }
      tag: { type: "list<string>?", description: Tag. }
      kind: { type: "list<ListPartsKind>?", description: Kind. }
      # It also takes: any, old
    calls:
      reply:
        get: /parts
        query:
          bin: "{{ bin }}"
          tag: "{{ tag }}"
          kind: "{{ kind }}"
    output:
      items:
        each: reply
        as: item
        limit: 50
        fields:
          id: item.id | string
          name: { value: item.name, description: What the part is called. }
          state: item.state
          note: item.note
          weight: item.weight
          code: item.code
          checked_at: item.checkedAt
          # Left out, as they look secret, personal or internal: apiToken
          # Also in item: colour, labels, extra, children

  put_bins_by_code:
    description: Put bins by code.
    effect: write
    input:
      code: { type: string, description: Code. }
      body_code: { type: string, description: The bin's new code. }
      size: { type: "integer?", description: Size. }
      owner: { type: "integer?", description: Owner. }
    calls:
      reply:
        put: /bins/{{ code }}
        json:
          code: "{{ body_code }}"
          size: "{{ size }}"
          owner: "{{ owner }}"
    output:
      status: status(reply)

  delete_parts_by_id:
    description: Delete parts by id.
    effect: destructive
    input:
      id: { type: string, pattern: "^-?[0-9]+$", description: Id. }
    calls:
      reply:
        delete: /parts/{{ id | integer }}
    confirm: "Delete parts by id (id: {{ id }})?"
    output:
      status: status(reply)

  get_stock:
    description: Get stock.
    effect: read
    calls:
      reply:
        get: /stock
        pages:
          items: body.rows
          by: offset
          param: offset
          total: body.total
    output:
      items:
        each: reply
        as: item
        limit: 50
        fields:
          id: item.id | string
          name: { value: item.name, description: What the part is called. }
          state: item.state
          note: item.note
          weight: item.weight
          code: item.code
          checked_at: item.checkedAt
          # Left out, as they look secret, personal or internal: apiToken
          # Also in item: colour, labels, extra, children

  get_vehicles_by_plate:
    description: Get vehicles by plate.
    effect: read
    input:
      plate: { type: string, description: Plate. }
      region: { type: GetVehiclesByPlateRegion, description: Region. }
    calls:
      reply:
        get: /vehicles/{{ plate }}
        query:
          region: "{{ region }}"
    output:
      plate: reply.plate
      load: reply.load
      seats: reply.seats
      gears: reply.gears
