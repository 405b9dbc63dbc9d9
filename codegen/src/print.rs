//! Small spellings that every part of the generator needs, and the final formatting.

use std::time::Duration;

use facade_spec::types::{Dialect, LegacyCode};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote};

/// A crate uses only some of what is generated, and sets its own taste in lints.
pub fn allowed_lints() -> TokenStream {
    quote!(#[allow(unused, missing_docs, clippy::all, clippy::pedantic)])
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

pub fn count(number: impl TryInto<u64>) -> Literal {
    Literal::u64_unsuffixed(number.try_into().unwrap_or(u64::MAX))
}

pub fn duration(length: Duration) -> TokenStream {
    let (seconds, millis) = (count(length.as_secs()), count(length.as_millis()));
    if length.subsec_millis() == 0 {
        quote!(rt::Duration::from_secs(#seconds))
    } else {
        quote!(rt::Duration::from_millis(#millis))
    }
}

/// The runtime's variant that has the name of one of the checker's.
pub fn variant(of: impl std::fmt::Debug) -> Ident {
    Ident::new(&format!("{of:?}"), Span::call_site())
}

/// A text with many quotes in it, as a raw string where that is safe.
pub fn raw_string(text: &str) -> Literal {
    let is_plain =
        !text.contains("\"#") && text.chars().all(|c| c.is_alphanumeric() || c == ' ' || c.is_ascii_graphic());
    is_plain.then(|| format!("r#\"{text}\"#").parse().ok()).flatten().unwrap_or_else(|| Literal::string(text))
}

/// A description as doc comments, in which nothing becomes a test, a link or a direction mark.
pub fn docs(description: Option<&str>) -> TokenStream {
    const WIDTH: usize = 90;
    let mut lines: Vec<String> = Vec::new();
    for word in description.unwrap_or_default().split_whitespace() {
        let mut safe = String::from(" ");
        for c in word.chars() {
            match c {
                '`' | '~' | '[' | ']' | '<' | '\\' => safe.extend(['\\', c]),
                '\'' | '"' => safe.push(c),
                _ => safe.extend(c.escape_debug()),
            }
        }
        match lines.last_mut().filter(|line| line.len() + safe.len() <= WIDTH) {
            Some(line) => line.push_str(&safe),
            None => lines.push(safe),
        }
    }
    quote!(#(#[doc = #lines])*)
}

pub fn legacy_code(code: &LegacyCode) -> TokenStream {
    match code {
        LegacyCode::Text(text) => quote!(rt::LegacyCode::Text(#text)),
        LegacyCode::Boolean(boolean) => quote!(rt::LegacyCode::Boolean(#boolean)),
        LegacyCode::Integer(integer) => {
            let integer = Literal::i64_unsuffixed(*integer);
            quote!(rt::LegacyCode::Integer(#integer))
        }
    }
}

pub fn dialect(dialect: &Dialect) -> TokenStream {
    let Dialect { charset, nulls, date, datetime, timezone, decimal_comma, booleans } = dialect;
    let set = [
        charset.as_ref().map(|charset| quote!(charset: Some(#charset))),
        nulls.as_ref().map(|nulls| quote!(nulls: Some(&[#(#nulls),*]))),
        date.as_ref().map(|date| quote!(date: Some(#date))),
        datetime.as_ref().map(|datetime| quote!(datetime: Some(#datetime))),
        timezone.as_ref().map(|timezone| quote!(timezone: Some(#timezone))),
        decimal_comma.map(|comma| quote!(decimal_comma: Some(#comma))),
        booleans.as_ref().map(|[yes, no]| quote!(booleans: Some([#yes, #no]))),
    ];
    let set: Vec<_> = set.into_iter().flatten().collect();
    if set.is_empty() { quote!(rt::Dialect::PLAIN) } else { quote!(rt::Dialect { #(#set,)* ..rt::Dialect::PLAIN }) }
}

/// Items as prettyplease lays them out, with the blank lines between them that it leaves out.
pub fn formatted(items: &TokenStream) -> String {
    const ITEM_STARTS: [&str; 9] = ["///", "#[", "pub ", "fn ", "async fn ", "static ", "impl ", "struct ", "mod "];
    let Ok(file) = syn::parse2(items.clone()) else { return items.to_string() };
    let mut text = String::new();
    for line in prettyplease::unparse(&file).lines() {
        let starts_item = ITEM_STARTS.iter().any(|start| line.trim_start().starts_with(start));
        if starts_item && (text.ends_with("}\n") || text.ends_with(";\n")) {
            text.push('\n');
        }
        text.extend([line, "\n"]);
    }
    text
}
