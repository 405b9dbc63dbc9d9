//! Media types, by what Facade can do with them.

use crate::ir::Format;

/// In the order in which they are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Media {
    Json,
    /// `*/*`, or nothing is said.
    Any,
    Form,
    Xml,
    Csv,
    Text,
    Multipart,
    Binary,
}

impl Media {
    pub fn of(media_type: &str) -> Self {
        let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let (family, subtype) = essence.split_once('/').unwrap_or((&essence, ""));
        match (family, subtype.rsplit('+').next().unwrap_or_default()) {
            ("multipart", _) => Self::Multipart,
            ("image" | "audio" | "video" | "font", _) => Self::Binary,
            (_, "json" | "x-json") => Self::Json,
            (_, "xml") => Self::Xml,
            (_, "csv") => Self::Csv,
            (_, "x-www-form-urlencoded") => Self::Form,
            ("text", _) | (_, "yaml" | "x-yaml" | "x-ndjson" | "jsonl" | "json-seq" | "jwt" | "graphql") => Self::Text,
            ("*" | "application", "*") => Self::Any,
            _ => Self::Binary,
        }
    }

    /// The `format` in which such a reply is read.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Json | Self::Any => Some(Format::Json),
            Self::Xml => Some(Format::Xml),
            Self::Csv => Some(Format::Csv),
            Self::Text | Self::Form => Some(Format::Text),
            Self::Multipart | Self::Binary => None,
        }
    }
}
