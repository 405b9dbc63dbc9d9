//! An issuer's public keys (RFC 7517), and the signatures that they check.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{self as ring_signature, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey};
use serde::Deserialize;
use serde_json::Value;

/// The algorithms that a token may name. None of them has a shared secret, and `none` is not among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Algorithm {
    Rs256,
    Rs384,
    Rs512,
    Ps256,
    Ps384,
    Ps512,
    Es256,
    Es384,
    #[serde(rename = "Ed25519", alias = "EdDSA")]
    Ed25519,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Key {
    id: Option<String>,
    /// The only algorithm that the issuer uses it for, if it says so.
    algorithm: Option<Algorithm>,
    material: Material,
}

#[derive(Debug, PartialEq, Eq)]
enum Material {
    Rsa { modulus: Vec<u8>, exponent: Vec<u8> },
    P256(Vec<u8>),
    P384(Vec<u8>),
    Ed25519(Vec<u8>),
}

impl Key {
    /// None for a key that is not for signatures, or of a kind that is not accepted. A set may hold such keys.
    pub(super) fn read(jwk: &Value) -> Option<Self> {
        let for_signatures = jwk["use"].as_str().is_none_or(|purpose| purpose == "sig")
            && jwk["key_ops"].as_array().is_none_or(|operations| operations.iter().any(|name| name == "verify"));
        let bytes = |name: &str| URL_SAFE_NO_PAD.decode(jwk[name].as_str()?.trim_end_matches('=')).ok();
        // Some issuers keep the sign byte of a big integer, which ring refuses.
        let integer = |name: &str| Some(bytes(name)?.into_iter().skip_while(|&byte| byte == 0).collect());
        let point = || Some([vec![4], bytes("x")?, bytes("y")?].concat());
        let material = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) => Material::Rsa { modulus: integer("n")?, exponent: integer("e")? },
            ("EC", Some("P-256")) => Material::P256(point()?),
            ("EC", Some("P-384")) => Material::P384(point()?),
            ("OKP", Some("Ed25519")) => Material::Ed25519(bytes("x")?),
            _ => return None,
        };
        let algorithm = Option::deserialize(&jwk["alg"]).ok()?;
        for_signatures.then(|| Self { id: jwk["kid"].as_str().map(str::to_owned), algorithm, material })
    }

    /// Whether this key, which a token may name by `id`, made `signature` over `message`.
    pub(super) fn signed(&self, id: Option<&str>, algorithm: Algorithm, message: &[u8], signature: &[u8]) -> bool {
        let other_key = id.zip(self.id.as_deref()).is_some_and(|(wanted, own)| wanted != own);
        if other_key || self.algorithm.is_some_and(|own| own != algorithm) {
            return false;
        }
        let check = |scheme, key: &[u8]| UnparsedPublicKey::new(scheme, key).verify(message, signature).is_ok();
        match (&self.material, algorithm) {
            (Material::Rsa { modulus, exponent }, _) => rsa_scheme(algorithm).is_some_and(|scheme| {
                RsaPublicKeyComponents { n: modulus, e: exponent }.verify(scheme, message, signature).is_ok()
            }),
            (Material::P256(key), Algorithm::Es256) => check(&ring_signature::ECDSA_P256_SHA256_FIXED, key),
            (Material::P384(key), Algorithm::Es384) => check(&ring_signature::ECDSA_P384_SHA384_FIXED, key),
            (Material::Ed25519(key), Algorithm::Ed25519) => check(&ring_signature::ED25519, key),
            _ => false,
        }
    }
}

fn rsa_scheme(algorithm: Algorithm) -> Option<&'static RsaParameters> {
    Some(match algorithm {
        Algorithm::Rs256 => &ring_signature::RSA_PKCS1_2048_8192_SHA256,
        Algorithm::Rs384 => &ring_signature::RSA_PKCS1_2048_8192_SHA384,
        Algorithm::Rs512 => &ring_signature::RSA_PKCS1_2048_8192_SHA512,
        Algorithm::Ps256 => &ring_signature::RSA_PSS_2048_8192_SHA256,
        Algorithm::Ps384 => &ring_signature::RSA_PSS_2048_8192_SHA384,
        Algorithm::Ps512 => &ring_signature::RSA_PSS_2048_8192_SHA512,
        Algorithm::Es256 | Algorithm::Es384 | Algorithm::Ed25519 => return None,
    })
}
