//! Seals what must come back unread and unchanged: cursors, approvals, and replies in the journal.
//!
//! A sealed text is a random salt and the ChaCha20-Poly1305 of the plain bytes, in URL-safe base64. Each has a key
//! of its own, made from the secret, the salt and all that it is bound to, so no nonce is ever used twice.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ring::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::hmac;
use ring::rand::SystemRandom;

use crate::env::Flag;
use crate::{Context, Env, Error, Result, data_folder};

pub(crate) const SECRET: Flag = Flag::new(
    "secret",
    "FACADE_SECRET",
    "TEXT",
    "Seals cursors and approvals; replicas share it [default: random, kept in the data folder]",
);

const SALT_LENGTH: usize = 16;

/// Below this many bytes, a secret can be guessed from one sealed text.
const SAFE_LENGTH: usize = 16;

/// The server's secret.
pub(crate) struct Secret {
    /// Made on first use, so that a server which seals nothing leaves no file.
    key: OnceLock<Result<hmac::Key>>,
    given: Option<String>,
    file: Option<PathBuf>,
}

impl Secret {
    pub fn new(env: &Env) -> Self {
        let file = data_folder::locate(env).map(|folder| folder.join("secret"));
        Self { key: OnceLock::new(), given: env.setting(&SECRET).map(str::to_owned), file }
    }

    fn seal(&self, bound: &[&[u8]], plain: &[u8]) -> Result<String> {
        let salt = random::<SALT_LENGTH>()?;
        let mut sealed = [&salt, plain].concat();
        let tag =
            self.key_for(&salt, bound)?.seal_in_place_separate_tag(nonce(), Aad::empty(), &mut sealed[SALT_LENGTH..]);
        sealed.extend(tag.map_err(Error::internal)?.as_ref());
        Ok(BASE64.encode(sealed))
    }

    fn unseal(&self, bound: &[&[u8]], sealed: &str) -> Result<Option<Vec<u8>>> {
        let Ok(mut bytes) = BASE64.decode(sealed) else { return Ok(None) };
        let Some((salt, rest)) = bytes.split_at_mut_checked(SALT_LENGTH) else { return Ok(None) };
        Ok(self.key_for(salt, bound)?.open_in_place(nonce(), Aad::empty(), rest).ok().map(|plain| plain.to_vec()))
    }

    fn key_for(&self, salt: &[u8], bound: &[&[u8]]) -> Result<LessSafeKey> {
        let secret = self.key.get_or_init(|| self.make_key()).as_ref().map_err(Error::clone)?;
        let key = hmac::sign(secret, &[salt, &digest(bound)].concat());
        UnboundKey::new(&aead::CHACHA20_POLY1305, key.as_ref()).map(LessSafeKey::new).map_err(Error::internal)
    }

    fn make_key(&self) -> Result<hmac::Key> {
        if let Some(secret) = &self.given {
            if secret.len() < SAFE_LENGTH {
                tracing::warn!("FACADE_SECRET is short enough to be guessed. Use {SAFE_LENGTH} random bytes or more.");
            }
            return Ok(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()));
        }
        let fresh = BASE64.encode(random::<32>()?);
        let file = self.file.as_deref().ok_or_else(|| io::Error::other("there is no data folder"));
        let secret = file.and_then(|file| keep(file, &fresh)).unwrap_or_else(|error| {
            tracing::warn!("The secret cannot be kept, so cursors end with this process. Set FACADE_SECRET. ({error})");
            fresh
        });
        Ok(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
    }
}

/// The secret in `file`, which gets `fresh` if it does not exist.
fn keep(file: &Path, fresh: &str) -> io::Result<String> {
    if !file.exists() {
        // A link appears whole or not at all, and only the first of several servers can make it.
        let draft = file.with_extension(format!("{:x}", fastrand::u64(..)));
        let linked = data_folder::create_private(&draft).and_then(|mut open| {
            open.write_all(fresh.as_bytes())?;
            open.sync_all()?;
            std::fs::hard_link(&draft, file)
        });
        let _ = std::fs::remove_file(&draft);
        linked.or_else(|error| if file.exists() { Ok(()) } else { Err(error) })?;
    }
    match std::fs::read_to_string(file)?.trim() {
        short if short.len() < SAFE_LENGTH => Err(io::Error::other(format!("{} is too short", file.display()))),
        secret => Ok(secret.to_owned()),
    }
}

