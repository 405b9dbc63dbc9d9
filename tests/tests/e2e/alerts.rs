//! `examples/alerts` on a real Alertmanager, through official clients.

use std::fs::File;
use std::process::{Child, Command};
use std::time::Duration;

use facade_tests::clients::{Official, Sdk, Target};
use facade_tests::{Project, Served, run, until};
use serde_json::{Value, json};

const CONFIGURATION: &str = "
route: { receiver: none }
receivers: [{ name: none }]
inhibit_rules: [{ source_matchers: [alertname=SiteDown], target_matchers: [alertname=SlowPages] }]
";

struct Alertmanager {
    process: Child,
    url: String,
    folder: Project,
}

impl Alertmanager {
    fn start() -> Self {
        let folder = Project::empty().with("alertmanager.yml", CONFIGURATION);
        let process = Command::new("prometheus-alertmanager")
            .current_dir(folder.path())
            .args(["--config.file=alertmanager.yml", "--storage.path=data", "--web.listen-address=127.0.0.1:0"])
            // By default it would look for peers on every address.
            .arg("--cluster.listen-address=")
            .stderr(File::create(folder.path().join("log")).unwrap())
            .spawn();
        let process = process.expect("Alertmanager should start: run .ci/setup/alertmanager.sh");
        let mut started = Self { process, url: String::new(), folder };
        let log = || started.folder.read("log");
        let address = || Some(log().split_once("Listening on\" address=")?.1.split_once('\n')?.0.to_owned());
        assert!(until(Duration::from_secs(60), || address().is_some()), "{}", log());
        started.url = format!("http://{}", address().unwrap());
        started
    }

    fn post(&self, path: &str, body: &Value) {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--fail-with-body", "--noproxy", "*", "--header", "Content-Type: application/json"]);
        run(curl.args(["--data", &body.to_string(), &format!("{}/api/v2/{path}", self.url)])).succeeds();
    }

    fn silence(&self, alert: &str, until: &str, by: &str) {
        let matchers = json!([{"name": "alertname", "value": alert, "isRegex": false}]);
        let (from, comment) = ("2020-01-01T00:00:00Z", format!("{by} knows"));
        self.post(
            "silences",
            &json!({"matchers": matchers, "startsAt": from, "endsAt": until, "createdBy": by, "comment": comment}),
        );
    }
}

impl Drop for Alertmanager {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn alert(name: &str, team: &str, severity: &str) -> Value {
    json!({
        "labels": {"alertname": name, "team": team, "severity": severity},
        "annotations": {"summary": format!("{name} é"), "runbook": "not for agents"},
        "startsAt": "2026-10-28T12:00:00+03:00",
    })
}

#[test]
fn a_team_learns_what_is_firing_and_what_is_muted_until_when() {
    let alertmanager = Alertmanager::start();
    alertmanager.silence("BackupLate", "2090-01-02T00:00:00Z", "storage");
    alertmanager.silence("BackupLate", "2090-01-01T00:00:00Z", "on-call");
    alertmanager.silence("OfNoOne", "2095-01-01T00:00:00Z", "web");
    let ours = [("DiskFilling", "warning"), ("SiteDown", "page"), ("BackupLate", "warning"), ("SlowPages", "info")];
    alertmanager.post("alerts", &ours.map(|(name, severity)| alert(name, "ops", severity)).into_iter().collect());
    alertmanager.post("alerts", &json!([alert("CartEmpty", "web", "page")]));

    let firing = |name: &str, severity: &str| json!({"name": name, "instance": null, "severity": severity, "summary": format!("{name} é"), "since": "2026-10-28T09:00:00Z"});
    let silenced = json!({"name": "BackupLate", "instance": null, "inhibited": false, "until": "2090-01-02T00:00:00Z",
        "by": "storage", "reason": "storage knows"});
    let inhibited =
        json!({"name": "SlowPages", "instance": null, "inhibited": true, "until": null, "by": null, "reason": null});
    let expected = json!({
        "team": "ops",
        "firing": {"items": [firing("SiteDown", "critical"), firing("DiskFilling", "warning")], "has_more": false, "total": 2},
        "muted": {"items": [silenced, inhibited], "has_more": false, "total": 2},
    });

    let project = Project::copy("examples/alerts");
    let binary = project.build();
    let server = || {
        let mut server = Command::new(&binary);
        server.env("ALERTMANAGER_URL", &alertmanager.url).env("NO_PROXY", "127.0.0.1");
        server
    };
    let served = Served::start(&mut server());
    for mut client in [Sdk::TypeScript1, Sdk::Python2].map(Official::start) {
        for target in [Target::Stdio(&server()), Target::Http { url: &served.url(), token: None }] {
            client.connect(target);
            assert_eq!(client.output("get_team_alerts", json!({"team": "ops"})), expected, "{target:?}");
            assert_eq!(client.output("get_team_alerts", json!({"team": "none"}))["firing"]["total"], 0);
            assert_eq!(client.error("get_team_alerts", json!({"team": "ops\",a=\""}))["code"], "invalid_input");
        }
    }
}

#[test]
fn its_scenarios_pass() {
    Project::copy("examples/alerts").test();
}
