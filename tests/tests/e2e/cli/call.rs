use std::fs::File;
use std::process::Command;

use facade_tests::{Client, Mock, Project, run};
use serde_json::json;

use super::desk;

const TOKEN: &str = "real-$ecret#token";

/// The desk, with a mock that plays the real system, and that only `.env` names.
fn live_desk() -> (Project, Mock) {
    let ticket = "{ title: Ёж, cost: 2.50, team: office, owner: { phone: 555-0100 } }";
    let system = Mock::with_routes(&format!("GET /api/tickets/7: {{ json: {ticket} }}")).unwrap();
    let project = desk().with(".env", format!("# Local\nDESK_URL={}\nexport DESK_TOKEN={TOKEN}\n", system.url()));
    (project, system)
}

#[test]
fn a_mocked_call_needs_nothing_set_up_and_compiles_once() {
    let project = desk();
    let call = || project.facade(["call", ".", "get_ticket", "id=007", "--mock"]).succeeds();
    assert_eq!(call().says("The ticket is about Принтер.").json()["cost"], "1.10");
    call().omits("Compiling");
}

#[test]
fn a_value_is_read_as_its_input_is_typed() {
    let project = desk();
    let echo = |words: &[&str]| project.facade(["call", "echo", "--mock"].iter().chain(words));
    let answer = echo(&["text=010=a", "count=9007199254740995", "price=1.10", "tags=1", "tags=[b"]).succeeds().json();
    assert_eq!(answer, json!({ "text": "010=a", "count": 9007199254740995_i64, "price": "1.10", "tags": ["1", "[b"] }));
    assert_eq!(echo(&["text:=\"\"", "count=1", "price=1", "tags=[]"]).succeeds().json()["tags"], json!([]));
    assert_eq!(echo(&["count=many"]).exits(1).says("count").json()["error"]["code"], "invalid_input");
    echo(&["count=1", "count=2"]).exits(2).says("`count` is given twice");
    project.facade(["call", "get_tiket", "id=1"]).exits(2).says("did you mean `get_ticket`?");
    project.facade(["call", "get_ticket", "7"]).exits(2).says("write `7` as name=value; the tool's inputs are [id]");
    project.facade(["call", "other.yaml", "get_ticket"]).exits(2).says("there is no spec at other.yaml");
    project.facade(["call"]).exits(2).says("the tools are get_ticket, echo, delete_ticket");
}

