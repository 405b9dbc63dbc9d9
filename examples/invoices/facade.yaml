facade: 1
name: invoices
version: 1.0.0
description: Invoice totals, with the tax that the billing system does not compute.
rust: src/functions.rs

upstreams:
  billing:
    url: "{{ env.BILLING_URL }}"

types:
  Country:
    enum:
      germany: { code: DE }
      france: { code: FR }
      other: { otherwise: true }
  Invoice:
    fields:
      CTRY: Country
      LINES: list<InvoiceLine>
  InvoiceLine:
    fields:
      QTY: integer
      PRICE: decimal

functions:
  vat:
    description: The tax on a net amount, to the cent; none where no rate is known.
    args: { net: decimal, country: Country }
    returns: decimal?
  line_total:
    description: The price of all units of one line.
    args: { line: InvoiceLine }
    returns: decimal

tools:
  get_invoice_total:
    description: What the customer must pay for one invoice, before and after tax.
    effect: read
    input:
      number: { type: integer, min: 1, description: Invoice number. }
    calls:
      invoice:
        get: /invoices/{{ number }}
        returns: Invoice
        outcomes:
          - { status: 404, is: not_found, message: "There is no invoice {{ number }}." }
    let:
      net: invoice.LINES | map('line_total') | sum
    output:
      country: invoice.CTRY
      net: net
      gross:
        value: net + vat(net, invoice.CTRY)
        description: Null if the country's tax rate is not known.
