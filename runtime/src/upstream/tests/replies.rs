//! What each kind of reply, and the lack of one, means for a read and for a write.

use std::io::Write;

use super::mock::Fault;
use super::*;
use crate::upstream::Attempt;

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(plain).and_then(|()| encoder.finish()).unwrap()
}

fn json_of_size(bytes: usize) -> Act {
    Act::json("x".repeat(bytes - 2))
}

#[tokio::test]
async fn reading_stops_at_max_reply() {
    let mock = Mock::start(|seen| match seen.path() {
        "/exact" => json_of_size(1024),
        "/exact-chunk" => json_of_size(1024).fault(Fault::Chunked { endless: false }),
        "/exact-gzip" => {
            Act::status(200).body(gzip(format!("{:?}", "x".repeat(1022)).as_bytes())).header("Content-Encoding", "gzip")
        }
        "/over" => json_of_size(1025),
        "/endless" => json_of_size(100).fault(Fault::Chunked { endless: true }),
        _ => Act::status(200).body(gzip(&[b' '; 100_000])).header("Content-Encoding", "GZIP"),
    })
    .await;
    let cx = call(&start(Upstream { max_reply: 1024, ..PLAIN }, &mock));
    for (fits, too_large) in [("/exact", "/over"), ("/exact-chunk", "/endless"), ("/exact-gzip", "/bomb")] {
        assert_eq!(get(&cx, fits).await.unwrap().len(), 1022);
        assert_eq!(code(get(&cx, too_large).await), Code::TooLarge);
    }
}

#[tokio::test]
async fn a_large_reply_and_a_large_integer_arrive_whole() {
    let mock =
        Mock::start(|seen| if seen.number == 0 { json_of_size(1 << 20) } else { Act::json(9_007_199_254_740_995_i64) })
            .await;
    let cx = call(&start(PLAIN, &mock));
    assert_eq!(get(&cx, "/").await.unwrap(), "x".repeat((1 << 20) - 2));
    assert_eq!(get(&cx, "/").await.unwrap(), "9007199254740995");
    assert_eq!(mock.seen()[1].connection, 0);
    assert_eq!(mock.seen()[1].header("x-correlation-id"), Some(cx.correlation_id()));
}

#[tokio::test]
async fn each_failure_has_its_code_and_its_effect() {
    let cases: [(fn() -> Act, _, _); 10] = [
        (|| Act::status(404), Code::UpstreamError, false),
        (|| Act::status(401), Code::UpstreamError, false),
        (|| Act::status(429), Code::RateLimited, false),
        (|| Act::status(504), Code::Unavailable, true),
        (|| Act::status(302).header("Location", "https://elsewhere.example/"), Code::UpstreamError, true),
        (|| Act::status(200).body("<html>Sign in</html>"), Code::UpstreamError, true),
        (|| Act::status(200).body("not gzip").header("Content-Encoding", "gzip"), Code::UpstreamError, true),
        (|| Act::status(200).fault(Fault::Close), Code::Unavailable, true),
        (|| Act::json("a long text").fault(Fault::Truncate), Code::Unavailable, true),
        (|| json_of_size(2 << 20), Code::TooLarge, true),
    ];
    for (act, expected, is_unknown) in cases {
        let mock = Mock::start(move |_| act()).await;
        assert_eq!(code(get(&call(&start(PLAIN, &mock)), "/").await), expected);
        match write(&call(&start(Upstream { retries: 2, ..PLAIN }, &mock)), &rt::usual).await {
            Attempt::Unknown(error) if is_unknown => assert_eq!(error.code(), expected),
            Attempt::NoEffect(error) if !is_unknown => assert_eq!(error.code(), expected),
            other => panic!("{expected}: {other:?}"),
        }
        assert_eq!(mock.seen().len(), 2);
    }
}

#[tokio::test]
async fn a_write_had_no_effect_if_it_was_refused_or_never_sent() {
    let mock = Mock::start(|_| Act::status(500)).await;
    let facade = start(PLAIN, &mock);
    let declared = async |code| write(&call(&facade), &move |_| Err(rt::Error::declared(code, String::new()))).await;
    assert!(matches!(declared(Code::Rejected).await, Attempt::NoEffect(_)));
    assert!(matches!(declared(Code::Unavailable).await, Attempt::Unknown(_)));
    assert!(matches!(write(&call(&facade), &|_| Ok(rt::Verdict::Ok)).await, Attempt::Done(_)));
    assert!(matches!(write(&call_within(&facade, Duration::ZERO), &rt::usual).await, Attempt::NoEffect(_)));
    assert_eq!(mock.seen().len(), 3);

    // Bound and not listening, so that no one else can have the port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let facade =
        try_start(PLAIN, &[("URL", &format!("http://{}/?key=hunter2", closed.local_addr().unwrap()))]).unwrap();
    let Attempt::NoEffect(error) = write(&call(&facade), &rt::usual).await else { panic!() };
    assert!(error.cause().unwrap().contains("cannot connect") && !format!("{error:?}").contains("hunter2"));
}

#[tokio::test]
async fn a_silent_upstream_times_out() {
    let mock = Mock::start(|_| Act::json("").after(60_000)).await;
    let cx = call(&start(Upstream { timeout: Duration::from_millis(50), ..PLAIN }, &mock));
    assert!(get(&cx, "/").await.unwrap_err().cause().unwrap().contains("timed out"));
}

