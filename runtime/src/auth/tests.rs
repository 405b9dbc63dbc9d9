//! The gate against an issuer on loopback whose keys and health the tests change.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use http::Request;
use http::header::WWW_AUTHENTICATE;
use http_body_util::Full;
use hyper_util::rt::TokioIo;
use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};
use tokio::net::TcpListener;

use super::*;
use crate::spec::Body;

const URL: &str = "https://orders.example/mcp";
const METADATA: &str = r#"resource_metadata="https://orders.example/.well-known/oauth-protected-resource/mcp""#;

static CANCEL: Tool = Tool {
    name: "cancel",
    listing: "{}",
    scopes: &["read", "write"],
    needs_caller: true,
    claims: &[],
    timeout: Duration::ZERO,
    params: &[],
    body: Body::Status { of: "" },
};
static SPEC: Spec =
    Spec { name: "orders", version: "1", description: None, env: &[], upstreams: &[], tools: &[&CANCEL] };

struct Signer(&'static str, Ed25519KeyPair);

impl Signer {
    fn new(id: &'static str) -> Self {
        let secret = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).unwrap();
        Self(id, Ed25519KeyPair::from_pkcs8(secret.as_ref()).unwrap())
    }

    fn jwk(&self) -> Value {
        json!({"kty": "OKP", "crv": "Ed25519", "kid": self.0, "x": BASE64.encode(self.1.public_key())})
    }

    fn sign(&self, claims: &Value) -> String {
        self.sign_as(&json!({"alg": "EdDSA", "kid": self.0}), claims)
    }

    fn sign_as(&self, header: &Value, claims: &Value) -> String {
        let signed = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()));
        format!("{signed}.{}", BASE64.encode(self.1.sign(signed.as_bytes())))
    }
}

#[derive(Default)]
struct State {
    /// None while the issuer is down.
    keys: Option<Value>,
    fetches: usize,
}

struct Issuer {
    url: String,
    state: Arc<Mutex<State>>,
}

impl Issuer {
    async fn with(signers: &[&Signer]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = Self { url: format!("http://{}/realm", listener.local_addr().unwrap()), state: Arc::default() };
        issuer.publish(signers);
        let (url, state) = (issuer.url.clone(), issuer.state.clone());
        let answer = move |request: Request<_>| {
            let mut state = state.lock().unwrap();
            let body = match request.uri().path() {
                "/.well-known/oauth-authorization-server/realm" => {
                    Some(json!({"issuer": url, "jwks_uri": format!("{url}/keys")}))
                }
                "/realm/keys" => {
                    state.fetches += 1;
                    state.keys.clone()
                }
                _ => None,
            };
            let status = if body.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
            std::future::ready(Ok::<_, Infallible>(json_reply(status, &body.unwrap_or_default()).map(Full::new)))
        };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let service = hyper::service::service_fn(answer.clone());
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        issuer
    }

    fn publish(&self, signers: &[&Signer]) {
        let foreign = json!({"kty": "oct", "k": "c2VjcmV0"});
        let keys: Vec<_> = signers.iter().map(|signer| signer.jwk()).chain([foreign]).collect();
        self.state.lock().unwrap().keys = Some(json!({"keys": keys}));
    }

    fn go_down(&self) {
        self.state.lock().unwrap().keys = None;
    }

    fn fetches(&self) -> usize {
        self.state.lock().unwrap().fetches
    }

    fn gate(&self) -> Gate {
        gate("0.0.0.0:80", &[("FACADE_ISSUER", &self.url), ("FACADE_AUDIENCE", URL)]).unwrap()
    }

