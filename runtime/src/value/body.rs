//! Whole request bodies: JSON, XML and XML-RPC.

use std::borrow::Cow;

use serde_json::Value;

use super::{Dialect, LegacyCode, Sent, refuse, time};
use crate::error::Result;

/// Whether XML 1.0 can hold every character of `text`, escaped or not.
pub(crate) fn is_xml_text(text: &str) -> bool {
    !text.contains(|c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'))
}

/// A value as a body with types of its own holds it.
enum Typed<'a> {
    Null,
    Boolean(bool),
    Numeral(String),
    Text(String),
    List(&'a [Sent]),
    Object(&'a [(Cow<'static, str>, Sent)]),
}

/// Writes a body in the types of JSON.
struct Writer<'a> {
    dialect: &'a Dialect,
    out: String,
}

impl Sent {
    pub(crate) fn to_json(&self, dialect: &Dialect) -> Result<String> {
        let mut writer = Writer { dialect, out: String::with_capacity(128) };
        writer.json(self, None)?;
        Ok(writer.out)
    }

    /// The author's markup, with each value escaped.
    pub(crate) fn to_xml(&self, dialect: &Dialect) -> Result<String> {
        let (mut out, mut in_tag) = (String::new(), false);
        self.pieces(dialect, None, &mut |piece| {
            if !piece.own {
                return push_escaped(&mut out, piece.text, in_tag, piece.argument);
            }
            in_tag = piece.text.rmatches(['<', '>']).next().map_or(in_tag, |bracket| bracket == "<");
            // Nothing may stand before an XML declaration.
            out.push_str(if out.is_empty() { piece.text.trim_start() } else { piece.text });
            Ok(())
        })?;
        Ok(out)
    }
}

/// `params` is a list. One that is left out is not sent if it is among the last, and is nil if others follow it.
pub(crate) fn xmlrpc_request(method: &str, params: &Sent, dialect: &Dialect) -> Result<String> {
    let (bare, argument) = params.bare();
    let params = if let Sent::List(items) = bare { items.as_slice() } else { std::slice::from_ref(params) };
    let count = params.iter().rposition(|param| !param.is_omitted()).map_or(0, |last| last + 1);
    let out = format!("<?xml version=\"1.0\" encoding=\"{}\"?><methodCall><methodName>", dialect.charset_name());
    let mut writer = Writer { dialect, out };
    push_escaped(&mut writer.out, method, false, None)?;
    writer.out.push_str("</methodName><params>");
    for param in &params[..count] {
        writer.element("param", |writer| writer.xmlrpc(param, argument))?;
    }
    Ok(writer.out + "</params></methodCall>")
}

