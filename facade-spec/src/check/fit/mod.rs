//! Whether a request has the parameters and the body that its operation takes.

mod value;

use std::collections::HashMap;

pub use value::written;
use value::{Place, is_list};

use super::document::deprecated;
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{
    HOLE, Kind, Location, Media, Member, Objects, Operation, Parameter, Property, Style, Use, Uses, is_supplied,
};
use crate::ir::{BodyKind, Expr, ExprKind, Op, Part, Request, Spec, Upstream, VariableId};
use crate::source::{Sources, Span, Text};
use crate::types::{Declared, Type};

pub struct Fit<'a> {
    pub spec: &'a Spec,
    pub sources: &'a Sources,
    pub inputs: &'a HashMap<VariableId, Declared>,
    pub objects: &'a Objects,
    pub upstream: &'a Upstream,
    pub operation: &'a Operation,
    pub faults: &'a mut Vec<Diagnostic>,
    pub uses: Option<&'a mut Uses>,
}

impl<'a> Fit<'a> {
    /// Also spells the request as the document asks: lists by their `style`, and JSON by its media type.
    /// `path` is its outline, and `paged` the parameter that paging moves.
    pub fn request(&mut self, request: &mut Request, path: &str, paged: Option<&Text>) {
        let has_keyed_body =
            request.body.as_ref().is_some_and(|body| matches!(body.kind, BodyKind::Json | BodyKind::Form));
        let in_query =
            paged.is_some_and(|name| !has_keyed_body || request.query.iter().any(|(key, _)| key.text == name.text));
        self.path(request, path);
        self.query(request, paged.filter(|_| in_query));
        self.headers(request);
        self.body(request, paged.filter(|_| !in_query));
    }

    fn report(&mut self, span: Span, message: String, in_document: Span) -> &mut Diagnostic {
        self.faults
            .push_mut(Diagnostic::new(Code::BadRequest, span, message).related(in_document, "in the API document"))
    }

