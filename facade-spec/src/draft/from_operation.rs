//! Drafts the request of an API document's operation.

use indexmap::IndexMap;

use super::block::{Block, Value, bare};
use super::elements::Elements;
use super::inputs::{Wanted, is_plain, simplest};
use super::names::{has_word, literal, looks_secret, position, snake};
use super::pages::{Paging, moves_pages};
use super::tool::Draft;
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{
    Content, Kind, Location, Media, Objects, Operation, Property, Schema, is_supplied, query_pairs, template_parts,
    without_query,
};
use crate::ir::{Effect, Format, Method, Upstream};
use crate::source::{Span, Text};
use crate::types::{LegacyCode, Type};

pub fn unsupported(span: Span, what: impl std::fmt::Display, why: &str) -> Diagnostic {
    Diagnostic::new(Code::NotDrafted, span, format!("{what} cannot be a tool: {why}"))
}

/// `get_orders_by_id` for `GET /orders/{id}`.
pub fn name_from_path(method: Method, path: &str) -> String {
    let fixed: String = template_parts(path).map(|(fixed, _)| fixed).collect();
    let is_noise = |word: &&str| {
        matches!(*word, "api" | "json") || word.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    let words: Vec<_> = fixed.split(['/', '.']).filter(|word| !word.is_empty() && !is_noise(word)).collect();
    let last = path.trim_end_matches('/').strip_suffix('}').and_then(|rest| rest.rsplit_once("/{"));
    let by = last.map(|(_, name)| format!(" by {}", name.split('}').next().unwrap_or(name))).unwrap_or_default();
    format!("{} {}{by}", method.word(), words.join(" "))
}

/// The reply that a draft reads, and its format; `None` if there is no body.
pub fn choose_reply<'a>(
    operation: &Operation,
    replies: &'a [Content],
) -> Result<Option<(&'a Schema, Format)>, Diagnostic> {
    let Some(best) = replies.first() else { return Ok(None) };
    let is_text = matches!(best.schema.kind, Kind::Plain(Type::String));
    let has_rows = matches!(&best.schema.kind, Kind::List(item) if matches!(item.kind, Kind::Object(_)));
    match best.media.format() {
        Some(_) if is_text && replies.iter().any(|reply| matches!(reply.media, Media::Text | Media::Any)) => {
            Ok(Some((&best.schema, Format::Text)))
        }
        Some(Format::Csv) if !has_rows => Ok(Some((&best.schema, Format::Text))),
        Some(format) => Ok(Some((&best.schema, format))),
        None => Err(unsupported(
            best.media_type.span,
            &operation.route,
            &format!("its reply is binary ({})", best.media_type),
        )),
    }
}

fn from_environment(upstream: &Upstream, name: &str) -> String {
    let variable = format!("{}_{}", snake(&upstream.name), snake(name).trim_start_matches("x_"));
    format!("{{{{ env.{} }}}}", variable.to_uppercase())
}

impl Draft {
    /// The path, with an input for each parameter. `declared` are those that a document describes.
    pub fn path(&mut self, template: &str, declared: &[&Property]) -> String {
        let mut values: std::collections::HashMap<&str, String> = std::collections::HashMap::new();
        let mut path = String::new();
        for (at, segment) in without_query(template).split('/').enumerate() {
            path += if at > 0 { "/" } else { "" };
            let fixed = || template_parts(segment).flat_map(|(fixed, _)| fixed.chars());
            let narrow = fixed().any(|character| !character.is_alphanumeric() && !"-_.".contains(character));
            for (fixed, name) in template_parts(segment) {
                path += &literal(fixed);
                let Some(name) = name else { continue };
                let found =
                    declared.iter().find(|property| property.name.as_str() == name).map(|property| &property.schema);
                let untyped = Schema::default();
                let schema = match found.map(|schema| (schema, &simplest(schema).kind)) {
                    Some((_, Kind::List(item))) if is_plain(item) => item,
                    Some((schema, _)) if is_plain(schema) => schema,
                    _ => &untyped,
                };
                path += values.entry(name).or_insert_with(|| match &schema.codes[..] {
                    codes if codes.contains(&LegacyCode::Text("json".into())) => "json".into(),
                    _ => self.input(Wanted { name, parent: "path", schema, required: true, narrow }).template(),
                });
            }
        }
        path
    }

