//! Three servers on one store, with clients that repeat at random, while everything fails that can.
//!
//! `FACADE_INTENTS` and `FACADE_SEED` choose the run. The seed fixes each client's and each fault's choices, but not
//! how the operating system interleaves them.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, RwLock};
use std::thread::{self, Scope, sleep};
use std::time::Duration;

use facade_tests::ledger::{Fate, Reply};
use facade_tests::postgres::Postgres;
use facade_tests::rig::{Rig, key_of, to};
use facade_tests::{Answer, Client, signal, until};
use fastrand::Rng;
use serde_json::Value;

const CLIENTS: usize = 32;

/// This server is paused for longer than `settle`, so it gets no tool that has one.
const UNBOUNDED: usize = 2;

#[derive(Clone, Copy)]
struct Tool {
    name: &'static str,
    status: Option<&'static str>,
    /// What its payees begin with, by which the ledger knows how long it may delay a request.
    prefix: &'static str,
    writes: usize,
}

const SETTLES: &str = "settles";
const PLAIN: &str = "plain";

const TOOLS: [Tool; 4] = [
    Tool { name: "pay", status: Some("pay_status"), prefix: PLAIN, writes: 1 },
    Tool { name: "pay_deduplicated", status: None, prefix: "deduplicated", writes: 1 },
    Tool { name: "pay_recovered", status: Some("pay_recovered_status"), prefix: SETTLES, writes: 1 },
    Tool { name: "pay_with_tip", status: Some("pay_with_tip_status"), prefix: SETTLES, writes: 2 },
];

struct Intent {
    tool: Tool,
    payee: String,
    /// The first result that a client was given.
    acknowledged: Mutex<Option<Value>>,
    /// The correlation ids of the calls that said `effect: none`.
    denials: Mutex<Vec<String>>,
}

struct Storm<'a> {
    rig: &'a Rig,
    seed: u64,
    /// How long a pause or a delay may be, in milliseconds, where the spec sets no bound.
    longest: u64,
    servers: [RwLock<Arc<Client>>; 3],
    paused: [AtomicBool; 3],
    is_over: AtomicBool,
    /// The payees that the ledger has heard of.
    begun: Arc<Mutex<HashSet<String>>>,
    tally: Arc<Tally>,
    /// For each kind, the intents that show it, each with its first such answer.
    violations: Mutex<BTreeMap<&'static str, BTreeMap<String, String>>>,
}

#[derive(Default)]
struct Tally(Mutex<BTreeMap<String, usize>>);

impl Tally {
    fn count(&self, what: impl Into<String>) {
        *self.0.lock().unwrap().entry(what.into()).or_default() += 1;
    }
}

fn millis(random: &mut Rng, range: std::ops::Range<u64>) -> Duration {
    Duration::from_millis(random.u64(range))
}

/// Does `work` on each item, on [`CLIENTS`] threads.
fn in_parallel<T: Sync>(items: &[T], work: impl Fn(usize, &T) + Sync) {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, SeqCst)).and_then(|at| Some((at, items.get(at)?)));
    thread::scope(|scope| {
        for _ in 0..CLIENTS {
            scope.spawn(|| std::iter::from_fn(take).for_each(|(at, item)| work(at, item)));
        }
    });
}