#[tokio::test]
async fn a_read_is_tried_again_unless_retry_after_is_too_far_off() {
    let mock = Mock::start(|seen| match (seen.path(), seen.number) {
        ("/", 0) => Act::status(503).header("Retry-After", "0.2"),
        ("/", 1) => Act::status(200).fault(Fault::Close),
        ("/", _) => Act::json("ok"),
        ("/busy", _) => Act::status(429).header("Retry-After", 120),
        _ => Act::status(400),
    })
    .await;
    let cx = call(&start(Upstream { retries: 2, ..PLAIN }, &mock));
    assert_eq!(get(&cx, "/").await.unwrap(), "ok");
    assert!(mock.seen()[1].at - mock.seen()[0].at >= Duration::from_millis(200));
    let error = get(&cx, "/busy").await.unwrap_err();
    assert_eq!((error.code(), error.retry_after()), (Code::RateLimited, Some(Duration::from_secs(120))));
    assert_eq!(code(get(&cx, "/bad").await), Code::UpstreamError);
    assert_eq!([mock.count("/"), mock.count("/busy"), mock.count("/bad")], [3, 1, 1]);
}

#[tokio::test]
async fn reads_follow_redirects_within_the_origin_and_keep_their_body() {
    let elsewhere = Mock::start(|_| Act::json("")).await;
    let away = elsewhere.url.clone();
    let mock = Mock::start(move |seen| match seen.path() {
        "/a/old" => Act::status(302).header("Location", "new?x=1&key=stale"),
        "/a/new" => Act::status(303).header("Location", "/result"),
        "/away" => Act::status(307).header("Location", &away),
        "/loop" | "/things" => Act::status(307).header("Location", "/loop"),
        _ => Act::json("found"),
    })
    .await;
    let auth = Some(rt::Auth::Query("key", Setting::Fixed(|_| Ok(rt::text("k")))));
    let cx = call(&start(Upstream { auth, ..PLAIN }, &mock));
    cx.read(Request::new(&POST, rt::text("/a/old")).text(rt::text("q")), &rt::usual).await.unwrap();
    let seen: Vec<_> =
        mock.seen().iter().map(|seen| format!("{} {} {}", seen.method, seen.target, seen.text())).collect();
    assert_eq!(seen, ["POST /a/old?key=k q", "POST /a/new?x=1&key=k q", "GET /result?key=k "]);
    assert!(matches!(write(&cx, &rt::usual).await, Attempt::Unknown(_)) && mock.count("/loop") == 0);
    assert_eq!([code(get(&cx, "/away").await), code(get(&cx, "/loop").await)], [Code::UpstreamError; 2]);
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_first_page_is_not_taken_for_the_whole() {
    static FIRST: Call = Call::new("first", 0, Method::Get).first_page();
    let mock = Mock::start(|_| Act::json("a").header("Link", "<?page=2&key=hunter2>; rel=next")).await;
    let cx = call(&start(PLAIN, &mock));
    let error = get(&cx, "/").await.unwrap_err();
    assert!(error.cause().unwrap().contains("`pages`") && !format!("{error:?}").contains("hunter2"));
    assert!(cx.read(Request::new(&FIRST, rt::text("/")), &rt::usual).await.is_ok());
}

#[tokio::test]
async fn a_stored_answer_has_only_the_headers_that_are_read() {
    static MADE: Call = Call::new("made", 0, Method::Post).reads_headers(&["Location"]);
    let act = || Act::status(201).body(*b"\"\xc6\"").header("Content-Type", "text/x; charset=windows-1251");
    let mock = Mock::start(move |_| act().header("location", "/7").header("Set-Cookie", "sid=hunter2")).await;
    let cx = call(&start(PLAIN, &mock));
    let answer = cx.read(Request::new(&MADE, rt::text("/")), &rt::usual).await.unwrap();
    let stored = serde_json::to_string(&answer.store()).unwrap();
    let restored = cx.restore(&MADE, serde_json::from_str(&stored).unwrap());
    let facts = restored.facts();
    assert_eq!((restored.value::<String>().unwrap(), facts.status()), ("Ж".to_owned(), 201));
    assert_eq!((facts.header("LOCATION").as_deref(), facts.observed_at()), (Some("/7"), answer.facts().observed_at()));
    assert!(!stored.contains("hunter2"));
}

#[tokio::test]
async fn polling_ends_when_the_condition_holds_or_time_is_up() {
    let mock = Mock::start(|seen| Act::json(seen.number)).await;
    let cx = call(&start(PLAIN, &mock));
    let poll = async |limit, wanted: i64| {
        let poll = rt::Poll { every: Duration::from_millis(10), limit: Duration::from_millis(limit) };
        let until = move |answer: &rt::Answer| Ok(answer.value::<i64>()? == wanted);
        cx.poll(Request::new(&GET, rt::text("/")), &rt::usual, poll, &until).await.unwrap().value::<i64>().unwrap()
    };
    assert_eq!((poll(20_000, 3).await, mock.seen().len()), (3, 4));
    assert_eq!(poll(50, -1).await as usize, mock.seen().len() - 1);
}

#[cfg(feature = "xml")]
#[tokio::test]
async fn a_soap_fault_is_no_success_even_if_nothing_of_the_reply_is_read() {
    static SOAP: Call = Call::new("change", 0, Method::Post).format(rt::Format::Xml);
    let mock = Mock::start(|_| Act::status(200).body("<Envelope><Body><Fault/></Body></Envelope>")).await;
    let cx = call(&start(PLAIN, &mock));
    let request = cx.prepare(&Request::new(&SOAP, rt::text("/"))).unwrap();
    let Attempt::Unknown(error) = cx.send_write(&request, &rt::usual, |_| Ok(())).await else { panic!() };
    assert!(error.cause().unwrap().contains("SOAP fault"));
    assert!(matches!(cx.send_write(&request, &|_| Ok(rt::Verdict::Ok), |_| Ok(())).await, Attempt::Done(_)));
}
