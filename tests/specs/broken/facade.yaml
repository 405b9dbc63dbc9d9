facade: 1
name: broken
version: 1.0.0
description: Each tool passes its scenario, and breaks one promise that only `facade test --faults` finds.

upstreams:
  store:
    # No mocked run may try to reach it.
    url: https://store.invalid/v2
    timeout: 2s
    retries: 0

tools:
  leaks_a_body:
    description: Passes a whole JSON reply on as text.
    effect: read
    calls:
      item: { get: /item, format: text, returns: string }
    output: { item: item }

  invents_absence:
    description: Takes a failing service for an empty one.
    effect: read
    calls:
      stock:
        get: /stock
        returns: { fields: { count: integer } }
        outcomes: [{ status: [404, 500], is: absent }]
    output: { in_stock: stock is not none }

  splices_an_argument:
    description: Builds JSON out of text.
    effect: read
    input: { words: string }
    calls:
      found: { post: /search, safe: true, text: '{"words": "{{ words | verbatim }}"}', returns: list<integer> }
    output: { count: found | length }

  frees_its_key:
    description: Takes a 500 for proof that nothing was ordered.
    effect: write
    calls:
      ordered:
        post: /orders
        outcomes: &busy [{ status: 500, is: rate_limited, message: The store is busy. }]
    output: { done: "true" }

  denies_its_effect:
    description: The same, with no key.
    effect: write
    idempotency: natural
    calls:
      opened: { put: /door, outcomes: *busy }
    output: { done: "true" }
