//! A place in a list, sealed so that the caller can neither read it nor use it for another question.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Code, Context, Error, Result};

const ARGUMENT: &str = "cursor";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// None for the first page.
    #[serde(rename = "p", default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Pointer>,
    /// How many items of that page have been dealt with.
    #[serde(rename = "s")]
    pub skip: usize,
    /// How many items the pages before it had.
    #[serde(rename = "n")]
    pub before: u64,
    /// The digest of the page before it, to catch an upstream that gives that page again.
    #[serde(rename = "d", default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<u64>,
}

/// What makes the request for a page.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Pointer {
    /// An offset, a page's number, or a token that is a number.
    Number(i64),
    /// A token, or the path and query of a link.
    Text(String),
}

impl Cursor {
    /// Where the `cursor` argument points in `list`; without one, its start.
    pub fn open(cx: &Context, list: &str) -> Result<Self> {
        let Some(sealed) = cx.arguments()[ARGUMENT].as_str().filter(|sealed| !sealed.is_empty()) else {
            return Ok(Self::default());
        };
        let opened = cx.unseal(ARGUMENT, &question(cx, list), sealed)?;
        opened.and_then(|plain| serde_json::from_slice(&plain).ok()).ok_or_else(|| {
            let message = "`cursor` is not one that this tool gave you for these arguments. \
                           Pass `next_cursor` unchanged with the same arguments, or leave it out to start again.";
            Error::new(Code::InvalidInput, message)
        })
    }

    pub fn seal(&self, cx: &Context, list: &str) -> Result<String> {
        cx.seal(ARGUMENT, &question(cx, list), &serde_json::to_vec(self).map_err(Error::internal)?)
    }
}

/// The list and the other arguments. The seal itself binds the server, the tool and the caller.
fn question(cx: &Context, list: &str) -> Vec<u8> {
    let mut arguments = cx.sorted_arguments();
    if let Value::Object(arguments) = &mut arguments {
        arguments.shift_remove(ARGUMENT);
    }
    format!("{list}\n{arguments}").into_bytes()
}
