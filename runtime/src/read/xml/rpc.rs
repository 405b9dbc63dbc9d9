//! An XML-RPC reply, read as JSON would be. A fault is `{"fault": {"faultCode": .., "faultString": ..}}`.

use std::borrow::Cow;

use super::document::{Document, Tag};
use crate::read::body::Purpose;
use crate::read::members::Members;
use crate::read::record::Layout;
use crate::read::source::{Each, Kind, Place, Read, Source, Stop, Token, Want, refuse_as_record};
use crate::value::{Dialect, parse};

const FAULT: &str = "fault";

pub(in crate::read) fn read(text: &str, layout: Option<Layout>, purpose: Purpose, each: Each<'_>) -> Read<()> {
    let (mut document, root) = Document::open(text)?;
    if root.name() != "methodResponse" {
        return Err(unexpected(&document, "methodResponse"));
    }
    let content = document.first_child(&root, None)?.ok_or_else(|| unexpected(&document, "params"))?;
    let mut value = match content.name() {
        FAULT if purpose == Purpose::Value && !layout.is_some_and(|layout| layout.shape.has(FAULT)) => {
            return Err(Stop::broken("the reply is an XML-RPC fault, and no outcome matches it"));
        }
        FAULT => Value { document: &mut document, content: Content::Fault(content), unclosed: 0 },
        "params" => match document.first_child(&content, None)? {
            Some(param) => {
                let value = Value::first_in(&mut document, &param)?;
                Value { unclosed: value.unclosed + 2, ..value }
            }
            None => Value { document: &mut document, content: Content::Plain(Kind::Null, "".into()), unclosed: 0 },
        },
        _ => return Err(unexpected(&document, "params")),
    };
    let read = each(&mut value);
    if read.as_ref().err().is_none_or(Stop::is_misfit) {
        value.finish()?;
        end(&mut document)?;
    }
    document.close(read)
}

#[cold]
fn unexpected(document: &Document<'_>, wanted: &str) -> Stop {
    Stop::broken(format_args!("the reply is not XML-RPC: expected <{wanted}>{}", document.place()))
}

fn expect<'a>(document: &Document<'a>, tag: Option<Tag<'a>>, name: &str) -> Read<Tag<'a>> {
    tag.filter(|tag| tag.name() == name).ok_or_else(|| unexpected(document, name))
}

/// Consumes the end of an element that may have no more children.
fn end(document: &mut Document<'_>) -> Read<()> {
    match document.next_child(None)? {
        None => Ok(()),
        Some(_) => Err(Stop::broken(format_args!("the reply is not XML-RPC: one value too many{}", document.place()))),
    }
}

fn text_of<'a>(document: &mut Document<'a>, tag: &Tag<'a>) -> Read<Cow<'a, str>> {
    let mut text = Cow::Borrowed("");
    match document.first_child(tag, Some(&mut text))? {
        None => Ok(text),
        Some(_) => Err(unexpected(document, &format!("/{}", tag.name()))),
    }
}

/// A `<value>` that has been read far enough to know its type.
struct Value<'d, 'a> {
    document: &'d mut Document<'a>,
    content: Content<'a>,
    /// How many elements around the content are still to end.
    unclosed: usize,
}

