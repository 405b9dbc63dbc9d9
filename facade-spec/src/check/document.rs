//! Checks a call against its upstream's API document, and types its reply from there.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use super::call::Role;
use super::fit::{Fit, written};
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Document, HOLE, Kind, Media, Member, Operation, Reader, ReplyTypes, Route, Use, Uses};
use crate::ir::{ExprKind, Format, Mode, Part, Request, VariableKind};
use crate::section::TextOr;
use crate::source::{Span, Text};
use crate::types::{Declared, RecordId, Type};

/// The API documents of a check.
#[derive(Default)]
pub(crate) struct Documents {
    /// Files to read in place of those that the spec names, by upstream.
    pub replaced: HashMap<String, PathBuf>,
    /// By the upstream's index. `None` if it could not be opened.
    pub opened: HashMap<usize, Option<(Document, ReplyTypes)>>,
    /// Set to learn what each tool takes from the documents.
    pub uses: Option<Uses>,
    /// The paths of the calls whose replies a document has typed.
    typed: HashSet<Span>,
}

/// What a document says of a call's replies.
#[derive(Default)]
pub(super) struct Described {
    pub returns: Option<Declared>,
    pub failure: Option<Type>,
}

impl Checker<'_> {
    /// For the upstream that is being checked.
    pub(super) fn open_document(&mut self, upstream: &Text, written: Option<&Text>) {
        let replaced = self.documents.replaced.get(upstream.as_str()).cloned();
        let opened = match (replaced, written) {
            (Some(path), _) => Document::open(self.files, self.sources, &path, None),
            (None, Some(url)) if url.contains("://") => {
                Err(Diagnostic::new(Code::BadDocument, url.span, "a build never uses the network")
                    .hint("save the document beside the spec, and name the file"))
            }
            (None, Some(path)) => {
                let file = self.path(path);
                Document::open(self.files, self.sources, &file, Some(path.span)).map_err(|fault| match fault.span {
                    Some(span) if span != path.span => fault.related(path.span, "the spec names the document here"),
                    _ => fault,
                })
            }
            (None, None) => return,
        };
        let opened = self.reported(opened).map(|document| (document, ReplyTypes::default()));
        self.documents.opened.insert(self.spec.upstreams.len(), opened);
    }

    pub(super) fn by_document(&mut self, request: &mut Request, syntax: &ast::Call, role: Role) -> Described {
        let unknown = || Described { returns: Some(Declared::default()), failure: Some(Type::Invalid) };
        let Some(slot) = self.documents.opened.get_mut(&request.upstream) else { return Described::default() };
        let is_whole = !request.path.any(&|part| part.ty.is_invalid()) && !request.written_path.contains(['?', '#']);
        let Some((mut document, mut types)) = slot.take_if(|_| is_whole) else { return unknown() };
        let described = self.operation(&mut document, request, syntax, role).and_then(|operation| match operation {
            Some(operation) => self.replies(&mut document, &mut types, &operation, request, syntax),
            None => Ok(Described::default()),
        });
        self.documents.opened.insert(request.upstream, Some((document, types)));
        // A flaw of the document is shown at the call that meets it, too.
        let path = request.written_path.span;
        let described = described.map_err(|fault| match fault.span.filter(|span| span.file != path.file) {
            Some(span) => Diagnostic { span: Some(path), ..fault }.related(span, "in the API document"),
            None => fault,
        });
        self.reported(described).unwrap_or_else(unknown)
    }

    /// Finds the call's operation, and checks the request against it.
    fn operation(
        &mut self,
        document: &mut Document,
        request: &mut Request,
        syntax: &ast::Call,
        role: Role,
    ) -> Attempt<Option<Operation>> {
        let path = outline(request);
        let mut reader = document.reader(self.files, self.sources);
        let route = match reader.route(request.method.word(), &path, &written_query(request))? {
            Some(route) => route,
            // Documents seldom describe the way to sign in.
            None if role == Role::Login => return Ok(None),
            None => return Err(no_operation(&mut reader, request, &path)),
        };
        let operation = reader.operation(route)?;
        let written = request.written_path.span;
        if let Some(uses) = &mut self.documents.uses {
            uses.operations.insert(written, operation.route.clone());
        }
        if operation.deprecated {
            self.report(deprecated(written, &operation.route.to_string(), operation.route.method.span));
        }
        // While a login is checked, its upstream is not whole.
        let Some(upstream) = self.spec.upstreams.get(request.upstream) else { return Ok(Some(operation)) };
        let paged = match syntax.pages.as_deref() {
            Some(TextOr::Mapping(pages)) => pages.param.as_ref(),
            _ => None,
        };
        let mut fit = Fit {
            spec: &self.spec,
            sources: self.sources,
            inputs: &self.declarations,
            objects: &document.objects,
            upstream,
            operation: &operation,
            faults: self.diagnostics,
            uses: self.documents.uses.as_mut(),
        };
        if syntax.unread.is_empty() {
            fit.request(request, &path, paged);
        }
        Ok(Some(operation))
    }

    fn replies(
        &mut self,
        document: &mut Document,
        types: &mut ReplyTypes,
        operation: &Operation,
        request: &Request,
        syntax: &ast::Call,
    ) -> Attempt<Described> {
        let format = syntax.format.map_or(Format::Json, |format| *format);
        let path = request.written_path.span;
        let mut described = Described::default();
        let mut reader = document.reader(self.files, self.sources);
        let reads_failures = crate::section::items(&syntax.outcomes).iter().any(|outcome| {
            outcome.details.is_some() || outcome.when.as_ref().is_some_and(|when| when.contains("body"))
        });
        let failure =
            if reads_failures && syntax.error_body.is_none() { reader.failure(operation, format)? } else { None };
        let is_overridden = syntax.returns.is_some() || syntax.xmlrpc.is_some() || format == Format::Text;
        let replies = match is_overridden {
            true if self.documents.uses.is_some() => reader.replies(operation).unwrap_or_default(),
            true => Vec::new(),
            false => reader.replies(operation)?,
        };
        let mut declare = |schema| types.declare(&mut self.spec.types, &document.objects, schema, format);
        let failure = failure.filter(|schema| matches!(schema.kind, Kind::Object(_)));
        described.failure = failure.as_ref().map(|schema| declare(schema).ty);
        let fitting = replies.iter().find(|reply| reply.media.format() == Some(format) || reply.media == Media::Any);
        let declared = fitting.map(|reply| declare(&reply.schema));
        if is_overridden {
            if let Some((uses, declared)) = self.documents.uses.as_mut().zip(declared) {
                uses.overridden.insert(path, declared);
            }
            return Ok(described);
        }
        if let Some(best) = replies.first().filter(|_| declared.is_none() && !syntax.unread.contains(&"format")) {
            let message =
                format!("`{}` answers with {}, and not with {}", operation.route, best.media_type, format.word());
            let hint = match best.media.format() {
                Some(format) => {
                    format!("write `format: {}`; if the document is wrong, `returns` overrides it", format.word())
                }
                None => "a tool cannot read a binary reply; if the document is wrong, `returns` overrides it".into(),
            };
            let fault = Diagnostic::new(Code::BadRequest, syntax.format.map_or(path, |format| format.span), message);
            return Err(fault.related(best.media_type.span, "in the API document").hint(hint));
        }
        self.documents.typed.insert(path);
        described.returns = declared;
        Ok(described)
    }

    /// Notes that the spec reads a field, which may be one that a document describes.
    pub(super) fn note_field(&mut self, id: RecordId, name: &Text) {
        let record = &self.spec.types[id];
        if let Some(field) = record.field(name).filter(|field| field.declared.deprecated) {
            self.diagnostics.push(deprecated(name.span, name, field.name.span));
        }
        let is_documented = self.documented_at(id).is_some();
        if let Some(uses) = self.documents.uses.as_mut().filter(|_| is_documented) {
            let members = record.fields.iter().map(|field| Member::of_field(&self.spec.types, field)).collect();
            uses.add(Use { name: name.clone(), record: Some(id), members });
        }
    }

    /// Where a record's fields stand, if that is in an API document.
    pub(super) fn documented_at(&self, id: RecordId) -> Option<Span> {
        let span = self.spec.types[id].fields.first()?.name.span;
        self.documents.opened.values().flatten().any(|(document, _)| document.holds(span.file)).then_some(span)
    }

    /// A write's reply that nothing reads need not be as the document says: many promise a body, and send none.
    pub(super) fn drop_unread_replies(&mut self) {
        if self.documents.typed.is_empty() {
            return;
        }
        let mut read = HashSet::new();
        let of_variables = self.spec.variables.iter().flat_map(|variable| match &variable.kind {
            VariableKind::Let(value) => vec![value],
            VariableKind::Call(call) => call.expressions(),
            _ => Vec::new(),
        });
        let of_tools =
            self.spec.tools.iter().filter_map(|tool| tool.handler()).flat_map(|handler| handler.expressions());
        for root in of_variables.chain(of_tools) {
            root.visit(&mut |expr| read.extend(if let ExprKind::Variable(id) = expr.kind { Some(id.0) } else { None }));
        }
        for (at, variable) in self.spec.variables.iter_mut().enumerate() {
            if let VariableKind::Call(call) = &mut variable.kind
                && matches!(&call.mode, Mode::Write(write) if write.recover.is_none())
                && self.documents.typed.contains(&call.exchange.request.written_path.span)
                && !read.contains(&at)
            {
                call.exchange.returns = Type::Opaque.into();
                variable.ty = if variable.ty.is_optional() { Type::Opaque.optional() } else { Type::Opaque };
            }
        }
    }
}

