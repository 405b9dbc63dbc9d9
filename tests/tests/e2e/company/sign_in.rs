//! Tokens from real issuers and a real JOSE library. The runtime's own tests cover rotation and outages.

use std::net::TcpListener;

use facade_tests::clients::{OidcProvider, Sdk, Target, node};
use facade_tests::{Mock, Served, http, run};
use serde_json::{Value, json};

use super::{Depot, UPSTREAM_SECRET, with_each};

#[test]
fn a_client_goes_from_a_bare_url_through_sign_in_to_a_result() {
    let depot = Depot::new();
    let issuer = OidcProvider::start(&json!({"region": "north"}), &["parcels.read", "parcels.discard"]);
    // The audience is the server's URL, so the port must be known before it starts.
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let url = format!("http://{address}/mcp");
    let _served =
        Served::start_at(depot.server().env("FACADE_ISSUER", &issuer.url).env("FACADE_AUDIENCE", &url), &address);

    with_each(&[Sdk::TypeScript1, Sdk::TypeScript2], |sdk, client| {
        let login = format!("{sdk:?}");
        assert_eq!(client.connect(Target::SignIn { url: &url, login: &login }).len(), 3);
        assert_eq!(client.output("get_parcel", json!({"parcel_id": "P-1"})), json!({"recipient": "Ярослава"}));
        let wanted = format!("/parcels/P-1?region=north&user={login}");
        let sent = depot.upstream.exchanges().into_iter().find(|sent| sent.request.target == wanted).unwrap();
        assert_eq!(sent.request.headers["authorization"], format!("Bearer {UPSTREAM_SECRET}"));
    });
}

#[test]
fn a_token_gets_what_its_signature_and_scopes_allow() {
    const AUDIENCE: &str = "https://depot.example/mcp";
    let (depot, issuer) = (Depot::new(), Mock::start().unwrap());
    let claims =
        json!({"iss": issuer.url(), "aud": AUDIENCE, "sub": "u-1", "scope": "parcels.read", "region": "north"});
    let signed = run(node("tokens.ts").arg(claims.to_string())).succeeds().json();
    let discovery = json!({"issuer": issuer.url(), "jwks_uri": format!("{}/keys", issuer.url())});
    let routes = json!({"GET /.well-known/openid-configuration": {"json": discovery}, "GET /keys": {"json": {"keys": signed["keys"]}}});
    issuer.script_yaml(&routes.to_string()).unwrap();
    let mut served = Served::start(depot.server().env("FACADE_ISSUER", issuer.url()).env("FACADE_AUDIENCE", AUDIENCE));
    let (url, parcel) = (served.url(), json!({"parcel_id": "P-1"}));
    let bearer = |token: &Value| format!("Bearer {}", token.as_str().unwrap());
    let call = |token: &str, tool| http::call(&url, &[("authorization", token), ("cookie", "id=mine")], tool, &parcel);
    assert_eq!(http::get(&url.replace("/mcp", "/readyz")).status(), 200);

    let tokens = signed["tokens"].as_object().unwrap();
    for (algorithm, token) in tokens {
        let (token, reply) = (bearer(token), call(&bearer(token), "get_parcel"));
        assert_eq!(http::result(&reply)["structuredContent"]["recipient"], "Ярослава", "{algorithm}");
        let (signed_part, signature) = token.rsplit_once('.').unwrap();
        let forged = format!("{signed_part}.{}{}", if signature.starts_with('A') { 'B' } else { 'A' }, &signature[1..]);
        assert_eq!(call(&forged, "get_parcel").status(), 401, "{algorithm}");
    }
    assert_eq!(call(&bearer(&signed["confused"]), "get_parcel").status(), 401);
    assert_eq!(http::call(&url, &[], "count_parcels", &json!({})).status(), 401);

    let reader = bearer(&tokens["RS256"]);
    let refused = call(&reader, "discard_parcel");
    let challenge = refused.headers()["www-authenticate"].to_str().unwrap();
    assert_eq!(refused.status(), 403);
    assert!(challenge.starts_with(r#"Bearer error="insufficient_scope", scope="parcels.discard""#), "{challenge}");
    let listed = http::result(&http::post(&url, &[("authorization", &reader)], "tools/list", &json!({})));
    let names: Vec<_> = listed["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["count_parcels", "get_parcel"]);

    let sent = depot.upstream.exchanges();
    assert_eq!(sent.len(), tokens.len());
    for headers in sent.iter().map(|sent| &sent.request.headers) {
        assert!(headers["authorization"] == format!("Bearer {UPSTREAM_SECRET}") && !headers.contains_key("cookie"));
    }
    served.stop();
    let log = served.log();
    assert!(
        log.contains(r#""tool":"discard_parcel","caller":"u-1","outcome":"forbidden""#) && !log.contains("eyJ"),
        "{log}"
    );
}