impl Writer<'_> {
    fn typed<'s>(&self, value: &'s Sent, argument: Option<&'static str>) -> Result<Typed<'s>> {
        let spelled = || value.spell_for(self.dialect, argument);
        Ok(match value {
            Sent::Omit | Sent::Null => Typed::Null,
            Sent::Boolean(boolean) if self.dialect.booleans.is_none() => Typed::Boolean(*boolean),
            Sent::Name { code: Some(LegacyCode::Boolean(boolean)), .. } => Typed::Boolean(*boolean),
            Sent::Integer(_) | Sent::Digits(_) | Sent::Name { code: Some(LegacyCode::Integer(_)), .. } => {
                Typed::Numeral(spelled()?)
            }
            Sent::Number(number) => Typed::Numeral(Value::from(*number).to_string()),
            Sent::Decimal(decimal) => Typed::Numeral(decimal.to_string()),
            Sent::Date(_) if time::is_numeric(self.dialect.date) => Typed::Numeral(spelled()?),
            Sent::DateTime(_) if time::is_numeric(self.dialect.datetime) => Typed::Numeral(spelled()?),
            Sent::List(items) => Typed::List(items),
            Sent::Object(members) => Typed::Object(members),
            _ => Typed::Text(spelled()?),
        })
    }

    /// The key of a map may come from the caller.
    fn key(&self, key: &str, argument: Option<&'static str>) -> Result<String> {
        Sent::Text(key.to_owned()).spell_for(self.dialect, argument)
    }

    fn json(&mut self, value: &Sent, argument: Option<&'static str>) -> Result<()> {
        let (value, name) = value.bare();
        let argument = name.or(argument);
        match self.typed(value, argument)? {
            Typed::Null => self.out.push_str("null"),
            Typed::Boolean(boolean) => self.out.push_str(Dialect::PLAIN.spell_boolean(boolean)),
            Typed::Numeral(numeral) => self.out.push_str(&numeral),
            Typed::Text(text) => self.out.push_str(&Value::String(text).to_string()),
            Typed::List(items) => {
                self.out.push('[');
                for (index, item) in items.iter().filter(|item| !item.is_omitted()).enumerate() {
                    self.out.extend((index > 0).then_some(','));
                    self.json(item, argument)?;
                }
                self.out.push(']');
            }
            Typed::Object(members) => {
                self.out.push('{');
                for (index, (key, value)) in members.iter().filter(|(_, value)| !value.is_omitted()).enumerate() {
                    self.out.extend((index > 0).then_some(','));
                    self.out.push_str(&Value::String(self.key(key, argument)?).to_string());
                    self.out.push(':');
                    self.json(value, argument)?;
                }
                self.out.push('}');
            }
        }
        Ok(())
    }

    fn xmlrpc(&mut self, value: &Sent, argument: Option<&'static str>) -> Result<()> {
        let (value, name) = value.bare();
        let argument = name.or(argument);
        self.element("value", |writer| match (value, writer.typed(value, argument)?) {
            (Sent::DateTime(instant), _) if writer.dialect.datetime.is_none() => {
                let text = time::spell_datetime(*instant, Some("%Y%m%dT%H:%M:%S"), writer.dialect.timezone);
                let text = text.map_err(|reason| refuse(argument, &format!("has {reason}")))?;
                writer.leaf("dateTime.iso8601", &text, argument)
            }
            // The protocol has no exponents.
            (Sent::Number(number), _) => writer.leaf("double", &number.to_string(), argument),
            (_, Typed::Numeral(numeral)) => {
                let tag = match numeral.parse::<i64>() {
                    Ok(integer) if !matches!(value, Sent::Decimal(_)) => i32::try_from(integer).map_or("i8", |_| "int"),
                    _ => "double",
                };
                writer.leaf(tag, &numeral, argument)
            }
            (_, Typed::Null) => {
                writer.out.push_str("<nil/>");
                Ok(())
            }
            (_, Typed::Boolean(boolean)) => writer.leaf("boolean", if boolean { "1" } else { "0" }, argument),
            (_, Typed::Text(text)) => writer.leaf("string", &text, argument),
            (_, Typed::List(items)) => writer.element("array", |writer| {
                let mut sent = items.iter().filter(|item| !item.is_omitted());
                writer.element("data", |writer| sent.try_for_each(|item| writer.xmlrpc(item, argument)))
            }),
            (_, Typed::Object(members)) => writer.element("struct", |writer| {
                members.iter().filter(|(_, value)| !value.is_omitted()).try_for_each(|(key, value)| {
                    writer.element("member", |writer| {
                        writer.leaf("name", &writer.key(key, argument)?, argument)?;
                        writer.xmlrpc(value, argument)
                    })
                })
            }),
        })
    }

    fn leaf(&mut self, tag: &str, text: &str, argument: Option<&'static str>) -> Result<()> {
        self.element(tag, |writer| push_escaped(&mut writer.out, text, false, argument))
    }

    fn element(&mut self, tag: &str, content: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.out.extend(["<", tag, ">"]);
        content(self)?;
        self.out.extend(["</", tag, ">"]);
        Ok(())
    }
}

/// A parser turns a bare carriage return into a line feed and, in an attribute, tabs and line feeds into spaces.
fn push_escaped(out: &mut String, text: &str, in_attribute: bool, argument: Option<&str>) -> Result<()> {
    if !is_xml_text(text) {
        return Err(refuse(argument, "has a control character, which XML cannot hold"));
    }
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&apos;"),
            '\r' => out.push_str("&#13;"),
            '\n' if in_attribute => out.push_str("&#10;"),
            '\t' if in_attribute => out.push_str("&#9;"),
            other => out.push(other),
        }
    }
    Ok(())
}
