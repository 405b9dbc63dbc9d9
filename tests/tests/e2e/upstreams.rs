//! Logins, tokens, pages and the cache, through generated code. The runtime's own tests cover faults of the network.

use std::collections::HashSet;
use std::process::Command;
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use facade_tests::{Mock, Project, Served, http};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

const SPEC: &str = "tests/specs/upstreams";
const AUDIENCE: &str = "https://people.example/mcp";

#[test]
fn the_scenarios_pass() {
    Project::copy(SPEC).test();
}

fn sign(key: &Ed25519KeyPair, claims: &Value) -> String {
    let header = json!({"alg": "EdDSA", "kid": "k"});
    let signed = [&header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64.encode(key.sign(signed.as_bytes())))
}

#[test]
fn no_answer_or_credential_reaches_the_wrong_one_of_a_hundred_callers() {
    const CALLERS: usize = 100;
    let (project, mock) = (Project::copy(SPEC), Mock::start().unwrap());
    let key = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
    let each_its_own = |field: &str| {
        Vec::from_iter(
            (0..CALLERS).map(|n| json!({"json": {field: format!("{field}-{n}")}, "delay": format!("{}ms", n % 9)})),
        )
    };
    let routes = json!({
        "GET /.well-known/openid-configuration": {"json": {"issuer": mock.url(), "jwks_uri": mock.url() + "/keys"}},
        "GET /keys": {"json": {"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": "k", "x": BASE64.encode(key.public_key())}]}},
        "POST /token": each_its_own("access_token"),
        "GET /me": each_its_own("name"),
    });
    mock.script_yaml(&routes.to_string()).unwrap();
    let mut server = Command::new(project.build());
    server.envs(["ERP_URL", "PORTAL_URL", "BILLING_URL", "PEOPLE_URL", "FACADE_ISSUER"].map(|name| (name, mock.url())));
    server.envs(["PORTAL_PASSWORD", "BILLING_SECRET", "FACADE_SECRET"].map(|name| (name, "a secret for this test")));
    server.env("FACADE_STORE", format!("sqlite:{}", project.path().join("journal.db").display()));
    let served = Served::start(server.env("FACADE_AUDIENCE", AUDIENCE));

    let claims = |n| json!({"iss": mock.url(), "aud": AUDIENCE, "sub": format!("u-{n}"), "exp": u32::MAX});
    let (url, tokens) = (served.url(), Vec::from_iter((0..CALLERS).map(|n| sign(&key, &claims(n)))));
    let ask = |token: &str| {
        let reply = http::call(&url, &[("authorization", &format!("Bearer {token}"))], "get_me", &json!({}));
        http::result(&reply)["structuredContent"].take()
    };
    let answers: Vec<_> = thread::scope(|scope| {
        let callers = Vec::from_iter(tokens.iter().map(|token| scope.spawn(|| [(); 3].map(|()| ask(token)))));
        callers.into_iter().map(|caller| caller.join().unwrap()).collect()
    });

    // From each caller's token to the one that it was traded for, and from that to the reply.
    let exchanges = mock.exchanges();
    let reply_to = |is_it: &dyn Fn(&facade_cli::mock::Request) -> bool| {
        let found = Vec::from_iter(exchanges.iter().filter(|exchange| is_it(&exchange.request)));
        assert_eq!(found.len(), 1);
        serde_json::from_str::<Value>(&found[0].reply.body).unwrap()
    };
    for (token, answers) in tokens.iter().zip(&answers) {
        let traded = reply_to(&|request| String::from_utf8_lossy(&request.body).contains(token));
        let bearer = format!("Bearer {}", traded["access_token"].as_str().unwrap());
        let own = reply_to(&|request| request.header("authorization") == [bearer.as_str()]);
        assert!(answers.iter().all(|answer| *answer == own), "{answers:?} for {own}");
    }
    assert_eq!(answers.iter().map(|answers| answers[0].to_string()).collect::<HashSet<_>>().len(), CALLERS);
}