    fn claims(&self, changes: Value) -> Value {
        let mut claims = json!({"iss": self.url, "aud": URL, "sub": "u-1", "scope": "read", "exp": now() + 600});
        claims.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap());
        claims
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn gate(listen: &str, variables: &[(&str, &str)]) -> Result<Gate, StartError> {
    Gate::start(&SPEC, &Env::of(variables), listen.parse().unwrap())
}

fn request(method: &str, path: &str, headers: &[(&str, &str)]) -> Parts {
    let request = Request::builder().method(method).uri(path);
    headers.iter().fold(request, |request, &(name, value)| request.header(name, value)).body(()).unwrap().into_parts().0
}

async fn present(gate: &Gate, token: &str) -> Result<Caller, Refusal> {
    let headers = request("POST", "/mcp", &[("authorization", &format!("bearer {token}"))]).headers;
    gate.authenticate(&headers).await.map(Option::unwrap)
}

async fn status(gate: &Gate, token: &str) -> u16 {
    present(gate, token).await.map_or_else(|refusal| refusal.status().as_u16(), |_| 200)
}

fn challenge(refusal: &Refusal) -> &str {
    refusal.headers()[WWW_AUTHENTICATE].to_str().unwrap()
}

#[tokio::test]
async fn a_client_is_led_from_no_token_to_the_scopes_that_it_needs() {
    let signer = Signer::new("a");
    let issuer = Issuer::with(&[&signer]).await;
    let gate = issuer.gate();
    let refusal = gate.authenticate(&HeaderMap::new()).await.unwrap_err();
    assert_eq!(
        (refusal.status().as_u16(), challenge(&refusal)),
        (401, &*format!(r#"Bearer scope="read write", {METADATA}"#))
    );

    for path in ["/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-protected-resource"] {
        let metadata = gate.screen(&request("GET", path, &[("host", "orders.example")])).unwrap();
        let expected = json!({"resource": URL, "resource_name": "orders", "authorization_servers": [issuer.url],
            "bearer_methods_supported": ["header"], "scopes_supported": ["read", "write"]});
        assert_eq!(serde_json::from_slice::<Value>(metadata.body()).unwrap(), expected);
    }

    let reader = present(&gate, &signer.sign(&issuer.claims(json!({"aud": ["other", URL]})))).await.unwrap();
    let refusal = gate.authorize(Some(&reader), &CANCEL).unwrap_err();
    let expected = format!(r#"Bearer error="insufficient_scope", scope="read write", {METADATA}"#);
    assert_eq!((refusal.status().as_u16(), challenge(&refusal)), (403, &*expected));

    let writer = present(&gate, &signer.sign(&issuer.claims(json!({"scope": "write read"})))).await.unwrap();
    assert!(gate.authorize(Some(&writer), &CANCEL).is_ok());
    assert_eq!(issuer.fetches(), 1);
}

#[tokio::test]
async fn bad_tokens_are_refused_with_their_reason() {
    let signer = Signer::new("a");
    let issuer = Issuer::with(&[&signer]).await;
    let (gate, claims) = (issuer.gate(), issuer.claims(json!({})));
    let changed = |changes| signer.sign(&issuer.claims(changes));
    let unsigned = signer.sign_as(&json!({"alg": "none"}), &claims);
    for (token, reason) in [
        (changed(json!({"exp": now() - 1})), "expired"),
        (changed(json!({"exp": null})), "no expiry"),
        (changed(json!({"nbf": now() + 300})), "not valid yet"),
        (changed(json!({"aud": format!("{URL}/other")})), "another audience"),
        (changed(json!({"aud": null})), "another audience"),
        (changed(json!({"iss": format!("{}2", issuer.url)})), "another issuer"),
        (changed(json!({"sub": null})), "no subject"),
        (changed(json!({"padding": "x".repeat(20_000)})), "longer than"),
        (unsigned[..=unsigned.rfind('.').unwrap()].to_owned(), "accepted algorithm"),
        (signer.sign_as(&json!({"alg": "HS256"}), &claims), "accepted algorithm"),
        (signer.sign_as(&json!({"alg": "ES256", "kid": "a"}), &claims), "not signed by a key"),
        (signer.sign_as(&json!({"alg": "EdDSA", "crit": ["b64"]}), &claims), "extension"),
        (Signer::new("a").sign(&claims), "not signed by a key"),
        ("a.b.c".to_owned(), "signed JWT"),
    ] {
        let refusal = present(&gate, &token).await.unwrap_err();
        let challenge = challenge(&refusal);
        assert_eq!(refusal.status(), 401, "{reason}");
        assert!(
            [r#"error="invalid_token""#, reason, METADATA].iter().all(|part| challenge.contains(part)),
            "{challenge}"
        );
    }
}

#[tokio::test]
async fn no_change_to_a_known_token_gets_in_and_forgeries_cause_few_fetches() {
    let signer = Signer::new("a");
    let issuer = Issuer::with(&[&signer]).await;
    let (gate, token) = (issuer.gate(), signer.sign(&issuer.claims(json!({}))));
    assert_eq!(status(&gate, &token).await, 200);
    let mut random = fastrand::Rng::with_seed(7);
    for at in 0..token.len() {
        let changed = format!("{}{}{}", &token[..at], random.alphanumeric(), &token[at + 1..]);
        assert_eq!(status(&gate, &changed).await, if changed == token { 200 } else { 401 });
    }
    assert!(issuer.fetches() < 10, "{} fetches", issuer.fetches());
}

#[tokio::test]
async fn a_rotation_lets_the_new_key_in_with_one_fetch_and_ends_the_old_one() {
    let (old, new) = (Signer::new("old"), Signer::new("new"));
    let issuer = Issuer::with(&[&old]).await;
    let (gate, claims) = (issuer.gate(), issuer.claims(json!({})));
    assert_eq!(status(&gate, &old.sign(&claims)).await, 200);
    issuer.publish(&[&new]);
    let token = new.sign(&claims);
    let statuses = futures_util::future::join_all((0..20).map(|_| status(&gate, &token))).await;
    assert_eq!((statuses, issuer.fetches()), (vec![200; 20], 2));
    assert_eq!(status(&gate, &old.sign(&claims)).await, 401);
}

#[tokio::test]
async fn a_withdrawn_key_ends_although_no_new_one_is_seen() {
    let (withdrawn, other) = (Signer::new("a"), Signer::new("b"));
    let issuer = Issuer::with(&[&withdrawn, &other]).await;
    let variables = [("FACADE_ISSUER", &*issuer.url), ("FACADE_AUDIENCE", URL), ("FACADE_ISSUER_REFRESH", "100ms")];
    let (gate, token) = (gate("127.0.0.1:80", &variables).unwrap(), withdrawn.sign(&issuer.claims(json!({}))));
    assert_eq!(status(&gate, &token).await, 200);
    issuer.publish(&[&other]);
    for _ in 0..1000 {
        if status(&gate, &token).await == 401 {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the token is still accepted");
}

#[tokio::test]
async fn while_the_issuer_is_down_known_keys_work_and_nothing_else() {
    let known = Signer::new("known");
    let issuer = Issuer::with(&[&known]).await;
    let (gate, claims) = (issuer.gate(), issuer.claims(json!({})));
    gate.check().await.unwrap();
    issuer.go_down();
    assert_eq!(status(&gate, &Signer::new("other").sign(&claims)).await, 401);
    assert_eq!(status(&gate, &known.sign(&claims)).await, 200);
    gate.check().await.unwrap();

    let started_meanwhile = issuer.gate();
    assert_eq!(status(&started_meanwhile, &known.sign(&claims)).await, 503);
    assert!(started_meanwhile.check().await.unwrap_err().contains("/realm/keys: 404"));
    issuer.publish(&[&known]);
    assert_eq!(status(&started_meanwhile, &known.sign(&claims)).await, 200);
}

#[tokio::test]
async fn static_keys_give_their_claims() {
    let hash = |key: &str| -> String {
        ring::digest::digest(&ring::digest::SHA256, key.as_bytes())
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02X}"))
            .collect()
    };
    let keys = json!({hash("good"): {"sub": "ci", "scope": "read"}, hash("old"): {"sub": "ci", "exp": 1}});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{keys:#}").replace('\n', "\r\n")).unwrap();
    let gate = gate("0.0.0.0:80", &[("FACADE_KEY_FILE", file.path().to_str().unwrap())]).unwrap();
    let caller = present(&gate, "good").await.unwrap();
    assert_eq!((caller.id(), caller.has_scope("read"), caller.token()), ("ci", true, None));
    for key in ["old", "bad", &hash("good")] {
        assert_eq!(status(&gate, key).await, 401);
    }
}

#[test]
fn unsafe_settings_do_not_start() {
    let problem = |listen, variables: &[_]| gate(listen, variables).err().map(|error| error.to_string());
    assert_eq!(problem("127.0.0.1:80", &[]), None);
    assert_eq!(problem("[::]:80", &[("FACADE_NO_AUTH", "true")]), None);
    let issuer = ("FACADE_ISSUER", "https://id.example");
    let cases: [(&[_], _); 5] = [
        (&[], "--no-auth"),
        (&[issuer], "FACADE_AUDIENCE"),
        (&[issuer, ("FACADE_AUDIENCE", URL), ("FACADE_NO_AUTH", "1")], "Keep one"),
        (&[("FACADE_ISSUER", "http://id.example"), ("FACADE_AUDIENCE", URL)], "only on loopback"),
        (&[("FACADE_NO_AUTH", "1"), ("FACADE_ALLOWED_ORIGINS", "*")], "FACADE_ALLOWED_ORIGINS"),
    ];
    for (variables, named) in cases {
        let problem = gate("0.0.0.0:80", variables).err().unwrap().to_string();
        assert!(problem.contains(named), "{problem}");
    }
}

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let listed =
        [("FACADE_ALLOWED_HOSTS", "Orders.internal:80"), ("FACADE_ALLOWED_ORIGINS", "https://chat.example:443/")];
    let gate = gate("127.0.0.1:80", &listed).unwrap();
    let status =
        |method, headers: &[_]| gate.screen(&request(method, "/mcp", headers)).map(|reply| reply.status().as_u16());
    for host in ["localhost", "127.0.0.1:80", "[::1]", "[::1]:80", "orders.INTERNAL:8080"] {
        assert_eq!(status("POST", &[("host", host)]), None, "{host}");
    }
    for host in ["evil.example", "localhost.evil.example", "localhost:80@evil.example", "192.0.2.1", ""] {
        assert_eq!(status("POST", &[("host", host)]), Some(403), "{host}");
    }
    assert_eq!(status("POST", &[]), Some(403));
    for (origin, post, preflight) in [
        ("https://chat.example", None, 204),
        ("http://localhost:3000", None, 403),
        ("http://chat.example", Some(403), 403),
        ("null", Some(403), 403),
    ] {
        let headers = [("host", "localhost"), ("origin", origin)];
        assert_eq!((status("POST", &headers), status("OPTIONS", &headers)), (post, Some(preflight)), "{origin}");
        let mut reply = HeaderMap::new();
        gate.decorate(Some(&HeaderValue::from_static(origin)), &mut reply);
        assert_eq!(reply.contains_key("access-control-allow-origin"), preflight == 204, "{origin}");
    }
}
