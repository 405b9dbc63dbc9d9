//! What a repeat does, after each way that the first call can end.

use std::thread::sleep;
use std::time::Duration;

use facade_tests::ledger::Reply::{Lost, Page, Status};
use facade_tests::ledger::{Fate, Ledger, TOKEN};
use facade_tests::rig::{Rig, key_of, to};
use facade_tests::{Project, free_port, signal, until};
use serde_json::json;

use super::{fails, output, pay, state};

const PATIENCE: Duration = Duration::from_secs(30);

#[test]
fn the_example_passes_its_scenarios() {
    Project::copy("examples/previews").test();
}

#[test]
fn a_repeat_gives_the_first_result_to_the_same_caller_alone() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        assert_eq!(output(pay(&server, "pay", "ann")), json!({ "id": 0, "replayed": false }));
        let other_arguments = json!({ "payee": "bob", "idempotency_key": "key-ann" });
        fails(server.call("pay", other_arguments).unwrap(), "key_reused", "none");
        server.kill();
        assert_eq!(output(pay(&rig.server(), "pay", "ann")), json!({ "id": 0, "replayed": true }));

        let elsewhere = rig.server_with("LEDGER_URL", &Ledger::start().url);
        fails(pay(&elsewhere, "pay", "ann"), "key_reused", "none");
        assert_eq!(rig.counts(), (1, 1));

        for (id, claims) in [(1, r#"{"sub": "u"}"#), (2, r#"{"sub": "u", "iss": "https://other.example"}"#)] {
            let server = rig.server_with("FACADE_CALLER", claims);
            assert_eq!(output(pay(&server, "pay", "ann")), json!({ "id": id, "replayed": false }));
        }
        assert_eq!(output(pay(&rig.server(), "pay_directly", "ann"))["id"], 3);
    });
}

#[test]
fn a_key_is_any_text_up_to_its_limit() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        let with =
            |key: String| server.call("pay_directly", json!({ "payee": "ann", "idempotency_key": key })).unwrap();
        for key in ["ключ".repeat(50), "a\0'; DROP TABLE facade_journal; -- $1 :now".to_owned()] {
            assert_eq!(output(with(key.clone()))["replayed"], false);
            assert_eq!(output(with(key))["replayed"], true);
        }
        assert!(fails(with("k".repeat(201)), "invalid_input", "none")["message"].to_string().contains("200"));
        fails(with(String::new()), "invalid_input", "none");
        assert_eq!(rig.counts(), (2, 2));
    });
}

#[test]
fn a_replay_checks_rights_but_no_other_rule() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        output(pay(&server, "pay", "ann"));
        rig.ledger.books().is_closed = true;
        assert_eq!(output(pay(&server, "pay", "ann"))["replayed"], true);
        fails(pay(&server, "pay", "bob"), "conflict", "none");
        rig.ledger.books().forbids = true;
        assert_eq!(fails(pay(&server, "pay", "ann"), "forbidden", "applied").get("details"), None);
        fails(server.call("pay_status", key_of("ann")).unwrap(), "forbidden", "applied");

        output(pay(&rig.server_with("FACADE_CALLER", r#"{"sub": "u", "scope": "pay"}"#), "pay_in_scope", "ann"));
        let without_scope = rig.server_with("FACADE_CALLER", r#"{"sub": "u"}"#);
        fails(pay(&without_scope, "pay_in_scope", "ann"), "forbidden", "applied");
        fails(pay(&without_scope, "pay_in_scope", "bob"), "forbidden", "none");
    });
}

#[test]
fn duplicates_on_new_servers_wait_for_the_first() {
    Rig::on_both_stores(|rig| {
        rig.ledger.script([Fate::slow(Duration::from_millis(200))]);
        let servers = [(); 4].map(|()| rig.server());
        let calls: Vec<_> =
            servers.iter().cycle().take(16).map(|server| server.begin("pay_directly", to("ann"))).collect();
        let outputs: Vec<_> = calls.into_iter().map(|call| output(call.answer(PATIENCE).unwrap())).collect();
        assert!(outputs.iter().all(|output| output["id"] == 0));
        assert_eq!(outputs.iter().filter(|output| output["replayed"] == false).count(), 1);
        assert_eq!(rig.counts(), (1, 1));
    });
}

#[test]
fn a_write_with_no_readable_answer_is_never_sent_again() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        for (payee, reply) in [("a", Status(504)), ("b", Lost), ("c", Page), ("d", Status(302))] {
            rig.ledger.script([Fate::paid(reply)]);
            assert_eq!(state(&server, "pay_status", payee), "not_started");
            for _ in 0..2 {
                let error = fails(pay(&server, "pay", payee), "outcome_unknown", "unknown");
                assert!(error["message"].to_string().contains("pay_status"));
            }
            assert_eq!(state(&server, "pay_status", payee), "unknown");
        }
        assert_eq!(rig.counts(), (4, 4));
    });
}

