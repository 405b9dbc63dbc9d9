//! Steps through the elements of a document. It loads nothing, and knows no entities but XML's own five.

use std::borrow::Cow;
use std::fmt::Display;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use crate::read::source::{MAX_DEPTH, Place, Read, Stop};
use crate::read::text::is_blank;

/// The charset that the XML declaration names.
pub(in crate::read) fn declared_charset(bytes: &[u8]) -> Option<String> {
    let start = bytes.trim_ascii_start();
    let end = start.iter().take(200).position(|byte| *byte == b'>')?;
    match Reader::from_str(str::from_utf8(&start[..=end]).ok()?).read_event() {
        Ok(Event::Decl(declaration)) => Some(declaration.encoding()?.ok()?.into_owned()),
        _ => None,
    }
}

#[derive(Clone)]
pub(super) struct Document<'a> {
    reader: Reader<&'a [u8]>,
    /// The number of elements that are open.
    depth: usize,
}

/// The start of an element.
pub(super) struct Tag<'a> {
    pub start: BytesStart<'a>,
    /// It is written `<a/>`, so no end follows.
    closed: bool,
}

impl Tag<'_> {
    #[inline]
    pub(super) fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }
}

impl<'a> Document<'a> {
    /// Reads up to the start of the root element.
    pub(super) fn open(text: &'a str) -> Read<(Self, Tag<'a>)> {
        let mut document = Self { reader: Reader::from_str(text), depth: 0 };
        match document.next_outside()? {
            Some(root) if root.name().eq_ignore_ascii_case("html") => Err(Stop::web_page()),
            Some(root) => Ok((document, root)),
            None => Err(document.malformed("it has no element")),
        }
    }

    /// Checks what follows the root element, once `read` has consumed that.
    pub(super) fn close(mut self, read: Read<()>) -> Read<()> {
        match read {
            Err(stop) if !stop.is_misfit() => Err(stop),
            _ if self.next_outside()?.is_some() => Err(self.malformed("it has several root elements")),
            read => read,
        }
    }

    pub(super) fn place(&self) -> Place {
        Place::Byte(self.reader.buffer_position())
    }

    #[cold]
    pub(super) fn malformed(&self, why: impl Display) -> Stop {
        Stop::broken(format_args!("the reply is not XML: {why}{}", self.place()))
    }

    /// The first child of the element that has just started. Adds the text before it, or before the end, to `text`.
    #[inline]
    pub(super) fn first_child(&mut self, of: &Tag<'a>, text: Option<&mut Cow<'a, str>>) -> Read<Option<Tag<'a>>> {
        if of.closed { Ok(None) } else { self.next_child(text) }
    }

    /// The same, once the child before it has been consumed. None consumes the end of their parent.
    pub(super) fn next_child(&mut self, mut text: Option<&mut Cow<'a, str>>) -> Read<Option<Tag<'a>>> {
        loop {
            let event = self.reader.read_event();
            let more = match event {
                Ok(Event::Start(start)) => return self.enter(start).map(Some),
                Ok(Event::Empty(start)) => return Ok(Some(Tag { start, closed: true })),
                Ok(Event::End(_)) => {
                    self.depth -= 1;
                    return Ok(None);
                }
                Ok(Event::Text(part)) if text.is_some() => part.xml10_content(),
                Ok(Event::CData(part)) if text.is_some() => part.xml10_content(),
                Ok(Event::GeneralRef(reference)) => self.resolve(&reference)?,
                Ok(Event::Text(_) | Event::CData(_) | Event::Comment(_) | Event::PI(_)) => continue,
                Ok(Event::Decl(_) | Event::DocType(_)) => return Err(self.malformed("a declaration is inside it")),
                Ok(Event::Eof) => return Err(self.malformed("it ends inside an element")),
                Err(error) => return Err(self.unreadable(&error)),
            };
            match text.as_deref_mut() {
                Some(text) if text.is_empty() => *text = more,
                Some(text) => text.to_mut().push_str(&more),
                None => {}
            }
        }
    }

    /// Consumes the element that has just started.
    #[inline]
    pub(super) fn skip(&mut self, tag: &Tag<'a>) -> Read<()> {
        if tag.closed { Ok(()) } else { self.leave(1) }
    }

    /// Consumes the rest of the innermost `levels` open elements.
    pub(super) fn leave(&mut self, levels: usize) -> Read<()> {
        let outside = self.depth - levels;
        while self.depth > outside {
            self.next_child(None)?;
        }
        Ok(())
    }

    #[inline]
    fn enter(&mut self, start: BytesStart<'a>) -> Read<Tag<'a>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Stop::too_deep()) } else { Ok(Tag { start, closed: false }) }
    }

    /// The next element at the top, where no text may stand.
    fn next_outside(&mut self) -> Read<Option<Tag<'a>>> {
        loop {
            match self.reader.read_event().map_err(|error| self.unreadable(&error))? {
                Event::Start(start) => return self.enter(start).map(Some),
                Event::Empty(start) => return Ok(Some(Tag { start, closed: true })),
                Event::Eof => return Ok(None),
                Event::DocType(definition) if definition.contains('[') => {
                    return Err(Stop::broken("the reply defines entities or defaults in a DOCTYPE, which is refused"));
                }
                Event::Text(text) if is_blank(&text) => {}
                Event::Decl(_) | Event::DocType(_) | Event::Comment(_) | Event::PI(_) => {}
                _ => return Err(self.malformed("it has text outside an element")),
            }
        }
    }

    fn resolve(&self, reference: &BytesRef<'_>) -> Read<Cow<'a, str>> {
        match reference.resolve_char_ref() {
            Ok(Some(character)) => Ok(character.to_string().into()),
            _ => resolve_xml_entity(reference).map(Cow::from).ok_or_else(|| self.malformed("it has an unknown entity")),
        }
    }

    /// The parser's own words may quote the reply.
    #[cold]
    fn unreadable(&self, error: &quick_xml::Error) -> Stop {
        match error {
            quick_xml::Error::Syntax(why) => self.malformed(why),
            _ => self.malformed("its tags do not pair up, or an `&` is not escaped"),
        }
    }
}
