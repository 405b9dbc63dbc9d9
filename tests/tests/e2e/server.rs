//! A built server as a process: its settings, and how it ends.

use std::io::Write as _;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use facade_tests::{Client, Mock, Project, Served, run, terminate, until};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);
const SLOW_AND_EMPTY: &str = "
GET /api/v2/alerts: { json: [], delay: 300ms }
GET /api/v2/silences: { json: [] }
";

fn built() -> (Project, PathBuf) {
    let project = Project::copy("examples/alerts");
    let binary = project.build();
    (project, binary)
}

fn server(binary: &Path) -> Command {
    let mut server = Command::new(binary);
    server.env_clear();
    server
}

#[test]
fn check_config_names_everything_that_is_wrong_and_does_not_serve() {
    let (project, binary) = built();
    let wrong = ["--check-config", "--http", "0.0.0.0:8080", "--caller-rate", "fast", "--drain", "5"];
    let checked = run(server(&binary).args(wrong).env("FACADE_CALLER", "{}").env("FACADE_MAX_REQUEST", "big")).exits(1);
    let named = ["ALERTMANAGER_URL", "--no-auth", "--caller-rate", "--drain", "FACADE_CALLER ", "FACADE_MAX_REQUEST"];
    named.into_iter().fold(checked, |checked, name| checked.says(name));

    project.write("url", "http://127.0.0.1:1\r\n");
    let mut right = server(&binary);
    right.env("ALERTMANAGER_URL_FILE", project.path().join("url")).env("FACADE_DRAIN", "wrong, but the flag counts");
    run(right.args(["--check-config", "--http", "localhost:8080", "--drain", "5s"])).succeeds().says("complete");
}

#[test]
fn it_says_why_it_cannot_start() {
    let (_project, binary) = built();
    assert_eq!(run(&mut server(&binary)).exits(1).says("ALERTMANAGER_URL is not set").stdout, "");
    run(server(&binary).arg("--htp")).exits(2).says("--http");
    run(server(&binary).arg("--help")).succeeds().says("FACADE_CALLER_RATE").says("ALERTMANAGER_URL");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    run(server(&binary).env("ALERTMANAGER_URL", "http://127.0.0.1:1").args(["--http", &address]))
        .exits(1)
        .says(&address);
}

#[test]
fn calls_that_are_piped_in_are_answered_before_the_server_ends() {
    let ((_project, binary), mock) = (built(), Mock::with_routes(SLOW_AND_EMPTY).unwrap());
    let request =
        |id: u8, method: &str, params| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    let call = |id, meta| {
        request(id, "tools/call", json!({"name": "get_team_alerts", "arguments": {"team": "ops"}, "_meta": meta}))
    };
    let of_revision = |revision| json!({"io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {}});
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "sh", "version": "1"}});
    let scripts = [
        vec![call(1, of_revision("2026-07-28"))],
        vec![request(1, "initialize", hello), request(2, "tools/list", json!({})), call(3, json!({}))],
        // This one is left to rmcp.
        vec![call(1, of_revision("2025-11-25"))],
    ];
    for script in scripts {
        let mut command = server(&binary);
        command.env("ALERTMANAGER_URL", mock.url()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let lines: Vec<_> = script.iter().map(Value::to_string).collect();
        process.stdin.take().unwrap().write_all(lines.join("\n").as_bytes()).unwrap();
        let ended = process.wait_with_output().unwrap();
        let responses: Vec<Value> = serde_json::Deserializer::from_slice(&ended.stdout).into_iter().flatten().collect();
        assert!(responses.iter().map(|it| &it["id"]).eq(script.iter().map(|it| &it["id"])), "{responses:?}");
        let result = &responses.last().unwrap()["result"];
        assert_eq!((ended.status.code(), &result["structuredContent"]["team"]), (Some(0), &json!("ops")), "{result}");
        let id = result["_meta"]["facade/correlation_id"].as_str().unwrap();
        assert!(String::from_utf8_lossy(&ended.stderr).contains(id), "the last audit line is lost");
    }
}

#[test]
fn sigterm_lets_an_open_call_end() {
    let ((_project, binary), mock) = (built(), Mock::with_routes(SLOW_AND_EMPTY).unwrap());
    let mut command = server(&binary);
    command.env("ALERTMANAGER_URL", mock.url());
    assert!(Served::start(&mut command).stop().success());

    command.env_remove("FACADE_HTTP");
    let client = Client::start(command).unwrap();
    let call = client.begin("get_team_alerts", json!({"team": "ops"}));
    assert!(until(PATIENCE, || !mock.exchanges().is_empty()));
    terminate(client.process_id());
    assert_eq!(call.answer(PATIENCE).unwrap().result()["team"], "ops");
}
