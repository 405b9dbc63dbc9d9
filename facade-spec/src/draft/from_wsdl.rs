//! Drafts a SOAP request, and the outcomes for its faults.

use super::block::{Block, Value};
use super::elements::Elements;
use super::names::literal;
use super::tool::Draft;
use crate::document::{ENVELOPE_1_1, ENVELOPE_1_2, Objects, SoapOperation, without_query};
use crate::ir::{Effect, Expr, ExprKind, Method, Part};

impl Draft {
    pub fn soap_request(&mut self, operation: &SoapOperation, objects: &Objects, url: &Expr) {
        let after_scheme =
            operation.address.as_deref().and_then(|address| address.split_once("://")).map(|(_, rest)| rest);
        let path = after_scheme.and_then(|rest| rest.find('/').map(|at| &rest[at..])).unwrap_or("/");
        let path = without_query(path);
        let last_part = if let ExprKind::Template(parts) = &url.kind { parts.last() } else { None };
        let is_in_url = path != "/" && matches!(last_part, Some(Part::Text(text)) if text.ends_with(path));
        if self.effect != Effect::Read {
            self.call
                .comment("A WSDL does not say what only reads. If this does: `safe: true` here, and `effect: read`.");
        }
        self.request_line(Method::Post, &literal(if is_in_url { "" } else { path }));
        let action = literal(&operation.action.replace(|c: char| c == '"' || c.is_control(), ""));
        let (header, envelope) = if operation.is_soap_1_2 {
            let content_type = format!("application/soap+xml; charset=utf-8; action=\"{action}\"");
            (Block::of("Content-Type", content_type), ENVELOPE_1_2)
        } else {
            (Block::of("SOAPAction", format!("\"{action}\"")), ENVELOPE_1_1)
        };
        self.call.nest("headers", header);
        self.call.list("The service also takes these inside <s:Header>", &operation.headers);
        let mut elements = Elements::new(self, objects);
        operation.request.iter().for_each(|part| elements.element(part, "request", 0, 2));
        let start = [format!("<s:Envelope xmlns:s=\"{envelope}\"{}>", elements.declarations()), "  <s:Body>".into()];
        let lines = start.into_iter().chain(elements.lines).chain(["  </s:Body>".into(), "</s:Envelope>".into()]);
        self.call.set("xml", Value::Lines(lines.collect()));
    }

    /// A fault that blames the sender had no effect. Of any other, nothing is known.
    pub fn soap_faults(&mut self, is_soap_1_2: bool) {
        let record = |fields: Block| Value::Inline(Block::of("fields", Value::Inline(fields)));
        let (fault, code, reason, sender) = if is_soap_1_2 {
            let inner = |name| record(Block::of(name, "string"));
            (Block::of("Code", inner("Value")).with("Reason", inner("Text")), "Code.Value", "Reason.Text", "Sender")
        } else {
            (Block::of("faultcode", "string").with("faultstring", "string"), "faultcode", "faultstring", "Client")
        };
        self.call.set("error_body", record(Block::of("Body", record(Block::of("Fault", record(fault))))));
        let details = Value::Inline(Block::of("reason", format!("body.Body.Fault.{reason}")));
        let refused = Block::of("when", format!("'{sender}' in body.Body.Fault.{code}")).with("is", "rejected");
        self.outcomes
            .push(Value::Block(refused.with("message", "The service refused the request.").with("details", details)));
        self.outcome(
            Block::of("when", format!("body.Body.Fault.{code} is not none")),
            "upstream_error",
            "The service failed.",
        );
    }
}
