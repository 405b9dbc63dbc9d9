//! The description of one input.

use crate::value::Pattern;

/// One input of a tool, a field of such an input, or the item of a list or map.
#[derive(Clone, Copy)]
pub struct Param {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) pattern: Option<&'static Pattern>,
    pub(crate) min_length: Option<usize>,
    pub(crate) max_length: Option<usize>,
    pub(crate) min: Option<&'static str>,
    pub(crate) max: Option<&'static str>,
    pub(crate) max_items: Option<usize>,
    pub(crate) optional: bool,
    pub(crate) nullable: bool,
    pub(crate) default: Option<&'static str>,
    pub(crate) carried: &'static [Carried],
}

/// The type of an input.
#[derive(Clone, Copy)]
pub enum Kind {
    String,
    Integer,
    Number,
    Decimal,
    Boolean,
    Date,
    DateTime,
    /// One of these names.
    Enum(&'static [&'static str]),
    List(&'static Param),
    Map(&'static Param),
    Record(&'static [Param]),
}

/// A place in a request that cannot carry every text.
#[derive(Clone, Copy)]
pub enum Carried {
    /// A segment of a path.
    Segment,
    /// A header.
    Header,
    /// An XML body.
    Xml,
    /// A request to the upstream with this index, which has a charset.
    Charset(usize),
}

impl Param {
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            kind,
            pattern: None,
            min_length: None,
            max_length: None,
            min: None,
            max: None,
            max_items: None,
            optional: false,
            nullable: false,
            default: None,
            carried: &[],
        }
    }

    pub const fn pattern(self, pattern: &'static Pattern) -> Self {
        Self { pattern: Some(pattern), ..self }
    }

    pub const fn min_length(self, characters: usize) -> Self {
        Self { min_length: Some(characters), ..self }
    }

    pub const fn max_length(self, characters: usize) -> Self {
        Self { max_length: Some(characters), ..self }
    }

    pub const fn min(self, digits: &'static str) -> Self {
        Self { min: Some(digits), ..self }
    }

    pub const fn max(self, digits: &'static str) -> Self {
        Self { max: Some(digits), ..self }
    }

    pub const fn max_items(self, count: usize) -> Self {
        Self { max_items: Some(count), ..self }
    }

    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// Null is a value of its own, and does not count as left out.
    pub const fn nullable(self) -> Self {
        Self { nullable: true, ..self }
    }

    pub const fn default(self, json: &'static str) -> Self {
        Self { default: Some(json), ..self }
    }

    pub const fn carried(self, places: &'static [Carried]) -> Self {
        Self { carried: places, ..self }
    }
}
