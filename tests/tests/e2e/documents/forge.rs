//! `examples/forge` over a live Gitea.

use std::process::Command;
use std::time::Duration;

use facade_tests::{Client, Gitea, Project, run, until};
use serde_json::{Value, json};

const ISSUES: u64 = 250;
const SHOP: &str = "/repos/demo/shop";

fn in_shop(mut arguments: Value) -> Value {
    (arguments["owner"], arguments["repo"]) = (json!("demo"), json!("shop"));
    arguments
}

#[test]
fn the_scenarios_pass() {
    Project::copy("examples/forge").test();
}

#[test]
fn the_tools_answer_from_a_live_gitea() {
    let (gitea, project) = (Gitea::start(), Project::copy("examples/forge"));
    let file = gitea.post(&format!("{SHOP}/contents/basket.txt"), json!({ "content": "YQ==", "new_branch": "basket" }));
    gitea.post(&format!("{SHOP}/pulls"), json!({ "title": "Add a basket", "head": "basket", "base": "main" }));
    for number in 0..ISSUES {
        gitea.post(&format!("{SHOP}/issues"), json!({ "title": format!("Issue {number}") }));
    }

    project.write("served.json", gitea.document());
    project.facade(["impact", "--openapi", "gitea=served.json", "--deny", "changed"]).succeeds().says("6 untouched");
    project.edit("facade.yaml", "gitea.openapi.yaml", "served.json");
    let mut server = Command::new(project.build());
    server.envs(gitea.env()).env("FACADE_STORE", "sqlite:journal.db").env("FACADE_SECRET", "x".repeat(32));
    server.current_dir(project.path());
    let client = Client::start(server).unwrap();
    let call = |tool, arguments| client.call(tool, in_shop(arguments)).unwrap();

    let raw = gitea.get(&format!("{SHOP}/issues/2"));
    assert!(raw["assignees"].is_null() && raw.get("milestone") == Some(&Value::Null));
    let issue = call("get_issue", json!({ "number": 2 })).result().clone();
    assert_eq!(
        [&issue["title"], &issue["milestone"], &issue["assigned_to"]["total"]],
        [&json!("Issue 0"), &Value::Null, &json!(0)]
    );
    assert_eq!(call("get_issue", json!({ "number": 999 })).error()["code"], "not_found");

    // Gitea's pages hold 50, so most of these end in the middle of one.
    let (mut numbers, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = call("list_open_issues", json!({ "limit": 70, "cursor": cursor })).result()["issues"].clone();
        numbers.extend(page["items"].as_array().unwrap().iter().map(|issue| issue["number"].as_u64().unwrap()));
        cursor = page["next_cursor"].clone();
        if cursor.is_null() {
            break;
        }
    }
    numbers.sort();
    assert_eq!(numbers, (2..2 + ISSUES).collect::<Vec<_>>());

    // Gitea looks for conflicts in the background.
    let becomes = |state: &str| {
        let answer = || call("check_pull_request", json!({ "number": 1 })).result().clone();
        assert!(until(Duration::from_secs(30), || answer()["state"] == state), "{state}: {}", answer());
    };
    let review =
        |event| gitea.post(&format!("{SHOP}/pulls/1/reviews?sudo=reviewer"), json!({ "event": event, "body": "." }));
    let status = |state| {
        gitea.post(&format!("{SHOP}/statuses/{}", file["commit"]["sha"].as_str().unwrap()), json!({ "state": state }))
    };
    let reviewer = json!({ "username": "reviewer", "email": "r@example.com", "password": "test-pass-1", "must_change_password": false });
    gitea.post("/admin/users", reviewer);
    becomes("needs_approval");
    review("REQUEST_CHANGES");
    becomes("changes_requested");
    review("APPROVED");
    status("failure");
    becomes("checks_failed");
    status("success");
    becomes("ready");

    let filed = call("file_issue", json!({ "title": "No receipt", "idempotency_key": "k" }));
    assert_eq!(filed.result()["number"], ISSUES + 2);
    run(project.command(["probe"]).envs(gitea.env())).succeeds().omits("Issue 0");
}
