//! Writes per second through a whole server, and durable commits per write. `.ci/long/writes-benchmark.sh` runs it.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use facade_tests::Client;
use facade_tests::postgres::Postgres;
use facade_tests::rig::Rig;

use super::{output, pay};

const ENTRIES: usize = 1_000_000;
const ROUNDS: usize = 7;

fn writes_per_second(server: &Client, callers: usize) -> f64 {
    static PAYEES: AtomicUsize = AtomicUsize::new(0);
    let (each, began) = (writes(callers) / callers, Instant::now());
    let write = || output(pay(server, "pay_directly", &format!("p{}", PAYEES.fetch_add(1, Ordering::Relaxed))));
    std::thread::scope(|scope| {
        for _ in 0..callers {
            scope.spawn(|| (0..each).for_each(|_| assert_eq!(write()["replayed"], false)));
        }
    });
    writes(callers) as f64 / began.elapsed().as_secs_f64()
}

fn writes(callers: usize) -> usize {
    if callers == 1 { 500 } else { 6400 }
}

/// Counted from outside: PostgreSQL's transaction ids, and SQLite's calls of `fsync`, those of checkpoints included.
fn commits_per_write(rig: &Rig, callers: usize) -> f64 {
    let commits = if rig.file().is_some() {
        let (trace, mut traced) = (rig.folder.path().join("trace"), Command::new("strace"));
        traced.args(["--follow-forks", "--seccomp-bpf", "--trace=fsync,fdatasync", "--output"]).arg(&trace);
        let server = Client::start(rig.command_under(traced)).unwrap();
        writes_per_second(&server, callers);
        server.close();
        std::fs::read_to_string(trace).unwrap().matches("sync(").count()
    } else {
        let next_transaction = || rig.sql("SELECT txid_current()").parse::<usize>().unwrap();
        let before = next_transaction();
        writes_per_second(&rig.server(), callers);
        next_transaction() - before - 1
    };
    commits as f64 / writes(callers) as f64
}

/// Copies a real entry, under random ids.
fn fill(rig: &Rig) {
    output(pay(&rig.server(), "pay_directly", "model"));
    let id = if rig.file().is_some() { "lower(hex(randomblob(16)))" } else { "md5(CAST(n AS TEXT))" };
    rig.sql(&format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {ENTRIES}),
            model AS MATERIALIZED (SELECT * FROM facade_journal LIMIT 1)
        INSERT INTO facade_journal SELECT {id}, lease, 0, expires_at - {ENTRIES} + n, entry FROM numbers, model"
    ));
    rig.sql(if rig.file().is_some() { "PRAGMA wal_checkpoint(TRUNCATE)" } else { "VACUUM ANALYZE facade_journal" });
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[test]
#[ignore = "a benchmark"]
fn writes_share_commits_and_keep_their_rate_in_a_full_journal() {
    let postgres = Postgres::start();
    let stores = [
        ("SQLite", [Rig::sqlite(), Rig::sqlite()]),
        ("PostgreSQL", [Rig::postgres(&postgres), Rig::postgres(&postgres)]),
    ];
    let mut misses = Vec::new();
    println!("| Store | Callers | Writes/s | With {ENTRIES} entries | Ratio | Commits per write |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (store, rigs) in &stores {
        fill(&rigs[1]);
        let servers = rigs.each_ref().map(Rig::server);
        for callers in [1, 32] {
            let round = |_| servers.each_ref().map(|server| writes_per_second(server, callers));
            let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
            let [new, full] = [0, 1].map(|at| median(rounds.iter().map(|rates| rates[at]).collect()));
            let ratio = median(rounds.iter().map(|[new, full]| full / new).collect());
            let commits = commits_per_write(&rigs[0], callers);
            println!("| {store} | {callers} | {new:.0} | {full:.0} | {ratio:.2} | {commits:.2} |");
            if ratio < 0.8 || (callers == 32 && commits > 0.5) {
                misses.push((store, callers));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
