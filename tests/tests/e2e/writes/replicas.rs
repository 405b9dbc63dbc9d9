//! Two replicas behind nginx, on one PostgreSQL, are restarted in turn while clients read, page and write.

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use facade_tests::ledger::Fate;
use facade_tests::postgres::Postgres;
use facade_tests::rig::{Rig, to};
use facade_tests::{Served, free_port, terminate, until};
use serde_json::{Value, json};

use super::{output, post};

const PATIENCE: Duration = Duration::from_secs(60);

struct Nginx {
    process: Child,
    url: String,
}

impl Nginx {
    fn start(rig: &Rig, replicas: &[String; 2]) -> Self {
        let (folder, address) = (rig.folder.path(), format!("127.0.0.1:{}", free_port()));
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};"));
        let (temporary, [first, second]) = (temporary.join(" "), replicas);
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; {temporary}
                upstream facade {{ server {first} max_fails=0; server {second} max_fails=0; keepalive 16; }}
                server {{
                    listen {address};
                    location / {{
                        proxy_pass http://facade;
                        proxy_http_version 1.1;
                        proxy_set_header Connection '';
                        proxy_set_header Host $http_host;
                        proxy_buffering off;
                        proxy_next_upstream error non_idempotent;
                    }}
                }}
            }}"
        );
        std::fs::write(folder.join("nginx.conf"), settings).unwrap();
        let mut nginx = Command::new("nginx");
        nginx.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap())).stdin(Stdio::null());
        let process = nginx.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]).spawn();
        let nginx = Self { process: process.expect("run .ci/setup/journal.sh"), url: format!("http://{address}/mcp") };
        assert!(until(PATIENCE, || TcpStream::connect(&address).is_ok()), "nginx did not start");
        nginx
    }

    /// The output of a call. The client never tries again.
    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> Value {
        output(post(&self.url, json!({ "name": tool, "arguments": arguments })))
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        terminate(self.process.id());
        let _ = self.process.wait();
    }
}

#[test]
fn a_rolling_restart_loses_no_call_and_doubles_no_effect() {
    let rig = Rig::postgres(Postgres::shared());
    rig.ledger.books().chance = Some(Box::new(|_| Fate::slow(Duration::from_millis(30))));
    let addresses = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let start =
        |address: &String| Served::start_at(rig.command().env("FACADE_SECRET", "shared by both replicas"), address);
    let mut replicas = addresses.each_ref().map(start);
    let nginx = Nginx::start(&rig, &addresses);
    (0..4).for_each(|number| drop(nginx.call("pay_directly", to(&format!("first-{number}")))));

    let (rounds, is_over, began) = (AtomicUsize::new(0), AtomicBool::new(false), Instant::now());
    let client = || {
        while !is_over.load(SeqCst) && began.elapsed() < PATIENCE * 5 {
            let payee = format!("p{}", rounds.fetch_add(1, SeqCst));
            let first_page = nginx.call("list_payments", json!({}));
            let id = nginx.call("pay_directly", to(&payee))["id"].take();
            let second_page = nginx.call("list_payments", json!({ "cursor": first_page["payments"]["next_cursor"] }));
            assert_eq!(second_page["payments"]["items"], json!([2, 3]));
            assert_eq!(nginx.call("pay_directly", to(&payee)), json!({ "id": id, "replayed": true }));
        }
    };
    std::thread::scope(|scope| {
        let clients = [(); 8].map(|()| scope.spawn(client));
        let let_clients_work = || {
            let enough = rounds.load(SeqCst) + 16;
            until(PATIENCE, || rounds.load(SeqCst) >= enough || clients.iter().any(|client| client.is_finished()));
        };
        for at in [0, 1, 0, 1] {
            let_clients_work();
            replicas[at].stop();
            let_clients_work();
            replicas[at] = start(&addresses[at]);
        }
        let_clients_work();
        is_over.store(true, SeqCst);
    });
    let payments = 4 + rounds.into_inner();
    assert_eq!(rig.counts(), (payments, payments));
    assert!(replicas.iter().all(|replica| replica.log().contains("pay_directly")), "one replica got no call");
}
