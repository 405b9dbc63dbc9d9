//! What protects an upstream, and the order in which parallel reads fail.

use futures_util::future::join_all;

use super::*;
use crate::upstream::{breaker, gate};

#[tokio::test]
async fn the_upstream_never_sees_more_than_its_concurrency_and_rate() {
    const PERIOD: Duration = Duration::from_millis(100);
    let mock = Mock::start(|_| Act::json("").after(10)).await;
    let cx = call(&start(Upstream { concurrency: 3, rate: Some((5, PERIOD)), ..PLAIN }, &mock));
    let began = std::time::Instant::now();
    assert!(join_all((0..20).map(|_| get(&cx, "/"))).await.iter().all(Result::is_ok));
    assert!(mock.most_open() <= 3);
    assert!(mock.seen().iter().all(|seen| seen.at - began >= PERIOD * (seen.number as u32 / 5)));
}

#[tokio::test]
async fn a_request_whose_turn_cannot_come_is_refused() {
    let mock = Mock::start(|seen| Act::json("").after(if seen.path() == "/slow" { 60_000 } else { 0 })).await;
    let cx = call(&start(Upstream { rate: Some((1, Duration::from_secs(3600))), ..PLAIN }, &mock));
    get(&cx, "/").await.unwrap();
    let error = get(&cx, "/").await.unwrap_err();
    assert!(error.code() == Code::RateLimited && error.retry_after().unwrap() > Duration::from_secs(3500));

    let cx = call(&start(Upstream { concurrency: 1, ..PLAIN }, &mock));
    let mut queue: Vec<_> = (0..=gate::MOST_WAITING).map(|_| Box::pin(get(&cx, "/slow"))).collect();
    for waiting in &mut queue {
        assert!(futures_util::poll!(waiting).is_pending());
    }
    let error = get(&cx, "/").await.unwrap_err();
    assert!(error.code() == Code::Unavailable && error.retry_after().is_some());
    drop(queue);
    get(&cx, "/").await.unwrap();
    assert_eq!(mock.count("/"), 2);
}

#[tokio::test]
async fn an_upstream_that_keeps_failing_is_paused_and_then_tried_again() {
    let mock = Mock::start(|seen| if seen.path() == "/down" { Act::status(503) } else { Act::json("") }).await;
    let cx = call(&start(PLAIN, &mock));
    let trip = async || {
        for _ in 0..breaker::FAILURES {
            assert_eq!(get(&cx, "/down").await.unwrap_err().retry_after(), None);
        }
        let error = get(&cx, "/").await.unwrap_err();
        assert_eq!(error.code(), Code::Unavailable);
        error.retry_after().unwrap()
    };
    let pause = trip().await;
    assert_eq!(mock.count("/"), 0);
    tokio::time::sleep(pause).await;
    assert!(get(&cx, "/").await.is_ok() && get(&cx, "/").await.is_ok());

    // Another call still gets through, and its success ends the pause.
    trip().await;
    assert!(matches!(write(&cx, &rt::usual).await, crate::upstream::Attempt::Done(_)));
    assert!(get(&cx, "/").await.is_ok());

    // So does another caller.
    trip().await;
    assert!(get(&call_as(cx.facade(), "bob", json!({})), "/").await.is_ok());
}

#[tokio::test]
async fn a_fault_that_the_spec_explains_is_no_failure_of_the_upstream() {
    let mock = Mock::start(|_| Act::status(500)).await;
    let cx = call(&start(Upstream { retries: 2, ..PLAIN }, &mock));
    let not_found = |_: &rt::Reply| Err(rt::Error::declared(Code::NotFound, String::new()));
    for _ in 0..breaker::FAILURES * 2 {
        assert_eq!(code(cx.read(Request::new(&GET, rt::text("/")), &not_found).await), Code::NotFound);
    }
    assert_eq!(mock.seen().len(), breaker::FAILURES as usize * 2);
}

#[tokio::test]
async fn reads_run_side_by_side_and_a_slow_partial_one_is_given_up() {
    let mock = Mock::start(|seen| Act::json(seen.path()).after(if seen.path() == "/slow" { 60_000 } else { 0 })).await;
    let cx = call(&start(PLAIN, &mock));
    let (slow, first, second) = (rt::Pending::new(), rt::Pending::new(), rt::Pending::new());
    let mut reads = rt::Reads::new();
    reads.start(&slow, get(&cx, "/slow"));
    reads.start(&first, get(&cx, "/a"));
    reads.start(&second, async { Ok(format!("{}{}", first.wait().await?, get(&cx, "/b").await?)) });
    assert_eq!(reads.finish(&second).await.unwrap(), "/a/b");

    let hurried = call_within(cx.facade(), Duration::from_millis(50));
    reads.settle(&hurried, &slow).await.unwrap();
    let mut unavailable = Vec::new();
    assert_eq!(cx.partial(&mut unavailable, "slow", slow.get()).unwrap(), None);
    assert_eq!(cx.partial(&mut unavailable, "first", first.get()).unwrap().unwrap(), "/a");
    assert_eq!(unavailable, ["slow"]);
}

#[tokio::test]
async fn rows_keep_their_order_and_the_first_failure_counts() {
    let rows = async |failing: &[u64]| {
        let mut rows = rt::Rows::new();
        for number in 0..200 {
            rows.push(async move {
                tokio::time::sleep(Duration::from_millis(10 - number % 10)).await;
                let failure = || rt::Error::declared(Code::NotFound, number.to_string());
                if failing.contains(&number) { Err(failure()) } else { Ok(number) }
            });
        }
        rows.finish().await
    };
    assert_eq!(rows(&[]).await.unwrap(), Vec::from_iter(0..200));
    assert_eq!(rows(&[100, 109, 150]).await.unwrap_err().message(), "100");
}

#[tokio::test]
async fn a_turn_counts_from_when_its_request_leaves() {
    const PERIOD: Duration = Duration::from_millis(50);
    let gate = gate::Gate::new(&Upstream { rate: Some((1, PERIOD)), ..PLAIN });
    let enter = async || gate.enter(tokio::time::Instant::now() + Duration::from_secs(60)).await.ok().unwrap();
    let connecting = enter().await;
    let slow_handshake = async {
        tokio::time::sleep(3 * PERIOD).await;
        let left = std::time::Instant::now();
        connecting.leave();
        left
    };
    let next = async { (enter().await, std::time::Instant::now()).1 };
    let (left, next) = tokio::join!(slow_handshake, next);
    assert!(next >= left + PERIOD);
}

#[tokio::test]
async fn a_read_that_goes_again_after_a_closed_connection_takes_another_turn() {
    const PERIOD: Duration = Duration::from_millis(300);
    let mock = Mock::start(|seen| match seen.number {
        1 => Act::status(200).fault(super::mock::Fault::Close),
        _ => Act::json("ok"),
    })
    .await;
    let cx = call(&start(Upstream { rate: Some((1, PERIOD)), ..PLAIN }, &mock));
    let began = std::time::Instant::now();
    assert_eq!([get(&cx, "/").await.unwrap(), get(&cx, "/").await.unwrap()], ["ok", "ok"]);
    assert!(mock.seen()[2].at - began >= 2 * PERIOD);
}