#[test]
fn a_write_gets_a_key_and_is_asked_about() {
    let project = desk().with("yes", "Y\n");
    let delete = || project.command(["call", "delete_ticket", "id=7", "--mock"]);
    let declined = run(&mut delete()).exits(1).says("Delete ticket 7? [y/N]").says("idempotency_key=");
    let declined = declined.says("\nNo answer came; --yes accepts");
    assert_eq!(declined.json()["error"]["code"], "not_confirmed");
    run(delete().stdin(File::open(project.path().join("yes")).unwrap())).succeeds();
    run(delete().arg("--yes")).succeeds();
    assert_eq!(run(delete().args(["--caller", r#"{"sub": "u"}"#])).exits(1).json()["error"]["code"], "forbidden");
}

#[test]
fn variables_come_from_the_environment_and_then_from_dot_env() {
    let (project, system) = live_desk();
    let call = || project.command(["call", "get_ticket", "id=7"]);
    run(&mut call()).succeeds();
    run(call().env("DESK_TOKEN", "own")).succeeds();
    run(call().env("DESK_TOKEN", "")).succeeds();
    run(call().arg("--mock")).succeeds().says("Принтер");
    let sent: Vec<_> = system.exchanges().iter().flat_map(|it| it.request.header("authorization")).collect();
    assert_eq!(sent, [format!("Bearer {TOKEN}"), "Bearer own".to_owned(), format!("Bearer {TOKEN}")]);

    for unclear in ["two secret words", r#"{"secret":1}"#, "a'secret'b"] {
        project.write(".env", format!("A='{{\"a\": 1}}' # it's JSON\nDESK_TOKEN={unclear}\n"));
        run(&mut call()).exits(2).says(".env:2").omits("secret");
    }
    project.write(".env", "");
    run(&mut call()).exits(2).says("DESK_URL is not set").says("DESK_TOKEN is not set");
}

#[test]
fn a_recorded_call_passes_as_a_scenario_and_holds_only_what_is_read() {
    let (project, system) = live_desk();
    std::fs::remove_file(project.path().join("scenarios.yaml")).unwrap();
    let call = || project.facade(["call", "get_ticket", "id=7", "--trace", "--record"]).succeeds();
    call().says("> GET /tickets/7").says("< 200").says(" ms)").says("555-0100").omits(TOKEN);
    call().says("get_ticket-2.yaml");
    let recorded = project.read("scenarios/get_ticket.yaml");
    assert!(recorded.contains(r#"json: {"title":"Ёж","cost":2.50,"team":"office"}"#), "{recorded}");
    assert!(![TOKEN, "555-0100", "read_at"].iter().any(|text| recorded.contains(text)), "{recorded}");
    project.test().says("2 scenarios passed");
    assert_eq!(system.exchanges().len(), 2);
}

const FORMS: &str = r#"
facade: 1
name: forms
version: 1.0.0
upstreams:
  old:
    url: "{{ env.OLD_URL }}"
    retries: 0
    auth:
      session:
        login: { post: /login, form: { password: "{{ env.OLD_PASSWORD }}" } }
        send: { headers: { X-Session: "{{ header(login, 'X-Session') | required }}" } }
tools:
  close_case:
    description: Closes the case that is open, through its form.
    effect: write
    confirm: Close it?
    calls:
      page: { get: /form, format: text, returns: string }
      owner: { post: /rpc, safe: true, json: { method: owner }, returns: { fields: { value: string } } }
      state: { post: /rpc, safe: true, json: { method: state }, returns: { fields: { value: string } } }
      notes: { get: /notes, format: csv, returns: list<Note>, on_failure: partial }
      closed: { post: /close, form: { token: "{{ page | match('token=([0-9a-f]+)') | required }}" } }
    output: { owner: owner.value, state: state.value, notes: notes | length }
types:
  Note: { fields: { text: string } }
"#;

#[test]
fn a_write_behind_a_login_is_traced_as_it_goes_and_its_recording_passes() {
    let system = Mock::with_routes(
        "POST /login: { status: 302, headers: { Location: /, Set-Cookie: form=c0ffeec0ffee, X-Session: real-session } }
GET /form: { text: token=c0ffeec0ffee }
POST /rpc containing owner: { json: { value: ann }, delay: 50ms }
POST /rpc containing state: { json: { value: open } }
GET /notes: { status: 500, text: <html>Trace of the stack</html> }
POST /close: { status: 204 }",
    )
    .unwrap();
    let variables = format!("OLD_URL={}\nOLD_PASSWORD=real-password\nFACADE_STORE=sqlite:own.db\n", system.url());
    let project = Project::empty().with("facade.yaml", FORMS).with(".env", variables);
    let call =
        project.facade(["call", "close_case", "idempotency_key=it's", "--yes", "--trace", "--record"]).succeeds();
    let place = |text: &str| call.stderr.find(text).unwrap_or_else(|| panic!("no {text:?} in {}", call.stderr));
    assert!(place("> GET /form") < place("Close it?") && place("Close it?") < place("> POST /close"));
    call.says("call notes to old: status 500");
    project.facade(["journal", "list", "--all"]).succeeds().says("close_case").says(" it's");

    let recorded = project.read("scenarios/close_case.yaml");
    assert!(!["real-", "c0ffee", "stack"].iter().any(|text| recorded.contains(text)), "{recorded}");
    assert!(recorded.contains("POST /rpc containing owner"), "{recorded}");
    project.test().says("1 scenario passed");
}

#[test]
fn the_printed_settings_start_a_server_and_hold_no_secret() {
    let (project, _system) = live_desk();
    let printed =
        run(project.command(["run", "--print-config"]).env("DESK_TOKEN", TOKEN)).succeeds().omits(TOKEN).json();
    let entry = &printed["mcpServers"]["desk"];
    assert_eq!(entry["env"].get("DESK_TOKEN"), None, "`.env` has it");
    let mut server = facade_tests::facade();
    assert_eq!(server.get_program(), entry["command"].as_str().unwrap());
    server.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    server.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let client = Client::start(server).unwrap();
    assert_eq!(client.tools().unwrap().len(), 3);
    assert_eq!(client.call("get_ticket", json!({ "id": "7" })).unwrap().result()["subject"], "Ёж");
}

#[test]
fn a_mocked_server_and_a_built_one_serve_the_same_tools() {
    let project = desk();
    let mut built = Command::new(project.build());
    built.env_clear().envs([("DESK_URL", "http://127.0.0.1:9"), ("DESK_TOKEN", "t")]).env("HOME", project.path());
    built.env("FACADE_CALLER", r#"{"sub": "u-1", "scope": "desk.write"}"#);
    let mocked = Client::start(project.command(["run", "--mock"])).unwrap();
    assert_eq!(mocked.tools().unwrap(), Client::start(built).unwrap().tools().unwrap());
    assert_eq!(mocked.call("get_ticket", json!({ "id": "1" })).unwrap().result()["cost"], "1.10");
    mocked.close();
    project.facade(["build", "--out", "facade.yaml"]).exits(2).says("is part of the spec");
}

#[test]
fn files_as_people_save_them_give_the_same_answers() {
    let (clean, _system) = live_desk();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for encode in [|text: &str| text.as_bytes().to_vec(), utf16] {
        let project = Project::empty();
        for (from, to) in [("facade.yaml", "facade.yml"), ("scenarios.yaml", "scenarios/Все.YML"), (".env", ".env")]
        {
            let saved = format!("\u{FEFF}{}", clean.read(from).replace('\n', "\r\n"));
            project.write(&format!("Мой проект/{to}"), encode(&saved));
        }
        project.facade(["test", "Мой проект"]).succeeds().says("3 scenarios passed");
        assert_eq!(project.facade(["call", "Мой проект", "get_ticket", "id=7"]).succeeds().json()["subject"], "Ёж");
    }
}