impl Storm<'_> {
    fn random(&self, stream: usize) -> Rng {
        Rng::with_seed(self.seed << 32 | stream as u64).fork()
    }

    fn trouble_the_ledger(&self) {
        let (mut random, longest, tally, begun) =
            (self.random(0), self.longest, self.tally.clone(), self.begun.clone());
        self.rig.ledger.books().chance = Some(Box::new(move |payee| {
            begun.lock().unwrap().insert(payee.to_owned());
            let longest = if payee.starts_with(SETTLES) { 3000 } else { longest };
            let (name, fate) = match random.u8(..100) {
                0..8 => ("reply lost", Fate::paid(Reply::Lost)),
                8..13 => ("request lost", Fate::unpaid(Reply::Lost)),
                13..17 => ("504 after paying", Fate::paid(Reply::Status(504))),
                17..20 => ("503 without paying", Fate::unpaid(Reply::Status(503))),
                20..25 => ("refused", Fate::unpaid(Reply::Status(422))),
                25..28 => ("delayed", Fate { delay: millis(&mut random, 1000..longest), ..Fate::USUAL }),
                _ => ("answered", Fate { delay: millis(&mut random, 0..40), ..Fate::slow(millis(&mut random, 0..40)) }),
            };
            tally.count(format!("request: {name}"));
            fate
        }));
    }

    /// Faults are spaced by work and not by time, so that a slow machine has the same run. False once it is over.
    fn await_requests(&self, count: usize) -> bool {
        let enough = self.rig.counts().0 + count;
        until(Duration::MAX, || self.rig.counts().0 >= enough || self.is_over.load(SeqCst));
        !self.is_over.load(SeqCst)
    }

    /// Each server begins with a different fault, so that even a short run has both.
    fn trouble_server(&self, at: usize) {
        let (mut random, mut kills) = (self.random(1 + at), at == 0);
        while self.await_requests(random.usize(20..150)) {
            let server = self.servers[at].read().unwrap().clone();
            if kills {
                server.kill();
                *self.servers[at].write().unwrap() = Arc::new(self.rig.server());
                self.tally.count("fault: server killed");
            } else {
                self.paused[at].store(true, SeqCst);
                signal(server.process_id(), "STOP");
                sleep(millis(&mut random, 2100..if at == UNBOUNDED { self.longest } else { 2800 }));
                signal(server.process_id(), "CONT");
                self.paused[at].store(false, SeqCst);
                self.tally.count("fault: server paused past its lease");
            }
            kills = random.u8(..4) > 0;
        }
    }

    fn trouble_postgres(&self, postgres: &mut Postgres) {
        let (mut random, mut gap) = (self.random(4), 100);
        while self.await_requests(gap) {
            postgres.crash();
            postgres.resume();
            self.tally.count("fault: PostgreSQL crashed");
            gap = random.usize(100..600);
        }
    }

    /// An impatient client: it sends duplicates, gives up waiting, asks for the status, and repeats. It goes on
    /// until the ledger has heard of the intent, so that none is first sent when the faults are over.
    fn pursue<'s>(&'s self, scope: &'s Scope<'s, '_>, intent: &'s Intent, mut random: Rng) {
        let rounds = random.usize(1..=3);
        for _ in (0..20).take_while(|&round| round < rounds || !self.is_begun(intent)) {
            let (done, answered) = std::sync::mpsc::channel();
            for _ in 0..[1, 1, 2, 3][random.usize(..4)] {
                let mut pick = || random.usize(..if intent.tool.prefix == SETTLES { UNBOUNDED } else { 3 });
                let picks = [pick(), pick(), pick()];
                let server = picks.into_iter().find(|&at| !self.paused[at].load(SeqCst)).unwrap_or(picks[0]);
                let (done, asks_status) = (done.clone(), random.u8(..6) == 0);
                scope.spawn(move || done.send(self.call(intent, server, asks_status)).is_ok());
            }
            let _ = answered.recv_timeout(millis(&mut random, 10..600));
            sleep(millis(&mut random, 0..100));
        }
    }

    fn is_begun(&self, intent: &Intent) -> bool {
        self.begun.lock().unwrap().contains(&intent.payee)
    }

    /// Makes one call, checks its answer against the ledger, and says whether it gave a result.
    fn call(&self, intent: &Intent, server: usize, asks_status: bool) -> bool {
        let (before, was_acknowledged) = (self.payments(intent).len(), intent.acknowledged.lock().unwrap().is_some());
        let server = self.servers[server].read().unwrap().clone();
        let (tool, arguments) = match intent.tool.status.filter(|_| asks_status) {
            Some(status) => (status, key_of(&intent.payee)),
            None => (intent.tool.name, to(&intent.payee)),
        };
        let Ok(answer) = server.call(tool, arguments) else {
            self.tally.count("answer: none");
            return false;
        };
        let (error, state) = (answer.error(), answer.result()["state"].as_str());
        let result = if state.is_some() { &answer.result()["result"] } else { answer.result() };
        self.tally.count(format!("answer: {}", error["code"].as_str().or(state).unwrap_or("success")));

        let paid: Vec<_> = self.payments(intent).iter().map(|payment| Value::from(payment.0)).collect();
        let check = |holds: bool, what| self.check(holds, what, intent, Some(&answer));
        if error["effect"] == "none" || state == Some("not_started") {
            check(before == 0, "`effect: none` with an effect");
            intent.denials.lock().unwrap().extend(error["correlation_id"].as_str().map(str::to_owned));
        }
        check(error["effect"] != "applied" || paid.len() >= intent.tool.writes, "`applied` without an effect");
        check(error["effect"] != "partial" || !paid.is_empty(), "`partial` without an effect");
        check(error["code"] != "internal" && error["code"] != "key_reused", "an error that has no cause");
        // Only a journal that cannot be read, or too little time to check rights, may hide a result.
        let is_hidden = error["code"] == "unavailable" || error["code"] == "rate_limited";
        check(!was_acknowledged || result.is_object() || is_hidden, "an acknowledged result was lost");
        if result.is_object() {
            let ids = Value::from_iter(["id", "tip_id"][..intent.tool.writes].iter().map(|name| result[name].clone()));
            check(ids.as_array().unwrap().iter().all(|id| paid.contains(id)), "a success without an effect");
            check(*intent.acknowledged.lock().unwrap().get_or_insert(ids.clone()) == ids, "two different results");
            check(!was_acknowledged || result["replayed"] == true, "an acknowledged result was lost");
        }
        result.is_object()
    }

    /// The id and the correlation id of each payment that the intent has made.
    fn payments(&self, intent: &Intent) -> Vec<(usize, String)> {
        let books = self.rig.ledger.books();
        let (main, tips) = (books.paid(&intent.payee), books.paid(&format!("{}-tip", intent.payee)));
        let all = main.iter().chain(tips).map(|payment| (payment.id, payment.correlation_id.clone())).collect();
        self.check(main.len() <= 1 && tips.len() <= 1, "an effect happened twice", intent, None);
        all
    }

    fn check(&self, holds: bool, what: &'static str, intent: &Intent, answer: Option<&Answer>) {
        if !holds {
            let answer = answer.map(|answer| answer.texts().concat()).unwrap_or_default();
            self.violations.lock().unwrap().entry(what).or_default().entry(intent.payee.clone()).or_insert(answer);
        }
    }

    /// With the faults over, whatever the spec has a way to finish must finish.
    fn finish(&self, at: usize, intent: &Intent) {
        let is_done = || self.call(intent, at % 3, false);
        if intent.tool.prefix == PLAIN && intent.acknowledged.lock().unwrap().is_none() {
            return self.tally.count(if is_done() { "intent: done" } else { "intent: left for an operator" });
        }
        let pausing = || {
            is_done() || {
                sleep(Duration::from_millis(200));
                false
            }
        };
        self.check(until(Duration::from_secs(40), pausing), "it never reached `done`", intent, None);
        self.tally.count("intent: done");
    }
}

