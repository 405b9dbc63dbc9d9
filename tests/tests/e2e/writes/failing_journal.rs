//! A journal that cannot be used: no write is sent, the error says so, and nothing recorded is lost.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};
use std::time::Duration;

use facade_tests::ledger::Fate;
use facade_tests::postgres::{Postgres, psql};
use facade_tests::rig::{Rig, to};
use facade_tests::{Client, free_port, run, until};
use serde_json::json;

use super::{fails, output, pay};

const PATIENCE: Duration = Duration::from_secs(30);

/// The effect is `unknown` if the journal cannot even say whether the key was used before.
#[track_caller]
fn sends_nothing(rig: &Rig, server: &Client, effect: &str, logged: &str) {
    let before = rig.counts();
    let error = fails(pay(server, "pay", "new"), "unavailable", effect);
    assert!(error["message"].to_string().contains("journal"), "{error}");
    assert!(until(PATIENCE, || server.log().contains(logged)), "the log lacks {logged:?}: {}", server.log());
    assert_eq!(rig.counts(), before);
}

/// Leaves one finished entry, and no server.
fn record_one(rig: &Rig) {
    let server = rig.server();
    output(pay(&server, "pay_directly", "old"));
    server.close();
    if rig.file().is_some() {
        rig.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    }
}

#[track_caller]
fn works_again(server: &Client) {
    assert_eq!(output(pay(server, "pay_directly", "old")), json!({ "id": 0, "replayed": true }));
    assert!(until(PATIENCE, || pay(server, "pay", "new").result()["id"] == 1));
}

#[test]
fn a_locked_journal() {
    Rig::on_both_stores(|rig| {
        record_one(rig);
        let server = rig.server();
        if let Some(file) = rig.file() {
            let other = rusqlite::Connection::open(file).unwrap();
            other.execute_batch("BEGIN IMMEDIATE").unwrap();
            sends_nothing(rig, &server, "none", "journal");
        } else {
            let mut other = psql(&rig.store).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            writeln!(other.stdin.as_ref().unwrap(), "BEGIN; LOCK facade_journal IN EXCLUSIVE MODE; SELECT 1;").unwrap();
            BufReader::new(other.stdout.take().unwrap()).lines().next();
            sends_nothing(rig, &server, "none", "journal");
            other.wait().unwrap();
        }
        works_again(&server);
    });
}

#[test]
fn a_read_only_journal() {
    Rig::on_both_stores(|rig| {
        record_one(rig);
        // Permissions do not stop root. An unknown version of the file's format makes SQLite only read it.
        let set_write_version = |version| {
            if let Some(file) = rig.file() {
                let mut bytes = fs::read(&file).unwrap();
                bytes[18] = version;
                fs::write(file, bytes).unwrap();
            }
        };
        set_write_version(3);
        let options = if rig.file().is_some() { "" } else { "%20-cdefault_transaction_read_only%3Don" };
        let server = rig.server_with("FACADE_STORE", &format!("{}{options}", rig.store));
        sends_nothing(rig, &server, "none", "read");
        assert_eq!(output(pay(&server, "pay_directly", "old"))["replayed"], true);
        server.kill();
        set_write_version(2);
        works_again(&rig.server());
    });
}

#[test]
fn a_full_disk() {
    let rig = Rig::sqlite();
    record_one(&rig);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 128; exec "$0""#]);
    let server = Client::start(rig.command_under(limited)).unwrap();
    let mut acknowledged = Vec::new();
    for payee in (0..100).map(|number| format!("p{number}")) {
        match pay(&server, "pay", &payee) {
            answer if answer.error()["effect"] == "none" => break,
            answer if answer.is_error() => drop(fails(answer, "unavailable", "applied")),
            _ => acknowledged.push(payee),
        }
    }
    sends_nothing(&rig, &server, "none", "disk");
    server.kill();
    let server = rig.server();
    assert!(!acknowledged.is_empty());
    assert!(acknowledged.iter().all(|payee| output(pay(&server, "pay", payee))["replayed"] == true));
}

#[test]
fn a_file_that_is_no_journal_is_left_alone() {
    let rig = Rig::sqlite();
    record_one(&rig);
    let (file, whole) = (rig.file().unwrap(), fs::read(rig.file().unwrap()).unwrap());
    let overwritten = [&whole[..4096], &vec![0xa5; whole.len() - 4096]].concat();
    for damaged in [b"order,payee\n".repeat(400), whole[..whole.len() / 2].to_vec(), overwritten] {
        fs::write(&file, &damaged).unwrap();
        sends_nothing(&rig, &rig.server(), "unknown", "database");
        assert!(fs::read(&file).unwrap() == damaged);
    }
    let folder = format!("sqlite:{}", rig.folder.path().display());
    sends_nothing(&rig, &rig.server_with("FACADE_STORE", &folder), "unknown", "unable to open");
}

