//! Guesses what has taken the place of a field that is gone.

use heck::ToSnakeCase;

use crate::document::Member;
use crate::provenance::member;
use crate::types::{RecordId, Type, Types};

/// Below this, a guess would mislead more often than help.
const LIKELY: f64 = 0.75;

/// The likeliest of `now` to be `gone` under another name. `is_new` tells those that were not there before.
pub fn replacement<'a>(gone: &Member, now: &'a [Member], is_new: impl Fn(&Member) -> bool) -> Option<&'a Member> {
    let cut = |text: &str| text[..text.floor_char_boundary(300)].to_lowercase();
    let name = cut(&gone.name.to_snake_case());
    let newcomers = now.iter().filter(|other| is_new(other) && other.kind == gone.kind).count();
    let score = |other: &Member| {
        let other_name = cut(&other.name.to_snake_case());
        let holds = |long: &str, short: &str| short.split('_').all(|word| long.split('_').any(|known| known == word));
        let by_name = strsim::sorensen_dice(&name, &other_name)
            .max(if holds(&name, &other_name) || holds(&other_name, &name) { 0.6 } else { 0.0 });
        let is_described = !gone.description.is_empty() && !other.description.is_empty();
        let by_description =
            if is_described { strsim::sorensen_dice(&cut(&gone.description), &cut(&other.description)) } else { 0.0 };
        let shares_codes = !gone.codes.is_empty()
            && gone.codes.iter().filter(|code| other.codes.contains(code)).count() * 2 > gone.codes.len();
        let is_alike = other.kind == gone.kind;
        let bonuses = [
            (is_alike, 0.15),
            (shares_codes, 0.5),
            (is_new(other), 0.2),
            (is_new(other) && is_alike && newcomers == 1, 0.25),
        ];
        // A field that was there all along takes the place of another only if their names are akin.
        let evidence = if is_new(other) || by_name >= 0.6 { by_name + by_description.powi(2) } else { 0.0 };
        evidence + bonuses.iter().filter(|(holds, _)| *holds).map(|(_, bonus)| bonus).sum::<f64>()
    };
    let scored = now.iter().map(|other| (score(other), other));
    scored
        .filter(|(score, _)| *score >= LIKELY)
        .max_by(|first, second| first.0.total_cmp(&second.0))
        .map(|(_, other)| other)
}

/// The path to a field of this name in a record that is at most two steps inside `record`.
pub fn moved(types: &Types, record: RecordId, name: &str) -> Option<String> {
    let inside = |(path, id): &(String, RecordId)| -> Vec<_> {
        let nested = types[*id].fields.iter().filter_map(|field| {
            let Type::Record(inner) = field.declared.ty.innermost() else { return None };
            let each = if matches!(field.declared.ty.present(), Type::Record(_)) { "" } else { "[]" };
            Some((member(path, &field.name) + each, *inner))
        });
        nested.collect()
    };
    let near = inside(&(String::new(), record));
    let far: Vec<_> = near.iter().flat_map(inside).collect();
    let mut holders = near.iter().chain(&far).filter(|(_, id)| *id != record && types[*id].field(name).is_some());
    // A name that many records have, such as `id`, says nothing of where this one went.
    holders.next().filter(|_| holders.next().is_none()).map(|(path, _)| member(path, name))
}