enum Content<'a> {
    Plain(Kind, Cow<'a, str>),
    Array(Tag<'a>),
    Struct(Tag<'a>),
    Fault(Tag<'a>),
}

impl<'d, 'a> Value<'d, 'a> {
    fn first_in(document: &'d mut Document<'a>, parent: &Tag<'a>) -> Read<Self> {
        let tag = document.first_child(parent, None)?;
        Self::open(document, tag)
    }

    fn open(document: &'d mut Document<'a>, tag: Option<Tag<'a>>) -> Read<Self> {
        let tag = expect(document, tag, "value")?;
        let mut untyped = Cow::Borrowed("");
        let Some(typed) = document.first_child(&tag, Some(&mut untyped))? else {
            return Ok(Self { document, content: Content::Plain(Kind::Text, untyped), unclosed: 0 });
        };
        let content = match typed.name() {
            "array" => Content::Array(typed),
            "struct" => Content::Struct(typed),
            name => {
                let text = text_of(document, &typed)?;
                match name {
                    "string" | "base64" => Content::Plain(Kind::Text, text),
                    "int" | "i1" | "i2" | "i4" | "i8" | "double" | "float" | "biginteger" | "bigdecimal" => {
                        let is_padded = text.trim_ascii().len() < text.len();
                        Content::Plain(Kind::Number, if is_padded { text.trim_ascii().to_owned().into() } else { text })
                    }
                    "boolean" => match parse::boolean(text.trim()) {
                        Some(boolean) => Content::Plain(Kind::Boolean, Dialect::PLAIN.spell_boolean(boolean).into()),
                        None => Content::Plain(Kind::Text, text),
                    },
                    "dateTime.iso8601" | "dateTime" => Content::Plain(Kind::Time, text),
                    "nil" => Content::Plain(Kind::Null, text),
                    _ => return Err(unexpected(document, "string")),
                }
            }
        };
        Ok(Self { document, content, unclosed: 1 })
    }

    /// Consumes the ends around the content, once that has been read.
    fn finish(self) -> Read<()> {
        (0..self.unclosed).try_for_each(|_| end(self.document))
    }

    fn fill(mut self, index: Option<usize>, members: &mut Members<'_>) -> Read<()> {
        match index {
            Some(index) => members.fill(index, &mut self)?,
            None => self.skip()?,
        }
        self.finish()
    }

    /// Returns whether there was any item.
    fn array(document: &mut Document<'a>, array: &Tag<'a>, each: Each<'_>) -> Read<bool> {
        let Some(data) = document.first_child(array, None)? else { return Ok(false) };
        let data = expect(document, Some(data), "data")?;
        let mut next = document.first_child(&data, None)?;
        let any = next.is_some();
        while next.is_some() {
            let mut item = Value::open(document, next)?;
            each(&mut item)?;
            item.finish()?;
            next = document.next_child(None)?;
        }
        end(document).map(|()| any)
    }
}

impl Source for Value<'_, '_> {
    fn token(&mut self) -> Read<Token<'_>> {
        match &self.content {
            Content::Plain(kind, text) => Ok(Token { kind: *kind, text }),
            Content::Array(tag) => self.document.skip(tag).map(|()| Token::of(Kind::List)),
            Content::Struct(tag) | Content::Fault(tag) => self.document.skip(tag).map(|()| Token::of(Kind::Record)),
        }
    }

    fn take_null(&mut self, _: Want, dialect: &Dialect) -> Read<bool> {
        Ok(matches!(&self.content, Content::Plain(kind, text) if Token { kind: *kind, text }.is_null(dialect)))
    }

    fn items(&mut self, _: Want, _: &Dialect, each: Each<'_>) -> Read<()> {
        match &self.content {
            Content::Array(array) => Value::array(self.document, array, each).map(drop),
            Content::Plain(Kind::Null, _) => Err(Stop::misfit("a list", "null", self.place())),
            Content::Struct(tag) if self.document.clone().first_child(tag, None)?.is_none() => {
                self.skip()?;
                Err(Stop::misfit("a list", "an empty record", self.place()))
            }
            _ => each(self),
        }
    }

    fn members(&mut self, members: &mut Members<'_>) -> Read<()> {
        let document = &mut *self.document;
        match &self.content {
            Content::Plain(..) => refuse_as_record(self),
            Content::Array(array) => match Value::array(document, array, &mut |item| item.skip())? {
                true => Err(Stop::misfit("a record", "a list", document.place())),
                false => Ok(()),
            },
            Content::Fault(fault) => {
                Value::first_in(document, fault)?.fill(members.find(FAULT), members)?;
                end(document)
            }
            Content::Struct(tag) => {
                let mut next = document.first_child(tag, None)?;
                while next.is_some() {
                    let member = expect(document, next, "member")?;
                    let name = document.first_child(&member, None)?;
                    let name = expect(document, name, "name")?;
                    let index = members.find(&text_of(document, &name)?);
                    let value = document.next_child(None)?;
                    Value::open(document, value)?.fill(index, members)?;
                    end(document)?;
                    next = document.next_child(None)?;
                }
                Ok(())
            }
        }
    }

    fn place(&self) -> Place {
        self.document.place()
    }
}
