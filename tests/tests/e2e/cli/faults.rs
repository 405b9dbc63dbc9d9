use facade_tests::Project;

use super::desk;

#[test]
fn a_sound_spec_keeps_every_promise() {
    let report = desk().facade(["test", "--faults", "--format", "json"]).succeeds().json();
    // Three requests in eight ways, less a wrong type for the reply that has none; three markings; two hostile runs.
    assert_eq!(report["faults"], serde_json::json!({ "kept": 28, "broken": 0, "missed": 0 }));
}

#[test]
fn a_spec_that_breaks_a_promise_is_caught() {
    let project = Project::copy("tests/specs/broken");
    let report = project.facade(["test", "--faults", "--format", "json"]).exits(1).json();
    assert_eq!(report["failed"], 0, "{report:#}");
    let expected = [
        ("leaks_a_body: step 1: when the fields that the spec does not read are marked", "promise 1"),
        ("invents_absence: step 1: when `GET /stock` gets 500", "promise 2"),
        ("splices_an_argument: step 1: when an argument is hostile", "promise 3"),
        ("frees_its_key: step 1: when `POST /orders` gets 500", "promise 4"),
        ("denies_its_effect: step 1: when `PUT /door` gets 500", "promise 5"),
    ];
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), expected.len(), "{report:#}");
    for (finding, (start, promise)) in findings.iter().zip(expected) {
        let is_it = finding["message"].as_str().unwrap().starts_with(start);
        assert!(is_it && finding["hints"].to_string().contains(promise), "{finding}");
    }
    project.facade(["test", "--server", "facade.yaml"]).exits(2).says("could reach a real system");
}

#[cfg(unix)]
#[test]
fn a_server_that_breaks_a_promise_is_caught() {
    use std::os::unix::fs::PermissionsExt;

    let project = desk();
    // The real server, but it takes each key for a new one, and tells callers to stop where they should retry.
    let new_keys = r#"while read -r line; do n=$((n + 1)); printf '%s\n' "$line" | sed "s/key-1/key-$n/"; done"#;
    let bad_advice = r#"while read -r line; do printf '%s\n' "$line" | sed 's/retry/stop/g'; done"#;
    project.write("faulty", format!("#!/bin/sh\n{new_keys} | '{}' | {bad_advice}\n", project.build().display()));
    std::fs::set_permissions(project.path().join("faulty"), PermissionsExt::from_mode(0o755)).unwrap();
    let found = project.facade(["test", "--faults", "--server", "faulty", "--name", "deleted"]).exits(1);
    let found = found.says("1 scenario passed").says("`DELETE /api/tickets/7` is sent again").says("promise 4");
    found.says("`next` does not go with its `code`").says("promise 5");
}
