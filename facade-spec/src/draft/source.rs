//! Puts a draft together from each kind of source.

use std::collections::HashMap;
use std::path::Path;

use super::Wish;
use super::block::{Block, Value, bare};
use super::from_operation::{choose_reply, name_from_path, unsupported};
use super::infer::Inference;
use super::names::position;
use super::outputs::Reply;
use super::pages::{looks_paged, recognise};
use super::tool::{Draft, Setting};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Document, Location, Reader, ReplyTypes, Route, Sample, Wsdl, template_parts};
use crate::files::Files;
use crate::ir::{Effect, Format, Method, Upstream};
use crate::provenance::member;
use crate::source::Sources;
use crate::types::{Type, Types};

type Result<T> = std::result::Result<T, Diagnostic>;

pub struct Drafter<'a> {
    pub files: &'a dyn Files,
    pub sources: &'a mut Sources,
    pub upstream: &'a Upstream,
    pub setting: Setting<'a>,
    pub written_types: HashMap<String, String>,
    pub wish: Wish<'a>,
}

/// A reply's type, as a document gives it or as samples show it.
#[derive(Default)]
struct Typed {
    types: Types,
    facts: ReplyTypes,
    /// `None` if there is no reply.
    ty: Option<(Type, Format)>,
    delimiter: Option<u8>,
}

impl Drafter<'_> {
    pub fn documented(&mut self, document: &mut Document) -> Result<Draft> {
        let mut typed = self.sampled()?;
        let mut reader = document.reader(self.files, self.sources);
        let route = find_route(&mut reader, self.wish.operation)?;
        let method = method_named(&route.method).ok_or_else(|| {
            unsupported(
                route.method.span,
                &route,
                &format!("the method {} is not supported", route.method.to_uppercase()),
            )
        })?;
        let operation = reader.operation(route)?;
        let has_link_header = reader.replies_with_header(&operation, "Link");
        let is_sampled = typed.ty.is_some();
        let replies = if is_sampled { Vec::new() } else { reader.replies(&operation)? };
        if let Some((schema, format)) = choose_reply(&operation, &replies)? {
            let declare = || typed.facts.declare(&mut typed.types, &document.objects, schema, format).ty;
            typed.ty = Some(((format != Format::Text).then(declare).unwrap_or(Type::String), format));
        }
        let name = operation.route.id().map_or_else(|| name_from_path(method, &operation.route.path), str::to_owned);
        let descriptions = [operation.summary.as_deref(), operation.description.as_deref()];
        let mut draft = Draft::new(&self.setting, &name, method, descriptions);
        let query: Vec<_> = operation.parameters_in(Location::Query).map(|parameter| &parameter.property).collect();
        let pageable =
            typed.ty.as_ref().filter(|_| method == Method::Get && draft.effect == Effect::Read && !is_sampled);
        let paging = pageable.and_then(|(ty, _)| recognise(&typed.types, ty, &query, has_link_header));
        draft.request(&operation, method, &document.objects, self.upstream, paging.as_ref())?;
        self.reply(&mut draft, &mut typed, is_sampled);
        if let Some(paging) = paging {
            draft.call.nest("pages", paging.settings);
            typed.ty = Some((paging.items, Format::Json));
        }
        if let Some((ty, _)) = typed.ty.as_mut().filter(|(ty, _)| *ty != Type::Opaque && operation.has_status(204)) {
            draft.outcomes.push(Value::Inline(Block::of("status", bare(204)).with("is", "absent")));
            *ty = ty.clone().optional();
        }
        Ok(finish(draft, &typed))
    }

    pub fn undocumented(&mut self) -> Result<Draft> {
        let written = self.wish.operation.trim();
        let parts = written.split_once(' ').and_then(|(method, path)| Some((method_named(method)?, path.trim())));
        let Some((method, target)) = parts.filter(|(_, path)| path.starts_with('/')) else {
            let message = format!("`{written}` is not a method and a path, such as `GET /orders/{{id}}`");
            return Err(Diagnostic::new(Code::NotDrafted, None, message)
                .hint("an operation's id needs `openapi` in the upstream, or `--wsdl`"));
        };
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut typed = self.sampled()?;
        let mut draft = Draft::new(&self.setting, &name_from_path(method, path), method, [None, None]);
        let path = draft.path(path, &[]);
        draft.request_line(method, &path);
        draft.typed_query(query, self.upstream);
        if !matches!(method, Method::Get | Method::Delete) {
            draft.call.comment("Its body goes here, under `json`, `form`, `xml` or `text`.");
        }
        self.reply(&mut draft, &mut typed, true);
        Ok(finish(draft, &typed))
    }

    pub fn soap(&mut self, path: &Path) -> Result<Draft> {
        let mut wsdl = Wsdl::open(self.files, self.sources, path)?;
        let operation = wsdl.operation(self.wish.operation.trim())?;
        let mut typed = self.sampled()?;
        let mut draft =
            Draft::new(&self.setting, &operation.name, Method::Post, [operation.description.as_deref(), None]);
        draft.soap_request(&operation, &wsdl.objects, &self.upstream.url);
        if let Some(schema) = operation.reply.as_ref().filter(|_| typed.ty.is_none()) {
            if self.upstream.dialect.timezone.is_none() {
                // XML Schema lets a time go without an offset, which cannot be read without a zone.
                wsdl.objects.read_times_as_text();
            }
            typed.ty =
                Some((typed.facts.declare(&mut typed.types, &wsdl.objects, schema, Format::Xml).ty, Format::Xml));
        }
        typed.ty.get_or_insert((Type::Opaque, Format::Xml));
        self.reply(&mut draft, &mut typed, true);
        draft.soap_faults(operation.is_soap_1_2);
        Ok(finish(draft, &typed))
    }

    fn sampled(&mut self) -> Result<Typed> {
        let read = |path: &std::path::PathBuf| Sample::read(self.files, self.sources, path, &self.upstream.dialect);
        let samples = self.wish.samples.iter().map(read).collect::<Result<Vec<_>>>()?;
        let mut typed = Typed::default();
        let Some(first) = samples.first() else { return Ok(typed) };
        if let Some(odd) = samples.iter().find(|sample| sample.format != first.format) {
            let message = format!("this sample is {}, but the first is {}", odd.format.word(), first.format.word());
            return Err(Diagnostic::new(Code::BadDocument, odd.root.span, message));
        }
        let roots: Vec<_> = samples.iter().map(|sample| &sample.root).collect();
        let fixed: String = template_parts(self.wish.operation).map(|(fixed, _)| fixed).collect();
        let noun =
            fixed.rsplit('/').filter_map(|segment| segment.split('.').next()).find(|segment| !segment.is_empty());
        let mut inference =
            Inference { types: &mut typed.types, format: first.format, dialect: &self.upstream.dialect };
        let ty = inference.infer(noun.unwrap_or("Reply"), &roots).present().clone();
        Ok(Typed {
            ty: Some((ty, first.format)),
            delimiter: first.delimiter.filter(|delimiter| *delimiter != b','),
            ..typed
        })
    }

    /// How the reply is read. `declares` says that the spec must give its type.
    fn reply(&self, draft: &mut Draft, typed: &mut Typed, declares: bool) {
        let Some((ty, format)) = &mut typed.ty else { return };
        draft.reply_format(*format);
        if let Some(delimiter) = typed.delimiter {
            draft.call.set("delimiter", char::from(delimiter).to_string());
        }
        if declares && !draft.declare(&mut typed.types, ty, &self.written_types) {
            *ty = Type::Opaque;
        }
        // Some APIs answer a failure with 200.
        let Type::Record(id) = ty else { return };
        let is_verdict = |field: &&crate::types::Field| {
            *field.declared.ty.present() == Type::Boolean && position(&field.name, "ok success").is_some()
        };
        if let Some(verdict) = typed.types[*id].fields.iter().find(is_verdict) {
            let code = if draft.effect == Effect::Read { "rejected" } else { "upstream_error" };
            draft.outcome(
                Block::of("when", format!("{} == false", member("body", &verdict.name))),
                code,
                "The request failed.",
            );
        }
    }
}

