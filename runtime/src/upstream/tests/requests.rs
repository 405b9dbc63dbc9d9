//! Arguments stay data.

use super::*;

async fn sent(upstream: Upstream, request: Request) -> Result<Seen> {
    let mock = Mock::start(|_| Act::status(204)).await;
    let answer = call(&start(upstream, &mock)).read(request, &rt::usual).await;
    assert_eq!(mock.seen().len(), usize::from(answer.is_ok()));
    answer.map(|_| mock.seen().remove(0))
}

fn input(value: &str) -> rt::Sent {
    rt::argument("name", rt::sent(value))
}

#[tokio::test]
async fn a_value_that_is_left_out_sends_no_key_and_an_empty_one_does() {
    for (q, expected) in [(None, "/find"), (Some(""), "/find?q=")] {
        let request = Request::new(&GET, rt::text("/find")).query("q", rt::sent(&q)).header("X-Q", rt::sent(&q));
        let seen = sent(PLAIN, request).await.unwrap();
        assert_eq!((seen.target.as_str(), seen.header("x-q")), (expected, q));
    }
}

#[tokio::test]
async fn a_path_is_added_to_the_url() {
    let mock = Mock::start(|_| Act::json("")).await;
    for (prefix, path, expected) in [
        ("/erp/v2", "/stock", "/erp/v2/stock"),
        ("/erp/v2/", "/stock", "/erp/v2/stock"),
        ("", "", "/"),
        ("/RPC2", "", "/RPC2"),
        ("/soap/", "?op=1", "/soap/?op=1"),
        ("/api?tenant=7", "/stock?all", "/api/stock?all&tenant=7"),
    ] {
        let facade = try_start(PLAIN, &[("URL", &format!("{}{prefix}", mock.url))]).unwrap();
        get(&call(&facade), path).await.unwrap();
        assert_eq!(mock.targets().last().unwrap(), expected);
    }
}

#[tokio::test]
async fn any_text_arrives_as_it_was_and_in_its_place() {
    let mock = Mock::start(|_| Act::status(204)).await;
    let (facade, mut random) = (start(PLAIN, &mock), fastrand::Rng::with_seed(1));
    let alphabet: Vec<_> = "ab./\\?#%&=+;:@[]{}\"' ,$~\0\r\nя発😀".chars().collect();
    for _ in 0..300 {
        let text: String = (0..random.usize(3..12)).map(|_| *random.choice(&alphabet).unwrap()).collect();
        let request = Request::new(&POST, rt::template([rt::text("/a/"), input(&text), rt::text("/b")]))
            .query("q", rt::template([rt::text("x eq &"), input(&text)]))
            .form(rt::object([("f", input(&text))]));
        call(&facade).read(request, &rt::usual).await.unwrap();
        let seen = mock.seen().pop().unwrap();
        let decode = |segment| percent_encoding::percent_decode_str(segment).decode_utf8().unwrap().into_owned();
        assert_eq!(seen.path().split('/').map(decode).collect::<Vec<_>>(), ["", "a", &text, "b"]);
        assert_eq!((seen.value("q"), seen.value("f")), (Some(format!("x eq &{text}")), Some(text)));
        assert!(!seen.target.contains(['&', '#']) && !seen.text().contains('&'), "{seen:?}");
    }
}

#[tokio::test]
async fn what_would_change_the_request_is_refused() {
    let in_path = |value| Request::new(&GET, rt::template([rt::text("/a/"), value]));
    let map = rt::Map::from_iter([("a][admin".to_owned(), 1_i64)]);
    for request in [
        in_path(input("")),
        in_path(input(".")),
        in_path(input("..")),
        in_path(rt::argument("name", rt::list([]))),
        in_path(input("a")).header("X-Reason", input("x\r\nX-Admin: 1")),
        in_path(input("a")).query("filter", rt::argument("name", rt::sent(&map))),
    ] {
        let error = sent(PLAIN, request).await.unwrap_err();
        assert!(error.code() == Code::InvalidInput && error.message().contains("`name`"), "{error}");
    }
    assert_eq!(code(sent(PLAIN, in_path(rt::sent(".."))).await), Code::UpstreamError);
    assert_eq!(code(sent(PLAIN, in_path(input(&"x".repeat(70_000)))).await), Code::TooLarge);
}

