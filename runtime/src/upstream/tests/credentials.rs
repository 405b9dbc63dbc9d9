//! Whose credentials go out, and when they are renewed.

use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::join_all;

use super::*;
use crate::private::Auth;
use crate::upstream::Attempt;

pub(super) const fn oauth(exchange: bool) -> Upstream {
    let auth = Auth::OAuth2 {
        token_url: |env| Ok(rt::sent(&format!("{}/token", env.get("URL")))),
        client_id: |_| Ok(rt::text("app")),
        client_secret: |_| Ok(rt::text("s:1")),
        scope: Some(|_| Ok(rt::text("a b"))),
        exchange,
    };
    Upstream { auth: Some(auth), sign_in_url: Some(|_| Ok(rt::text("https://erp.example/login"))), ..PLAIN }
}

/// Its login sets cookies. It has expired when the reply is a redirect.
const SESSION: Upstream = Upstream {
    auth: Some(Auth::Session {
        login: |_| Ok(Request::new(&POST, rt::text("/login")).form(rt::object([("password", rt::text("hunter2"))]))),
        judge: |_, reply| rt::usual(reply),
        send: |_, login| Ok(rt::Credentials::default().header("X-Csrf", rt::sent(&login.facts().header("x-csrf")))),
        expired: |_, reply| Ok(reply.status() == 302),
    }),
    ..PLAIN
};

#[tokio::test]
async fn fixed_credentials_are_sent_and_the_callers_token_is_not() {
    const KEY: Setting = Setting::Fixed(|_| Ok(rt::sent("k&1")));
    let mock = Mock::start(|_| Act::json("")).await;
    for (auth, expected) in [
        (Auth::Bearer(KEY), (Some("Bearer k&1"), "/")),
        (Auth::Basic { user: CALLER_ID, password: KEY }, (Some("Basic YW5uOmsmMQ=="), "/")),
        (Auth::Header("Authorization", KEY), (Some("k&1"), "/")),
        (Auth::Query("key", KEY), (None, "/?key=k%261")),
        (Auth::Bearer(Setting::Fixed(|_| Ok(rt::Sent::Omit))), (None, "/")),
    ] {
        get(&call_as(&start(Upstream { auth: Some(auth), ..PLAIN }, &mock), "ann", json!({})), "/").await.unwrap();
        let seen = mock.seen().pop().unwrap();
        assert_eq!((seen.header("authorization"), seen.target.as_str()), expected);
        assert!(seen.headers.iter().all(|(_, value)| !value.ends_with(b"jwt-of-ann")));
    }
}

#[tokio::test]
async fn an_expired_token_is_renewed_once_even_if_a_refusal_comes_late() {
    let (tokens, refusals) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let mock = Mock::start(move |seen| match (seen.path(), seen.header("authorization").unwrap()) {
        ("/token", _) => Act::json(json!({"access_token": format!("t{}", tokens.fetch_add(1, Ordering::SeqCst))})),
        ("/first", _) | (_, "Bearer t1") => Act::json("ok"),
        _ => Act::status(401).after(if refusals.fetch_add(1, Ordering::SeqCst) == 0 { 200 } else { 0 }),
    })
    .await;
    let facade = start(oauth(false), &mock);
    get(&call(&facade), "/first").await.unwrap();
    assert!(join_all((0..10).map(async |_| get(&call(&facade), "/").await)).await.iter().all(Result::is_ok));
    assert_eq!(mock.count("/token"), 2);
    let asked = &mock.seen()[0];
    assert_eq!(asked.header("authorization"), Some("Basic YXBwOnMlM0Ex"));
    assert_eq!(asked.text(), "grant_type=client_credentials&scope=a+b");
}

#[tokio::test]
async fn a_token_is_renewed_before_it_runs_out() {
    let mock = Mock::start(|seen| match seen.path() {
        "/token" => Act::json(json!({"access_token": "t", "expires_in": if seen.number == 0 { "0" } else { "3600" }})),
        _ => Act::json("ok"),
    })
    .await;
    let cx = call(&start(oauth(false), &mock));
    for _ in 0..3 {
        get(&cx, "/").await.unwrap();
    }
    assert_eq!(mock.count("/token"), 2);
}

