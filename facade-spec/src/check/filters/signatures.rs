//! Every filter, test and function of the language, for the checker, the editor and the manual.

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Text;
use crate::syntax::{Form, Invocation, Syntax};

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub name: &'static str,
    /// One that ends in `?` may be left out, and `...` stands for any more.
    pub parameters: &'static [&'static str],
    pub about: &'static str,
}

macro_rules! signatures {
    ($($name:literal ($($parameter:literal),*) $about:literal,)*) => {
        &[$(Signature { name: $name, parameters: &[$($parameter),*], about: $about }),*]
    };
}

pub const FILTERS: &[Signature] = signatures![
    "default" ("value", "boolean?") "The value itself, or this one if it is none; with `true`, also if it is empty, zero or false.",
    "required" () "The value itself; none is `upstream_error`.",
    "or_omit" () "In a request: the key is not sent if the value is none.",
    "quote" ("language") "A quoted literal of `odata`, `sql`, `json` or `lucene`.",
    "verbatim" () "Lets free text share a sent value with other text. The contract lists each use.",
    "string" () "Any plain value as text.",
    "integer" () "An integer; fails where it would lose or guess something.",
    "number" () "A number; fails where it would lose or guess something.",
    "decimal" () "A decimal; fails where it would lose or guess something.",
    "boolean" () "A boolean; fails where it would guess.",
    "to" ("enum") "The enum's name for a legacy code.",
    "lower" () "The text in lower case.",
    "upper" () "The text in upper case.",
    "capitalize" () "The text with its first letter in upper case, and the rest in lower case.",
    "title" () "The text with each word capitalised.",
    "trim" ("chars?") "The text without white space, or these characters, at its ends.",
    "replace" ("old", "new", "count?") "The text with each `old` replaced, or only the first `count`.",
    "split" ("separator?", "count?") "The parts between separators, or between runs of white space; after `count` cuts, the rest.",
    "excerpt" ("length") "`{text, truncated, total_chars}`, with the first characters.",
    "tail" ("length") "`{text, truncated, total_chars}`, with the last characters.",
    "match" ("regex") "The first match, or its first group; none if there is no match.",
    "from_json" ("type") "The JSON inside a string, read as a reply of that type.",
    "from_base64" () "The UTF-8 text inside Base64.",
    "to_base64" () "The text's UTF-8 as Base64.",
    "abs" () "The number without its sign.",
    "round" ("precision?") "The number rounded to so many decimals, half away from zero.",
    "date" ("format?") "The date that a text or an integer spells; by default ISO 8601.",
    "datetime" ("format?", "zone?") "The time that a text or an integer spells; `zone` is for one without an offset, and for a reply's is by default the dialect's `timezone`.",
    "format_date" ("format", "zone?") "A date or a datetime as text; by default in UTC.",
    "days_until" ("other") "The whole days from this date or datetime to the other.",
    "plus" ("days?", "hours?", "minutes?") "A later date or datetime; with negative numbers, an earlier one.",
    "local_date" ("zone") "The day that a datetime falls on in that time zone.",
    "length" () "The number of characters, items or keys.",
    "first" () "The first item or character; none if there is none.",
    "last" () "The last item or character; none if there is none.",
    "reverse" () "The list or the text in reverse order.",
    "list" () "The list itself.",
    "items" () "The entries of a map, each as `{key, value}`.",
    "join" ("separator?", "attribute?") "The items as one text.",
    "sum" ("attribute?") "The sum; 0 for an empty list.",
    "min" ("attribute?", "case_sensitive?") "The least item, or the item whose field is least; none for an empty list.",
    "max" ("attribute?", "case_sensitive?") "The greatest item, or the item whose field is greatest; none for an empty list.",
    "unique" ("attribute?", "case_sensitive?") "The first item for each value.",
    "sort" ("reverse?", "attribute?", "case_sensitive?") "The list in order, with none last.",
    "lookup" ("field", "value") "The first item whose field has that value, or none.",
    "map" ("filter?", "...", "attribute?", "default?") "The field of each item, or each item through a filter.",
    "select" ("test?", "...", "default?") "The items that pass a test. `default` says what a test that is none means.",
    "reject" ("test?", "...", "default?") "The items that fail a test.",
    "selectattr" ("attribute", "test?", "...", "default?") "The items whose field passes a test.",
    "rejectattr" ("attribute", "test?", "...", "default?") "The items whose field fails a test.",
];