#[test]
fn a_write_with_no_effect_frees_its_key() {
    Rig::on_both_stores(|rig| {
        let unreachable = rig.server_with("LEDGER_URL", &format!("http://127.0.0.1:{}", free_port()));
        fails(pay(&unreachable, "pay_directly", "ann"), "unavailable", "none");
        let server = rig.server();
        for (status, code) in [(422, "rejected"), (429, "rate_limited"), (404, "upstream_error")] {
            rig.ledger.script([Fate::unpaid(Status(status))]);
            fails(pay(&server, "pay_directly", "ann"), code, "none");
        }
        let other_arguments = json!({ "payee": "bob", "idempotency_key": "key-ann" });
        assert_eq!(output(server.call("pay_directly", other_arguments).unwrap())["replayed"], false);
        assert_eq!(rig.counts(), (4, 1));
    });
}

#[test]
fn a_write_does_not_go_out_on_a_connection_that_may_be_stale() {
    let rig = Rig { ledger: Ledger::closing_idle_connections(Duration::from_secs(1)), ..Rig::sqlite() };
    let server = rig.server();
    output(server.call("list_payments", json!({})).unwrap());
    sleep(Duration::from_secs(1));
    output(pay(&server, "pay_directly", "ann"));
    assert_eq!(rig.counts(), (1, 1));
}

#[test]
fn a_deduplicated_write_is_sent_again_unchanged_and_under_every_rule() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        rig.ledger.script([Fate::paid(Lost), Fate::unpaid(Status(422)), Fate::unpaid(Status(422))]);
        fails(pay(&server, "pay_deduplicated", "ann"), "outcome_unknown", "unknown");
        fails(pay(&server, "pay_deduplicated", "ann"), "outcome_unknown", "unknown");
        rig.ledger.books().is_closed = true;
        fails(pay(&server, "pay_deduplicated", "ann"), "conflict", "unknown");
        rig.ledger.books().is_closed = false;
        assert_eq!(output(pay(&server, "pay_deduplicated", "ann"))["id"], 0);
        assert_eq!(rig.counts(), (4, 1));
        let requests = &rig.ledger.books().requests;
        assert!(requests.iter().all(|request| *request == requests[0]), "`intent` or `now` moved: {requests:?}");
    });
}

#[test]
fn only_a_resolved_entry_expires() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        output(pay(&server, "pay_and_forget", "ann"));
        output(pay(&server, "pay_and_forget", "cat"));
        rig.ledger.script([Fate::paid(Page)]);
        fails(pay(&server, "pay_and_forget", "bob"), "outcome_unknown", "unknown");
        sleep(Duration::from_millis(1100));
        // The ledger no longer promises to drop a repeat, either.
        fails(pay(&server, "pay_and_forget", "bob"), "outcome_unknown", "unknown");
        assert_eq!(rig.counts(), (3, 3));

        let (next, other_arguments) = (rig.server(), json!({ "payee": "dan", "idempotency_key": "key-ann" }));
        assert_eq!(output(next.call("pay_and_forget", other_arguments).unwrap())["replayed"], false);
        let entries = || rig.sql("SELECT entry FROM facade_journal");
        assert!(until(PATIENCE, || !entries().contains("key-cat")), "it was not swept away");
        assert!(entries().contains("key-bob"));
    });
}

#[test]
fn a_lost_reply_is_recovered_at_once_or_later() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        rig.ledger.script([Fate::paid(Lost); 4]);
        assert_eq!(output(pay(&server, "pay_recovered", "ann")), json!({ "id": 0, "replayed": false }));

        rig.ledger.books().lookups_fail = true;
        for (tool, payee) in [("pay_recovered", "bob"), ("pay_recovered", "cat"), ("pay_if_open", "dan")] {
            fails(pay(&server, tool, payee), "outcome_unknown", "unknown");
        }
        // A payment's own effect may be what breaks a rule, or makes its `when` false.
        rig.ledger.books().lookups_fail = false;
        rig.ledger.books().is_closed = true;
        assert_eq!(output(pay(&server, "pay_recovered", "bob")), json!({ "id": 1, "replayed": true }));
        let status = output(server.call("pay_recovered_status", key_of("cat")).unwrap());
        assert_eq!(status, json!({ "state": "done", "result": { "id": 2, "replayed": true } }));
        assert_eq!(output(pay(&server, "pay_if_open", "dan"))["id"], 3);

        assert_eq!(output(pay(&server, "pay_if_open", "eve")), json!({ "id": null, "replayed": false }));
        rig.ledger.books().is_closed = false;
        assert_eq!(output(pay(&server, "pay_if_open", "eve")), json!({ "id": null, "replayed": true }));
        assert_eq!(rig.counts(), (4, 4));
    });
}