#[tokio::test]
async fn a_refusal_is_the_callers_to_mend_only_if_the_credential_is_theirs() {
    let token = || Act::json(json!({"access_token": "t"}));
    type Issue = fn() -> Act;
    let cases: [(_, Issue, _); 7] = [
        (true, || Act::status(400).body(r#"{"error": "invalid_grant"}"#), Code::Unauthenticated),
        (true, || Act::status(401).body(r#"{"error": "invalid_client"}"#), Code::UpstreamError),
        (false, || Act::status(400).body(r#"{"error": "invalid_grant"}"#), Code::UpstreamError),
        (true, || Act::status(503), Code::Unavailable),
        (true, || Act::json(json!({})), Code::UpstreamError),
        (true, token, Code::Unauthenticated),
        (false, token, Code::UpstreamError),
    ];
    for (exchange, issue, expected) in cases {
        let mock = Mock::start(move |seen| if seen.path() == "/token" { issue() } else { Act::status(401) }).await;
        let cx = call_as(&start(oauth(exchange), &mock), "ann", json!({}));
        let Attempt::NoEffect(error) = write(&cx, &rt::usual).await else { panic!() };
        assert_eq!(error.code(), expected);
        assert_eq!(error.message().contains("https://erp.example/login"), expected == Code::Unauthenticated);
        assert!([0, 2].contains(&mock.count("/things")));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn of_a_hundred_callers_each_gets_their_own_token_and_cached_reply() {
    static CACHED: Call = Call::new("cached", 0, Method::Get).cache(Duration::from_secs(600));
    let mock = Mock::start(|seen| match seen.value("subject_token") {
        Some(subject) => Act::json(json!({"access_token": subject.replace("jwt-of", "token-for")})),
        None => Act::json(seen.header("authorization")).after(seen.number as u64 % 7),
    })
    .await;
    let facade = start(oauth(true), &mock);
    let calls = (0..500).map(|number| {
        let cx = call_as(&facade, &format!("u{}", number % 100), json!({}));
        tokio::spawn(
            async move { cx.read(Request::new(&CACHED, rt::text("/me")), &rt::usual).await?.value::<String>() },
        )
    });
    for (number, reply) in join_all(calls).await.into_iter().enumerate() {
        assert_eq!(reply.unwrap().unwrap(), format!("Bearer token-for-u{}", number % 100));
    }
    assert_eq!([mock.count("/token"), mock.count("/me")], [100, 100]);
    assert_eq!(code(get(&call(&facade), "/me").await), Code::Unauthenticated);
}

#[tokio::test]
async fn one_login_serves_all_waiting_calls_and_a_write_is_made_again_after_the_next() {
    let logins = AtomicUsize::new(0);
    let mock = Mock::start(move |seen| match (seen.path(), seen.header("cookie"), seen.header("x-csrf")) {
        ("/login", None, None) => {
            let cookie = format!("sid={}; HttpOnly", logins.fetch_add(1, Ordering::SeqCst));
            Act::status(302).header("Location", "/home").header("Set-Cookie", cookie).header("X-Csrf", "c").after(10)
        }
        ("/", Some("sid=0"), Some("c")) | ("/things", Some("sid=1"), Some("c")) => Act::json("ok"),
        _ => Act::status(302).header("Location", "/sign-in"),
    })
    .await;
    let cx = call(&start(SESSION, &mock));
    assert!(join_all((0..10).map(|_| get(&cx, "/"))).await.iter().all(Result::is_ok));
    assert!(matches!(write(&cx, &rt::usual).await, Attempt::Done(_)));
    assert_eq!([mock.count("/login"), mock.count("/things")], [2, 2]);
    assert_eq!(code(get(&cx, "/never").await), Code::UpstreamError);
    assert_eq!([mock.count("/login"), mock.count("/never"), mock.count("/sign-in")], [3, 2, 0]);
}

#[tokio::test]
async fn no_cookie_that_was_made_for_one_caller_goes_out_for_another() {
    let own = Upstream { headers: &[("X-User", CALLER_ID)], per_caller: true, ..SESSION };
    for (upstream, logins, again) in [(own, 2, "sid=ann; seen=ann"), (SESSION, 1, "sid=new")] {
        let mock = Mock::start(|seen| match seen.path() {
            "/login" => Act::status(204).header("Set-Cookie", "sid=new"),
            _ => Act::json(seen.header("cookie")).header("Set-Cookie", "sid=ann").header("Set-Cookie", "seen=ann"),
        })
        .await;
        let facade = start(upstream, &mock);
        for (caller, cookies) in [("ann", "sid=new"), ("bob", "sid=new"), ("ann", again)] {
            assert_eq!(get(&call_as(&facade, caller, json!({})), "/").await.unwrap(), cookies);
        }
        assert_eq!(mock.count("/login"), logins);
    }
}

#[tokio::test]
async fn a_refused_login_is_the_callers_to_mend_only_if_it_was_made_in_their_name() {
    let Some(Auth::Session { login, judge, send, expired }) = SESSION.auth else { panic!() };
    let own: fn(&Context) -> _ = |cx| Ok(Request::new(&POST, rt::text("/login")).text(rt::sent(&cx.caller_id()?)));
    let mock = Mock::start(|_| Act::status(401)).await;
    for (login, expected) in [(own, Code::Unauthenticated), (login, Code::UpstreamError)] {
        let auth = Some(Auth::Session { login, judge, send, expired });
        let facade = start(Upstream { auth, headers: &[("X-User", CALLER_ID)], per_caller: true, ..PLAIN }, &mock);
        assert_eq!(code(get(&call_as(&facade, "ann", json!({})), "/").await), expected);
    }
}

#[tokio::test]
async fn the_trace_shows_the_exchange_and_no_credential() {
    let mock = Mock::start(|seen| match seen.path() {
        "/v1/login" => {
            Act::json("welcome-token").header("Set-Cookie", "sid=cookie-value").header("X-Csrf", "csrf-value")
        }
        _ => Act::json(format!("hello, {}", seen.header("cookie").unwrap())),
    })
    .await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let variables = [("URL", &*format!("{}/v1", mock.url)), ("FACADE_TRACE", file.path().to_str().unwrap())];
    let upstream = Upstream { headers: &[("X-Key", Setting::Fixed(|_| Ok(rt::text("header-value"))))], ..SESSION };
    get(&call(&try_start(upstream, &variables).unwrap()), "/a?b=c").await.unwrap();
    let trace = std::fs::read_to_string(file.path()).unwrap();
    assert!(["hunter2", "-value", "-token"].iter().all(|secret| !trace.contains(secret)), "{trace}");
    let line: Value = serde_json::from_str(trace.lines().nth(1).unwrap()).unwrap();
    let shown = json!([line["path"], line["query"], line["status"], line["reply"]]);
    assert_eq!(shown, json!(["/a", [["b", "c"]], 200, "\"hello, sid=***\""]));
}
