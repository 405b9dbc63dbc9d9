//! Text to bytes and back.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// A charset, by any of its usual names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charset {
    encoding: &'static Encoding,
    /// `encoding_rs` follows browsers, which take ASCII and Latin-1 for windows-1252. Those two end sooner.
    last: char,
}

impl Charset {
    pub(crate) const UTF_8: Self = Self { encoding: UTF_8, last: char::MAX };

    pub(crate) fn named(label: &str) -> Option<Self> {
        let label = label.trim();
        let named = |part: &str| label.to_ascii_lowercase().contains(part);
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())?;
        let last = match encoding {
            other if other != WINDOWS_1252 || named("1252") => char::MAX,
            _ if named("ascii") || named("ansi") => '\x7f',
            _ => '\u{ff}',
        };
        Some(Self { encoding, last })
    }

    /// The charset that a byte order mark at the start of `bytes` names, and what follows the mark.
    pub(crate) fn marked(bytes: &[u8]) -> Option<(Self, &[u8])> {
        Encoding::for_bom(bytes).map(|(encoding, length)| (Self { encoding, last: char::MAX }, &bytes[length..]))
    }

    /// UTF-16 is never written, and cannot be named from inside the text that it encodes.
    pub(crate) fn or_utf_8(self) -> Self {
        if self.writes_utf_8() { Self::UTF_8 } else { self }
    }

    pub(crate) fn writes_utf_8(self) -> bool {
        self.encoding.output_encoding() == UTF_8
    }

    pub(crate) fn name(self) -> &'static str {
        match self.last {
            '\x7f' => "US-ASCII",
            '\u{ff}' => "ISO-8859-1",
            _ => self.encoding.name(),
        }
    }

    /// None if a character is outside the charset.
    pub(crate) fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        if self.last != char::MAX && text.chars().any(|character| character > self.last) {
            return None;
        }
        let (bytes, _, lossy) = self.encoding.encode(text);
        (!lossy).then_some(bytes)
    }

    /// None if the bytes are not valid in the charset.
    pub(crate) fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        let text = self.encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        let valid = match &text {
            Cow::Borrowed(_) => true,
            Cow::Owned(_) if self.last == '\x7f' => false,
            // The bytes that a code page leaves unassigned come out as control characters.
            Cow::Owned(text) => {
                !(self.encoding.is_single_byte() && text.contains(|c| ('\u{80}'..='\u{9f}').contains(&c)))
            }
        };
        valid.then_some(text)
    }
}
