defaults:
  upstream:
    GET /item: { json: { name: bolt } }
    GET /stock: { json: { count: 3 } }
    POST /search: { json: [1, 2] }
    POST /orders: { status: 204 }
    PUT /door: { status: 204 }

scenarios:
  - { name: leaks_a_body, steps: [{ call: leaks_a_body, says: bolt }] }
  - { name: invents_absence, steps: [{ call: invents_absence, result: { in_stock: true } }] }
  - { name: splices_an_argument, steps: [{ call: splices_an_argument, with: { words: bolt }, result: { count: 2 } }] }
  - { name: frees_its_key, steps: [{ call: frees_its_key, with: { idempotency_key: key-1 }, result: { done: true } }] }
  - { name: denies_its_effect, steps: [{ call: denies_its_effect, result: { done: true } }] }