#[test]
fn after_a_crash_a_write_is_sent_anew_only_once_it_has_settled() {
    Rig::on_both_stores(|rig| {
        let (crashing, server) = (rig.server(), rig.server());
        let late = Fate { delay: Duration::from_secs(3), ..Fate::USUAL };
        for (count, payee, fate) in [(1, "late", late), (2, "never", Fate { pays: false, ..late })] {
            rig.ledger.script([fate]);
            crashing.begin("pay_recovered", to(payee));
            rig.await_requests(count);
        }
        crashing.kill();
        assert_eq!(state(&server, "pay_recovered_status", "never"), "in_progress");
        assert!(until(PATIENCE, || state(&server, "pay_recovered_status", "never") == "unknown"));
        fails(pay(&server, "pay_recovered", "never"), "outcome_unknown", "unknown");

        sleep(Duration::from_millis(4100));
        assert_eq!(state(&server, "pay_recovered_status", "never"), "unknown");
        rig.ledger.books().lookups_fail = true;
        fails(pay(&server, "pay_recovered", "never"), "outcome_unknown", "unknown");
        rig.ledger.books().lookups_fail = false;
        rig.ledger.books().is_closed = true;
        fails(pay(&server, "pay_recovered", "never"), "conflict", "unknown");
        assert_eq!(output(pay(&server, "pay_recovered", "late")), json!({ "id": 0, "replayed": true }));
        assert_eq!(rig.counts(), (2, 1));
        rig.ledger.books().is_closed = false;
        assert_eq!(output(pay(&server, "pay_recovered", "never")), json!({ "id": 1, "replayed": false }));
    });
}

#[test]
fn a_server_that_wakes_after_its_lease_changes_nothing() {
    Rig::on_both_stores(|rig| {
        let (paused, server) = (rig.server(), rig.server());
        rig.ledger.script([Fate::slow(Duration::from_secs(1))]);
        let call = paused.begin("pay_with_tip", to("ann"));
        rig.await_requests(1);
        signal(paused.process_id(), "STOP");
        assert!(until(PATIENCE, || !pay(&server, "pay_with_tip", "ann").is_error()));
        let recorded = rig.sql("SELECT entry FROM facade_journal");
        signal(paused.process_id(), "CONT");
        let late = call.answer(PATIENCE).unwrap();
        assert!(late.result()["tip_id"] == 1 || late.error()["effect"] == "applied", "{late:?}");
        assert_eq!(rig.sql("SELECT entry FROM facade_journal"), recorded);
        assert_eq!(rig.counts(), (2, 2));
    });
}

#[test]
fn a_repeat_goes_on_after_the_last_finished_write() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        rig.ledger.script([Fate::USUAL, Fate::unpaid(Status(422))]);
        assert_eq!(fails(pay(&server, "pay_with_tip", "ann"), "rejected", "partial")["details"], json!({ "id": 0 }));
        assert_eq!(state(&server, "pay_with_tip_status", "ann"), "partial");
        let stored = rig.sql("SELECT entry FROM facade_journal");
        assert!(stored.contains(r#""reply""#) && !stored.contains(TOKEN) && !stored.contains(&rig.ledger.url));

        rig.ledger.books().forbids = true;
        assert_eq!(fails(pay(&server, "pay_with_tip", "ann"), "forbidden", "partial").get("details"), None);
        rig.ledger.books().forbids = false;
        rig.ledger.books().is_closed = true;
        rig.ledger.books().lookups_fail = true;
        assert_eq!(
            output(pay(&rig.server(), "pay_with_tip", "ann")),
            json!({ "id": 0, "tip_id": 1, "replayed": false })
        );
        assert_eq!(rig.counts(), (3, 2));
        assert!(!rig.sql("SELECT entry FROM facade_journal").contains(r#""reply""#));
    });
}

#[test]
fn a_failure_after_the_write_keeps_its_id() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        rig.ledger.books().accounts_fail = true;
        assert_eq!(fails(pay(&server, "pay_and_check", "ann"), "upstream_error", "applied")["details"]["id"], 0);
        rig.ledger.books().accounts_fail = false;
        rig.ledger.books().is_closed = true;
        assert_eq!(fails(pay(&server, "pay_and_check", "ann"), "conflict", "applied")["details"]["id"], 0);
        rig.ledger.books().is_closed = false;
        assert_eq!(output(pay(&server, "pay_and_check", "ann")), json!({ "id": 0, "fee": 0, "replayed": true }));
        assert_eq!(rig.counts(), (1, 1));
    });
}

#[test]
fn a_write_that_was_sent_is_recorded_however_the_call_is_stopped() {
    Rig::on_both_stores(|rig| {
        for (id, how) in ["cancel", "end-of-input", "sigterm"].into_iter().enumerate() {
            let server = rig.server_with("FACADE_DRAIN", "0s");
            rig.ledger.script([Fate::slow(Duration::from_millis(200))]);
            let call = server.begin("pay_directly", to(how));
            rig.await_requests(id + 1);
            match how {
                "cancel" => call.cancel(),
                "end-of-input" => drop(server.close()),
                _ => signal(server.process_id(), "TERM"),
            }
            assert_eq!(output(pay(&rig.server(), "pay_directly", how)), json!({ "id": id, "replayed": true }));
        }
    });
}
