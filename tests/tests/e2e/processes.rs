//! examples/processes, against a live Supervisor.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use facade_tests::{Client, Hooks, Project, run, terminate, tools, until};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

/// Runs the example's own configuration, on a free port.
struct Supervisor {
    process: Child,
    project: Project,
    address: String,
}

impl Supervisor {
    fn start() -> Self {
        let project = Project::copy("examples/processes");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        project.edit("supervisord.conf", "127.0.0.1:39001", &address);
        let process = Command::new(tools().join("supervisor/bin/supervisord"))
            .args(["--configuration=supervisord.conf", "--childlogdir=."])
            .current_dir(project.path())
            .stdout(Stdio::null())
            .spawn()
            .expect("run .ci/setup/supervisor.sh");
        let supervisor = Self { process, project, address };
        assert!(until(PATIENCE, || TcpStream::connect(&supervisor.address).is_ok()), "Supervisor does not listen");
        supervisor
    }

    fn connect(&self, mut command: Command) -> Command {
        command
            .env("SUPERVISOR_URL", format!("http://{}", self.address))
            .envs([
                ("SUPERVISOR_USER", "demo"),
                ("SUPERVISOR_PASSWORD", "demo-pass-1"),
                ("FACADE_SECRET", &"s".repeat(32)),
            ])
            .env("FACADE_STORE", format!("sqlite:{}", self.project.path().join("journal.db").display()));
        command
    }

    /// A client whose person gives this answer to every question.
    fn client(&self, accepts: bool) -> Client {
        let hooks = Hooks { ask: Some(Box::new(move |_| accepts)), progress: None };
        Client::start_with(self.connect(Command::new(self.project.build())), hooks).unwrap()
    }

    /// As Supervisor's own client tells it. 0 if the process is not running.
    fn process_id(&self, name: &str) -> u32 {
        let mut control = Command::new(tools().join("supervisor/bin/supervisorctl"));
        let url = format!("--serverurl=http://{}", self.address);
        self.project.write("control.conf", "[supervisorctl]\nusername = demo\npassword = demo-pass-1\n");
        control.current_dir(self.project.path()).args(["--configuration=control.conf", &url, "pid", name]);
        run(&mut control).stdout.trim().parse().unwrap()
    }
}

impl Drop for Supervisor {
    /// It stops its programs when it is asked to end, and not when it is killed.
    fn drop(&mut self) {
        terminate(self.process.id());
        let _ = self.process.wait();
    }
}

/// What `get_process` says of the worker, once that has started and has written its line.
fn ready_worker(client: &Client) -> Value {
    let worker = || client.call("get_process", json!({ "name": "worker", "log_chars": 21 })).unwrap().result().clone();
    let is_ready = |worker: Value| worker["state"] == "running" && worker["log"]["total_chars"] != 0;
    assert!(until(PATIENCE, || is_ready(worker())), "{}\n{}", worker(), client.log());
    worker()
}

#[test]
fn its_scenarios_pass() {
    Project::copy("examples/processes").test();
}

#[test]
fn it_shows_processes_with_their_logs_and_probes_clean() {
    let supervisor = Supervisor::start();
    let client = supervisor.client(false);
    let worker = ready_worker(&client);
    assert_eq!(worker["log"], json!({ "text": "<for> Müller & Söhne\n", "truncated": true, "total_chars": 27 }));
    assert!(worker["started_at"].is_string() && worker["ended_at"].is_null(), "{worker}");

    let call = |tool, arguments| client.call(tool, arguments).unwrap();
    let report = call("get_process", json!({ "name": "report" }));
    assert_eq!((&report.result()["state"], &report.result()["started_at"]), (&json!("stopped"), &Value::Null));
    assert_eq!(call("get_process", json!({ "name": "nobody" })).error()["code"], "not_found");
    let states = [("broken", "stopped"), ("report", "stopped"), ("worker", "running")];
    let expected = states.map(|(name, state)| json!({ "name": name, "state": state }));
    assert_eq!(call("list_processes", json!({})).result()["processes"]["items"], json!(expected));

    run(&mut supervisor.connect(supervisor.project.command(["probe"]))).succeeds().says("Probed 2 tools: 2 calls");
}

#[test]
fn a_restart_happens_once_and_only_if_it_is_confirmed() {
    let supervisor = Supervisor::start();
    let (declining, accepting) = (supervisor.client(false), supervisor.client(true));
    let restart = |client: &Client, name| {
        client.call("restart_process", json!({ "name": name, "idempotency_key": name })).unwrap()
    };
    ready_worker(&declining);
    let first = supervisor.process_id("worker");

    assert_eq!(restart(&declining, "worker").error()["code"], "not_confirmed");
    assert_eq!(supervisor.process_id("worker"), first);

    assert_eq!(restart(&accepting, "worker").result()["state"], "running", "{}", accepting.log());
    let second = supervisor.process_id("worker");
    assert!(![0, first].contains(&second));
    assert_eq!(restart(&accepting, "worker").result()["replayed"], true);
    assert_eq!(supervisor.process_id("worker"), second);

    assert_eq!(restart(&accepting, "report").result()["state"], "running");
    let broken = restart(&accepting, "broken");
    assert_eq!((&broken.error()["code"], &broken.error()["effect"]), (&json!("rejected"), &json!("none")));
}
