//! `facade journal`.

use facade_tests::ledger::Fate;
use facade_tests::ledger::Reply::{Lost, Status};
use facade_tests::rig::{Rig, key_of};
use serde_json::json;

use super::{fails, output, pay, state};

#[test]
fn an_operator_settles_what_is_unknown() {
    Rig::on_both_stores(|rig| {
        let server = rig.server();
        output(pay(&server, "pay", "fine"));
        rig.journal(&["list"]).succeeds().says("0 entries unresolved");
        rig.ledger.script([Fate::paid(Lost), Fate::unpaid(Lost)]);
        let lost = fails(pay(&server, "pay", "ann"), "outcome_unknown", "unknown");
        fails(pay(&server, "pay", "bob"), "outcome_unknown", "unknown");

        rig.journal(&["list"]).exits(1).says("key-ann").says("key-bob").says("unknown").omits("key-fine");
        rig.journal(&["list", "--all", "--tool", "pay_recovered"]).succeeds().omits("key-");
        let shown =
            rig.journal(&["show", lost["correlation_id"].as_str().unwrap(), "--format", "json"]).succeeds().json();
        assert_eq!(shown["intent"], rig.ledger.books().requests[1]["ref"]);
        assert_eq!((&shown["arguments"]["payee"], &shown["expires"]), (&json!("ann"), &json!(null)));

        rig.journal(&["resolve", "key-ann"]).exits(2).says("--happened");
        rig.journal(&["resolve", "key-ann", "--close"]).exits(2).says("say whether it happened");
        rig.journal(&["resolve", "key-fine", "--did-not-happen"]).exits(2).says("is done");
        rig.journal(&["resolve", "key-nobody", "--happened"]).exits(2).says("no entry");
        rig.journal(&["resolve", &shown["id"].as_str().unwrap()[..8], "--happened"]).succeeds();
        rig.journal(&["resolve", "key-bob", "--did-not-happen"]).succeeds();
        rig.journal(&["list"]).succeeds();

        fails(pay(&server, "pay", "ann"), "upstream_error", "applied");
        assert_eq!(
            output(server.call("pay_status", key_of("ann")).unwrap()),
            json!({ "state": "done", "result": null })
        );
        assert_eq!(state(&server, "pay_status", "bob"), "not_started");
        assert_eq!(output(pay(&server, "pay", "bob"))["replayed"], false);
        assert_eq!(rig.counts(), (4, 3));
    });
}

#[test]
fn a_partial_entry_stays_until_it_is_closed() {
    Rig::on_both_stores(|rig| {
        rig.ledger.script([Fate::USUAL, Fate::unpaid(Status(422))]);
        let arguments = json!({ "payee": "ann", "idempotency_key": "\u{1b}[2J" });
        fails(rig.server().call("pay_with_tip", arguments).unwrap(), "rejected", "partial");
        rig.journal(&["list"]).exits(1).says("partial").omits("\u{1b}");
        rig.journal(&["show", "\u{1b}[2J"]).succeeds().says("applied").omits("\u{1b}");
        rig.journal(&["resolve", "\u{1b}[2J", "--close"]).succeeds();
        rig.journal(&["list"]).succeeds();
    });
}

#[test]
fn a_mistyped_path_is_not_taken_for_an_empty_journal() {
    let rig = Rig::sqlite();
    rig.journal(&["list"]).exits(2).says("there is no journal at");
    assert!(!rig.file().unwrap().exists());
}
