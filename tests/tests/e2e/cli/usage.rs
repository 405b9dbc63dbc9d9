use facade_tests::{Project, facade, run};

use super::desk;

#[test]
fn the_exit_status_tells_findings_from_wrong_use() {
    let project = desk();
    project.facade(["check"]).succeeds().says("desk 1.0.0: 3 tools");
    project.facade(["check", "nowhere"]).exits(2).says("there is no spec at nowhere");
    project.facade(["check", "--format", "xml"]).exits(2);
    project.edit("facade.yaml", "ticket.title", "ticket.titel");
    for command in [&["check"][..], &["expand"], &["test"], &["run"], &["build", "--out", "x"], &["call", "echo"]] {
        project.facade(command).exits(1).says("facade.yaml:35:23").says("did you mean `title`?");
    }
    project.facade(["check", "--format", "github"]).exits(1).says("::error file=facade.yaml,line=35,col=23,");
    let report = project.facade(["check", "--format", "json"]).exits(1).json();
    assert_eq!((&report["findings"][0]["code"], &report["findings"][0]["line"]), (&"unknown-field".into(), &35.into()));
}

#[test]
fn every_command_has_help() {
    let help = run(facade().arg("--help")).succeeds().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(names.len() > 10, "{help}");
    for name in names {
        run(facade().args([name, "--help"])).succeeds().says(&format!("facade {name}"));
    }
}

#[test]
fn without_cargo_only_compiling_is_refused() {
    let project = desk();
    let bare = |arguments: &[&str]| {
        run(project.command(arguments).env_clear().env("PATH", project.path()).env("FACADE_CACHE", "cache"))
    };
    bare(&["check"]).succeeds();
    bare(&["expand"]).succeeds().says("pub mod get_ticket");
    bare(&["completions", "bash"]).succeeds().says("--print-config");
    bare(&["test"]).exits(2).says("install Rust from https://rustup.rs");
}

#[test]
fn folders_of_the_users_own_are_not_taken_for_a_cache() {
    let project = Project::empty().with("servers/list.txt", "mine");
    run(project.command(["clean"]).env("FACADE_CACHE", ".")).exits(2).says("servers is not part of a cache");
    assert_eq!(project.read("servers/list.txt"), "mine");
}

#[test]
fn a_new_project_has_git_ignore_its_variables_once() {
    let project = Project::empty().with("my shop/.gitignore", ".env\r\n*.log");
    project.facade(["new", "my shop"]).succeeds().says("facade test \"my shop\"");
    assert_eq!(project.read("my shop/.gitignore"), ".env\r\n*.log\n");
    assert!(project.read("my shop/.env").ends_with("\nMY_SHOP_URL=\n"));
}

#[test]
fn editors_get_a_schema_for_each_kind_of_file() {
    let project = Project::empty();
    assert!(project.facade(["schema"]).succeeds().stdout.contains(r#""upstreams": {"#));
    let schema = project.facade(["schema", "scenarios"]).succeeds().json();
    let manual = std::fs::read_to_string(facade_tests::root().join("docs/reference/scenarios.md")).unwrap();
    for section in ["Defaults", "Scenario", "Step", "Sent", "ReplyKeys"].map(|name| &schema["$defs"][name]) {
        assert_eq!(section["additionalProperties"], false);
        for key in section["properties"].as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{key}`")), "the manual lacks `{key}`");
        }
    }
}
