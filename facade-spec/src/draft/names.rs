//! Readable names and descriptions from legacy ones.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::lint::sensitivity;

/// Words that an expression, or a tool's input or output, cannot have as a name of its own.
const RESERVED: &str = "caller now today intent env body idempotency_key cursor replayed unavailable \
    and or not in is if else true false none loop";

/// `DateSent<` as `date_sent_before`, and `Номер` as `nomer`.
pub fn snake(legacy: &str) -> String {
    let bound = match legacy.trim_end_matches('=').chars().last() {
        Some('<') => " before",
        Some('>') => " after",
        _ => "",
    };
    // Or `userIDs` would be `user_i_ds`.
    let plain = deunicode::deunicode(legacy).replace("IDs", "Ids").replace("URLs", "Urls").replace("IPv", "Ipv");
    match (plain.replace('\'', "") + bound).to_snake_case() {
        name if name.starts_with(|first: char| first.is_ascii_alphabetic()) => name,
        name if name.is_empty() => "value".into(),
        name => format!("value_{name}"),
    }
}

pub fn camel(legacy: &str) -> String {
    snake(legacy).to_upper_camel_case()
}

/// `pet_id` as `pet id`.
pub fn words(name: &str) -> String {
    snake(name).replace('_', " ")
}

pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub fn has_word(legacy: &str, words: &str) -> bool {
    snake(legacy).split('_').any(|word| words.split_whitespace().any(|known| known == word))
}

/// The position of a name among `names`, however either is cased.
pub fn position(legacy: &str, names: &str) -> Option<usize> {
    let name = snake(legacy);
    names.split_whitespace().position(|known| known == name)
}

pub fn is_id(legacy: &str) -> bool {
    snake(legacy).rsplit('_').next().is_some_and(|last| matches!(last, "id" | "ids" | "uid" | "pk"))
}

/// Whether a name suggests a credential. A draft casts a wider net than the lint does: it leaves out, and does not warn.
pub fn looks_secret(legacy: &str) -> bool {
    let name = snake(legacy);
    let is_key = name.contains("_key") && has_word(&name, "encryption ssh license unlock client tls");
    let is_likely = has_word(&name, "pass passcode auth authorization session signature hash pan totp psk dsn env");
    let is_code = name.ends_with("_code") && has_word(&name, "reset recovery activation verification security access");
    sensitivity(&name) == Some("secret") || is_key || is_code || is_likely || name.contains("account_number")
}

pub fn looks_internal(legacy: &str, description: Option<&str>) -> bool {
    let description = description.unwrap_or_default().to_lowercase();
    let says = ["internal use", "internal only", "used internally", "staff only", "confidential", "do not expose"];
    (legacy.starts_with('_') && !is_id(legacy))
        || snake(legacy).starts_with("int_")
        || has_word(legacy, "private margin markup")
        || position(legacy, "cost_price unit_cost purchase_price").is_some()
        || (has_word(legacy, "ip") && has_word(legacy, "login sign client remote last registration"))
        || sensitivity(legacy) == Some("internal")
        || says.iter().any(|phrase| description.contains(phrase))
}

/// The first paragraph on one line, cut after a sentence if it is long.
pub fn brief(description: &str, longest: usize) -> String {
    let paragraph = description.trim().lines().take_while(|line| !line.trim().is_empty());
    let text = paragraph.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    if text.len() <= longest {
        return text;
    }
    let start = &text[..text.floor_char_boundary(longest)];
    match start.rfind(". ") {
        Some(end) => start[..=end].to_owned(),
        None => format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words)),
    }
}

/// Text that a template says as it stands.
pub fn literal(text: &str) -> String {
    if ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening)) || text.ends_with('{') {
        text.replace('{', "{{ '{' }}")
    } else {
        text.to_owned()
    }
}

/// The names given out in one scope.
#[derive(Clone, Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn for_expressions() -> Self {
        RESERVED.split_whitespace().collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// The first of `wishes` that is free, or else the last with a number.
    pub fn take(&mut self, wishes: &[&str]) -> String {
        let last = wishes.last().copied().unwrap_or("value");
        let joint = if last.starts_with(char::is_uppercase) { "" } else { "_" };
        let mut all =
            wishes.iter().map(|wish| wish.to_string()).chain((2..).map(|number| format!("{last}{joint}{number}")));
        all.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().map(str::to_owned).collect())
    }
}
