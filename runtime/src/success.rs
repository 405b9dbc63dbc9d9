//! The output of a tool, serialised once.

use serde::Serialize;

use crate::{Error, Result};

/// What a handler gives when all went well.
#[derive(Clone, Debug, PartialEq)]
pub struct Success {
    pub(crate) json: String,
    pub(crate) summary: Option<String>,
}

impl Success {
    /// Serialises `output`, which is an object.
    pub fn new<T: Serialize>(output: &T, summary: Option<String>) -> Result<Self> {
        let mut json = Vec::with_capacity(512);
        let written = serde_json::to_writer(&mut json, output);
        Self::from_written(written, json, summary)
    }

    fn from_written(written: serde_json::Result<()>, json: Vec<u8>, summary: Option<String>) -> Result<Self> {
        written.map_err(Error::internal)?;
        Ok(Self { json: String::from_utf8(json).map_err(Error::internal)?, summary })
    }
}
