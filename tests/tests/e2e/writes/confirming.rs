//! `confirm`, in both protocol eras, and what a client cannot do with an approval.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use facade_tests::ledger::Fate;
use facade_tests::ledger::Reply::{Lost, Status};
use facade_tests::rig::{Rig, to};
use facade_tests::{Answer, Client, Hooks, Served};
use serde_json::{Value, json};

use super::{fails, output, pay, post};

const TOOL: &str = "pay_confirmed";

/// Makes a first call as a 2026 client, and gives the state that comes with the question.
#[track_caller]
fn ask(server: &Served, tool: &str, arguments: &Value) -> String {
    question(post(&server.url(), json!({ "name": tool, "arguments": arguments })))
}

#[track_caller]
fn question(Answer(result): Answer) -> String {
    assert_eq!(result["resultType"], "input_required", "{result}");
    result["requestState"].as_str().unwrap().to_owned()
}

fn reply(server: &Served, tool: &str, arguments: &Value, state: &str, action: &str) -> Answer {
    let answers = json!({ "confirm": { "action": action } });
    let params = json!({ "name": tool, "arguments": arguments, "requestState": state, "inputResponses": answers });
    post(&server.url(), params)
}

#[test]
fn an_approval_is_bound_and_serves_once_on_any_replica() {
    Rig::on_both_stores(|rig| {
        let [first, second] = [(); 2].map(|()| Served::start(&mut rig.command()));
        let (ann, state) = (to("ann"), ask(&first, TOOL, &to("ann")));
        let is_refused = |answer| assert_eq!(fails(answer, "not_confirmed", "none")["stage"], "confirm");
        is_refused(reply(&second, TOOL, &ann, &state, "decline"));
        is_refused(reply(&second, TOOL, &ann, &state[1..], "accept"));
        is_refused(reply(&second, TOOL, &ann, "", "accept"));
        is_refused(reply(&second, TOOL, &to("bob"), &state, "accept"));
        let stranger = Served::start(rig.command().env("FACADE_SECRET", "the secret of another server"));
        is_refused(reply(&stranger, TOOL, &ann, &state, "accept"));
        assert_eq!(rig.counts(), (0, 0));

        // The ledger's refusal frees the key, but not the approval.
        rig.ledger.script([Fate::unpaid(Status(422))]);
        fails(reply(&second, TOOL, &ann, &state, "accept"), "rejected", "none");
        is_refused(reply(&first, TOOL, &ann, &state, "accept"));

        // The fee is sent but not shown.
        let state = ask(&first, TOOL, &ann);
        rig.ledger.books().fee = 5;
        let state = question(reply(&second, TOOL, &ann, &state, "accept"));
        assert_eq!(output(reply(&first, TOOL, &ann, &state, "accept"))["replayed"], false);
        assert_eq!(output(reply(&second, TOOL, &ann, &state, "accept"))["replayed"], true);

        let natural = json!({ "payee": "cat" });
        let state = ask(&first, "pay_naturally", &natural);
        assert_eq!(output(reply(&second, "pay_naturally", &natural, &state, "accept")), json!({ "id": 1 }));
        is_refused(reply(&first, "pay_naturally", &natural, &state, "accept"));
        assert_eq!(rig.counts(), (3, 2));
        rig.journal(&["list", "--all"]).succeeds().says("1 entry");
    });
}

#[test]
fn a_call_asks_only_while_it_has_something_to_send_and_not_for_ever() {
    let (rig, questions) = (Arc::new(Rig::sqlite()), Arc::new(AtomicUsize::new(0)));
    fails(pay(&rig.server(), TOOL, "ann"), "not_confirmed", "none");

    let (changes_fee, fee_changes) = mpsc::channel();
    let (ledger, asked) = (rig.clone(), questions.clone());
    let person = move |_: &str| {
        asked.fetch_add(1, Ordering::SeqCst);
        ledger.ledger.books().fee += fee_changes.recv_timeout(Duration::ZERO).unwrap_or(0);
        true
    };
    let server = Client::start_with(rig.command(), Hooks { ask: Some(Box::new(person)), progress: None }).unwrap();
    (0..5).for_each(|_| changes_fee.send(1).unwrap());
    fails(pay(&server, TOOL, "ann"), "not_confirmed", "none");
    assert_eq!((questions.swap(0, Ordering::SeqCst), rig.counts()), (5, (0, 0)));

    rig.ledger.script([Fate::paid(Lost); 2]);
    fails(pay(&server, TOOL, "ann"), "outcome_unknown", "unknown");
    fails(pay(&server, TOOL, "ann"), "outcome_unknown", "unknown");
    assert_eq!((questions.load(Ordering::SeqCst), rig.counts()), (1, (1, 1)));
    fails(server.call("pay_naturally", json!({ "payee": "bob" })).unwrap(), "outcome_unknown", "unknown");
    assert_eq!(rig.counts(), (2, 2));
}
