defaults:
  env: { SUPERVISOR_USER: demo, SUPERVISOR_PASSWORD: demo-pass-1 }
  never: [demo-pass-1, /var/log]
  upstream:
    POST /RPC2:
      headers: { Content-Type: text/xml }
      text: |
        <methodResponse><params><param><value><struct>
          <member><name>name</name><value><string>worker</string></value></member>
          <member><name>group</name><value><string>worker</string></value></member>
          <member><name>state</name><value><int>20</int></value></member>
          <member><name>start</name><value><int>1799107200</int></value></member>
          <member><name>stop</name><value><int>0</int></value></member>
          <member><name>exitstatus</name><value><int>0</int></value></member>
          <member><name>logfile</name><value><string>/var/log/worker.log</string></value></member>
        </struct></value></param></params></methodResponse>

scenarios:
  - name: Processes are listed with their state
    steps:
      - { call: list_processes, with: {}, result: { processes: { items: [{ name: worker, state: running }] } } }
    sent: [{ request: POST /RPC2, contains: <methodName>supervisor.getAllProcessInfo</methodName> }]

  - name: A log that cannot be read does not hide the state
    steps:
      - call: get_process
        with: { name: worker }
        result: { state: running, started_at: "2027-01-05T00:00:00Z", ended_at: null, log: null, unavailable: [log] }

  - name: A fault inside a 200 is an error
    upstream:
      POST /RPC2:
        text: |
          <methodResponse><fault><value><struct>
            <member><name>faultCode</name><value><int>10</int></value></member>
          </struct></value></fault></methodResponse>
    steps:
      - { call: get_process, with: { name: nobody }, error: { code: not_found } }

  - name: A restart that is declined stops nothing
    steps:
      - call: restart_process
        with: { name: worker, idempotency_key: k-1 }
        confirm: decline
        asks: Restart worker? It is running now.
        error: { code: not_confirmed, effect: none }
    sent: [{ request: POST /RPC2, contains: supervisor.getProcessInfo }]

  - name: A restart stops the process, starts it, and looks again
    steps:
      - call: restart_process
        with: { name: worker, idempotency_key: k-1 }
        confirm: accept
        result: { state: running, replayed: false }
