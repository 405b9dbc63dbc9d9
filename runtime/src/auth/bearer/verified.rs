//! Tokens whose signatures have been checked. Checking one costs more than all the rest of a call.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::Caller;

/// The tokens kept, in bytes: some 4,000 of a usual size. Their claims take a few times as much.
const CAPACITY: usize = 4 << 20;
/// A token ends with its signature, so this much of its end tells it from the others.
const HASHED_END: usize = 64;

#[derive(Default)]
pub(super) struct Verified {
    hasher: RandomState,
    entries: HashMap<u64, Entry>,
    size: usize,
}

struct Entry {
    /// It holds the token.
    caller: Caller,
    expires: f64,
}

impl Entry {
    fn token(&self) -> &[u8] {
        self.caller.token().unwrap_or_default().as_bytes()
    }
}

impl Verified {
    pub(super) fn get(&self, token: &[u8], now: f64) -> Option<Caller> {
        let entry = self.entries.get(&self.place(token))?;
        (now < entry.expires && entry.token() == token).then(|| entry.caller.clone())
    }

    pub(super) fn insert(&mut self, caller: Caller, expires: f64, now: f64) {
        if self.size > CAPACITY {
            self.make_room(now);
        }
        let entry = Entry { caller, expires };
        self.size += entry.token().len();
        if let Some(replaced) = self.entries.insert(self.place(entry.token()), entry) {
            self.size -= replaced.token().len();
        }
    }

    /// Drops the expired tokens, and as many others as it takes to free a quarter, so that this runs seldom.
    fn make_room(&mut self, now: f64) {
        let mut kept = 0;
        self.entries.retain(|_, entry| {
            let keep = now < entry.expires && kept < CAPACITY / 4 * 3;
            kept += if keep { entry.token().len() } else { 0 };
            keep
        });
        self.size = kept;
    }

    fn place(&self, token: &[u8]) -> u64 {
        self.hasher.hash_one(&token[token.len().saturating_sub(HASHED_END)..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn caller(token: &str) -> Caller {
        r#"{"sub": "u-1"}"#.parse::<Caller>().unwrap().with_token(token.to_owned())
    }

    #[test]
    fn only_the_whole_token_is_known_and_only_until_it_expires() {
        let (mut verified, signature) = (Verified::default(), "s".repeat(HASHED_END));
        let token = format!("mine.{signature}");
        verified.insert(caller(&token), 10.0, 0.0);
        assert!(verified.get(token.as_bytes(), 9.0).is_some());
        assert!(verified.get(token.as_bytes(), 10.0).is_none());
        assert!(verified.get(format!("your.{signature}").as_bytes(), 9.0).is_none());
    }

    #[test]
    fn memory_is_bounded() {
        let (mut verified, claims) = (Verified::default(), "c".repeat(8000));
        for count in 0..2000 {
            let token = format!("{claims}.{count}");
            verified.insert(caller(&token), 10.0, 0.0);
            assert!(verified.get(token.as_bytes(), 0.0).is_some());
        }
        assert_eq!(verified.size, verified.entries.values().map(|entry| entry.token().len()).sum::<usize>());
        assert!((CAPACITY / 2..CAPACITY + 9000).contains(&verified.size));
    }
}
