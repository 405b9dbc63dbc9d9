openapi: 3.0.3
paths:
  /index.php?do=count:
    get:
      responses: { 200: { content: { application/json: { schema: { type: integer } } } } }
  /index.php?do=check&all:
    get:
      operationId: check
      responses: { 200: { content: { application/json: { schema: { type: boolean } } } } }
  /maps/{id}:
    get:
      parameters: [{ name: id, in: path, style: matrix, schema: { type: integer } }]
  /users/{id}/delete:
    get:
      parameters: [{ name: api_key, in: query, required: true, schema: { type: string } }]
  /users:
    post:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/User" } } } }
      responses:
        200:
          content:
            application/json:
              schema: { properties: { message: { type: string }, data: { $ref: "#/components/schemas/User" } } }
components:
  schemas:
    User:
      properties:
        name: { type: string }
        city: { type: string }
        isAdmin: { type: boolean }
        resetCode: { type: string }
        lastLoginIp: { type: string }
        photo: { type: string, format: byte, readOnly: true }