#[tokio::test]
async fn lists_and_records_are_spelled_out() {
    let request = Request::new(&GET, rt::template([rt::text("/"), rt::sent(&vec![1_i64, 2])]))
        .query("tag", rt::sent(&vec!["a", "x,y"]))
        .query("bin", rt::delimited(" ", rt::sent(&vec![3_i64, 4])))
        .query("$select", rt::text("a,b"))
        .query("f", rt::object([("min", rt::sent(&9_007_199_254_740_995_i64)), ("max", rt::Sent::Omit)]))
        .query("rows", rt::list([rt::object([("id", rt::Sent::Null)])]))
        .header("X-Ids", rt::sent(&vec![1_i64, 2]));
    let seen = sent(PLAIN, request).await.unwrap();
    let query = "tag=a&tag=x%2Cy&bin=3%204&$select=a,b&f%5Bmin%5D=9007199254740995&rows%5B0%5D%5Bid%5D=";
    assert_eq!((seen.target.as_str(), seen.header("x-ids")), (&*format!("/1,2?{query}"), Some("1,2")));
}

#[tokio::test]
async fn a_body_says_its_type_and_charset() {
    const CYRILLIC: Upstream =
        Upstream { dialect: rt::Dialect { charset: Some("windows-1251"), ..rt::Dialect::PLAIN }, ..PLAIN };
    let post = || Request::new(&POST, rt::text("/"));
    let record = || rt::object([("k", input("Ж"))]);
    let soap = rt::text("<e xmlns='http://www.w3.org/2003/05/soap-envelope'/>");
    for (upstream, request, content_type, body) in [
        (PLAIN, post().json(record()), "application/json", Some("{\"k\":\"Ж\"}".as_bytes())),
        (CYRILLIC, post().json(record()), "application/json; charset=windows-1251", Some(b"{\"k\":\"\xc6\"}")),
        (CYRILLIC, post().form(record()), "application/x-www-form-urlencoded; charset=windows-1251", Some(b"k=%C6")),
        (PLAIN, post().xml(input("<")), "text/xml; charset=utf-8", Some(b"&lt;")),
        (PLAIN, post().xml(soap), "application/soap+xml; charset=utf-8", None),
        (PLAIN, post().text(input("<")).header("Content-Type", rt::text("text/csv")), "text/csv", Some(b"<")),
    ] {
        let seen = sent(upstream, request).await.unwrap();
        assert_eq!(seen.header("content-type"), Some(content_type));
        assert!(body.is_none_or(|body| body == seen.body), "{seen:?}");
    }
    assert_eq!(code(sent(CYRILLIC, post().query("q", input("発"))).await), Code::InvalidInput);
    let empty = sent(PLAIN, post().json(rt::Sent::Omit)).await.unwrap();
    assert_eq!((empty.header("content-length"), empty.header("content-type")), (Some("0"), None));
}

#[test]
fn bad_settings_are_named_together_and_not_shown() {
    const SECRET: Setting = Setting::Fixed(|_| Ok(rt::sent("hunter2\n")));
    let tls = rt::Tls { ca: Some(|_| Ok(rt::text("/no/such.pem"))), ..PLAIN.tls };
    let upstream = Upstream { auth: Some(rt::Auth::Bearer(SECRET)), headers: &[("X-Key", SECRET)], tls, ..PLAIN };
    let problems = try_start(upstream, &[("URL", "https://me:hunter2@erp.example")]).err().unwrap().to_string();
    for key in ["erp.url", "erp.auth", "erp.headers.X-Key", "erp.tls.ca: /no/such.pem"] {
        assert!(problems.contains(key) && !problems.contains("hunter2"), "{problems}");
    }
    for url in ["erp.example:8080/api", "ftp://erp.example", ""] {
        assert!(try_start(PLAIN, &[("URL", url)]).err().unwrap().to_string().contains("https://"));
    }
}
