//! Recognises the usual ways of paging, so that a draft does not pass off one page as the whole list.

use super::block::{Block, bare};
use super::names::{has_word, position};
use crate::document::{Kind, Property};
use crate::provenance::member;
use crate::types::{Field, Type, Types};

pub struct Paging {
    /// For the call's `pages`.
    pub settings: Block,
    /// The call's value.
    pub items: Type,
    /// A parameter's name, and the page that it starts at if that is not the usual one.
    pub start: Option<(String, super::block::Value)>,
}

/// Whether paging, once it is set up, has no use for an input for this parameter.
pub fn moves_pages(name: &str) -> bool {
    let names = "page offset skip start start_at cursor continue page_token next_token marker after limit per_page page_size count";
    position(name, names).is_some()
}

pub fn recognise(types: &Types, reply: &Type, query: &[&Property], has_link_header: bool) -> Option<Paging> {
    let (source, items) = items(types, reply)?;
    let parameter = |names, ty: Type| {
        let is_it = |found: &&&Property| matches!(&found.schema.kind, Kind::Plain(known) if *known == ty);
        query.iter().filter(is_it).find(|found| position(&found.name, names).is_some())
    };
    let next = |names| find(types, reply, "body", &Type::String, names, 2);
    let settings = Block::of("items", source);
    let by = |by: &str, parameter: &Property| settings.clone().with("by", by).with("param", parameter.name.as_str());
    let token = parameter("cursor page_token continue next_token marker", Type::String)
        .zip(next("next_cursor next_page_token continue next_token next_marker"));
    let mut start = None;
    let settings = if let Some((parameter, next)) = token {
        by("token", parameter).with("next", next)
    } else if let Some(next) = next("next next_page_uri next_page_url next_url next_link odata_next_link") {
        settings.with("by", "link").with("next", next)
    } else if has_link_header {
        settings.with("by", "link")
    } else if let Some(parameter) = parameter("offset skip start_at", Type::Integer) {
        match find(types, reply, "body", &Type::Integer, "total total_count total_entries total_results", 1) {
            Some(total) => by("offset", parameter).with("total", total),
            None => by("offset", parameter),
        }
    } else {
        let parameter = parameter("page page_number", Type::Integer)?;
        let first = parameter.schema.default.as_ref().or(parameter.schema.minimum.as_ref());
        start = first.filter(|first| first.as_str() == "0").map(|_| (parameter.name.to_string(), bare(0)));
        by("number", parameter)
    };
    Some(Paging { settings, items, start })
}

/// Whether a reply has a list, and speaks of pages beside it.
pub fn looks_paged(types: &Types, reply: &Type) -> bool {
    let Type::Record(id) = reply else { return false };
    let fields = || types[*id].fields.iter();
    fields().any(|field| matches!(field.declared.ty.present(), Type::List(_)))
        && fields().any(|field| has_word(&field.name, "next page pages paging pagination cursor offset more"))
}

/// The list that a reply is, or that it has beside a few facts about the page.
fn items(types: &Types, reply: &Type) -> Option<(String, Type)> {
    let Type::Record(id) = reply else { return matches!(reply, Type::List(_)).then(|| ("body".into(), reply.clone())) };
    let fields = &types[*id].fields;
    let is_list = |field: &&Field| {
        matches!(field.declared.ty.present(), Type::List(_)) && position(&field.name, "warnings errors").is_none()
    };
    let mut lists = fields.iter().filter(is_list);
    let has_identity = fields.iter().any(|field| position(&field.name, "id name").is_some());
    let list = lists.next().filter(|_| lists.next().is_none() && fields.len() <= 10 && !has_identity)?;
    let source = member("body", &list.name) + if list.declared.ty.is_optional() { " | default([])" } else { "" };
    Some((source, list.declared.ty.present().clone()))
}

/// A field of this type with one of these names, in a record or in those inside it.
fn find(types: &Types, within: &Type, source: &str, ty: &Type, names: &str, depth: usize) -> Option<String> {
    let Type::Record(id) = within.present() else { return None };
    types[*id].fields.iter().filter(|_| depth > 0).find_map(|Field { name, declared }| {
        let value = member(source, name);
        if declared.ty.present() == ty && position(name, names).is_some() {
            return Some(value);
        }
        find(types, &declared.ty, &value, ty, names, depth - 1)
    })
}