fn fault_run(rig: &Rig, postgres: Option<&mut Postgres>) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (count, seed) = (setting("FACADE_INTENTS", 200), setting("FACADE_SEED", 1));
    let storm = &Storm {
        rig,
        seed,
        longest: if count > 1000 { 20_000 } else { 4500 },
        servers: [(); 3].map(|()| RwLock::new(Arc::new(rig.server()))),
        paused: <_>::default(),
        is_over: <_>::default(),
        begun: <_>::default(),
        tally: <_>::default(),
        violations: <_>::default(),
    };
    let intent = |(number, tool): (u64, Tool)| Intent {
        tool,
        payee: format!("{}-{number}", tool.prefix),
        acknowledged: <_>::default(),
        denials: <_>::default(),
    };
    let intents: Vec<_> = (0..count).zip(TOOLS.into_iter().cycle()).map(intent).collect();

    storm.trouble_the_ledger();
    thread::scope(|scope| {
        (0..3).for_each(|at| drop(scope.spawn(move || storm.trouble_server(at))));
        postgres.map(|postgres| scope.spawn(|| storm.trouble_postgres(postgres)));
        in_parallel(&Vec::from_iter(&intents), |at, intent| storm.pursue(scope, intent, storm.random(10 + at)));
        storm.is_over.store(true, SeqCst);
    });
    rig.ledger.books().chance = None;
    in_parallel(&intents, |at, intent| storm.finish(at, intent));
    assert!(until(Duration::from_secs(60), || rig.ledger.books().on_their_way == 0));
    for intent in &intents {
        let denials = intent.denials.lock().unwrap();
        let is_denied = storm.payments(intent).iter().any(|(_, correlation_id)| denials.contains(correlation_id));
        storm.check(!is_denied, "a call that said `effect: none` had one", intent, None);
    }

    let (tally, violations) = (storm.tally.0.lock().unwrap(), storm.violations.lock().unwrap());
    let store = if rig.file().is_some() { "SQLite" } else { "PostgreSQL" };
    println!(
        "{store}, seed {seed}: {count} intents, {} effects, {} violations\n{tally:#?}",
        rig.counts().1,
        violations.values().map(BTreeMap::len).sum::<usize>()
    );
    for (what, cases) in violations.iter() {
        println!("{store}: {what}, for {} intents, such as {:?}", cases.len(), cases.first_key_value().unwrap());
    }
    assert!(violations.is_empty());
    for expected in ["fault: server killed", "fault: server paused past its lease", "answer: outcome_unknown"] {
        assert!(tally.contains_key(expected), "the run was too tame: it had no {expected:?}");
    }
}

#[test]
fn no_effect_is_doubled_denied_invented_or_lost() {
    let mut postgres = Postgres::start();
    let rigs = [Rig::sqlite(), Rig::postgres(&postgres)];
    thread::scope(|scope| {
        scope.spawn(|| fault_run(&rigs[0], None));
        scope.spawn(|| fault_run(&rigs[1], Some(&mut postgres)));
    });
}
