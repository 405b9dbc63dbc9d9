//! The words in which an error says what failed, where, and with what effect.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants have a fixed name in results, logs and metrics.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name { $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)* }

        impl $name {
            /// Every value, in the order of declaration.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// The name that a caller sees.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }
    };
}

named! {
    /// What kind of failure an [`Error`](super::Error) is.
    Code {
        /// An argument is missing, unknown or not allowed.
        InvalidInput = "invalid_input",
        /// The tool needs a caller and has none.
        Unauthenticated = "unauthenticated",
        /// The caller lacks a scope or a claim, or the spec refuses them.
        Forbidden = "forbidden",
        /// The spec says that there is no such record.
        NotFound = "not_found",
        /// The spec says that the request was turned down.
        Rejected = "rejected",
        /// The spec says that the record has changed since it was read.
        Conflict = "conflict",
        /// An upstream or the journal did not answer.
        Unavailable = "unavailable",
        /// Too many calls were made.
        RateLimited = "rate_limited",
        /// Another call with the same key is still running.
        InProgress = "in_progress",
        /// A stated limit was passed.
        TooLarge = "too_large",
        /// The key was used before, with other arguments.
        KeyReused = "key_reused",
        /// A write may have happened.
        OutcomeUnknown = "outcome_unknown",
        /// The person declined, or the client cannot ask.
        NotConfirmed = "not_confirmed",
        /// An upstream gave a reply that the spec does not describe.
        UpstreamError = "upstream_error",
        /// A fault of the server.
        Internal = "internal",
    }
}

named! {
    /// Where a call stopped.
    Stage {
        /// While its arguments were checked.
        Input = "input",
        /// While the caller's rights were checked.
        Access = "access",
        /// While the person was asked.
        Confirm = "confirm",
        /// At an upstream.
        Upstream = "upstream",
        /// While the result was built.
        Output = "output",
    }
}

named! {
    /// What a call changed.
    Effect {
        /// Nothing.
        None = "none",
        /// Some of its writes took effect.
        Partial = "partial",
        /// All of its writes took effect.
        Applied = "applied",
        /// A write may have taken effect.
        Unknown = "unknown",
    }
}

impl Code {
    /// What the caller should do next.
    pub const fn next(self) -> &'static str {
        match self {
            Self::InvalidInput | Self::NotFound | Self::Rejected | Self::TooLarge | Self::KeyReused => "fix_input",
            Self::Unauthenticated => "sign_in",
            Self::Forbidden => "request_access",
            Self::Conflict => "reread",
            Self::Unavailable | Self::RateLimited | Self::InProgress => "retry",
            Self::OutcomeUnknown => "check_status",
            Self::NotConfirmed => "stop",
            Self::UpstreamError | Self::Internal => "report",
        }
    }

    pub(super) const fn usual_stage(self) -> Stage {
        match self {
            Self::InvalidInput | Self::KeyReused => Stage::Input,
            Self::Unauthenticated | Self::Forbidden | Self::NotFound => Stage::Access,
            Self::NotConfirmed => Stage::Confirm,
            Self::Internal => Stage::Output,
            _ => Stage::Upstream,
        }
    }
}
