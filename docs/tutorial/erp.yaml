# The API document of a made-up order system, for the tutorial.
openapi: 3.0.3
info: { title: Order system, version: "4.2" }
paths:
  /orders/{no}:
    get:
      operationId: getOrder
      summary: Read an order.
      parameters:
        - { name: "no", in: path, required: true, description: The order's number., schema: { type: string } }
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema:
                type: object
                required: [ORD_NO, STAT_CD, MARGIN]
                properties:
                  ORD_NO: { type: string }
                  STAT_CD: { type: integer, description: "10 new, 20 and 21 packing, 30 shipped." }
                  MARGIN: { type: number, description: What we earn on it. }
                  INT_COMMENT: { type: string, description: For internal use only. }
        "404": { description: There is no such order. }
  /orders/{no}/shipment:
    get:
      operationId: getShipment
      summary: Read the shipment of an order.
      parameters:
        - { name: "no", in: path, required: true, description: The order's number., schema: { type: string } }
      responses:
        "200":
          description: The shipment.
          content:
            application/json:
              schema:
                type: object
                required: [DLV_DT, CARRIER]
                properties:
                  DLV_DT: { type: string, format: date, description: The expected day of delivery. }
                  CARRIER: { type: string }
        "404": { description: The order has no shipment yet. }
