//! TLS and proxies. The certificates are made by the `openssl` command, as people make theirs.

use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tempfile::TempDir;

use super::mock::Fault;
use super::*;
use crate::upstream::transport::tls::provider;

/// An upstream whose `tls` is in the variables `CA`, `CERTIFICATE` and `KEY`.
const SECURE: Upstream = Upstream {
    tls: rt::Tls {
        ca: Some(|env| Ok(rt::sent(&env.optional("CA")))),
        certificate: Some(|env| Ok(rt::sent(&env.optional("CERTIFICATE")))),
        key: Some(|env| Ok(rt::sent(&env.optional("KEY")))),
    },
    ..PLAIN
};

/// `ca`, and `server` and `client` that it issued; `own` and `misnamed`, which are self-signed.
struct Certificates(TempDir);

impl Certificates {
    fn make() -> Self {
        let folder = TempDir::new().unwrap();
        let issued = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
        let here = "-addext subjectAltName=IP:127.0.0.1";
        for (name, options) in [
            ("ca", String::new()),
            ("server", format!("{issued} {here}")),
            ("client", issued.to_owned()),
            ("own", here.to_owned()),
            ("misnamed", "-addext subjectAltName=DNS:other.example".to_owned()),
        ] {
            let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
            let arguments = format!("req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.pem {options}");
            let made =
                Command::new("openssl").args(arguments.split_whitespace()).current_dir(&folder).output().unwrap();
            assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        }
        Self(folder)
    }

    fn path(&self, file: &str) -> String {
        self.0.path().join(file).to_str().unwrap().to_owned()
    }

    async fn serve(&self, name: &str, wants_certificate: bool) -> Mock {
        let certificate = |name| CertificateDer::from_pem_file(self.path(&format!("{name}.pem"))).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(certificate("ca")).unwrap();
        let clients = match wants_certificate {
            true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider().into()).build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let key = PrivateKeyDer::from_pem_file(self.path(&format!("{name}.key"))).unwrap();
        let config = ServerConfig::builder_with_provider(provider().into()).with_safe_default_protocol_versions();
        let config = config.unwrap().with_client_cert_verifier(clients).with_single_cert(vec![certificate(name)], key);
        Mock::with_tls(Some(Arc::new(config.unwrap()).into()), |_| Act::json("ok")).await
    }

    /// Reads from `mock`, with variables that name files.
    async fn get(&self, mock: &Mock, files: &[(&str, &str)]) -> Result<String> {
        let files: Vec<_> = files.iter().map(|&(variable, file)| (variable, self.path(file))).collect();
        let variables = files.iter().map(|(variable, path)| (*variable, path.as_str()));
        get(&call(&try_start(SECURE, &variables.chain([("URL", &*mock.url)]).collect::<Vec<_>>()).unwrap()), "/").await
    }
}

#[tokio::test]
async fn a_certificate_is_trusted_through_the_system_or_the_spec_and_else_refused() {
    let files = Certificates::make();
    let ca = std::fs::read_to_string(files.path("ca.pem")).unwrap();
    std::fs::write(files.path("saved.pem"), format!("\u{feff}{}", ca.replace('\n', "\r\n"))).unwrap();
    for (server, variable, trusted, is_accepted) in [
        ("server", "SSL_CERT_FILE", "ca.pem", true),
        ("server", "CA", "saved.pem", true),
        ("server", "SSL_CERT_FILE", "own.pem", false),
        ("own", "CA", "own.pem", true),
        ("own", "CA", "ca.pem", false),
        ("misnamed", "CA", "misnamed.pem", false),
    ] {
        let mock = files.serve(server, false).await;
        match files.get(&mock, &[(variable, trusted)]).await {
            Ok(_) => assert!(is_accepted, "{server} by {trusted}"),
            Err(error) => assert!(!is_accepted && error.cause().unwrap().contains("certificate"), "{error:?}"),
        }
        assert_eq!(mock.seen().len(), usize::from(is_accepted));
    }
}

