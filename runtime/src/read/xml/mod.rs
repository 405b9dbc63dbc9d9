//! XML, with SOAP, and XML-RPC.

mod document;
mod element;
mod rpc;

pub(super) use document::declared_charset;
pub(super) use element::{is_soap_fault, read};
pub(super) use rpc::read as read_rpc;
