//! The type that fits all the samples of a reply.

use indexmap::IndexMap;

use super::names::{has_word, is_id};
use crate::document::{is_none, one_by_one};
use crate::ir::Format;
use crate::source::Text;
use crate::types::{Dialect, Field, Record, RecordKind, Type, Types};
use crate::yaml::Node;

pub struct Inference<'a> {
    pub types: &'a mut Types,
    pub format: Format,
    pub dialect: &'a Dialect,
}

impl Inference<'_> {
    /// [`Type::Opaque`] where the values tell nothing, or are of different kinds.
    pub fn infer(&mut self, name: &str, values: &[&Node]) -> Type {
        let present: Vec<_> = values.iter().copied().filter(|value| !is_none(value, self.dialect)).collect();
        let ty = if present.is_empty() {
            if self.format == Format::Csv { Type::String } else { Type::Opaque }
        } else if present.iter().any(|value| value.as_list().is_some()) {
            self.infer(name.strip_suffix('s').unwrap_or(name), &one_by_one(&present)).list()
        } else if present.iter().all(|value| value.as_map().is_some()) {
            self.object(name, &present)
        } else if present.iter().all(|value| value.as_str().is_some()) {
            self.plain(name, &present)
        } else {
            Type::Opaque
        };
        if present.len() < values.len() { ty.optional() } else { ty }
    }

    fn object(&mut self, name: &str, values: &[&Node]) -> Type {
        let mut members: IndexMap<&str, (&Text, Vec<&Node>)> = IndexMap::new();
        for (key, value) in values.iter().flat_map(|value| value.as_map().unwrap_or_default()) {
            members.entry(key).or_insert((key, Vec::new())).1.push(value);
        }
        // Keys such as ids or dates are data, which must not end up in the spec.
        let is_data = |key: &&str| {
            key.contains('@') && !key.starts_with('@')
                || key.chars().filter(char::is_ascii_digit).count() * 2 >= key.len()
        };
        if self.format == Format::Json && !members.is_empty() && members.keys().all(is_data) {
            let all: Vec<_> = members.into_values().flat_map(|(_, values)| values).collect();
            return Type::Map(Box::new(self.infer(name, &all)));
        }
        // XML does not show that a list of one is a list, but the name of the element around it may.
        let wraps_a_list =
            self.format == Format::Xml && members.len() == 1 && (name.ends_with('s') || has_word(name, "list array"));
        let field = |(key, found): (&Text, Vec<&Node>)| {
            let mut ty = self.infer(key, &found);
            if wraps_a_list && matches!(ty, Type::Record(_)) {
                ty = ty.list();
            }
            let is_empty_if_missing = self.format == Format::Xml && matches!(ty, Type::List(_));
            let may_be_missing = found.len() < values.len() && !is_empty_if_missing;
            Field { name: key.clone(), declared: if may_be_missing { ty.optional() } else { ty }.into() }
        };
        let fields = members.into_values().map(field).collect();
        Type::Record(self.types.add_record(Record { name: name.to_owned(), kind: RecordKind::Reply, fields }))
    }

    fn numeric(&self, name: &str, numerals: &[&str]) -> Type {
        let all = |test: &dyn Fn(&str) -> bool| numerals.iter().all(|text| test(text));
        let is_json = self.format == Format::Json;
        let is_whole = all(&|text| !text.contains(['.', 'e', 'E']));
        // Without quotes to tell, the next code may have a letter; and JavaScript clients round long ids.
        let is_code = (is_id(name) || has_word(name, "no number code zip phone sku"))
            && !(is_json && all(&|text| text.parse::<i32>().is_ok()));
        let is_safe = all(&|text| text.parse::<i64>().is_ok_and(|number| number.unsigned_abs() < 1 << 53));
        let mut fractions = numerals.iter().filter_map(|text| text.split_once('.'));
        // In a spreadsheet's export, `1.200` may be twelve hundred.
        let may_be_grouped = self.format == Format::Csv
            && !is_whole
            && fractions.clone().all(|(whole, fraction)| fraction.len() == 3 && whole.len() <= 3 && whole != "0");
        if may_be_grouped || (is_whole && (is_code || !is_safe)) {
            Type::String
        } else if has_word(name, "amount price cost balance fee tax subtotal")
            || fractions.any(|(_, cents)| cents.len() == 2)
        {
            Type::Decimal
        } else if is_whole && !has_word(name, "percent percentage ratio rate average weight latitude longitude") {
            Type::Integer
        } else {
            Type::Number
        }
    }

    fn plain(&self, name: &str, values: &[&Node]) -> Type {
        let texts = || values.iter().filter_map(|value| value.as_str());
        let all = |test: &dyn Fn(&str) -> bool| texts().all(test);
        let spelled = |format: &Option<String>| {
            format.as_ref().is_some_and(|format| all(&|text| jiff::fmt::strtime::parse(format, text).is_ok()))
        };
        let has_comma = |text: &str| {
            text.contains(',')
                && text.replace([' ', '\u{A0}'], "").replace(',', ".").parse::<rust_decimal::Decimal>().is_ok()
        };
        if values.iter().all(|value| value.as_bool().is_some())
            || self.dialect.booleans.as_ref().is_some_and(|both| all(&|text| both.iter().any(|word| word == text)))
        {
            Type::Boolean
        } else if values.iter().all(|value| value.as_number().is_some()) {
            self.numeric(name, &texts().collect::<Vec<_>>())
        } else if self.dialect.decimal_comma == Some(true)
            && texts().any(has_comma)
            && all(&|text| has_comma(text) || text.parse::<i64>().is_ok())
        {
            Type::Decimal
        } else if spelled(&self.dialect.date)
            || (self.dialect.date.is_none()
                && all(&|text| {
                    jiff::fmt::strtime::parse("%Y-%m-%d", text).is_ok() && text.parse::<jiff::civil::Date>().is_ok()
                }))
        {
            Type::Date
        } else if (spelled(&self.dialect.datetime) && self.dialect.timezone.is_some())
            || (self.dialect.datetime.is_none()
                && all(&|text| text.contains('-') && text.parse::<jiff::Timestamp>().is_ok()))
        {
            Type::DateTime
        } else {
            Type::String
        }
    }
}
