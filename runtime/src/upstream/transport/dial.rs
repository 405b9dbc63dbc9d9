//! Reaching an origin: directly or through the proxy that the variables name, with or without TLS.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderValue, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::CertificateError::{Other, UnknownIssuer};
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tower_service::Service;
use url::{Host, Url};

use super::connection::Stream;
use super::socket::Socket;
use super::tls::Trust;
use super::{Failure, explain};
use crate::Env;

pub(super) struct Dialer {
    origin: Uri,
    /// The name that the certificate must have; none for plain HTTP.
    secure: Option<ServerName<'static>>,
    trust: Arc<Trust>,
    route: Route,
}

enum Route {
    Direct,
    /// Plain HTTP is handed to the proxy request by request.
    Forwarded(Intercept),
    Tunnelled(Intercept),
    Socks(Intercept),
}

impl Dialer {
    pub fn new(url: &Url, env: &Env, trust: Arc<Trust>) -> Result<Self, String> {
        let (host, port) = (url.host().ok_or("it names no host")?, url.port_or_known_default().unwrap_or(80));
        let origin = Uri::try_from(format!("{}://{host}:{port}", url.scheme())).map_err(|error| error.to_string())?;
        let secure = match host {
            _ if url.scheme() == "http" => None,
            Host::Domain(name) => Some(ServerName::try_from(name.to_owned()).map_err(|error| error.to_string())?),
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
        };
        let route = match proxy_for(&origin, env)? {
            None => Route::Direct,
            Some(proxy) => match proxy.uri().scheme_str() {
                Some("http") if secure.is_none() => Route::Forwarded(proxy),
                Some("http") => Route::Tunnelled(proxy),
                Some("socks5" | "socks5h") => Route::Socks(proxy),
                _ => return Err("its proxy's URL must begin with http://, socks5:// or socks5h://".to_owned()),
            },
        };
        Ok(Self { origin, secure, trust, route })
    }

    /// Whether requests go to a proxy, which needs the whole URL in each.
    pub fn is_forwarded(&self) -> bool {
        matches!(self.route, Route::Forwarded(_))
    }

    /// The `Proxy-Authorization` of each request.
    pub fn proxy_credentials(&self) -> Option<&HeaderValue> {
        match &self.route {
            Route::Forwarded(proxy) => proxy.basic_auth(),
            _ => None,
        }
    }

    pub async fn dial(&self) -> Result<Box<dyn Stream>, Failure> {
        let Some(name) = &self.secure else { return Ok(Box::new(self.tcp().await?)) };
        let connector = self.trust.connector().await.map_err(Failure::Unreachable)?;
        match connector.connect(name.clone(), self.tcp().await?).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => Err(match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(why @ (UnknownIssuer | Other(_)))) => {
                    Failure::Untrusted(format!(
                        "{why}. If it is self-signed or from a private CA, name it or that CA in `tls.ca` or SSL_CERT_FILE"
                    ))
                }
                Some(rustls::Error::InvalidCertificate(why)) => Failure::Untrusted(why.to_string()),
                _ => Failure::Unreachable(format!("the TLS handshake failed: {error}")),
            }),
        }
    }

    async fn tcp(&self) -> Result<Socket, Failure> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(Duration::from_secs(30)));
        let origin = self.origin.clone();
        let connected = match &self.route {
            Route::Direct => return connect(tcp, origin).await.map_err(Failure::Unreachable),
            Route::Forwarded(proxy) => connect(tcp, proxy.uri().clone()).await,
            Route::Tunnelled(proxy) => {
                let tunnel = Tunnel::new(proxy.uri().clone(), tcp);
                connect(proxy.basic_auth().into_iter().cloned().fold(tunnel, Tunnel::with_auth), origin).await
            }
            Route::Socks(proxy) => {
                let resolves_here = proxy.uri().scheme_str() == Some("socks5");
                let mut socks = SocksV5::new(proxy.uri().clone(), tcp).local_dns(resolves_here);
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.to_owned(), password.to_owned());
                }
                connect(socks, origin).await
            }
        };
        connected.map_err(|why| Failure::Unreachable(format!("through the proxy: {why}")))
    }
}

async fn connect<S>(mut connector: S, to: Uri) -> Result<Socket, String>
where
    S: Service<Uri, Response = TokioIo<TcpStream>, Error: std::error::Error + 'static>,
{
    std::future::poll_fn(|cx| connector.poll_ready(cx)).await.map_err(|error| explain(&error))?;
    connector.call(to).await.map(|stream| stream.into_inner().into()).map_err(|error| explain(&error))
}

fn proxy_for(origin: &Uri, env: &Env) -> Result<Option<Intercept>, String> {
    let variable = |name: &str| env.variable(name).or_else(|| env.variable(&name.to_lowercase())).map(str::trim);
    let own = if origin.scheme_str() == Some("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let Some((name, proxy)) = [own, "ALL_PROXY"].into_iter().find_map(|name| Some((name, variable(name)?))) else {
        return Ok(None);
    };
    // The library knows neither `host:port` nor `*.domain`, and both are common.
    let port = format!(":{}", origin.port_u16().unwrap_or_default());
    let exempt = variable("NO_PROXY").unwrap_or_default().split([',', ' ']).map(|entry| {
        let host = entry.strip_suffix(&port).unwrap_or(entry).trim_matches(['[', ']']);
        host.strip_prefix("*.").unwrap_or(host)
    });
    let matcher = Matcher::builder().all(proxy).no(exempt.collect::<Vec<_>>().join(",")).build_strict();
    Ok(matcher.map_err(|_| format!("{name} is not the URL of a proxy"))?.intercept(origin))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_people_write_it() {
        let is_direct = |origin: &str, exempt| {
            let env = Env::of(&[("ALL_PROXY", "proxy.example:3128"), ("no_proxy", exempt)]);
            proxy_for(&origin.parse().unwrap(), &env).unwrap().is_none()
        };
        for exempt in ["*", "a, erp.example", ".example", "*.example", "a ERP.example:443"] {
            assert!(is_direct("https://erp.example:443", exempt), "{exempt}");
        }
        for exempt in ["", "rp.example", "erp.example:80"] {
            assert!(!is_direct("https://erp.example:443", exempt), "{exempt}");
        }
        assert!(is_direct("http://[::1]:80", "[::1]:80") && is_direct("http://10.1.2.3:80", "10.0.0.0/8"));
    }
}