    pub fn request(
        &mut self,
        operation: &Operation,
        method: Method,
        objects: &Objects,
        upstream: &Upstream,
        paging: Option<&Paging>,
    ) -> Result<(), Diagnostic> {
        let wanted = |location| -> Vec<_> {
            let all = operation.parameters_in(location).map(|parameter| &parameter.property);
            all.filter(|property| !is_supplied(upstream, location, property)).collect()
        };
        let template = operation.parameters_in(Location::Path).fold(operation.route.path.to_string(), |path, found| {
            let hole = format!("{{{}}}", found.property.name);
            path.replace(&hole, &(found.prefix() + &hole))
        });
        let path = self.path(&template, &wanted(Location::Path));
        self.request_line(method, &path);
        let (subject, has_path_inputs) = (self.subject.clone(), !self.subject.is_empty());

        let mut query = Block::default();
        let mut parameters = wanted(Location::Query);
        parameters.retain(|found| found.required || paging.is_none() || !moves_pages(&found.name));
        let moved = paging.and_then(|paging| paging.settings.pairs().find(|(key, _)| *key == "param"));
        parameters.retain(|found| !matches!(moved, Some((_, Value::Text(name))) if *name == *found.name));
        parameters.retain(|found| !(found.required && self.takes_as_key(&found.name, upstream)));
        for property in self.choose(&parameters) {
            query.set(&property.name, self.sent(objects, Wanted::of(property, "query"), 0));
        }
        paging.and_then(|paging| paging.start.clone()).into_iter().for_each(|(name, first)| query.set(&name, first));
        self.call.nest("query", query);
        self.headers(&wanted(Location::Header), objects, upstream);
        if let Some(content) = operation.bodies.first().filter(|_| method != Method::Get || operation.needs_body) {
            self.body(operation, content, objects, upstream)?;
        }
        if has_path_inputs {
            self.subject = subject;
        }
        self.documented_outcomes(operation, has_path_inputs);
        Ok(())
    }

    /// Makes a key of the query the upstream's `auth`, if it is a credential and there is no other.
    pub fn takes_as_key(&mut self, name: &str, upstream: &Upstream) -> bool {
        let is_key = position(name, "api_key apikey app_key access_key access_token auth_token").is_some()
            && upstream.auth.is_none()
            && self.upstream_settings.is_empty();
        if is_key {
            let key = Block::of("query", name).with("value", from_environment(upstream, name));
            self.upstream_settings.nest("auth", Block::of("api_key", Value::Inline(key)));
        }
        is_key
    }

    /// A query as the author typed it, with an input for each `{name}`.
    pub fn typed_query(&mut self, query: &str, upstream: &Upstream) {
        let mut values = IndexMap::<_, Vec<Value>>::new();
        for (key, value) in query_pairs(query) {
            if self.takes_as_key(&key, upstream) {
                continue;
            }
            let schema = &Schema::default();
            let value = match template_parts(&value).next() {
                Some(("", Some(name))) => {
                    self.input(Wanted { name, parent: "query", schema, required: true, narrow: false }).template()
                }
                _ => literal(&value),
            };
            values.entry(key).or_default().push(value.into());
        }
        let mut pairs = Block::default();
        for (key, mut values) in values {
            pairs.set(&key, if values.len() == 1 { values.remove(0) } else { Value::List(values) });
        }
        self.call.nest("query", pairs);
    }

