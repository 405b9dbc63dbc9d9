//! Outputs for a reply: a few telling fields, with the rest named in comments.

use super::block::{Block, Value, bare};
use super::names::{Names, brief, is_id, looks_internal, looks_secret, position, snake};
use super::tool::Draft;
use crate::document::ReplyTypes;
use crate::provenance::member;
use crate::types::{Field, RecordId, Type, Types};

const LIMIT: usize = 50;
const EXCERPT: usize = 4000;
const DEEPEST: usize = 8;
/// What says which record this is and how it stands, most telling first.
const TELLING: &str = "id name title subject summary number login username display_name full_name label status state \
    phase value amount total currency namespace";
/// What only wraps a reply's data.
const WRAPPING: &str = "ok success api_version kind status_code http_status_code";

/// What stands beside a reply's data to say how the request went.
const VERDICT: &str = "result status code message msg error error_code error_message request_id";

/// A reply's type, and where its records are.
#[derive(Clone, Copy)]
pub struct Reply<'a> {
    pub types: &'a Types,
    pub facts: &'a ReplyTypes,
    pub ty: &'a Type,
}

#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// The record that the tool is about.
    Full,
    /// One that it refers to.
    Brief,
}

struct Picker<'a> {
    reply: Reply<'a>,
    scope: Names,
    open: Vec<RecordId>,
    /// Bounds the search through records that have no plain field.
    budget: usize,
}

impl Draft {
    pub fn output(&mut self, reply: Reply) {
        let (mut source, mut ty) = (self.reply.clone(), reply.ty);
        for _ in 0..DEEPEST {
            let Some(field) = wrapped(reply.types, ty) else { break };
            (source, ty) = (member(&source, &field.name), &field.declared.ty);
        }
        if source.matches(['.', '[']).count() > 1 {
            let name = self.scope.take(&["result"]);
            self.lets.set(&name, std::mem::replace(&mut source, name.clone()));
        }
        let mut picker = Picker { reply, scope: self.scope.clone(), open: Vec::new(), budget: 2000 };
        self.outputs = match ty.present() {
            Type::Record(id) => picker.fields(*id, &source, Detail::Full),
            Type::Opaque => Block::default(),
            Type::String => Block::of("text", format!("{source} | excerpt({EXCERPT})")),
            ty if ty.is_plain() => Block::of("value", &source),
            _ => match picker.collection("item", ty, &source, Detail::Full) {
                Some(items) => Block::of("items", Value::Block(items)),
                None => Block::of("count", format!("{source} | length")),
            },
        };
        if self.outputs.is_empty() {
            let (name, value) = match ty.present() {
                Type::Record(id) if !reply.types[*id].fields.is_empty() => {
                    presence(&reply.types[*id].fields[0], &source)
                }
                _ => ("status".into(), format!("status({})", self.reply)),
            };
            let comments = std::mem::replace(&mut self.outputs, Block::of(&name, value));
            self.outputs.append(comments);
        }
    }
}

/// The one field of a record that only wraps another record.
fn wrapped<'a>(types: &'a Types, ty: &Type) -> Option<&'a Field> {
    let Type::Record(id) = ty.present() else { return None };
    let mut data = types[*id].fields.iter().filter(|field| position(&field.name, WRAPPING).is_none());
    let only = data.next().filter(|field| matches!(field.declared.ty.present(), Type::Record(_)))?;
    (data.next().is_none() && !looks_secret(&only.name)).then_some(only)
}

/// The one field of a record that only wraps a list, as XML has an element around the items.
fn only_list<'a>(types: &'a Types, ty: &Type) -> Option<&'a Field> {
    let Type::Record(id) = ty.present() else { return None };
    let [only] = &types[*id].fields[..] else { return None };
    matches!(only.declared.ty.present(), Type::List(_)).then_some(only)
}

/// An output that says whether a field is there, where none can be shown.
fn presence(field: &Field, source: &str) -> (String, String) {
    let (name, value) = (snake(&field.name), member(source, &field.name));
    match field.declared.ty {
        Type::List(_) | Type::Map(_) => (format!("{name}_count"), format!("{value} | length")),
        Type::String => (format!("has_{name}"), format!("{value} | length > 0")),
        _ => (format!("has_{name}"), format!("{value} is not none")),
    }
}