fn finish(mut draft: Draft, typed: &Typed) -> Draft {
    let ty = typed.ty.as_ref().map_or(&Type::Opaque, |(ty, _)| ty);
    if draft.effect == Effect::Read && looks_paged(&typed.types, ty) {
        draft
            .call
            .comment("The reply looks like one page of a list. Add `pages`, or the tool answers from that alone.");
    }
    draft.output(Reply { types: &typed.types, facts: &typed.facts, ty });
    draft
}

fn method_named(name: &str) -> Option<Method> {
    Method::ALL.iter().copied().find(|method| method.word().eq_ignore_ascii_case(name))
}

/// The operation with this id, or with this method and path, whatever its parameters are called.
fn find_route(reader: &mut Reader, written: &str) -> Result<Route> {
    let written = written.trim();
    let (method, path) =
        written.split_once(' ').map_or((None, written), |(method, path)| (Some(method.to_lowercase()), path.trim()));
    let outline = |path| template_parts(path).map(|(fixed, _)| fixed).collect::<Vec<_>>();
    let routes = reader.routes();
    let of_method = || routes.iter().filter(|route| method.as_deref() == Some(&route.method));
    let found = of_method()
        .find(|route| route.path.as_str() == path)
        .or_else(|| of_method().find(|route| outline(&route.path) == outline(path)))
        .or_else(|| routes.iter().find(|route| route.id() == Some(written)));
    if let Some(route) = found {
        return Ok(route.clone());
    }
    // The path may be there, behind a broken reference.
    reader.route(method.as_deref().unwrap_or_default(), path, &[])?;
    let unknown =
        Diagnostic::new(Code::UnknownOperation, None, format!("the API document has no operation `{written}`"));
    let line = |route: Route| format!("\n{route}{}", route.id().map(|id| format!("  ({id})")).unwrap_or_default());
    let nearest: String = reader.nearest_routes(method.as_deref(), path, 8).into_iter().map(line).collect();
    Err(unknown.hint(format!("the nearest are:{nearest}")))
}