pub const TESTS: &[Signature] = signatures![
    "none" () "It is none.",
    "undefined" () "It is none.",
    "defined" () "It is not none.",
    "true" () "It is true.",
    "false" () "It is false.",
    "eq" ("other") "As `==`; also spelled `equalto`.",
    "ne" ("other") "As `!=`.",
    "lt" ("other") "As `<`; also spelled `lessthan`.",
    "le" ("other") "As `<=`.",
    "gt" ("other") "As `>`; also spelled `greaterthan`.",
    "ge" ("other") "As `>=`.",
    "in" ("whole") "As `in`.",
    "startingwith" ("prefix") "The text starts so.",
    "endingwith" ("suffix") "The text ends so.",
    "odd" () "The integer is odd.",
    "even" () "The integer is even.",
    "divisibleby" ("divisor") "The number leaves no remainder.",
];

pub const FUNCTIONS: &[Signature] = signatures![
    "header" ("call", "name") "A header of the call's reply, or none.",
    "status" ("call") "The status code of the call's reply.",
    "observed_at" ("call") "When the call's reply came.",
];

/// The signature for a name, or for another spelling that Jinja has of it.
pub fn find(among: &'static [Signature], name: &str) -> Option<&'static Signature> {
    let usual = match name {
        "d" => "default",
        "int" => "integer",
        "float" => "number",
        "count" => "length",
        "==" | "equalto" => "eq",
        "!=" => "ne",
        "<" | "lessthan" => "lt",
        "<=" => "le",
        ">" | "greaterthan" => "gt",
        ">=" => "ge",
        other => other,
    };
    among.iter().find(|signature| signature.name == usual)
}

/// The arguments of an invocation, by the names of their parameters.
pub struct Arguments<'s> {
    given: Vec<(String, &'s Syntax)>,
    /// What `...` stands for.
    pub more: Invocation,
}

impl<'s> Arguments<'s> {
    pub fn bind(invocation: &'s Invocation, parameters: &[&str]) -> Result<Self, Diagnostic> {
        let name = &invocation.name;
        let fault = |span, message: String| {
            Diagnostic::new(Code::BadArguments, span, message)
                .hint(format!("it is written `{name}({})`", parameters.join(", ")))
        };
        let bare = |parameter: &&str| parameter.trim_end_matches('?').to_owned();
        let is_open = parameters.contains(&"...");
        let by_position: Vec<_> = parameters.iter().take_while(|parameter| **parameter != "...").map(bare).collect();
        let extra = invocation.positional.get(by_position.len()..).unwrap_or_default();
        if let Some(first) = extra.first().filter(|_| !is_open) {
            return Err(fault(first.span, format!("`{name}` is given too many arguments")));
        }
        let mut given: Vec<_> = by_position.into_iter().zip(&invocation.positional).collect();
        let mut more = Invocation { name: name.clone(), positional: extra.to_vec(), named: Vec::new() };
        for (key, value) in &invocation.named {
            if given.iter().any(|(known, _)| known == key.as_str()) {
                return Err(fault(key.span, format!("`{key}` is given twice")));
            } else if parameters.iter().any(|parameter| bare(parameter) == key.as_str()) {
                given.push((key.to_string(), value));
            } else if is_open && name.as_str() == "map" {
                more.named.push((key.clone(), value.clone()));
            } else {
                return Err(fault(key.span, format!("`{name}` has no argument `{key}`")));
            }
        }
        let mut needed = parameters.iter().filter(|parameter| !parameter.ends_with(['?', '.']));
        match needed.find(|parameter| !given.iter().any(|(known, _)| known == **parameter)) {
            Some(missing) => Err(fault(name.span, format!("`{name}` needs its argument `{missing}`"))),
            None => Ok(Self { given, more }),
        }
    }

    pub fn get(&self, parameter: &str) -> Option<&'s Syntax> {
        self.given.iter().find(|(known, _)| known == parameter).map(|(_, value)| *value)
    }

    pub fn flag(&self, parameter: &str) -> Result<Option<bool>, Diagnostic> {
        let written_out = |value: &Syntax| match value.form {
            Form::Boolean(flag) => Ok(flag),
            _ => Err(Diagnostic::new(Code::BadArguments, value.span, format!("`{parameter}` is `true` or `false`"))),
        };
        self.get(parameter).map(written_out).transpose()
    }

    /// The argument `attribute`: a path of fields, or a position.
    pub fn attribute(&self) -> Result<Option<Text>, Diagnostic> {
        match self.get("attribute") {
            Some(Syntax { form: Form::Integer(position), span }) => Ok(Some(Text::new(position.to_string(), *span))),
            _ => self.literal("attribute"),
        }
    }

    /// An argument that must be known while the spec is checked.
    pub fn literal(&self, parameter: &str) -> Result<Option<Text>, Diagnostic> {
        let written_out = |value: &Syntax| {
            let message = || format!("`{parameter}` must be written out, in quotes");
            value.as_text().ok_or_else(|| Diagnostic::new(Code::BadArguments, value.span, message()))
        };
        self.get(parameter).map(written_out).transpose()
    }
}