    /// The property that `key` names. If there is none, that is reported unless `is_open`.
    fn known<'p>(&mut self, key: &Text, among: &[&'p Property], owner: &str, is_open: bool) -> Option<&'p Property> {
        if let Some(uses) = &mut self.uses {
            uses.add(Use {
                name: key.clone(),
                record: None,
                members: among.iter().map(|found| Member::of_property(found)).collect(),
            });
        }
        let found = among.iter().copied().find(|property| property.name.text == key.text);
        match found {
            Some(found) if found.schema.deprecated => self.faults.push(deprecated(key.span, key, found.name.span)),
            None if !is_open => {
                let names = among.iter().filter(|found| !found.schema.read_only).map(|found| found.name.as_str());
                let in_document = among.first().map_or(self.operation.route.method.span, |first| first.name.span);
                let fault = self.report(key.span, format!("{owner} has no `{key}`"), in_document);
                *fault = fault.clone().suggest(key, names);
            }
            _ => {}
        }
        found
    }

    /// Reports each required property that `is_given` denies.
    fn require(
        &mut self,
        among: &[&Property],
        location: Location,
        owner: &str,
        span: Span,
        is_given: impl Fn(&str) -> bool,
    ) {
        for property in among.iter().filter(|property| property.must_be_sent() && !is_given(&property.name)) {
            if !is_supplied(self.upstream, location, property) {
                self.report(span, format!("{owner} needs `{}`", property.name), property.name.span);
            }
        }
    }

    fn parameters(&self, location: Location) -> Vec<&'a Property> {
        self.operation.parameters_in(location).map(|parameter| &parameter.property).collect()
    }

    fn path(&mut self, request: &Request, outline: &str) {
        let ExprKind::Template(parts) = &request.path.kind else { return };
        let mut values = parts.iter().filter_map(Part::value);
        let (operation, span) = (self.operation, request.written_path.span);
        for (name, argument) in operation.route.arguments(outline).unwrap_or_default() {
            let inside: Vec<_> = values.by_ref().take(argument.matches(HOLE).count()).collect();
            let mut parameters = operation.parameters_in(Location::Path);
            let Some(parameter) = parameters.find(|found| found.property.name.as_str() == name) else { continue };
            let (property, prefix) = (&parameter.property, parameter.prefix());
            let Some(argument) = argument.strip_prefix(&prefix) else {
                self.report(span, format!("the style of `{name}` needs `{prefix}` before it"), property.name.span);
                continue;
            };
            let place = Place { name, span: property.name.span, is_json: false };
            match inside[..] {
                [] => self.spelled(argument, None, span, &property.schema, place),
                [value] if argument.chars().count() == 1 => self.member(value, property, false),
                _ => {}
            }
        }
    }

    fn query(&mut self, request: &mut Request, paged: Option<&Text>) {
        let (operation, objects) = (self.operation, self.objects);
        let owner = format!("the query of `{}`", operation.route);
        let is_spread = |parameter: &&Parameter| match parameter.location {
            Location::Query => parameter.style == Style::Exploded,
            other => other == Location::QueryString,
        };
        // The keys of an exploded object stand in the query by themselves.
        let (mut among, mut is_open, mut spread) = (self.parameters(Location::Query), false, Vec::new());
        for Parameter { property, .. } in operation.parameters.iter().filter(is_spread) {
            match property.schema.kind {
                Kind::Object(id) => among.extend(&objects[id].properties),
                Kind::Map(_) => is_open = true,
                _ => continue,
            }
            spread.push(property.name.as_str());
        }
        for (key, value) in std::mem::take(&mut request.query) {
            let (root, inner) = key.split_once('[').unwrap_or((&key, ""));
            let is_named = |name: &str| among.iter().any(|property| property.name.as_str() == name);
            if inner.is_empty() || is_named(&key) || !is_named(root) {
                let is_open = is_open || is_supplied(self.upstream, Location::Query, &bare(&key));
                if let Some(property) = self.known(&key, &among, &owner, is_open) {
                    self.member(&value, property, false);
                }
            }
            match &value.kind {
                ExprKind::Object(members) if spread.contains(&key.as_str()) => {
                    request.query.extend(members.iter().cloned())
                }
                _ => request.query.push((key.clone(), self.styled(Location::Query, &key, value))),
            }
        }
        if let Some(name) = paged {
            self.known(name, &among, &owner, is_open);
        }
        let keys: Vec<_> = request.query.iter().map(|(key, _)| key).chain(paged).collect();
        let is_given = |name: &str| {
            spread.contains(&name) || keys.iter().any(|key| key.as_str() == name || key.split('[').next() == Some(name))
        };
        self.require(&self.parameters(Location::Query), Location::Query, &owner, request.written_path.span, is_given);
    }

    /// Any header may be sent: documents list few of those that a server heeds.
    fn headers(&mut self, request: &mut Request) {
        let among = self.parameters(Location::Header);
        for (key, value) in &mut request.headers {
            let Some(property) = among.iter().find(|property| property.name.eq_ignore_ascii_case(key)) else {
                continue;
            };
            self.known(&Text::new(property.name.text.clone(), key.span), &among, "", true);
            self.member(value, property, false);
            *value = self.styled(Location::Header, &property.name, value.clone());
        }
        let owner = format!("among its headers, `{}`", self.operation.route);
        let is_given = |name: &str| request.headers.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
        self.require(&among, Location::Header, &owner, request.written_path.span, is_given);
    }

    fn styled(&self, location: Location, name: &str, value: Expr) -> Expr {
        let parameter =
            self.operation.parameters_in(location).find(|parameter| parameter.property.name.as_str() == name);
        match parameter.map(|parameter| parameter.style) {
            Some(Style::Delimited(separator)) if is_list(&value) => {
                let span = value.span;
                Expr { kind: ExprKind::Op(Op::Delimited(separator.into()), vec![value], None), ty: Type::Sent, span }
            }
            _ => value,
        }
    }

    fn body(&mut self, request: &mut Request, paged: Option<&Text>) {
        let Operation { route, bodies, needs_body, .. } = self.operation;
        let Some(body) = &mut request.body else {
            if let Some(content) = bodies.first().filter(|_| *needs_body) {
                let is_all_supplied = |id| {
                    let needed = self.objects[id].properties.iter().filter(|property| property.must_be_sent());
                    needed.clone().count() > 0
                        && needed.clone().all(|property| is_supplied(self.upstream, Location::Form, property))
                };
                if !matches!(content.schema.kind, Kind::Object(id) if is_all_supplied(id)) {
                    self.report(
                        request.written_path.span,
                        format!("`{route}` needs a body ({})", content.media_type),
                        content.media_type.span,
                    );
                }
            }
            return;
        };
        let (key, wanted) = match body.kind {
            BodyKind::Json => ("json", &[Media::Json][..]),
            BodyKind::Form => ("form", &[Media::Form][..]),
            BodyKind::Xml | BodyKind::XmlRpc(_) => ("xml", &[Media::Xml][..]),
            BodyKind::Text => ("text", &[Media::Text, Media::Csv, Media::Binary][..]),
        };
        let own_type = request.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let mut fitting: Vec<_> =
            bodies.iter().filter(|content| wanted.contains(&content.media) || content.media == Media::Any).collect();
        // Of JSON's kinds, `json-patch` is a list and the others are not.
        fitting.sort_by_key(|content| {
            (
                !content.media_type.starts_with("application/json;")
                    && content.media_type.as_str() != "application/json",
                content.media_type.contains("json-patch") != is_list(&body.value),
            )
        });
        let Some(content) = fitting.first() else {
            let taken: Vec<_> = bodies.iter().map(|content| content.media_type.as_str()).collect();
            let (span, in_document) =
                (body.value.span, bodies.first().map_or(route.method.span, |first| first.media_type.span));
            match taken.is_empty() {
                true if matches!(&body.value.kind, ExprKind::Object(members) if members.is_empty()) => {}
                true => drop(self.report(span, format!("`{route}` takes no body"), in_document)),
                false if own_type => {}
                false => drop(self.report(
                    span,
                    format!("`{route}` takes {}, and not `{key}`", taken.join(" or ")),
                    in_document,
                )),
            }
            return;
        };
        let place = Place { name: "the body", span: content.schema.span, is_json: body.kind == BodyKind::Json };
        match (&mut body.value.kind, &content.schema.kind) {
            _ if !matches!(body.kind, BodyKind::Json | BodyKind::Form) => {}
            (ExprKind::Object(members), Kind::Object(id)) => {
                self.object(members, *id, body.value.span, place, paged);
                for (key, value) in members.iter_mut().filter(|_| !place.is_json) {
                    *value = self.styled(Location::Form, key, value.clone());
                }
            }
            (_, Kind::Map(_)) if content.media_type.contains("json-patch") => {}
            _ => self.value(&body.value, &content.schema, place),
        }
        if place.is_json && !own_type && content.media_type.ends_with("+json") && !content.media_type.contains('*') {
            let span = body.value.span;
            let media_type = ExprKind::Template(vec![Part::Text(content.media_type.replace(char::is_control, ""))]);
            request.headers.push((Text::new("Content-Type", span), Expr { kind: media_type, ty: Type::Sent, span }));
        }
    }
}

fn bare(name: &Text) -> Property {
    Property { name: name.clone(), required: false, schema: Default::default() }
}
