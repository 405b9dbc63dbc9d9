use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use facade_tests::{Client, Project, run, until};
use serde_json::json;

/// More tools than one crate takes, each with a function of the author's.
fn wide_project() -> Project {
    let tool = |number| {
        let keys = "description: A number., effect: read, input: { n: integer }";
        format!("  tool_{number}: {{ {keys}, output: {{ n: scale(n) + {number} * 1 }} }}\n")
    };
    let functions = "rust: functions.rs\nfunctions: { scale: { args: { n: integer }, returns: integer } }";
    let tools: String = (0..17).map(tool).collect();
    let implementation = "use super::*;\nmod factor;\nimpl Functions for Implementation {
        fn scale(n: i64) -> Result<i64, facade_runtime::FunctionError> { Ok(n * factor::FACTOR) }\n}";
    Project::new(&format!("facade: 1\nname: wide\nversion: 1.0.0\n{functions}\ntools:\n{tools}"))
        .with("functions.rs", implementation)
        .with("factor.rs", "pub const FACTOR: i64 = 100;")
}

fn libraries(cache: &Path) -> Vec<(PathBuf, SystemTime)> {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = inside(cache.join("workshops")).flat_map(inside);
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "rlib"));
    files.filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?))).collect()
}

/// One story, since each build in an empty cache costs seconds.
#[test]
fn the_cache_survives_a_kill_and_a_race_and_recompiles_only_what_changed() {
    let project = wide_project();
    let cache = project.path().join("my cache");
    let facade = |arguments: &[&str]| {
        let mut command = project.command(arguments);
        command.env("FACADE_CACHE", &cache);
        command
    };
    let answer = |server: &str, tool: &str| {
        let client = Client::start(Command::new(project.path().join(server))).unwrap();
        assert_eq!(client.tools().unwrap().len(), 17);
        client.call(tool, json!({ "n": 2 })).unwrap().result()["n"].clone()
    };

    let mut killed = facade(&["build", "--out", "never"]).stderr(Stdio::null()).spawn().unwrap();
    until(Duration::from_secs(120), || !libraries(&cache).is_empty());
    killed.kill().unwrap();
    killed.wait().unwrap();
    let runs = std::thread::scope(|scope| {
        ["one", "two"].map(|name| scope.spawn(move || run(&mut facade(&["build", "--out", name])))).map(|it| it.join())
    });
    let runs = runs.map(|run| run.unwrap().succeeds().omits("warning"));
    assert_eq!(runs.iter().filter(|run| run.stderr.contains("Compiling wide")).count(), 1);
    assert_eq!([answer("one", "tool_3"), answer("two", "tool_16")], [203, 216]);

    let before = libraries(&cache);
    project.edit("facade.yaml", "+ 3 * 1", "+ 3 * 2");
    run(&mut facade(&["build", "--out", "one"])).succeeds();
    assert_eq!((before.len(), libraries(&cache).iter().filter(|it| !before.contains(it)).count()), (3, 1));
    assert_eq!(answer("one", "tool_3"), 206);

    project.write("factor.rs", "pub const FACTOR: i64 = \"ten\";");
    run(&mut facade(&["build", "--out", "one"])).exits(1).says("factor.rs:1");
    project.write("factor.rs", "pub const FACTOR: i64 = 10;");
    let whole = Client::start(project.command(["run"])).unwrap();
    assert_eq!(whole.call("tool_3", json!({ "n": 2 })).unwrap().result()["n"], 26);
    assert_eq!(project.facade(["call", "tool_16", "n=2"]).succeeds().json()["n"], 36);

    project.write("my cache/notes.txt", "not Facade's");
    run(&mut facade(&["clean"])).succeeds().says("MiB");
    let mut left: Vec<_> = fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["facade.lock", "notes.txt"]);
}
