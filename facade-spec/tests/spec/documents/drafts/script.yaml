facade: 1
name: shop
version: 1.0.0
upstreams:
  api:
    url: https://api.example
    openapi: api.yaml
    auth:
      api_key: { query: api_key, value: "{{ env.API_API_KEY }}" }

tools:
  check:
    description: Check.
    effect: read
    calls:
      reply:
        get: /index.php
        query:
          do: check
          all: ""
    output:
      value: reply

  get_maps_by_id:
    description: Get maps by id.
    effect: read
    input:
      id: { type: integer, description: Id. }
    calls:
      reply:
        get: /maps/;id={{ id }}
    output:
      status: status(reply)

  get_users_delete:
    description: Get users delete.
    effect: destructive
    input:
      id: { type: string, description: Id. }
    calls:
      reply:
        get: /users/{{ id }}/delete
        # Its name says that it changes something. If it does not, draft it with `--read`.
        safe: false
    confirm: "Get users delete (id: {{ id }})?"
    output:
      status: status(reply)

  post_users:
    description: Post users.
    effect: write
    input:
      name: { type: "string?", description: Name. }
      city: { type: "string?", description: City. }
      # It also takes: isAdmin, resetCode, lastLoginIp
    calls:
      reply:
        post: /users
        json:
          name: "{{ name }}"
          city: "{{ city }}"
    output:
      message: reply.message
      data:
        when: reply.data is not none
        fields:
          name: reply.data.name
          city: reply.data.city
          is_admin: reply.data.isAdmin
          # Left out, as they look secret, personal or internal: resetCode, lastLoginIp
          # Also in reply.data: photo
