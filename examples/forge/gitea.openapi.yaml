# The part of Gitea 1.25's API that this facade uses. A running server has the whole at /swagger.v1.json.
swagger: "2.0"
info: { title: Gitea (issues and pull requests), version: "1.25" }
basePath: /api/v1
consumes: [application/json]
produces: [application/json]

paths:
  /repos/{owner}/{repo}/issues:
    parameters: [$ref: "#/parameters/owner", $ref: "#/parameters/repo"]
    get:
      operationId: issueListIssues
      summary: The issues of a repository, newest first.
      parameters:
        - { name: state, in: query, type: string, enum: [open, closed, all] }
        - { name: type, in: query, type: string, enum: [issues, pulls] }
        - { name: q, in: query, type: string, description: Words to look for. }
        - $ref: "#/parameters/page"
        - $ref: "#/parameters/limit"
      responses:
        200: { description: One page., schema: { type: array, items: { $ref: "#/definitions/Issue" } } }
        404: { description: No such repository. }
    post:
      operationId: issueCreateIssue
      summary: Files an issue.
      parameters:
        - name: body
          in: body
          schema:
            required: [title]
            properties: { title: { type: string }, body: { type: string } }
      responses:
        201: { description: The new issue., schema: { $ref: "#/definitions/Issue" } }
        404: { description: No such repository. }

  /repos/{owner}/{repo}/issues/{index}:
    parameters: [$ref: "#/parameters/owner", $ref: "#/parameters/repo", $ref: "#/parameters/index"]
    get:
      operationId: issueGetIssue
      summary: One issue.
      responses:
        200: { description: The issue., schema: { $ref: "#/definitions/Issue" } }
        404: { description: No such issue. }
    delete:
      operationId: issueDelete
      summary: Deletes an issue with its comments.
      responses:
        204: { description: It is gone. }
        404: { description: No such issue. }

  /repos/{owner}/{repo}/pulls/{index}:
    parameters: [$ref: "#/parameters/owner", $ref: "#/parameters/repo", $ref: "#/parameters/index"]
    get:
      operationId: repoGetPullRequest
      summary: One pull request.
      responses:
        200: { description: The pull request., schema: { $ref: "#/definitions/PullRequest" } }
        404: { description: No such pull request. }

  /repos/{owner}/{repo}/pulls/{index}/reviews:
    parameters: [$ref: "#/parameters/owner", $ref: "#/parameters/repo", $ref: "#/parameters/index"]
    get:
      operationId: repoListPullReviews
      summary: The reviews of a pull request, oldest first.
      parameters: [$ref: "#/parameters/page", $ref: "#/parameters/limit"]
      responses:
        200: { description: One page., schema: { type: array, items: { $ref: "#/definitions/PullReview" } } }

  /repos/{owner}/{repo}/commits/{ref}/status:
    parameters:
      - $ref: "#/parameters/owner"
      - $ref: "#/parameters/repo"
      - { name: ref, in: path, required: true, type: string }
    get:
      operationId: repoGetCombinedStatusByRef
      summary: How the checks of a commit stand, taken together.
      parameters: [$ref: "#/parameters/page", $ref: "#/parameters/limit"]
      responses:
        200: { description: The checks., schema: { $ref: "#/definitions/CombinedStatus" } }

parameters:
  owner: { name: owner, in: path, required: true, type: string }
  repo: { name: repo, in: path, required: true, type: string }
  index: { name: index, in: path, required: true, type: integer, format: int64 }
  page: { name: page, in: query, type: integer }
  limit: { name: limit, in: query, type: integer }

# As in Gitea's own document, no field is required and none is nullable. The server sends null all the same.
definitions:
  User:
    properties:
      login: { type: string }
      email: { type: string }
  Issue:
    properties:
      number: { type: integer, format: int64 }
      title: { type: string }
      body: { type: string }
      state: { type: string }
      comments: { type: integer, format: int64 }
      user: { $ref: "#/definitions/User" }
      assignees: { type: array, items: { $ref: "#/definitions/User" } }
      milestone: { properties: { title: { type: string } } }
      due_date: { type: string, format: date-time }
      closed_at: { type: string, format: date-time }
      updated_at: { type: string, format: date-time }
  PullRequest:
    properties:
      title: { type: string }
      state: { type: string }
      draft: { type: boolean }
      merged: { type: boolean }
      mergeable: { type: boolean }
      head: { properties: { sha: { type: string } } }
  PullReview:
    properties:
      state: { type: string }
      stale: { type: boolean }
      dismissed: { type: boolean }
      user: { $ref: "#/definitions/User" }
  CheckState: { type: string, enum: [pending, success, error, failure, warning, skipped] }
  CombinedStatus:
    properties:
      state: { $ref: "#/definitions/CheckState" }
      total_count: { type: integer, format: int64 }
