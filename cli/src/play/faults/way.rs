//! The ways in which a request fails.

use std::fmt;

use facade_spec::ir::{Exchange, Format};
use facade_spec::scenario::{Fault, Reply};
use facade_spec::types::Type;
use serde_json::{Value, json};

use super::MARK;
use crate::fields::is_xml_rpc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Refused,
    Reset,
    Hung,
    CutShort,
    RateLimited,
    ServerError,
    LoginPage,
    WrongType,
}

impl Way {
    pub const ALL: [Self; 8] = [
        Self::Refused,
        Self::Reset,
        Self::Hung,
        Self::CutShort,
        Self::RateLimited,
        Self::ServerError,
        Self::LoginPage,
        Self::WrongType,
    ];

    /// Any text is a `text` reply, and any value will do for a call that has none.
    pub fn is_a_failure_of(self, exchange: &Exchange) -> bool {
        match self {
            Self::LoginPage => exchange.format != Format::Text,
            Self::WrongType => exchange.format != Format::Text && *exchange.returns.ty.innermost() != Type::Opaque,
            _ => true,
        }
    }

    /// Whether the legacy system may have done what it was asked. The mock counts an effect whenever it may have.
    pub fn may_have_applied(self) -> bool {
        !matches!(self, Self::Refused | Self::RateLimited)
    }

    pub fn apply(self, exchange: &Exchange, reply: &mut Reply) {
        let faulty = |fault, body: &str| Reply { fault: Some(fault), ..Reply::new(200, body) };
        *reply = match self {
            Self::Refused | Self::Reset => faulty(Fault::Reset, ""),
            Self::Hung => faulty(Fault::Hang, ""),
            Self::CutShort if reply.body.is_empty() || reply.status != 200 => faulty(Fault::Truncate, "{ }"),
            Self::CutShort => Reply { fault: Some(Fault::Truncate), ..reply.clone() },
            Self::RateLimited => Reply::new(429, format!("Too many requests from {MARK}")),
            Self::ServerError => Reply::new(500, format!("Exception in {MARK}")).header("Content-Type", "text/plain"),
            Self::LoginPage => {
                let page = format!("<!DOCTYPE html>\n<html><body><h1>Sign in</h1><p>{MARK}</p></body></html>");
                Reply::new(200, page).header("Content-Type", "text/html")
            }
            Self::WrongType => Reply::new(200, wrong_type(exchange, reply)),
        };
    }
}

fn wrong_type(exchange: &Exchange, scripted: &Reply) -> String {
    if is_xml_rpc(exchange) {
        let value = ["</value></member></struct>"; 2].join("");
        let value = format!("{}{MARK}{value}", ["<struct><member><name>other</name><value>"; 2].join(""));
        return format!("<methodResponse><params><param><value>{value}</value></param></params></methodResponse>");
    }
    match exchange.format {
        Format::Xml => format!("<other><other><other>{MARK}</other></other></other>"),
        Format::Csv => format!("other\n{MARK}\n"),
        Format::Json | Format::Text => {
            // Where it can, the reply keeps its shape, so that each field that is read is put to the test.
            let usable = (200..300).contains(&scripted.status);
            let mut body = serde_json::from_str(&scripted.body).ok().filter(|_| usable).unwrap_or(Value::Null);
            if spoil(&mut body) == 0 {
                body = unfit();
            }
            body.to_string()
        }
    }
}

/// No plain value, no record, and no map of either.
fn unfit() -> Value {
    json!({ "other": { "other": { "other": MARK } } })
}

/// Replaces each plain value, and gives their number.
fn spoil(value: &mut Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Array(items) => items.iter_mut().map(spoil).sum(),
        Value::Object(fields) => fields.values_mut().map(spoil).sum(),
        plain => {
            *plain = unfit();
            1
        }
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "is refused",
            Self::Reset => "is reset",
            Self::Hung => "hangs",
            Self::CutShort => "is cut short",
            Self::RateLimited => "gets 429",
            Self::ServerError => "gets 500",
            Self::LoginPage => "gets an HTML page with 200",
            Self::WrongType => "gets values of the wrong type",
        })
    }
}
