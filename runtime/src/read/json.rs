//! JSON. What is skipped is checked as strictly as what is read, and a number is handed on as it is spelled.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use serde::de::IgnoredAny;

use super::members::Members;
use super::source::{Each, Kind, MAX_DEPTH, Place, Read, Source, Stop, Token, Want, refuse_as_record};
use crate::value::Dialect;

pub(super) fn read(text: &str, each: Each<'_>) -> Read<()> {
    let mut json = Json { text, start: 0, parser: Jiter::new(text), depth: 0 };
    match each(&mut json) {
        Err(stop) if !stop.is_misfit() => Err(stop),
        read => json.parser.finish().map_err(broken(json.start)).and(read),
    }
}

#[derive(Clone)]
struct Json<'a> {
    text: &'a str,
    /// Where in `text` the parser's own input begins.
    start: usize,
    parser: Jiter<'a>,
    depth: usize,
}

#[inline]
fn broken(start: usize) -> impl Fn(JiterError) -> Stop {
    move |error| malformed(&error, start)
}

#[cold]
fn malformed(error: &JiterError, start: usize) -> Stop {
    match &error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => Stop::too_deep(),
        why => Stop::broken(format_args!("the reply is not JSON: {why}{}", Place::Byte((start + error.index) as u64))),
    }
}

impl Json<'_> {
    #[inline]
    fn position(&self) -> usize {
        self.start + self.parser.current_index()
    }

    #[inline]
    fn peek(&mut self) -> Read<Peek> {
        self.parser.peek().map_err(broken(self.start))
    }

    #[inline]
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Read<()>) -> Read<()> {
        if self.depth == MAX_DEPTH {
            return Err(Stop::too_deep());
        }
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        read
    }

    /// Half of a surrogate pair is no text, but it is JSON, and systems that cut strings short send it. The parser
    /// will not even skip it, so another finds the end of the value at `from`.
    #[cold]
    fn skip_after_error(&mut self, from: usize, error: &JiterError) -> Read<()> {
        use JsonErrorType::{InvalidUnicodeCodePoint, LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape};
        let mut values = serde_json::Deserializer::from_str(&self.text[from..]).into_iter::<IgnoredAny>();
        match error.error_type {
            JiterErrorType::JsonError(
                InvalidUnicodeCodePoint | LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape,
            ) if matches!(values.next(), Some(Ok(_))) => {
                self.start = from + values.byte_offset();
                self.parser = Jiter::new(&self.text[self.start..]);
                Ok(())
            }
            _ => Err(malformed(error, self.start)),
        }
    }

    fn is_empty(&self, container: Peek) -> bool {
        let mut ahead = self.parser.clone();
        if container == Peek::Array { ahead.known_array() == Ok(None) } else { ahead.known_object() == Ok(None) }
    }
}

impl Source for Json<'_> {
    fn token(&mut self) -> Read<Token<'_>> {
        let peek = self.peek()?;
        let kind = match peek {
            Peek::String => {
                let text = self.parser.known_str().map_err(broken(self.start))?;
                return Ok(Token { kind: Kind::Text, text });
            }
            Peek::Null => Kind::Null,
            Peek::True | Peek::False => Kind::Boolean,
            Peek::Array => Kind::List,
            Peek::Object => Kind::Record,
            _ => Kind::Number,
        };
        let from = self.position();
        match kind {
            Kind::Number => self.parser.known_number_bytes(peek).map(drop).map_err(broken(self.start))?,
            Kind::Boolean => self.parser.known_bool(peek).map(drop).map_err(broken(self.start))?,
            _ => self.skip()?,
        }
        Ok(Token { kind, text: &self.text[from..self.position()] })
    }

    fn take_null(&mut self, _: Want, dialect: &Dialect) -> Read<bool> {
        let is_null = match self.peek()? {
            Peek::Null => true,
            Peek::Array | Peek::Object => false,
            _ => dialect.nulls.is_some() && self.clone().token()?.is_null(dialect),
        };
        if is_null {
            self.skip()?;
        }
        Ok(is_null)
    }

    fn items(&mut self, _: Want, _: &Dialect, each: Each<'_>) -> Read<()> {
        match self.peek()? {
            Peek::Array => self.nested(|json| {
                let mut next = json.parser.known_array().map_err(broken(json.start))?;
                while next.is_some() {
                    each(json)?;
                    next = json.parser.array_step().map_err(broken(json.start))?;
                }
                Ok(())
            }),
            // Neither is an item, and to call either an empty list would be a guess.
            peek if peek == Peek::Null || (peek == Peek::Object && self.is_empty(peek)) => {
                self.skip()?;
                Err(Stop::misfit("a list", if peek == Peek::Null { "null" } else { "an empty record" }, self.place()))
            }
            _ => each(self),
        }
    }

    fn members(&mut self, members: &mut Members<'_>) -> Read<()> {
        match self.peek()? {
            Peek::Object => self.nested(|json| {
                let mut next = json.parser.known_object().map_err(broken(json.start))?;
                while let Some(key) = next {
                    match members.find(key) {
                        Some(index) => members.fill(index, json)?,
                        None => json.skip()?,
                    }
                    next = json.parser.next_key().map_err(broken(json.start))?;
                }
                Ok(())
            }),
            Peek::Array if self.is_empty(Peek::Array) => self.skip(),
            _ => refuse_as_record(self),
        }
    }

    fn place(&self) -> Place {
        Place::Byte(self.position() as u64)
    }

    fn whole_over_read(&self) -> f64 {
        self.text.len() as f64 / self.position() as f64
    }

    #[inline]
    fn skip(&mut self) -> Read<()> {
        let from = self.position();
        self.parser.next_skip().or_else(|error| self.skip_after_error(from, &error))
    }
}
