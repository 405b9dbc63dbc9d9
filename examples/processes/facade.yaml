facade: 1
name: processes
version: 1.0.0
description: The programs that Supervisor runs on one host. See how one is doing, and restart it.

upstreams:
  supervisor:
    url: "{{ env.SUPERVISOR_URL }}"
    auth:
      basic: { user: "{{ env.SUPERVISOR_USER }}", password: "{{ env.SUPERVISOR_PASSWORD }}" }
    timeout: 30s # a stop or a start is answered only once it has ended
    dialect: { datetime: epoch }
    # Every fault comes with status 200.
    error_body:
      fields:
        fault: { fields: { faultCode: integer } }
    outcomes:
      - { when: body.fault.faultCode == 10, is: not_found, message: There is no such process. `list_processes` names them. }
      - { when: body.fault.faultCode == 6, is: unavailable, message: Supervisor is shutting down. }

types:
  State:
    enum:
      stopped: { code: 0, description: "It was stopped, or has never been started." }
      starting: { code: 10 }
      running: { code: 20 }
      retrying: { code: 30, description: "It ended too soon after its start, and will be started again." }
      stopping: { code: 40 }
      exited: { code: 100, description: It ended by itself. }
      failed: { code: 200, description: It could not be started. }
      unknown: { otherwise: true }

  Process:
    fields:
      name: string
      group: string
      state: State
      start: { type: "datetime?", dialect: { nulls: ["0"] } }
      stop: { type: "datetime?", dialect: { nulls: ["0"] } }
      exitstatus: integer

tools:
  list_processes:
    title: All processes
    description: The name and state of every process, with those that are not running first.
    effect: read
    calls:
      found:
        post: /RPC2
        safe: true
        xmlrpc: { method: supervisor.getAllProcessInfo }
        returns: list<Process>
    output:
      processes:
        each: found
        as: process
        sort: process.state == 'running'
        limit: 100
        fields:
          name: process.name if process.group == process.name else process.group ~ ':' ~ process.name
          state: process.state

  get_process:
    title: One process
    description: How one process is doing, since when, and the last things that it wrote to its log.
    effect: read
    input:
      name: &name
        type: string
        description: As `list_processes` gives it, such as `worker` or `web:web_01`.
        pattern: "^[A-Za-z0-9_.-]+(:[A-Za-z0-9_.-]+)?$" # `web:*` would mean a whole group
        examples: [worker]
      log_chars: { type: integer, min: 1, max: 4000, default: 1000, description: How much of the log's end to show. }
    calls:
      process: &process
        post: /RPC2
        safe: true
        xmlrpc: { method: supervisor.getProcessInfo, params: ["{{ name }}"] }
        returns: Process
      log:
        post: /RPC2
        safe: true
        # The reply is `[text, offset, overflow]`, with the last 16 KiB.
        xmlrpc: { method: supervisor.tailProcessStdoutLog, params: ["{{ name }}", 0, 16384] }
        returns: list<string>
        on_failure: partial
    output:
      state: process.state
      started_at: process.start
      ended_at: process.stop if process.state in ['stopped', 'exited'] else none
      exit_status: process.exitstatus if process.state == 'exited' else none
      log:
        description: The end of its standard output. `total_chars` counts at most the last 16 KiB.
        value: log[0] | tail(log_chars)
    summary: "The process is {{ state }}."

  restart_process:
    title: Restart a process
    description: Stop one process, if it is running, and start it again. Work that it has in hand is interrupted.
    effect: destructive
    timeout: 90s
    input:
      name: *name
    calls:
      before: *process
      stopped:
        when: before.state in ['starting', 'running', 'retrying']
        post: /RPC2
        xmlrpc: { method: supervisor.stopProcess, params: ["{{ name }}"] }
        outcomes:
          - { when: body.fault.faultCode == 70, is: ok } # it has stopped by itself meanwhile
      started:
        post: /RPC2
        xmlrpc: { method: supervisor.startProcess, params: ["{{ name }}"] }
        outcomes:
          - { when: body.fault.faultCode == 60, is: conflict, message: Someone else has started it meanwhile. }
          - when: body.fault.faultCode in [20, 21, 40, 50]
            is: rejected
            message: It could not be started. `get_process` shows its log.
      after: *process
    confirm: "Restart {{ name }}? It is {{ before.state }} now."
    output:
      state: after.state
      started_at: after.start
    summary: "After the restart, the process is {{ state }}."
