//! A server as a company runs it: with real clients, an issuer, and someone who reads its logs.

mod clients;
mod conformance;
mod sign_in;
mod telemetry;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use facade_tests::clients::{Official, Sdk};
use facade_tests::{Mock, Project, root, run};
use serde_json::{Value, json};

const ROUTES: &str = r"
GET /stock: { json: { COUNT: 3 } }
GET /parcels/P-1: { json: { RECIPIENT: Ярослава } }
GET /parcels/P-2: { status: 404 }
GET /parcels/P-3: { json: { RECIPIENT: [private, words] } }
DELETE /parcels/*: { status: 204 }
";
const UPSTREAM_SECRET: &str = "depot-secret-4471";
const KEY: &str = "a-static-key";

/// The server of `tests/clients/facade.yaml`, with its legacy system.
struct Depot {
    project: Project,
    binary: PathBuf,
    upstream: Mock,
}

impl Depot {
    fn new() -> Self {
        let project = Project::new(&fs::read_to_string(root().join("tests/clients/facade.yaml")).unwrap());
        Self { binary: project.build(), project, upstream: Mock::with_routes(ROUTES).unwrap() }
    }

    /// Nobody signs in to it.
    fn server(&self) -> Command {
        let mut server = Command::new(&self.binary);
        server.env("DEPOT_URL", self.upstream.url()).env("DEPOT_TOKEN", UPSTREAM_SECRET);
        server.env("FACADE_STORE", format!("sqlite:{}", self.project.path().join("journal.db").display()));
        server.env("FACADE_SECRET", "a secret that is long enough for a test");
        server
    }

    /// Its caller may do everything.
    fn server_with_caller(&self) -> Command {
        let mut server = self.server();
        let claims = json!({"sub": "u-1", "scope": "parcels.read parcels.discard", "region": "north"});
        set_caller(&mut server, &claims, self.project.path());
        server
    }
}

/// Makes `claims` those of the caller on stdio, and of [`KEY`] on HTTP.
fn set_caller(server: &mut Command, claims: &Value, folder: &Path) {
    // As the manual says to hash a key.
    let hashed = run(Command::new("sh").args(["-c", r#"printf %s "$0" | sha256sum"#, KEY])).succeeds().stdout;
    let file = folder.join("keys.json");
    fs::write(&file, json!({&hashed[..64]: claims}).to_string()).unwrap();
    server.env("FACADE_CALLER", claims.to_string()).env("FACADE_KEY_FILE", file);
}

/// Runs `test` with each of `sdks`, side by side.
fn with_each(sdks: &[Sdk], test: impl Fn(Sdk, &mut Official) + Sync) {
    thread::scope(|scope| {
        for &sdk in sdks {
            let test = &test;
            scope.spawn(move || test(sdk, &mut Official::start(sdk)));
        }
    });
}