    fn headers(&mut self, parameters: &[&Property], objects: &Objects, upstream: &Upstream) {
        let mut headers = Block::default();
        for property in parameters {
            let name = &property.name;
            if position(name, "idempotency_key x_idempotency_key").is_some() && self.effect != Effect::Read {
                headers.comment("If the API drops repeats of this key, say for how long with `deduplicated`.");
                headers.set(name, "{{ intent }}");
            } else if property.required && (looks_secret(name) || has_word(name, "key user username tenant")) {
                // Who is calling is not the agent's to choose.
                self.upstream_headers.set(name, from_environment(upstream, name));
            } else if property.required {
                headers.set(name, self.sent(objects, Wanted::of(property, "header"), 0));
            }
        }
        self.call.nest("headers", headers);
    }

    fn body(
        &mut self,
        operation: &Operation,
        content: &Content,
        objects: &Objects,
        upstream: &Upstream,
    ) -> Result<(), Diagnostic> {
        let Content { media_type, media, schema } = content;
        let whole = Wanted { name: "content", parent: "body", schema, required: true, narrow: false };
        match (media, &simplest(schema).kind) {
            (Media::Multipart | Media::Binary, _) => {
                let kind = if *media == Media::Binary { "binary" } else { "multipart" };
                return Err(unsupported(
                    media_type.span,
                    &operation.route,
                    &format!("its body is {kind} ({media_type})"),
                ));
            }
            (Media::Json | Media::Any | Media::Form, Kind::Object(id)) => {
                let mut members = Block::default();
                for property in self.choose_members(objects, *id, 0) {
                    if !is_supplied(upstream, Location::Form, property) {
                        members.set(&property.name, self.sent(objects, Wanted::of(property, "body"), 1));
                    }
                }
                if operation.needs_body || !members.is_empty() {
                    self.call.set(if *media == Media::Form { "form" } else { "json" }, Value::Block(members));
                }
            }
            (_, Kind::Any) | (Media::Form, _) if !operation.needs_body => {
                self.call.comment("It may take a body, which the document does not describe.")
            }
            (Media::Form, _) => self.call.set("form", Value::Block(Block::default())),
            (Media::Json | Media::Any, Kind::Any) => self.call.set("json", Value::Block(Block::default())),
            (Media::Json | Media::Any, _) => {
                let value = self.sent(objects, whole, 0);
                if matches!(value, Value::List(_)) {
                    self.call.comment("This sends a list of one. `$each` makes a list from an input.");
                }
                self.call.set("json", value);
            }
            (Media::Xml, Kind::Object(id)) => {
                let root = Property {
                    name: Text::new(&*objects[*id].name, schema.span),
                    required: true,
                    schema: schema.clone(),
                };
                let mut elements = Elements::new(self, objects);
                elements.element(&root, "body", 0, 0);
                let (declarations, mut lines) = (elements.declarations(), elements.lines);
                let at = lines[0].find([' ', '>', '{']).unwrap_or(0);
                lines[0].insert_str(at, &declarations);
                self.call.set("xml", Value::Lines(lines));
            }
            (Media::Xml | Media::Csv | Media::Text, _) => {
                let text = self.input(Wanted { schema: &Schema::default(), ..whole }).template();
                self.call.set("text", text);
            }
        }
        Ok(())
    }

    fn documented_outcomes(&mut self, operation: &Operation, has_path_inputs: bool) {
        let status = |status: u16| Block::of("status", bare(status));
        if has_path_inputs && operation.has_status(404) {
            self.outcome(status(404), "not_found", &format!("Nothing was found{}.", self.named_subject()));
        }
        if operation.has_status(409) && self.effect != Effect::Read {
            self.outcome(status(409), "conflict", "The request conflicts with the present state.");
        }
        for refusal in [400, 422].into_iter().filter(|refusal| operation.has_status(*refusal)) {
            self.outcome(status(refusal), "rejected", "The request was refused as invalid.");
        }
    }
}
