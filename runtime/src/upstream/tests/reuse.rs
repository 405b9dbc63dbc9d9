//! What is used twice, and what must not be: connections and replies.

use futures_util::future::join_all;

use super::mock::Fault;
use super::*;
use crate::upstream::Attempt;

static CACHED: Call = Call::new("cached", 0, Method::Get).cache(Duration::from_secs(600));

async fn read(cx: &Context, call: &'static Call, path: &'static str) -> Result<i64> {
    cx.read(Request::new(call, rt::text(path)), &rt::usual).await?.value()
}

#[tokio::test]
async fn a_write_does_not_go_out_on_a_connection_that_may_be_stale() {
    // This server's keep-alive runs out just as the next request arrives.
    let mock = Mock::start(|seen| match (seen.connection, seen.number) {
        (0, 2..) => Act::status(200).fault(Fault::Close),
        _ => Act::json("ok"),
    })
    .await;
    let cx = call(&start(PLAIN, &mock));
    assert_eq!([get(&cx, "/").await.unwrap(), get(&cx, "/").await.unwrap()], ["ok", "ok"]);
    tokio::time::sleep(Duration::from_millis(300)).await;
    assert!(matches!(write(&cx, &rt::usual).await, Attempt::Done(_)));
    assert_eq!(mock.count("/things"), 1);
    // One of the two takes the stale connection, and goes again although `retries` is 0.
    assert!(join_all([get(&cx, "/"), get(&cx, "/")]).await.iter().all(Result::is_ok));
    assert_eq!(mock.count("/"), 5);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_server_that_hangs_up_after_each_reply_loses_no_request() {
    let mock = Mock::start(|_| Act::json("ok").fault(Fault::CloseAfter)).await;
    let cx = call(&start(PLAIN, &mock));
    for _ in 0..100 {
        get(&cx, "/").await.unwrap();
        assert!(matches!(write(&cx, &rt::usual).await, Attempt::Done(_)));
    }
    assert_eq!([mock.count("/"), mock.count("/things")], [100, 100]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn connections_pass_between_tasks_and_each_reply_reaches_its_own() {
    let mock = Mock::start(|seen| Act::json(format!("{}{}", seen.path(), " ".repeat(seen.number % 5 * 9000)))).await;
    let facade = start(Upstream { concurrency: 6, ..PLAIN }, &mock);
    let tasks = (0..16_i64).map(|task| {
        let cx = call(&facade);
        tokio::spawn(async move {
            for number in task * 100..task * 100 + 50 {
                let request = Request::new(&GET, rt::template([rt::text("/"), rt::sent(&number)]));
                let reply: String = cx.read(request, &rt::usual).await.unwrap().value().unwrap();
                assert_eq!(reply.trim_end(), format!("/{number}"));
            }
        })
    });
    assert!(join_all(tasks).await.iter().all(|task| task.is_ok()));
    assert!(mock.seen().iter().all(|seen| seen.connection < 6));
}

#[tokio::test]
async fn identical_reads_of_one_call_are_sent_once_until_it_writes() {
    static SHARED: Call = Call::new("shared", 0, Method::Get).shared();
    let mock = Mock::start(|seen| if seen.path() == "/none" { Act::status(404) } else { Act::json(seen.number) }).await;
    let facade = start(PLAIN, &mock);
    let cx = call(&facade);
    let same = join_all((0..3).map(|_| read(&cx, &SHARED, "/a"))).await;
    assert!(same.into_iter().all(|value| value.unwrap() == 0));
    assert_eq!([read(&cx, &SHARED, "/b").await.unwrap(), read(&call(&facade), &SHARED, "/a").await.unwrap()], [1, 2]);
    write(&cx, &rt::usual).await;
    assert_eq!(read(&cx, &SHARED, "/a").await.unwrap(), 4);

    assert_eq!(code(read(&cx, &SHARED, "/none").await), Code::UpstreamError);
    let judged_otherwise = cx.read(Request::new(&SHARED, rt::text("/none")), &|_| Ok(rt::Verdict::Absent)).await;
    assert!(judged_otherwise.unwrap().is_absent() && mock.count("/none") == 1);
}

#[tokio::test]
async fn concurrent_misses_make_one_request_and_a_reply_is_kept_for_its_time() {
    static BRIEF: Call = Call::new("brief", 0, Method::Get).cache(Duration::from_millis(1));
    let mock = Mock::start(|seen| Act::json(seen.number).after(20)).await;
    let facade = start(PLAIN, &mock);
    let all = join_all((0..10).map(async |_| read(&call(&facade), &CACHED, "/").await.unwrap())).await;
    assert_eq!((all, read(&call(&facade), &CACHED, "/").await.unwrap()), (vec![0; 10], 0));
    assert_eq!(read(&call(&facade), &BRIEF, "/").await.unwrap(), 1);

    let cx = call(&facade);
    let before = read(&cx, &CACHED, "/after-a-write").await.unwrap();
    write(&cx, &rt::usual).await;
    assert_ne!(read(&cx, &CACHED, "/after-a-write").await.unwrap(), before);
}

#[tokio::test]
async fn no_failure_is_cached_and_a_cancelled_miss_is_taken_over() {
    let mock = Mock::start(|seen| match seen.number {
        0 => Act::status(503),
        1 => Act::status(200).body("<html>Sign in</html>"),
        2 => Act::json(0).after(60_000),
        _ => Act::json(7),
    })
    .await;
    let cx = call(&start(PLAIN, &mock));
    assert_eq!(code(read(&cx, &CACHED, "/").await), Code::Unavailable);
    assert_eq!(code(read(&cx, &CACHED, "/").await), Code::UpstreamError);
    let cancelled = async {
        let arrived = async {
            while mock.seen().len() < 3 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        tokio::select! { biased; _ = read(&cx, &CACHED, "/") => panic!(), () = arrived => {} }
    };
    assert_eq!(tokio::join!(biased; cancelled, read(&cx, &CACHED, "/")).1.unwrap(), 7);
}
