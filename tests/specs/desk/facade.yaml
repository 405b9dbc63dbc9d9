facade: 1
name: desk
version: 1.0.0
description: A help desk, for the tests of the commands.

upstreams:
  desk:
    url: "{{ env.DESK_URL }}/api"
    auth: { bearer: "{{ env.DESK_TOKEN }}" }
    timeout: 2s
    retries: 0

types:
  Ticket:
    fields:
      title: string
      cost: decimal
      team: string

tools:
  get_ticket:
    description: The title and the cost of one ticket.
    effect: read
    input:
      id: { type: string, description: The ticket's number. }
    calls:
      ticket:
        get: /tickets/{{ id }}
        returns: Ticket
        outcomes:
          - { status: 404, is: not_found, message: There is no such ticket. }
    require:
      - { that: "ticket.team != 'legal'", else: forbidden, message: Legal tickets are closed to agents. }
    output:
      subject: ticket.title
      cost: ticket.cost
      read_at: now
    summary: The ticket is about {{ subject }}.

  echo:
    description: Gives its arguments back, to show how they were read.
    effect: read
    input:
      text: { type: string, description: Any text. }
      count: { type: integer, description: Any whole number. }
      price: { type: decimal, description: Any amount. }
      tags: { type: list<string>, max_items: 5, description: Any words. }
    output: { text: text, count: count, price: price, tags: tags }

  delete_ticket:
    description: Delete a ticket for good.
    effect: destructive
    scopes: [desk.write]
    input:
      id: { type: string, description: The ticket's number. }
    calls:
      deleted: { delete: "/tickets/{{ id }}" }
    confirm: Delete ticket {{ id }}?
    output:
      id: id