/// The decoded path, with a [`HOLE`] for each value.
pub(crate) fn outline(request: &Request) -> String {
    let ExprKind::Template(parts) = &request.path.kind else { return String::new() };
    let part = |part: &Part| match part {
        // An encoded slash stays inside its segment.
        Part::Text(text) => {
            percent_decode_str(&text.replace("%2F", "%252F").replace("%2f", "%252F")).decode_utf8_lossy().into_owned()
        }
        Part::Value(_) => HOLE.to_string(),
    };
    Some(parts.iter().map(part).collect::<String>()).filter(|path| !path.is_empty()).unwrap_or("/".into())
}

/// The keys of the query whose values the spec writes out.
pub(crate) fn written_query(request: &Request) -> Vec<(&str, &str)> {
    request.query.iter().filter_map(|(key, value)| Some((key.as_str(), written(value)?))).collect()
}

fn no_operation(reader: &mut Reader, request: &Request, path: &str) -> Diagnostic {
    let Request { method, written_path, .. } = request;
    let message = format!("the API document has no `{} {written_path}`", method.word().to_uppercase());
    let fault = Diagnostic::new(Code::UnknownOperation, written_path.span, message);
    let nearest = reader.nearest_routes(Some(method.word()), path, 3);
    let names: Vec<_> = nearest.iter().map(|route: &Route| format!("`{route}`")).collect();
    let Some(first) = nearest.first() else { return fault };
    fault
        .related(first.path.span, "the nearest in the API document")
        .hint(format!("the nearest are {}", names.join(", ")))
        .hint("for an operation that the document leaves out, declare a second upstream without `openapi`")
}

pub(super) fn deprecated(span: Span, name: &str, in_document: Span) -> Diagnostic {
    Diagnostic::new(Code::Deprecated, span, format!("`{name}` is deprecated"))
        .related(in_document, "in the API document")
}
