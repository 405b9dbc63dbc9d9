use std::fs::File;
use std::time::Duration;

use facade_tests::{Project, until};

use super::desk;

#[test]
fn passing_scenarios_are_counted_with_what_they_cover() {
    let project = desk();
    project.test().says("3 scenarios passed, 0 failed").says("coverage: 2/3 tools, 1/1 outcomes, 0/1 rules");
    let some = project.facade(["test", "--name", "IS READ", "--uncovered"]).succeeds().says("1 scenario passed");
    some.says("no scenario covers the rule `ticket.team != 'legal'` of `get_ticket`").says("0/1 outcomes");
    project.facade(["test", "--name", "nothing"]).exits(2).says("no scenario has `nothing` in its name");
}

#[test]
fn each_kind_of_expectation_can_fail_and_shows_wanted_beside_got() {
    const GET: &str = r#"call: get_ticket, with: { id: "7" }"#;
    const DELETE: &str = r#"call: delete_ticket, with: { id: "7", idempotency_key: k }"#;
    let cases = [
        (format!("steps: {{ {GET}, result: {{ cost: '1.1' }} }}"), r#"result.cost: wanted "1.1", got "1.10""#),
        (format!("steps: {{ {GET}, error: {{ code: not_found }} }}"), "wanted an error, got the result"),
        (format!("steps: {{ {DELETE} }}"), r#"wanted a result, got the error {"code":"not_confirmed""#),
        (format!("steps: {{ {DELETE}, error: {{ effect: applied }} }}"), r#"wanted "applied", got "none""#),
        (format!("steps: {{ {GET}, says: scanner }}"), "wanted it to say `scanner`"),
        (format!("steps: {{ {DELETE}, confirm: accept, asks: [] }}"), r#"got ["Delete ticket 7?"]"#),
        (format!("never: Принтер, steps: {{ {GET} }}"), "`Принтер` is in the answer"),
        (format!("env: {{ DESK_TOKEN: Принтер }}, steps: {{ {GET} }}"), "`Принтер` is in the answer"),
        (format!("steps: {{ {GET} }}, sent: {{ request: GET /tickets/7, times: 2 }}"), "wanted 2, got 1"),
        (format!("steps: {{ {GET} }}, sent: {{ request: GET /tickets/8 }}"), "was never requested"),
        (
            format!("steps: {{ {GET} }}, sent: {{ request: GET /tickets/7, query: {{ a: b }} }}"),
            r#"wanted "b", got none"#,
        ),
        (format!("steps: {{ {GET} }}, sent: {{ request: GET /tickets/7, json: 1 }}"), "json: wanted 1, got null"),
        (
            format!(
                "upstream: {{ GET /tickets/7: {{ status: 302, headers: {{ Location: other/a }} }} }}, steps: {{ {GET} }}"
            ),
            "no route has a reply for `GET /api/tickets/other/a`",
        ),
        (
            format!("upstream: {{ GET /tickets/7: {{ json: {{ team: a }} }} }}, steps: {{ {GET} }}"),
            "the last cause in the server's log",
        ),
        (
            format!(
                "upstream: {{ GET /tickets/7: {{ status: 404, delay: 20ms }} }}, steps: {{ {GET}, error: {{}}, within: 1ms }}"
            ),
            "wanted 1ms at most",
        ),
    ];
    let project = desk();
    let defaults = project.read("scenarios.yaml").split("scenarios:").next().unwrap().to_owned() + "scenarios:\n";
    let lines = cases.iter().enumerate().map(|(index, (keys, _))| format!("  - {{ name: <{index}>, {keys} }}\n"));
    project.write("scenarios.yaml", defaults.clone() + &lines.collect::<String>());

    let report = project.facade(["test", "--format", "json", "--junit", "out/junit.xml"]).exits(1).json();
    assert_eq!(report["failed"], cases.len());
    for (index, (finding, (_, words))) in report["findings"].as_array().unwrap().iter().zip(&cases).enumerate() {
        let text = format!("{} {}", finding["message"].as_str().unwrap(), finding["hints"]);
        assert!(text.starts_with(&format!("<{index}>: ")) && text.contains(words), "{text}\nlacks {words}");
        assert_eq!(finding["line"], defaults.lines().count() + index + 1, "{text}");
    }
    let junit = project.read("out/junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(junit.root_element().attribute("failures"), Some(cases.len().to_string().as_str()));
    let first = junit.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(first.parent().unwrap().attribute("name"), Some("<0>"));
    assert!(first.attribute("message").unwrap().ends_with(cases[0].1));
}

#[test]
fn a_bad_scenario_file_gets_all_its_errors_with_their_places() {
    let faults = [
        ("  - { name: a, steps: { call: get_tiket } }", "did you mean `get_ticket`?"),
        ("  - { name: a, steps: { call: echo, with: { txt: a } } }", "`echo` has no argument `txt`"),
        ("  - { name: a, steps: { call: echo, result: { size: 1 } } }", "`echo` has no output `size`"),
        ("  - { name: a, steps: { call: echo, error: { code: notfound } } }", "did you mean `not_found`?"),
        ("  - { name: a, steps: { call: echo, reslt: {} } }", "unknown key `reslt`"),
        ("  - { name: a, steps: { call: echo, result: {}, error: {} } }", "not both"),
        ("  - { name: a, steps: { call: echo, together: 0 } }", "expected 1 to 256"),
        ("  - { name: a, steps: [] }", "has no steps"),
        ("  - { name: a, steps: { call: echo, upstream: { /a: {} } } }", "a method and a path"),
        ("  - { name: a, steps: { call: echo, upstream: { GET /a: { status: 99 } } } }", "between 200 and 599"),
        ("  - { name: a, steps: { call: echo, upstream: { GET /a: { text: 発, charset: koi8-r } } } }", "KOI8-R lacks"),
        ("  - { name: a, steps: { call: echo, upstream: { GET /a: { text: a, repeat: 999999999 } } } }", "256 MiB"),
    ];
    let project = desk().with("scenarios.yaml", format!("scenarios:\n{}", faults.map(|(line, _)| line).join("\n")));
    let report = project.facade(["test", "--format", "json"]).exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), faults.len(), "{report:#}");
    for (index, (finding, (_, words))) in findings.iter().zip(faults).enumerate() {
        assert!(finding["line"] == index + 2 && finding.to_string().contains(words), "{finding}\nlacks {words}");
    }
    project.write("scenarios.yaml", "");
    project.facade(["test"]).exits(2).says("there are no scenarios");
}

#[test]
fn old_scenarios_run_on_the_new_spec() {
    let project = Project::empty();
    project.commit();
    let desk = desk();
    project.write("desk/facade.yaml", desk.read("facade.yaml"));
    project.facade(["test", "desk", "--against", "HEAD"]).succeeds().says("no scenarios at HEAD");
    project.write("desk/scenarios.yaml", desk.read("scenarios.yaml").replace(r#"cost: "1.10""#, r#"cost: "1.1""#));
    project.commit();
    project.write("desk/scenarios.yaml", desk.read("scenarios.yaml"));
    project.facade(["test", "desk"]).succeeds();
    project.facade(["test", "desk", "--against", "HEAD"]).exits(1).says(r#"wanted "1.1", got "1.10""#);
    project.facade(["test", "desk", "--against", "nowhere"]).exits(2).says("git knows no commit `nowhere`");
    project.edit("desk/facade.yaml", "  get_ticket:", "  read_ticket:");
    let renamed = project.facade(["test", "desk", "--against", "HEAD"]).exits(1);
    renamed.says("the spec has no tool `get_ticket`").says("1 scenario passed, 2 failed");
}

#[test]
fn calls_to_one_path_are_told_apart_by_their_bodies() {
    let spec = "
facade: 1
name: stock
version: 1.0.0
upstreams: { rpc: { url: '{{ env.URL }}' } }
tools:
  get_stock:
    description: What is there, and what is ordered.
    effect: read
    calls:
      held: { post: /rpc, safe: true, json: { method: stock.held }, returns: integer, outcomes: { status: 404, is: absent } }
      due: { post: /rpc, safe: true, json: { method: stock.due }, returns: integer, outcomes: { status: 404, is: absent } }
    output: { held: held, due: due }
";
    let scenarios = "
scenarios:
  name: Nothing is due
  upstream: { POST /rpc containing stock.held: { json: 3 }, POST /rpc containing stock.due: { status: 404 } }
  steps: { call: get_stock, result: { held: 3, due: null } }
  sent: { request: POST /rpc containing stock.due, times: 1 }
";
    let project = Project::empty().with("facade.yaml", spec).with("scenarios.yaml", scenarios);
    project.facade(["test"]).succeeds().says("1/2 outcomes");
    project.edit("facade.yaml", "stock.due", "stock.coming");
    project.facade(["test"]).exits(1).says(r#"the body was {"method":"stock.coming"}"#);
}

#[test]
fn a_watch_runs_again_after_each_save_and_outlives_errors() {
    let (project, output) = (desk(), Project::empty());
    let log = File::create(output.path().join("log")).unwrap();
    let mut watch = project.command(["test", "--watch"]).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let runs = |count| until(Duration::from_secs(120), || output.read("log").matches("Watching").count() >= count);
    let edits = [("facade.yaml", "ticket.title", "ticket.titel"), ("facade.yaml", "ticket.titel", "ticket.title")];
    let edits = edits.into_iter().chain([("scenarios.yaml", "code: not_found", "code: rejected")]);
    let mut went_on = runs(1);
    for (index, (file, old, new)) in edits.enumerate() {
        project.edit(file, old, new);
        went_on = went_on && runs(index + 2);
    }
    watch.kill().unwrap();
    watch.wait().unwrap();
    let log = output.read("log");
    let wanted = ["3 scenarios passed", "did you mean `title`?", "3 scenarios passed", "2 scenarios passed, 1 failed"];
    assert!(went_on && log.split("Watching").zip(wanted).all(|(run, words)| run.contains(words)), "{log}");
}
