//! The official clients, over both transports and in both eras of the protocol.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use facade_cli::launch::pairs;
use facade_cli::mock::Wiring;
use facade_spec::scenario::{self, Scenario, Step, Suite};
use facade_spec::{Disk, ir};
use facade_tests::clients::{Official, Sdk, Target, node};
use facade_tests::{Mock, Project, Served, root, run};
use serde_json::{Value, json};

use super::{Depot, KEY, ROUTES, set_caller, with_each};

/// One test for all, since starting the clients is what takes time.
#[test]
fn the_clients_call_the_examples_and_confirm_a_destructive_tool() {
    let examples = Example::all();
    with_each(&Sdk::ALL, |sdk, client| {
        confirm_and_decline(sdk, client);
        examples.iter().for_each(|example| example.call_tools(client));
    });
}

#[test]
fn the_inspector_finds_nothing_in_the_examples() {
    for (example, era) in Example::all().iter().zip(["modern", "legacy"].iter().cycle()) {
        let (mock, scratch) = (Mock::start().unwrap(), tempfile::tempdir().unwrap());
        let served = Served::start(&mut example.server(&mock, scratch.path()));
        let mut inspector = node("node_modules/.bin/mcp-inspector");
        inspector.args(["--cli", &served.url(), "--protocol-era", era, "--method", "tools/list", "--strict"]);
        let listed = run(inspector.env("HOME", scratch.path())).succeeds();
        assert_eq!(listed.stderr, "", "{}", example.spec.name);
        assert_eq!(listed.json()["tools"].as_array().unwrap().len(), example.spec.tools.len());
    }
}

fn on_both_transports(server: &mut Command, mut test: impl FnMut(&str, Target<'_>)) {
    test("stdio", Target::Stdio(server));
    let served = Served::start(server);
    test("http", Target::Http { url: &served.url(), token: Some(KEY) });
}

fn confirm_and_decline(sdk: Sdk, client: &mut Official) {
    let depot = Depot::new();
    on_both_transports(&mut depot.server_with_caller(), |transport, target| {
        let deletes = || depot.upstream.exchanges().iter().filter(|sent| sent.request.method == "DELETE").count();
        let arguments = json!({"parcel_id": "P-1", "idempotency_key": transport});
        depot.upstream.reset();
        depot.upstream.script_yaml(ROUTES).unwrap();

        client.can_ask = false;
        client.connect(target);
        assert_eq!(client.error("discard_parcel", arguments.clone())["code"], "not_confirmed");

        (client.can_ask, client.accepts) = (true, false);
        client.connect(target);
        assert_eq!(client.error("discard_parcel", arguments.clone())["code"], "not_confirmed");
        assert_eq!((client.questions.len(), deletes()), (1, 0), "{sdk:?} on {transport}");

        client.accepts = true;
        assert_eq!(client.output("discard_parcel", arguments.clone()), json!({"parcel_id": "P-1", "replayed": false}));
        assert_eq!(client.questions, ["Destroy parcel P-1?"]);
        assert_eq!(client.output("discard_parcel", arguments)["replayed"], true);
        assert_eq!((client.questions.len(), deletes()), (0, 1), "{sdk:?} on {transport}");
        client.disconnect();
    });
}

/// An example's server, and the scenarios that say what its upstreams reply.
struct Example {
    _project: Project,
    binary: PathBuf,
    spec: ir::Spec,
    suites: Vec<Suite>,
}

impl Example {
    fn all() -> Vec<Self> {
        let folders = fs::read_dir(root().join("examples")).unwrap().map(|entry| entry.unwrap().path());
        let examples: Vec<_> = folders.filter_map(Self::with_scenarios).collect();
        assert!(!examples.is_empty());
        examples
    }

    fn with_scenarios(folder: PathBuf) -> Option<Self> {
        let file = folder.join("facade.yaml");
        let mut checked = facade_spec::check(&Disk, &file);
        let suites = scenario::read(&Disk, &file, &mut checked.sources, &mut Vec::new());
        let project = (!suites.is_empty()).then(|| Project::copy(folder.to_str().unwrap()))?;
        Some(Self { binary: project.build(), _project: project, spec: checked.spec, suites })
    }

    /// For each tool, the first scenario that begins with its success, and the first that begins with its error.
    fn cases(&self) -> Vec<(&Suite, &Scenario, &Step)> {
        let all = self.suites.iter().flat_map(|suite| suite.scenarios().iter().map(move |scenario| (suite, scenario)));
        let plain = all.filter_map(|(suite, scenario)| {
            let step = scenario.steps.first()?;
            let same_server = scenario.env.is_none() && scenario.caller.is_none() && step.caller.is_none();
            let one_call = step.together.is_none() && step.interrupted_at().is_none() && step.within.is_none();
            (same_server && one_call && (step.result.is_some() || step.error.is_some()))
                .then_some((suite, scenario, step))
        });
        let mut cases: Vec<_> = plain.collect();
        cases.sort_by_key(|(_, _, step)| (step.error.is_some(), step.call.as_str()));
        cases.dedup_by_key(|(_, _, step)| (step.error.is_some(), step.call.as_str()));
        cases
    }

    fn server(&self, mock: &Mock, scratch: &Path) -> Command {
        let given: Vec<_> = self.suites[0].defaults.iter().flat_map(|defaults| pairs(&defaults.env)).collect();
        let (wiring, mut server) = (Wiring::new(&mut self.spec.clone()), Command::new(&self.binary));
        wiring.apply(&mut server, &wiring.variables(mock, &given), scratch);
        server.env("FACADE_LOG_LEVEL", "info");
        server
    }

    fn call_tools(&self, client: &mut Official) {
        let (mock, scratch, cases) = (Mock::start().unwrap(), tempfile::tempdir().unwrap(), self.cases());
        let (mut server, (suite, scenario, step)) = (self.server(&mock, scratch.path()), cases[0]);
        let claims = suite.caller(scenario, step).map_or(json!({"sub": "u-1"}), |claims| claims.value());
        set_caller(&mut server, &claims, scratch.path());

        on_both_transports(&mut server, |transport, target| {
            let tools = client.connect(target);
            assert_eq!(tools.len(), self.spec.tools.len(), "{}", self.spec.name);
            for tool in &tools {
                let error = client.error(tool["name"].as_str().unwrap(), json!({"no_such_argument": 1}));
                assert_eq!(error["code"], "invalid_input");
            }
            for (index, &(suite, scenario, step)) in cases.iter().enumerate() {
                mock.reset();
                suite.routes(scenario).chain(&step.upstream).for_each(|routes| mock.script(routes));
                let mut arguments = step.with.as_ref().map_or(json!({}), |arguments| arguments.0.value());
                if let Some(key) = arguments.get_mut("idempotency_key") {
                    *key = format!("{transport}-{index}").into();
                }
                client.accepts = step.confirm == Some(scenario::Decision::Accept);
                let (found, wanted) = match &step.error {
                    Some(error) => (client.error(&step.call, arguments), error),
                    None => (client.output(&step.call, arguments), step.result.as_ref().unwrap()),
                };
                assert!(has(&found, &wanted.0.value()), "{}: {found}", scenario.name);
            }
            client.disconnect();
        });
    }
}

fn has(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(_), Value::Object(wanted)) => wanted.iter().all(|(name, wanted)| has(&found[name], wanted)),
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(found, wanted)| has(found, wanted))
        }
        _ => found == wanted || found.as_f64().is_some_and(|number| Some(number) == wanted.as_f64()),
    }
}
