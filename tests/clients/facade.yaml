# What the tests of sign-in, telemetry and the protocol serve.
facade: 1
name: depot
version: 1.0.0
description: Parcels of a depot.

caller:
  region: string

upstreams:
  depot:
    url: "{{ env.DEPOT_URL }}"
    auth: { bearer: "{{ env.DEPOT_TOKEN }}" }
    retries: 0

types:
  ParcelId: { type: string, pattern: "^P-[0-9]+$", description: The number on the label. }

tools:
  count_parcels:
    description: How many parcels the depot holds.
    effect: read
    calls:
      stock: { get: /stock, returns: { fields: { COUNT: integer } } }
    output:
      count: stock.COUNT

  get_parcel:
    description: The recipient of one parcel in your region.
    effect: read
    scopes: [parcels.read]
    input:
      parcel_id: ParcelId
    calls:
      parcel:
        get: /parcels/{{ parcel_id }}
        query: { region: "{{ caller.region }}", user: "{{ caller.id }}" }
        returns: { fields: { RECIPIENT: string } }
        outcomes:
          - { status: 404, is: not_found, message: "There is no parcel {{ parcel_id }}." }
    output:
      recipient: parcel.RECIPIENT

  discard_parcel:
    description: Destroy a parcel that cannot be delivered.
    effect: destructive
    scopes: [parcels.discard]
    input:
      parcel_id: ParcelId
    calls:
      discarded: { delete: "/parcels/{{ parcel_id }}" }
    confirm: Destroy parcel {{ parcel_id }}?
    output:
      parcel_id: parcel_id
