//! Whose certificates are trusted, and which one is shown.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;

use crate::Env;

/// The TLS settings of one upstream. Its own files are read at start-up, and the system's store on first use.
pub(crate) struct Trust {
    settings: Settings,
    config: OnceCell<Arc<ClientConfig>>,
}

#[derive(Clone)]
struct Settings {
    /// `SSL_CERT_FILE`, which stands for the system's store.
    store_file: Option<PathBuf>,
    private_roots: Vec<CertificateDer<'static>>,
    identity: Option<Arc<CertifiedKey>>,
}

impl Trust {
    /// Trusts the system's store alone.
    pub fn system(env: &Env) -> Self {
        // With a folder as well, the library reads both variables by itself.
        let store_file = env.variable("SSL_CERT_FILE").filter(|_| env.variable("SSL_CERT_DIR").is_none());
        let settings =
            Settings { store_file: store_file.map(PathBuf::from), private_roots: Vec::new(), identity: None };
        Self { settings, config: OnceCell::new() }
    }

    /// Also trusts the certificates in the PEM file `ca`.
    pub fn with_roots(mut self, ca: &Path) -> Result<Self, String> {
        self.settings.private_roots = certificates(ca)?;
        for root in &self.settings.private_roots {
            RootCertStore::empty().add(root.clone()).map_err(|error| in_file(ca, error))?;
        }
        Ok(self)
    }

    /// Shows a client certificate. The two PEM files may be one.
    pub fn with_identity(mut self, certificate: &Path, key: &Path) -> Result<Self, String> {
        let chain = certificates(certificate)?;
        let private = PrivateKeyDer::from_pem_slice(read(key)?.as_bytes())
            .map_err(|_| in_file(key, "it holds no private key in PEM form, or one that needs a passphrase"))?;
        let identity = CertifiedKey::from_der(chain, private, &provider())
            .map_err(|error| in_file(key, format_args!("the key cannot be used with the certificate: {error}")))?;
        self.settings.identity = Some(Arc::new(identity));
        Ok(self)
    }

    pub async fn config(&self) -> Result<Arc<ClientConfig>, String> {
        let load = || async {
            let settings = self.settings.clone();
            tokio::task::spawn_blocking(|| settings.load()).await.map_err(|error| error.to_string())?.map(Arc::new)
        };
        self.config.get_or_try_init(load).await.cloned()
    }

    pub(super) async fn connector(&self) -> Result<TlsConnector, String> {
        self.config().await.map(TlsConnector::from)
    }
}

impl Settings {
    fn load(self) -> Result<ClientConfig, String> {
        let system = match &self.store_file {
            Some(file) => rustls_native_certs::load_certs_from_paths(Some(file), None),
            None => rustls_native_certs::load_native_certs(),
        };
        let mut trusted = system.certs;
        trusted.extend(self.private_roots);
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let provider = Arc::new(provider());
        let chains =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build().map_err(|_| {
                let why = system.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
                format!("no CA certificate is trusted: the system's store is empty{why}, and `tls.ca` is not set")
            })?;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier { chains, trusted }));
        Ok(match self.identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        })
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc would add minutes to a first build")]
pub(in crate::upstream) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn in_file(path: &Path, problem: impl std::fmt::Display) -> String {
    format!("{}: {problem}", path.display())
}

/// The text of a PEM file.
fn read(path: &Path) -> Result<String, String> {
    if path.to_string_lossy().contains("-----") {
        return Err("a setting holds PEM text, where the path of a PEM file belongs".to_owned());
    }
    crate::text_file::read(path).map_err(|error| in_file(path, format_args!("no PEM can be read from it: {error}")))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(read(path)?.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| in_file(path, "it holds no certificate in PEM form"))
}

/// The usual checks, and one case more: a self-signed certificate that is trusted as it stands.
///
/// `openssl req -x509` marks such a certificate as a CA, and webpki refuses any CA as a server's own certificate.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.chains.verify_server_cert(own, intermediates, name, ocsp, now) {
            // webpki has checked the dates by the time that it finds this fault.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(why)))
                if why.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) && self.trusted.contains(own) =>
            {
                rustls::client::verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
