//! Everything that generated code names. It is no public interface: it changes with the code generator.

pub use {schemars, serde, serde_json};

pub use crate::BoxFuture;
pub use crate::error::{Code, Error, FunctionError, Result, StartError, function};

pub use crate::__json_schema as json_schema;
pub use crate::arguments::{Argument, Carried, Kind, Nullable, Param, member};
pub use crate::caller::Caller;
pub use crate::context::Context;
pub use crate::dispatch::call;
pub use crate::env::Env;
pub use crate::facade::Facade;
pub use crate::spec::{Body, Claim, EnvVariable, Spec, Tool};
pub use crate::success::Success;
pub use serde_json::Value;

pub use std::time::Duration;

pub use crate::builtins::*;
pub use crate::enumeration;
pub use crate::read::*;
pub use crate::value::*;

pub use crate::upstream::{
    Answer, Auth, Call, Credentials, Facts, Fixed, Judge, Method, Moved, Page, PageBy, Paging, Pending, Poll, Reads,
    Reply, Request, Rows, Setting, Tls, Upstream, Verdict, usual,
};

pub use crate::write::{Recover, Write, readable};
