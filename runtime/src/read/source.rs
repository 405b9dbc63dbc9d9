//! What formats and types know of each other.

use std::fmt;

use super::members::Members;
use super::proof::Proof;
use super::record::Layout;
use crate::value::Dialect;

/// The deepest nesting of a reply.
pub(super) const MAX_DEPTH: usize = 200;

/// What is found of a key that is not there.
pub(super) const MISSING: &str = "that it is missing";

pub(super) type Read<T> = Result<T, Stop>;

/// Reads one value from a source.
pub(super) type Each<'a> = &'a mut dyn FnMut(&mut dyn Source) -> Read<()>;

/// A type that a reply can be read as.
pub trait Readable: Clone + Send + Sync + 'static {
    fn want() -> Want;

    /// Consumes the value at which `source` stands, even if it does not fit.
    fn read(source: &mut dyn Source, dialect: &Dialect) -> Result<Self, Stop>;

    /// Reads the next item of `list`, which is of no use if that fails.
    #[inline]
    fn read_onto(list: &mut Vec<Self>, source: &mut dyn Source, dialect: &Dialect) -> Result<(), Stop> {
        Self::read(source, dialect).map(|item| list.push(item))
    }

    /// Reads another value for the same key.
    fn read_again(&mut self, source: &mut dyn Source, _: &Dialect) -> Result<(), Stop> {
        refuse_repeat(source)
    }

    /// The value of a key that is not there, in a format that spells a list by repeating its key, or in another.
    fn missing(_repeats: bool) -> Option<Self> {
        None
    }

    /// Changes nothing. It is `&mut` because that is how a record gives its fields.
    fn proof(&mut self) -> Proof {
        Proof::Shown
    }

    /// Of the record that it is, or is a list of.
    fn layout() -> Option<Layout> {
        None
    }
}

/// What a type makes of an empty element or cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// The empty text is one of its values.
    Text,
    /// A plain value that cannot be empty, so an empty one is none.
    Plain,
    /// A record or a map.
    Structure,
    /// It can itself be none.
    Optional,
    /// It is not looked at.
    Anything,
}

/// A place in a reply, where one value stands. Each method that reads the value consumes it.
pub trait Source {
    /// A list or a record is skipped, and only its kind is given.
    fn token(&mut self) -> Read<Token<'_>>;

    /// Consumes the value only if it stands for none.
    fn take_null(&mut self, want: Want, dialect: &Dialect) -> Read<bool>;

    /// Anything but a list is a list of one.
    fn items(&mut self, item: Want, dialect: &Dialect, each: Each<'_>) -> Read<()>;

    fn members(&mut self, members: &mut Members<'_>) -> Read<()>;

    fn place(&self) -> Place;

    fn skip(&mut self) -> Read<()> {
        self.token().map(drop)
    }

    /// How many times longer the whole reply is than what has been read, if that is known.
    fn whole_over_read(&self) -> f64 {
        1.0
    }

    /// Whether the format spells a list by repeating its key.
    fn repeats(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    /// Spelled as in JSON, whatever the dialect.
    Number,
    Text,
    /// Spelled as in ISO 8601, whatever the dialect.
    Time,
    List,
    Record,
}

impl Kind {
    pub(super) const fn described(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::Text => "text",
            Self::Time => "a time",
            Self::List => "a list",
            Self::Record => "a record",
        }
    }
}

/// A value as it is spelled.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
}

impl Token<'_> {
    pub(super) const fn of(kind: Kind) -> Self {
        Self { kind, text: "" }
    }

    #[inline]
    pub(super) fn is_null(&self, dialect: &Dialect) -> bool {
        match self.kind {
            Kind::Null => true,
            Kind::List | Kind::Record => false,
            _ => dialect.is_null(self.text),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Whole,
    Byte(u64),
    Line(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Byte(offset) => write!(f, " (near byte {offset})"),
            Self::Line(line) => write!(f, " (line {line})"),
        }
    }
}

/// Why a value was not read. It never holds a value of the reply.
#[derive(Debug)]
pub struct Stop(pub(super) Box<Reason>);

#[derive(Debug)]
pub(super) enum Reason {
    /// The reply is not in its format, and none of it counts.
    Broken(String),
    /// This value is not of its type. Reading goes on after it.
    Misfit(Misfit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Misfit {
    pub expected: &'static str,
    pub found: &'static str,
    /// The name of the type, and the key.
    pub field: Option<(&'static str, &'static str)>,
    pub place: Place,
}

impl Stop {
    #[cold]
    pub(super) fn broken(why: impl fmt::Display) -> Self {
        Self(Box::new(Reason::Broken(why.to_string())))
    }

    #[cold]
    pub(super) fn too_deep() -> Self {
        Self::broken(format_args!("the reply is nested more than {MAX_DEPTH} levels deep"))
    }

    /// What old systems send, with status 200, once a session has ended.
    #[cold]
    pub(super) fn web_page() -> Self {
        Self::broken("the reply is an HTML page, such as a login page, in place of data")
    }

    #[cold]
    pub(super) fn misfit(expected: &'static str, found: &'static str, place: Place) -> Self {
        Self(Box::new(Reason::Misfit(Misfit { expected, found, field: None, place })))
    }

    pub(super) fn is_misfit(&self) -> bool {
        matches!(*self.0, Reason::Misfit(_))
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Reason::Broken(why) => why.fmt(f),
            Reason::Misfit(misfit) => misfit.fmt(f),
        }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field {
            Some((record, key)) => write!(f, "{record}.{key}")?,
            None => f.write_str("the reply")?,
        }
        write!(f, ": expected {}, found {}{}", self.expected, self.found, self.place)
    }
}

pub(super) fn refuse_repeat(source: &mut dyn Source) -> Read<()> {
    source.skip()?;
    Err(Stop::misfit("one value", "its key more than once", source.place()))
}

/// Consumes a value that stands where a record should.
pub(super) fn refuse_as_record(source: &mut dyn Source) -> Read<()> {
    let kind = source.token()?.kind;
    Err(Stop::misfit("a record", kind.described(), source.place()))
}

/// Keeps the first misfit among the items of a list or a map, and skips those that follow it.
#[derive(Default)]
pub(super) struct FirstMisfit(Option<Stop>);

impl FirstMisfit {
    #[inline]
    pub(super) fn read(&mut self, source: &mut dyn Source, each: impl FnOnce(&mut dyn Source) -> Read<()>) -> Read<()> {
        match if self.0.is_some() { source.skip() } else { each(source) } {
            Err(stop) if stop.is_misfit() => self.0 = Some(stop),
            other => return other,
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Read<()> {
        self.0.map_or(Ok(()), Err)
    }
}