fn nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; aead::NONCE_LEN])
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let bytes = ring::rand::generate(&SystemRandom::new()).map(ring::rand::Random::expose);
    bytes.map_err(|_| Error::internal("the system gave no random bytes"))
}

/// A name that no one can guess.
pub(crate) fn random_name() -> Result<String> {
    Ok(format!("{:032x}", u128::from_le_bytes(random()?)))
}

/// The SHA-256 of a list. Each part comes after its length, so no other list has the same.
pub(crate) fn digest(parts: &[&[u8]]) -> [u8; 32] {
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    for part in parts {
        hash.update(&(part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    let hash = hash.finish();
    std::array::from_fn(|at| hash.as_ref()[at])
}

impl Context {
    /// Encrypts `plain`. It opens only for this server, tool and caller, with the same `purpose` and `bound`.
    pub(crate) fn seal(&self, purpose: &str, bound: &[u8], plain: &[u8]) -> Result<String> {
        self.shared().secret.seal(&self.binding(purpose, bound), plain)
    }

    /// What [`Self::seal`] was given, or `None` if `sealed` is forged or was made for another use.
    pub(crate) fn unseal(&self, purpose: &str, bound: &[u8], sealed: &str) -> Result<Option<Vec<u8>>> {
        self.shared().secret.unseal(&self.binding(purpose, bound), sealed)
    }

    fn binding<'a>(&'a self, purpose: &'a str, bound: &'a [u8]) -> [&'a [u8]; 6] {
        let (issuer, caller) = self.issuer_and_caller();
        let (server, tool) = (self.spec().name, self.tool().name);
        [purpose.as_bytes(), server.as_bytes(), tool.as_bytes(), issuer.as_bytes(), caller.as_bytes(), bound]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(secret: &str) -> Secret {
        Secret::new(&Env::of(&[("FACADE_SECRET", secret)]))
    }

    #[test]
    fn a_sealed_text_opens_only_with_its_secret_and_binding() {
        let sealed = given("one").seal(&[b"ab", b"c"], b"page 7").unwrap();
        assert_eq!(given("one").unseal(&[b"ab", b"c"], &sealed).unwrap().unwrap(), b"page 7");
        assert_eq!(given("one").unseal(&[b"a", b"bc"], &sealed).unwrap(), None);
        assert_eq!(given("two").unseal(&[b"ab", b"c"], &sealed).unwrap(), None);
        assert!(!BASE64.decode(&sealed).unwrap().windows(4).any(|part| part == b"page"));
    }

    #[test]
    fn no_change_or_cut_goes_unnoticed() {
        let secret = given("one");
        let sealed = secret.seal(&[], b"page 7").unwrap();
        for at in 0..sealed.len() {
            let other = if &sealed[at..=at] == "A" { "B" } else { "A" };
            let changed = [&sealed[..at], other, &sealed[at + 1..]].concat();
            assert_eq!(secret.unseal(&[], &changed).unwrap(), None);
            assert_eq!(secret.unseal(&[], &sealed[..at]).unwrap(), None);
        }
    }

    #[test]
    fn servers_that_start_together_agree_on_one_private_secret() {
        let home = tempfile::tempdir().unwrap();
        let env = Env::of(&[("XDG_DATA_HOME", home.path().to_str().unwrap())]);
        let sealed: Vec<_> = std::thread::scope(|scope| {
            let servers: Vec<_> = (0..8).map(|_| scope.spawn(|| Secret::new(&env).seal(&[], b"x").unwrap())).collect();
            servers.into_iter().map(|server| server.join().unwrap()).collect()
        });
        assert!(sealed.iter().all(|sealed| Secret::new(&env).unseal(&[], sealed).unwrap().is_some()));
        assert_eq!(std::fs::read_dir(home.path().join("facade")).unwrap().count(), 1);
        #[cfg(unix)]
        {
            let permissions = std::fs::metadata(home.path().join("facade/secret")).unwrap().permissions();
            assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
        }
    }
}
