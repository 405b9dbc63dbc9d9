//! The writes of `examples/forge`, on a live Gitea.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use facade_tests::clients::{Official, Sdk, Target};
use facade_tests::{Client, Gitea, Project};
use serde_json::json;

use super::{fails, output};

const ISSUES: &str = "/repos/demo/shop/issues";

/// Passes every request on to `url`. While `drops` is set, it closes a connection in place of passing on its reply.
fn proxy(url: &str, drops: Arc<AtomicBool>) -> String {
    let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), url.replace("http://", ""));
    let own_url = format!("http://{}", listener.local_addr().unwrap());
    let relay = move |mut client: TcpStream| -> io::Result<()> {
        let mut server = TcpStream::connect(&target)?;
        let (mut from, mut to, drops) = (client.try_clone()?, server.try_clone()?, drops.clone());
        thread::spawn(move || io::copy(&mut from, &mut to));
        thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = server.read(&mut buffer)
                && !drops.load(SeqCst)
                && client.write_all(&buffer[..length]).is_ok()
            {}
            client.shutdown(Shutdown::Both)
        });
        Ok(())
    };
    thread::spawn(move || listener.incoming().try_for_each(|client| relay(client?)));
    own_url
}

#[test]
fn a_lost_reply_files_one_issue_and_only_a_yes_deletes_one() {
    let (gitea, project, drops) = (Gitea::start(), Project::copy("examples/forge"), Arc::new(AtomicBool::new(true)));
    let (binary, url) = (project.build(), proxy(&gitea.url, drops.clone()));
    let command = || {
        let mut command = Command::new(&binary);
        command.envs(gitea.env()).env("GITEA_URL", &url).env("XDG_DATA_HOME", project.path());
        command.env("FACADE_LOG_LEVEL", "error").env("FACADE_NO_AUDIT", "true");
        command
    };
    let issues = || gitea.get(ISSUES).as_array().unwrap().len();

    let server = Client::start(command()).unwrap();
    let filing = json!({ "owner": "demo", "repo": "shop", "title": "No receipt", "idempotency_key": "k" });
    fails(server.call("file_issue", filing.clone()).unwrap(), "outcome_unknown", "unknown");
    drops.store(false, SeqCst);
    assert_eq!(output(server.call("file_issue", filing).unwrap()), json!({ "number": 1, "replayed": true }));
    assert_eq!(issues(), 1);

    for sdk in [Sdk::TypeScript1, Sdk::TypeScript2, Sdk::Python1, Sdk::Python2] {
        let mut client = Official::start(sdk);
        let number = gitea.post(ISSUES, json!({ "title": "Spam" }))["number"].take();
        let deletion = json!({ "owner": "demo", "repo": "shop", "number": number, "idempotency_key": format!("{sdk:?}") });
        client.connect(Target::Stdio(&command()));
        assert_eq!(client.error("delete_issue", deletion.clone())["code"], "not_confirmed");
        assert_eq!(issues(), 2);
        client.accepts = true;
        assert_eq!(client.output("delete_issue", deletion.clone())["replayed"], false);
        assert_eq!(client.questions, [format!("Delete issue {number} of demo/shop, \"Spam\"?")]);
        assert_eq!(client.output("delete_issue", deletion)["replayed"], true);
        assert_eq!(issues(), 1);
    }
}
