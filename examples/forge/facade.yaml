facade: 1
name: forge
version: 1.0.0
description: Issues and pull requests on a Gitea server.

upstreams:
  gitea:
    url: "{{ env.GITEA_URL }}/api/v1"
    openapi: gitea.openapi.yaml
    auth: { bearer: "{{ env.GITEA_TOKEN }}" }

types:
  Owner: { type: string, description: The user or organisation that owns the repository., examples: [demo] }
  Repository: { type: string, description: "The repository's name, without its owner.", examples: [shop] }
  IssueNumber: { type: integer, min: 1, description: "The issue's number, as in #7.", examples: [2] }
  IssueState:
    enum: [open, closed]
  Checks:
    enum:
      passed: { code: [success, skipped] }
      running: { code: pending }
      failed: { code: [failure, error, warning] }

tools:
  check_pull_request:
    description: Whether a pull request is ready to merge, and if not, the first thing that stands in its way.
    effect: read
    input:
      owner: Owner
      repo: Repository
      number: { type: integer, min: 1, description: The pull request's number., examples: [1] }
    calls:
      pull:
        get: /repos/{{ owner }}/{{ repo }}/pulls/{{ number }}
        outcomes:
          - { status: 404, is: not_found, message: "{{ owner }}/{{ repo }} has no pull request {{ number }}." }
      reviews:
        get: /repos/{{ owner }}/{{ repo }}/pulls/{{ number }}/reviews
        query: { limit: 50 }
        pages: { by: number, param: page }
      checked:
        get: /repos/{{ owner }}/{{ repo }}/commits/{{ pull.head.sha | required }}/status
        query: { limit: 50 }
    let:
      # A reviewer's last verdict stands, unless it was dismissed.
      verdicts: >-
        reviews | selectattr('state', 'in', ['APPROVED', 'REQUEST_CHANGES'], default=false)
        | reverse | unique(attribute='user.login') | rejectattr('dismissed', default=false)
      objections: verdicts | selectattr('state', 'eq', 'REQUEST_CHANGES', default=false)
      approvals: verdicts | selectattr('state', 'eq', 'APPROVED', default=false) | rejectattr('stale', default=false)
      # With no checks at all, Gitea says that they are pending.
      checks: (checked.state | required | to(Checks)) if (checked.total_count | required) > 0 else none
    output:
      title: pull.title | required
      state:
        description: "`ready`, or the first reason why it is not."
        value: >-
          'merged' if pull.merged | required
          else 'closed' if (pull.state | required) != 'open'
          else 'draft' if pull.draft | required
          else 'has_conflicts' if not (pull.mergeable | required)
          else 'changes_requested' if objections | length > 0
          else 'checks_failed' if (checks == 'failed') | default(false)
          else 'checks_running' if (checks == 'running') | default(false)
          else 'needs_approval' if approvals | length == 0
          else 'ready'
      checks: { value: checks, description: Null if its last commit has no checks. }
      approved_by: { each: approvals, as: review, limit: 20, value: review.user.login }
      changes_requested_by: { each: objections, as: review, limit: 20, value: review.user.login }
    summary: "{{ title }}: {{ state }}."

  get_issue:
    description: One issue, with who works on it and when it is due.
    effect: read
    input: { owner: Owner, repo: Repository, number: IssueNumber }
    calls:
      issue: &issue
        get: /repos/{{ owner }}/{{ repo }}/issues/{{ number }}
        outcomes: &no_issue
          - { status: 404, is: not_found, message: "{{ owner }}/{{ repo }} has no issue {{ number }}." }
    output:
      title: issue.title | required
      state: issue.state | required | to(IssueState)
      text: issue.body | excerpt(2000)
      reported_by: issue.user.login
      # Gitea says null for nobody.
      assigned_to: { each: "issue.assignees | default([])", as: person, limit: 20, value: person.login }
      milestone: issue.milestone.title
      due: issue.due_date
      closed_at: issue.closed_at

  list_open_issues:
    description: The open issues of a repository, newest first, a few at a time.
    effect: read
    input:
      owner: Owner
      repo: Repository
      unassigned: { type: boolean, default: false, description: Only those that nobody works on. }
      limit: { type: integer, default: 20, min: 1, max: 100, description: The most issues to return. }
    calls:
      found:
        get: /repos/{{ owner }}/{{ repo }}/issues
        query: { state: open, type: issues, limit: 50 }
        pages: { by: link }
        outcomes: &no_repository
          - { status: 404, is: not_found, message: "There is no repository {{ owner }}/{{ repo }}." }
    output:
      issues:
        each: found
        as: issue
        where: not unassigned or issue.assignees | default([]) | length == 0
        limit: limit
        fields:
          number: issue.number | required
          title: issue.title | required
          last_activity: issue.updated_at

  file_issue:
    description: Report a problem as a new issue.
    effect: write
    idempotency: { status_tool: get_filing_status }
    input:
      owner: Owner
      repo: Repository
      title: { type: string, min_length: 1, max_length: 255, description: The problem in one line. }
      text: { type: string, default: "", description: "What happens, and what should. Markdown." }
    calls:
      filed:
        post: /repos/{{ owner }}/{{ repo }}/issues
        # Gitea has no idempotency keys, so the issue carries a hidden mark by which a lost reply is found.
        json: { title: "{{ title }}", body: "{{ text | verbatim }}\n\n<!-- {{ intent }} -->" }
        outcomes: *no_repository
        recover:
          get: /repos/{{ owner }}/{{ repo }}/issues
          query: { state: all, type: issues, q: "{{ intent }}" }
          pages: false
          found: body | selectattr('body', 'endingwith', '<!-- ' ~ intent ~ ' -->', default=false) | first
    output:
      number: filed.number | required

  delete_issue:
    description: Delete an issue for good, with its comments. For spam; other issues are closed instead.
    effect: destructive
    input: { owner: Owner, repo: Repository, number: IssueNumber }
    calls:
      issue: *issue
      deleted:
        delete: /repos/{{ owner }}/{{ repo }}/issues/{{ number }}
        outcomes: *no_issue
    confirm: Delete issue {{ number }} of {{ owner }}/{{ repo }}, "{{ issue.title | required }}"?
    output:
      number: number