#[test]
fn a_file_that_is_removed_under_a_server_is_not_taken_for_durable() {
    let rig = Rig::sqlite();
    let (server, file) = (rig.server(), rig.file().unwrap());
    output(pay(&server, "pay_directly", "old"));
    fs::remove_file(&file).unwrap();
    sends_nothing(&rig, &server, "unknown", "removed or replaced");
    assert!(!file.exists());
}

#[test]
fn a_damaged_entry_is_not_taken_for_a_free_key() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        output(pay(&server, "pay", "new"));
        rig.sql("UPDATE facade_journal SET entry = substr(entry, 1, 40)");
        sends_nothing(rig, &server, "unknown", "damaged");
        output(pay(&server, "pay", "other"));
    });
}

#[test]
fn a_newer_schema_is_refused_untouched() {
    Rig::on_both_stores(|rig| {
        record_one(rig);
        rig.sql("UPDATE facade_schema SET version = 99");
        let contents = || (rig.sql("SELECT entry FROM facade_journal"), rig.file().map(|file| fs::read(file).unwrap()));
        let before = contents();
        sends_nothing(rig, &rig.server(), "unknown", "version 99");
        rig.journal(&["list"]).exits(2).says("version 99");
        assert!(contents() == before);
    });
}

#[test]
fn postgres_that_is_down_or_goes_down_in_mid_write() {
    let mut postgres = Postgres::start();
    let rig = Rig::postgres(&postgres);
    record_one(&rig);
    let server = rig.server();
    postgres.crash();
    sends_nothing(&rig, &server, "unknown", "refused");
    output(server.call("list_payments", json!({})).unwrap());
    postgres.resume();
    works_again(&server);

    rig.ledger.script([Fate::slow(Duration::from_millis(300))]);
    let call = server.begin("pay_directly", to("ann"));
    rig.await_requests(3);
    postgres.crash();
    std::thread::sleep(Duration::from_millis(400));
    postgres.resume();
    assert_eq!(output(call.answer(PATIENCE).unwrap())["id"], 2);
    assert_eq!(output(pay(&rig.server(), "pay_directly", "ann"))["replayed"], true);

    // The same server, now with TLS.
    postgres.crash();
    let (data, owner) = (postgres.data(), fs::metadata(postgres.data()).unwrap());
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout server.key -out server.crt \
        -subj /CN=journal -addext subjectAltName=IP:127.0.0.1";
    run(Command::new("openssl").current_dir(&data).args(certify.split_whitespace())).succeeds();
    std::os::unix::fs::chown(data.join("server.key"), Some(owner.uid()), None).unwrap();
    fs::write(data.join("postgresql.auto.conf"), "ssl = on").unwrap();
    fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
    postgres.resume();
    let with = |options: &str| rig.server_with("FACADE_STORE", &format!("{}&{options}", rig.store));
    sends_nothing(&rig, &with("sslmode=require"), "unknown", "sslrootcert");
    works_again(&with(&format!("sslmode=verify-full&sslrootcert={}/server.crt", data.display())));
}

#[test]
fn a_wrong_setting_is_named_without_its_password() {
    let rig = Rig::sqlite();
    let down = format!("postgres://facade:hunter2@127.0.0.1:{}/facade", free_port());
    let server = rig.server_with("FACADE_STORE", &down);
    sends_nothing(&rig, &server, "unknown", "postgres://127.0.0.1");
    assert!(!server.close().contains("hunter2"));
    for store in ["journal.db", "sqlite:", "sqlite::memory:", "mysql://a:hunter2@b/c", "postgres://a:hunter2@b:x/c"] {
        let checked = run(rig.command().env("FACADE_STORE", store).arg("--check-config"));
        assert_ne!(checked.status, 0, "{store}");
        checked.says("FACADE_STORE").omits("hunter2");
    }
    let exposed = ["--check-config", "--http", "0.0.0.0:8080", "--no-auth"];
    run(rig.command().args(exposed)).succeeds();
    assert_ne!(run(rig.command().env_remove("FACADE_STORE").args(exposed)).says("FACADE_STORE").status, 0);
}

#[test]
fn the_default_journal_is_private_to_its_owner() {
    let rig = Rig::sqlite();
    let server = rig.server_with("FACADE_STORE", "");
    output(pay(&server, "pay_and_check", "ann"));
    let folder = rig.folder.path().join("facade");
    let mode = |name| fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        ["", "journal.db", "journal.db-wal", "journal.db-shm", "secret"].map(mode),
        [0o700, 0o600, 0o600, 0o600, 0o600]
    );
    let log = String::from_utf8_lossy(&fs::read(folder.join("journal.db-wal")).unwrap()).into_owned();
    assert!(log.contains("key-ann") && !log.contains(facade_tests::ledger::TOKEN));
}