impl Picker<'_> {
    fn fields(&mut self, id: RecordId, source: &str, detail: Detail) -> Block {
        let record = &self.reply.types[id];
        let (withheld, mut offered): (Vec<_>, Vec<_>) =
            record.fields.iter().partition(|field| self.is_withheld(id, field));
        let is_worth_showing = |field: &Field| {
            let description = field.declared.description.as_deref().unwrap_or_default();
            let is_file = matches!(self.reply.facts.format_of(field), Some("byte" | "binary"));
            !is_file && !field.declared.deprecated && !description.to_lowercase().contains("deprecated")
        };
        if offered.iter().any(|field| is_worth_showing(field)) {
            offered.retain(|field| is_worth_showing(field));
        }
        let mut chosen = self.choose(&offered, detail);
        let few = chosen.len() <= 6;
        let telling = chosen.iter().any(|(field, _)| position(&field.name, WRAPPING).is_none());
        let is_envelope = self.open.is_empty()
            && chosen
                .iter()
                .all(|(field, _)| position(&field.name, WRAPPING).or(position(&field.name, VERDICT)).is_some());
        if self.open.len() < DEEPEST && (!telling || (detail == Detail::Full && self.open.len() < 2)) {
            self.open.push(id);
            let (mut records, mut lists) = (if detail == Detail::Full { 4 } else { 1 }, if few { 2 } else { 0 });
            for field in &offered {
                let (ty, value) = (&field.declared.ty, member(source, &field.name));
                let is_aside = telling && !is_envelope && !matches!(ty.present(), Type::List(_));
                let inner = if is_aside { Detail::Brief } else { detail };
                let (room, nested) = match ty.present() {
                    Type::Record(_) if records > 0 => (&mut records, self.record(ty, &value, inner)),
                    Type::List(_) if lists > 0 => (&mut lists, self.collection(&field.name, ty, &value, inner)),
                    Type::Map(_) if lists > 0 && !telling => {
                        (&mut lists, self.collection(&field.name, ty, &value, inner))
                    }
                    _ => continue,
                };
                if let Some(nested) = nested {
                    *room -= 1;
                    chosen.push((field, nested));
                }
            }
            self.open.pop();
        }
        self.lay_out(id, source, chosen, &withheld)
    }

    /// The plain fields that are shown, each with its entry so far.
    fn choose<'f>(&self, offered: &[&'f Field], detail: Detail) -> Vec<(&'f Field, Block)> {
        let is_link = |name: &str| {
            snake(name).rsplit('_').next().is_some_and(|last| ["url", "uri", "href", "link"].contains(&last))
        };
        let mut plain: Vec<_> =
            offered.iter().copied().filter(|field| field.declared.ty.present().is_plain()).collect();
        plain.sort_by_cached_key(|field| {
            (
                position(&field.name, TELLING).unwrap_or(usize::MAX),
                is_link(&field.name),
                field.declared.ty.is_optional(),
            )
        });
        let telling = plain.iter().filter(|field| position(&field.name, TELLING).is_some()).count();
        plain.truncate(if detail == Detail::Full { 12 } else { telling.clamp(2, 3) });
        plain.into_iter().map(|field| (field, Block::default())).collect()
    }

    fn lay_out(&self, id: RecordId, source: &str, mut chosen: Vec<(&Field, Block)>, withheld: &[&Field]) -> Block {
        let mut names: Names = ["replayed", "unavailable"].into_iter().collect();
        let (mut block, mut others) = (Block::default(), Vec::new());
        for field in &self.reply.types[id].fields {
            let Some(at) = chosen.iter().position(|(known, _)| std::ptr::eq(*known, field)) else {
                let listed = withheld.iter().any(|known| std::ptr::eq(*known, field));
                others.extend((!listed).then(|| field.name.to_string()));
                continue;
            };
            let plural = only_list(self.reply.types, &field.declared.ty).filter(|list| list.name.ends_with('s'));
            let mut own = snake(&plural.unwrap_or(field).name);
            // XML names a list after its item.
            if matches!(field.declared.ty.present(), Type::List(item) if snake(&self.reply.types.show(item)) == own) {
                own.push_str(if own.ends_with('s') { "" } else { "s" });
            }
            let name = names.take(&[&own, &format!("{own}_value")]);
            let description =
                field.declared.description.as_deref().map(|text| brief(text, 160)).filter(|text| !text.is_empty());
            let nested = chosen.swap_remove(at).1;
            let value = member(source, &field.name) + if self.is_long_id(field) { " | string" } else { "" };
            match description {
                None if nested.is_empty() => block.set(&name, value),
                Some(text) if nested.is_empty() => {
                    block.set(&name, Value::Inline(Block::of("value", value).with("description", text)))
                }
                description => {
                    let mut entry = description.map_or_else(Block::default, |text| Block::of("description", text));
                    entry.append(nested);
                    block.set(&name, Value::Block(entry));
                }
            }
        }
        block.list(
            "Left out, as they look secret, personal or internal",
            &withheld.iter().map(|field| field.name.to_string()).collect::<Vec<_>>(),
        );
        block.list(&format!("Also in {source}"), &others);
        block
    }

    /// The fields of a record, unless it has none to show.
    fn shown(&mut self, id: RecordId, source: &str, detail: Detail) -> Option<Block> {
        self.budget = self.budget.checked_sub(1).filter(|_| !self.open.contains(&id))?;
        Some(self.fields(id, source, detail)).filter(|fields| !fields.is_empty())
    }

    fn record(&mut self, ty: &Type, source: &str, detail: Detail) -> Option<Block> {
        let Type::Record(id) = ty.present() else { return None };
        if let Some(only) = only_list(self.reply.types, ty).filter(|only| !self.is_withheld(*id, only)) {
            return self.collection(&only.name, &only.declared.ty, &member(source, &only.name), Detail::Full);
        }
        let fields = Value::Block(self.shown(*id, source, detail)?);
        let guard =
            if ty.is_optional() { Block::of("when", format!("{source} is not none")) } else { Block::default() };
        Some(guard.with("fields", fields))
    }

    /// An `each` over a list, or over the entries of a map.
    fn collection(&mut self, name: &str, ty: &Type, source: &str, detail: Detail) -> Option<Block> {
        let (Type::List(inner) | Type::Map(inner)) = ty.present() else { return None };
        let is_map = matches!(ty.present(), Type::Map(_));
        let outer_scope = self.scope.clone();
        let item = self.scope.take(&[&singular(&snake(name)), "item"]);
        let value = if is_map { format!("{item}.value") } else { item.clone() };
        let is_long_id = is_id(name) && *inner.present() == Type::Integer;
        let content = match inner.present() {
            Type::Record(id) if !is_map => {
                self.shown(*id, &value, detail).map(|fields| ("fields", Value::Block(fields)))
            }
            Type::Record(_) => self.record(inner, &value, detail).map(|record| ("value", Value::Block(record))),
            Type::List(_) => self.collection("item", inner, &value, detail).map(|list| ("value", Value::Block(list))),
            plain if plain.is_plain() => Some(("value", (value + if is_long_id { " | string" } else { "" }).into())),
            _ => None,
        };
        self.scope = outer_scope;
        let (key, content) = content?;
        let each = Block::of("each", format!("{source}{}", if is_map { " | items" } else { "" }));
        let each = each.with("as", &item).with("limit", bare(LIMIT));
        Some(match content {
            _ if is_map => {
                each.with("fields", Value::Block(Block::of("key", format!("{item}.key")).with(key, content)))
            }
            Value::Block(_) if key == "value" => each.with("fields", Value::Block(Block::of("items", content))),
            _ => each.with(key, content),
        })
    }

    fn is_withheld(&self, record: RecordId, field: &Field) -> bool {
        let holds_a_secret =
            looks_secret(&self.reply.types[record].name) && position(&field.name, "value data key").is_some();
        *field.declared.ty.present() != Type::Boolean
            && (looks_secret(&field.name)
                || holds_a_secret
                || crate::lint::sensitivity(&field.name).is_some()
                || self.reply.facts.format_of(field) == Some("password")
                || looks_internal(&field.name, field.declared.description.as_deref()))
    }

    /// JavaScript clients round integers above 2^53.
    fn is_long_id(&self, field: &Field) -> bool {
        let is_long = matches!(self.reply.facts.format_of(field), Some("int64" | "uint64"));
        *field.declared.ty.present() == Type::Integer && is_long && is_id(&field.name)
    }
}

fn singular(name: &str) -> String {
    let last = name.rsplit('_').next().unwrap_or(name);
    match last.strip_suffix('s') {
        _ if last.len() > 4 && last.ends_with("ies") => format!("{}y", &last[..last.len() - 3]),
        _ if last.ends_with("sses") || last.ends_with("ches") || last.ends_with("xes") => {
            last[..last.len() - 2].to_owned()
        }
        Some(one) if one.len() > 1 && one.starts_with(char::is_alphabetic) && !one.ends_with(['s', 'u']) => {
            one.to_owned()
        }
        _ if last.starts_with(char::is_alphabetic) && last.len() > 2 => last.to_owned(),
        _ => "item".into(),
    }
}
