//! Serves a spec over MCP.

pub(crate) mod flags;
