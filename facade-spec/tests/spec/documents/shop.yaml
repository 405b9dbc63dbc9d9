openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /parts:
    get:
      operationId: listParts
      summary: List parts
      parameters:
        - { name: bin, in: query, style: spaceDelimited, schema: { type: array, items: { type: integer } } }
        - { name: tag, in: query, schema: { type: array, items: { type: string } } }
        - { name: kind, in: query, explode: false, schema: { type: array, items: { enum: [nut, bolt] } } }
        - { name: any, in: query, schema: {} }
        - { name: old, in: query, deprecated: true, schema: { type: string } }
      responses:
        2XX: { content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Part" } } } } }
  /parts/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer, format: int64 } }]
    get:
      operationId: getPart
      responses:
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Part" } } } }
        404: { content: { application/json: { schema: { properties: { reason: { type: string } } } } } }
    patch:
      requestBody:
        content: { application/merge-patch+json: { schema: { properties: { name: { type: string } } } } }
      responses:
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Part" } } } }
    delete:
      responses: { 204: { description: Gone. } }
    head:
      responses: { 200: { description: It is there. } }
  /parts/newest:
    get:
      deprecated: true
      responses: { default: { content: { application/json: { schema: { type: integer } } } } }
  /parts/{id}/photo.{format}:
    get:
      parameters: [{ name: format, in: path, required: true, schema: { enum: [png, gif] } }]
      responses: { 200: { content: { image/png: {} } } }
  /vehicles/{plate}:
    get:
      parameters: [{ name: region, in: query, required: true, schema: { type: string, enum: [SE, NO] } }]
      responses: { 200: { content: { application/json: { schema: { $ref: "#/components/schemas/Vehicle" } } } } }
  /vans/{plate}:
    get:
      responses: { 200: { content: { application/json: { schema: { $ref: "#/components/schemas/Van" } } } } }
  /bins/{code}:
    put:
      parameters: [{ name: code, in: path, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [code, id]
              properties:
                id: { type: integer, readOnly: true }
                code: { type: string, description: The bin's new code. }
                size: { type: integer }
                owner: { oneOf: [{ type: integer }, { required: [name], properties: { name: { type: string } } }] }
      responses: { 204: { description: Saved. } }
  /photos:
    post:
      requestBody: { content: { multipart/form-data: {} } }
      responses: { 201: { description: Saved. } }
  /stock:
    get:
      parameters:
        - { name: X-Api-Key, in: header, required: true, schema: { type: string } }
        - { name: offset, in: query, schema: { type: integer } }
      responses:
        200:
          content:
            application/json:
              schema:
                required: [rows]
                properties: { total: { type: integer }, rows: { type: array, items: { $ref: "#/components/schemas/Part" } } }
  /flawed:
    get:
      responses: { 200: { content: { application/json: { schema: { $ref: "#/components/schemas/Nowhere" } } } } }
components:
  schemas:
    Part:
      type: object
      required: [id, name, state, weight, code]
      properties:
        id: { type: integer, format: int64 }
        name: { type: string, description: What the part is called. }
        state: { type: string, enum: [new, worn] }
        note: { type: string }
        weight: { type: [number, "null"] }
        code: { anyOf: [{ type: integer }, { type: string }, { type: "null" }] }
        checkedAt: { type: string, format: date-time }
        colour: { type: string, deprecated: true }
        apiToken: { type: string }
        pin: { type: string, writeOnly: true }
        labels: { additionalProperties: { type: string } }
        extra: {}
        children: { type: array, items: { $ref: "#/components/schemas/Part" } }
    Vehicle:
      required: [plate]
      properties: { plate: { type: string } }
      oneOf: [{ $ref: "#/components/schemas/Van" }, { $ref: "#/components/schemas/Bike" }]
    Van:
      allOf:
        - $ref: "#/components/schemas/Vehicle"
        - { required: [load, seats], properties: { load: { type: integer }, seats: { type: integer, nullable: true } } }
    Bike:
      allOf: [$ref: "#/components/schemas/Vehicle", properties: { gears: { type: integer } }]
