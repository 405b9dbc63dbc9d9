# Every kind of write, over the ledger in tests/src/ledger.rs, which counts the payments that really happen.
facade: 1
name: ledger
version: 1.0.0
description: Make payments.

upstreams:
  ledger:
    url: "{{ env.LEDGER_URL }}"
    auth: { bearer: "{{ env.LEDGER_TOKEN }}" }
    timeout: 5s
    retries: 2
    concurrency: 256
    outcomes:
      - { status: 422, is: rejected, message: The ledger refused the payment. }

types:
  Account:
    fields:
      allowed: boolean
      open: boolean
      fee: integer
  Payment:
    fields:
      id: integer
      payee: string
  Payments:
    fields:
      items: list<Payment>

tools:
  pay:
    description: Pay, with no way to find out about a lost reply.
    effect: write
    timeout: 2s
    idempotency: { status_tool: pay_status }
    input: &payee
      payee: { type: string, pattern: "^[a-z0-9-]+$" }
    calls:
      account: &account
        get: /accounts/{{ payee }}
        returns: Account
      paid: &pay
        post: /payments
        json: { payee: "{{ payee }}", ref: "{{ intent }}", at: "{{ now }}" }
        returns: Payment
    require: &rules
      - { that: account.allowed, else: forbidden, message: You may not pay this account. }
      - { that: account.open, else: conflict, message: The account is closed. }
    output: &payment
      id: paid.id

  pay_deduplicated:
    description: Pay, at a ledger that drops repeats.
    effect: write
    timeout: 2s
    input: *payee
    calls:
      account: *account
      paid:
        <<: *pay
        headers: { Idempotency-Key: "{{ intent }}" }
        deduplicated: 24h
    require: *rules
    output: *payment

  pay_recovered:
    description: Pay, and look the payment up if the reply is lost.
    effect: write
    timeout: 2s
    idempotency: { status_tool: pay_recovered_status }
    input: *payee
    calls:
      account: *account
      paid: &recovered
        <<: *pay
        recover:
          get: /payments/by-ref/{{ intent }}
          outcomes: &absent
            - { status: 404, is: absent }
          settle: 4s
    require: *rules
    output: *payment

  pay_with_tip:
    description: Make two payments.
    effect: write
    timeout: 2s
    idempotency: { status_tool: pay_with_tip_status }
    input: *payee
    calls:
      account: *account
      paid: *recovered
      tipped:
        post: /payments
        json: { payee: "{{ payee }}-tip", ref: "{{ intent }}-tip", at: "{{ now }}" }
        returns: Payment
        recover:
          get: /payments/by-ref/{{ intent }}-tip
          outcomes: *absent
          settle: 4s
    require: *rules
    output:
      id: paid.id
      tip_id: tipped.id

  pay_if_open:
    description: Pay only if the account is open, and find a lost payment in a list.
    effect: write
    input: *payee
    calls:
      account: *account
      paid:
        <<: *pay
        when: account.open
        recover:
          get: /payments
          query: { ref: "{{ intent }}" }
          returns: Payments
          found: body.items | first
    output: *payment

  pay_and_check:
    description: Pay, and make sure that the account is still open afterwards.
    effect: write
    input: *payee
    calls:
      paid: *pay
      after: *account
    ensure:
      - { that: after.open, else: conflict, message: The account was closed meanwhile. }
    output:
      id: paid.id
      fee: after.fee

  pay_directly:
    description: Pay, with no other request.
    effect: write
    input: *payee
    calls:
      paid: *pay
    output: *payment

  pay_and_forget:
    description: Pay, and soon forget the key. Nor does the ledger remember it for long.
    effect: write
    idempotency: { keep: 1s }
    input: *payee
    calls:
      paid:
        <<: *pay
        headers: { Idempotency-Key: "{{ intent }}" }
        deduplicated: 1s
    output: *payment

  pay_in_scope:
    description: Pay, if the caller has the scope.
    effect: write
    scopes: [pay]
    input: *payee
    calls:
      paid: *pay
    output: *payment

  pay_confirmed:
    description: Pay once the person agrees.
    effect: destructive
    input: *payee
    calls:
      account: *account
      paid:
        <<: *pay
        json: { payee: "{{ payee }}", ref: "{{ intent }}", at: "{{ now }}", fee: "{{ account.fee }}" }
    require: *rules
    confirm: Pay {{ payee }}?
    output: *payment

  pay_naturally:
    description: Pay once the person agrees, as if paying twice did no harm.
    effect: destructive
    idempotency: natural
    input: *payee
    calls:
      paid:
        <<: *pay
        json: { payee: "{{ payee }}", ref: none-given, at: "{{ now }}" }
    confirm: Pay {{ payee }}?
    output: *payment

  list_payments:
    description: List the payments, oldest first.
    effect: read
    calls:
      payments:
        get: /payments
        returns: Payments
        pages: { items: body.items, by: offset, param: offset }
    output:
      payments: { each: payments, as: payment, value: payment.id, limit: 2 }
