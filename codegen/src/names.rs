//! Distinct ASCII identifiers for names in any script.

use std::collections::HashSet;
use std::rc::Rc;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

const LONGEST: usize = 60;

/// The identifiers that are taken in one namespace.
#[derive(Clone, Default)]
pub struct Names {
    taken: HashSet<String>,
    /// Those of the namespace around it, which is not copied for each of a large spec's modules.
    outer: Option<Rc<Self>>,
}

impl Names {
    pub fn avoiding(reserved: &[&str]) -> Self {
        Self { taken: reserved.iter().map(|name| (*name).to_owned()).collect(), outer: None }
    }

    pub fn inside(outer: Rc<Self>) -> Self {
        Self { taken: HashSet::new(), outer: Some(outer) }
    }

    pub fn snake(&mut self, name: &str) -> Ident {
        self.fresh(&ascii(name).to_snake_case(), "name", "_")
    }

    pub fn shouty(&mut self, name: &str) -> Ident {
        self.fresh(&ascii(name).to_shouty_snake_case(), "NAME", "_")
    }

    pub fn camel(&mut self, name: &str) -> Ident {
        self.fresh(&ascii(name).to_upper_camel_case(), "Name", "")
    }

    pub fn release(&mut self, name: &Ident) {
        self.taken.remove(&name.to_string());
    }

    fn fresh(&mut self, words: &str, filler: &str, joint: &str) -> Ident {
        let stem = match words.chars().next() {
            None => filler.to_owned(),
            Some('0'..='9') => format!("{filler}{joint}{words}"),
            // syn knows the keywords, apart from the newest.
            Some(_) if words == "gen" || syn::parse_str::<Ident>(words).is_err() => format!("{words}{joint}{filler}"),
            Some(_) => words.to_owned(),
        };
        let mut name = stem.clone();
        for number in 2.. {
            if !self.outer.iter().any(|outer| outer.taken.contains(&name)) && self.taken.insert(name.clone()) {
                break;
            }
            name = format!("{stem}{joint}{number}");
        }
        Ident::new(&name, Span::call_site())
    }
}

/// Words of letters and digits. A sign at the end tells `A+` from `A-`.
fn ascii(name: &str) -> String {
    let spelled = deunicode::deunicode(name).replace('\'', "");
    let sign = match spelled.chars().last() {
        Some('+') => " plus",
        Some('-') => " minus",
        _ => "",
    };
    let words: String =
        spelled.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() { c } else { ' ' }).collect();
    words + sign
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_stay_distinct() {
        let mut names = Names::avoiding(&["input"]);
        let fields = ["unitId", "unit_id", "self", "type", "input", "3d", "", "Номер", "gen"]
            .map(|name| names.snake(name).to_string());
        assert_eq!(
            fields,
            ["unit_id", "unit_id_2", "self_name", "type_name", "input_2", "name_3d", "name", "nomer", "gen_name"]
        );
        assert_eq!(["A+", "A-", "Self"].map(|name| names.camel(name).to_string()), ["APlus", "AMinus", "SelfName"]);
    }
}