#[tokio::test]
async fn a_client_certificate_is_shown() {
    let files = Certificates::make();
    let mock = files.serve("server", true).await;
    assert_eq!(code(files.get(&mock, &[("CA", "ca.pem")]).await), Code::Unavailable);
    files.get(&mock, &[("CA", "ca.pem"), ("CERTIFICATE", "client.pem"), ("KEY", "client.key")]).await.unwrap();
    let mismatched = [("URL", &*mock.url), ("CERTIFICATE", &files.path("client.pem")), ("KEY", &files.path("own.key"))];
    assert!(try_start(SECURE, &mismatched).err().unwrap().to_string().contains("own.key"));
}

#[tokio::test]
async fn requests_and_token_requests_go_through_the_proxy_unless_no_proxy_says_not() {
    let answer = |seen: &Seen| match seen.path().ends_with("/token") {
        true => Act::json(json!({"access_token": "t"})),
        false => Act::json("ok"),
    };
    let (proxy, mock) = (Mock::start(answer).await, Mock::start(answer).await);
    let proxy_url = proxy.url.replace("//", "//me:pw@");
    for no_proxy in ["other.example", "other.example, 127.0.0.1"] {
        let variables = [("URL", &*mock.url), ("http_proxy", &proxy_url), ("NO_PROXY", no_proxy)];
        get(&call(&try_start(super::credentials::oauth(false), &variables).unwrap()), "/a").await.unwrap();
    }
    assert_eq!(proxy.targets(), [format!("{}/token", mock.url), format!("{}/a", mock.url)]);
    assert_eq!(mock.targets(), ["/token", "/a"]);
    let credentials = |mock: &Mock| mock.seen()[1].header("proxy-authorization").map(str::to_owned);
    assert_eq!((credentials(&proxy).as_deref(), credentials(&mock)), (Some("Basic bWU6cHc="), None));
}

#[tokio::test]
async fn https_goes_through_a_tunnel() {
    let files = Certificates::make();
    let (mock, proxy) =
        (files.serve("server", false).await, Mock::start(|_| Act::status(200).fault(Fault::Tunnel)).await);
    let variables =
        [("URL", &*mock.url), ("HTTPS_PROXY", &proxy.url.replace("//", "//me:pw@")), ("CA", &files.path("ca.pem"))];
    assert_eq!(get(&call(&try_start(SECURE, &variables).unwrap()), "/a").await.unwrap(), "ok");
    assert_eq!(proxy.seen()[0].method, "CONNECT");
    assert!(proxy.seen()[0].header("proxy-authorization").is_some());
    assert_eq!((mock.seen()[0].header("proxy-authorization"), mock.targets()), (None, vec!["/a".to_owned()]));
}

#[tokio::test]
async fn a_socks_proxy_is_left_to_resolve_the_name() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::{TcpListener, TcpStream};

    let (mock, proxy) = (Mock::start(|_| Act::json("ok")).await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let variables =
        [("URL", "http://erp.invalid"), ("ALL_PROXY", &format!("socks5h://{}", proxy.local_addr().unwrap()))];
    let relay = async {
        let (mut stream, _) = proxy.accept().await.unwrap();
        for (asked, answer) in [
            (&b"\x05\x01\0"[..], &b"\x05\0"[..]),
            (b"\x05\x01\0\x03\x0berp.invalid\0\x50", b"\x05\0\0\x01\0\0\0\0\0\0"),
        ] {
            let mut got = vec![0; asked.len()];
            stream.read_exact(&mut got).await.unwrap();
            assert_eq!(got, asked);
            stream.write_all(answer).await.unwrap();
        }
        let mut origin = TcpStream::connect(mock.url.trim_start_matches("http://")).await.unwrap();
        tokio::io::copy_bidirectional(&mut stream, &mut origin).await
    };
    let cx = call(&try_start(PLAIN, &variables).unwrap());
    tokio::select! { reply = get(&cx, "/a") => assert_eq!(reply.unwrap(), "ok"), ended = relay => panic!("{ended:?}") }
    assert_eq!((mock.seen()[0].header("host"), mock.targets()), (Some("erp.invalid"), vec!["/a".to_owned()]));
}
