//! A compiled spec, as generated code writes it into statics.

use std::time::Duration;

use crate::arguments::Param;
use crate::{BoxFuture, Code, Context, Error, Result, Success};

/// A compiled spec. The code generator writes one, named `SPEC`.
pub struct Spec {
    /// The server's name.
    pub name: &'static str,
    /// The version of the contract.
    pub version: &'static str,
    /// The server's instructions.
    pub description: Option<&'static str>,
    /// The variables that upstream settings read.
    pub env: &'static [EnvVariable],
    /// The legacy systems.
    pub upstreams: &'static [crate::upstream::Upstream],
    /// The tools, in the order in which they are listed.
    pub tools: &'static [&'static Tool],
}

/// A variable that the spec reads as `env.NAME`.
pub struct EnvVariable {
    /// Its name.
    pub name: &'static str,
    /// Whether the server refuses to start without it.
    pub required: bool,
}

/// One tool of a spec.
pub struct Tool {
    /// The name that it is called by.
    pub name: &'static str,
    /// Its entry in `tools/list`, as JSON.
    pub listing: &'static str,
    /// The scopes that a caller needs, all of them.
    pub scopes: &'static [&'static str],
    /// Whether it reads who is calling.
    pub needs_caller: bool,
    /// The claims that it reads.
    pub claims: &'static [&'static Claim],
    /// How long a whole call may take.
    pub timeout: Duration,
    /// Its inputs.
    pub params: &'static [Param],
    /// What it does.
    pub body: Body,
}

/// A claim of the caller's that the spec declares.
pub struct Claim {
    /// Its name in the spec.
    pub name: &'static str,
    /// Where the token has it, such as `org.region`.
    pub path: &'static str,
    /// Whether a caller without it is refused.
    pub required: bool,
}

impl Claim {
    /// The error for a caller who lacks this claim, or whose claim is not of its type.
    pub(crate) fn refusal(&self) -> Error {
        Error::new(
            Code::Forbidden,
            format!("This tool needs the claim {} in your credentials. Ask for access.", self.path),
        )
    }
}

/// A generated handler.
pub type Handler<T = Success> = fn(&Context) -> BoxFuture<'_, Result<T>>;

/// How a tool is run.
#[derive(Clone, Copy)]
pub enum Body {
    /// It only reads.
    Read(Handler),
    /// It writes, and repeating it is harmless.
    Natural(Handler),
    /// It writes once for each idempotency key.
    Journaled {
        /// The whole handler.
        run: Handler,
        /// The reads and the `forbidden` rules alone.
        access: Option<Handler<()>>,
        /// How long a finished entry is kept.
        keep: Duration,
        /// The name of its status tool.
        status_tool: Option<&'static str>,
    },
    /// It reports on the writes of another tool.
    Status {
        /// That tool's name.
        of: &'static str,
    },
}

impl Tool {
    /// The JSON Schema under `key` in the listing.
    #[doc(hidden)]
    pub fn schema(&self, key: &str) -> schemars::Schema {
        let listing: serde_json::Value = serde_json::from_str(self.listing).unwrap_or_default();
        listing[key].as_object().cloned().unwrap_or_default().into()
    }
}

/// Implements `JsonSchema` for a tool's input or output, by the schema in its listing.
#[doc(hidden)]
#[macro_export]
macro_rules! __json_schema {
    ($type:ty, $tool:expr, $key:literal) => {
        impl $crate::private::schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> ::std::borrow::Cow<'static, str> {
                ::std::format!("{}_{}", $tool.name, $key).into()
            }

            fn json_schema(_: &mut $crate::private::schemars::SchemaGenerator) -> $crate::private::schemars::Schema {
                $tool.schema($key)
            }
        }
    };
}
