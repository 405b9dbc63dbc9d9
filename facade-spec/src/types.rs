//! The types of the language. Records and enums live in one table, [`Types`], so that they can be recursive.

use std::cmp::Ordering;
use std::ops::{Index, IndexMut};
use std::str::FromStr;

use crate::source::{Span, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EnumId(usize);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    String,
    Integer,
    Number,
    Decimal,
    Boolean,
    Date,
    DateTime,
    Enum(EnumId),
    Record(RecordId),
    List(Box<Type>),
    Map(Box<Type>),
    /// Never directly inside another: use [`Type::optional`].
    Optional(Box<Type>),
    /// Of a call with no reply type, and of what an API document leaves untyped. It can be tested for none, and counted in a list.
    Opaque,
    /// Has no values: `none` is a `Never?`, and `[]` a `list<Never>`.
    Never,
    /// A template, or a tree of them, on its way into a request or a message.
    Sent,
    /// Of what already has an error, which silences those that would follow. Not in a checked spec.
    #[default]
    Invalid,
}

impl Type {
    pub const SCALARS: [(&str, Type); 7] = [
        ("string", Type::String),
        ("integer", Type::Integer),
        ("number", Type::Number),
        ("decimal", Type::Decimal),
        ("boolean", Type::Boolean),
        ("date", Type::Date),
        ("datetime", Type::DateTime),
    ];

    pub fn optional(self) -> Self {
        if self.is_optional() || self == Self::Invalid { self } else { Self::Optional(Box::new(self)) }
    }

    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    /// The type without its `?`.
    pub fn present(&self) -> &Self {
        match self {
            Self::Optional(inner) => inner,
            other => other,
        }
    }

    /// The type inside all lists, maps and `?`.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Optional(inner) | Self::List(inner) | Self::Map(inner) => inner.innermost(),
            other => other,
        }
    }

    pub fn is_invalid(&self) -> bool {
        *self.innermost() == Self::Invalid
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::Decimal)
    }

    /// One plain value: a scalar or an enum.
    pub fn is_plain(&self) -> bool {
        self.is_numeric() || matches!(self, Self::String | Self::Boolean | Self::Date | Self::DateTime | Self::Enum(_))
    }
}

/// A type with all else that the spec or an API document says of a value.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub ty: Type,
    pub description: Option<String>,
    pub limits: Limits,
    /// What is said of the items of a list or the values of a map, if anything is.
    pub item: Option<Box<Declared>>,
    /// As an argument would give it.
    pub default: Option<serde_json::Value>,
    pub examples: Vec<serde_json::Value>,
    /// Of an input: null is kept apart from leaving it out.
    pub nullable: bool,
    pub dialect: Option<Box<Dialect>>,
    /// The values that an API document lists for a reply's field.
    pub codes: Vec<LegacyCode>,
    /// An API document marks it so.
    pub deprecated: bool,
}

impl From<Type> for Declared {
    fn from(ty: Type) -> Self {
        Self { ty, ..Self::default() }
    }
}

impl Declared {
    /// The declaration of a list's items or a map's values.
    pub fn items(&self) -> Option<Declared> {
        let (Type::List(item) | Type::Map(item)) = self.ty.present() else { return None };
        Some(self.item.as_deref().cloned().unwrap_or_else(|| (**item).clone().into()))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub pattern: Option<Pattern>,
    pub min_length: Option<u32>,
    pub max_length: Option<u32>,
    /// Spelled as a value of the type: a number, a date or a time.
    pub min: Option<String>,
    pub max: Option<String>,
    pub max_items: Option<u32>,
}

/// How two bounds or values of one type compare, by their spellings. Decimals come first, since a float cannot tell
/// large integers apart.
pub fn compare_bounds(left: &str, right: &str) -> Option<Ordering> {
    fn compare<T: FromStr + PartialOrd>(left: &str, right: &str) -> Option<Ordering> {
        left.parse::<T>().ok()?.partial_cmp(&right.parse().ok()?)
    }
    let exact = |digits| rust_decimal::Decimal::from_str_exact(digits).ok();
    (exact(left).zip(exact(right)).map(|(left, right)| left.cmp(&right)))
        .or_else(|| compare::<f64>(left, right))
        .or_else(|| compare::<jiff::Timestamp>(left, right))
        .or_else(|| compare::<jiff::civil::Date>(left, right))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// As the spec and the schemas have it.
    pub written: String,
    /// With JavaScript's meaning, for the `regex` crate.
    pub rust: String,
}

/// How a legacy system spells values. What is not set is as in JSON and ISO 8601.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    pub charset: Option<String>,
    pub nulls: Option<Vec<String>>,
    pub date: Option<String>,
    pub datetime: Option<String>,
    pub timezone: Option<String>,
    pub decimal_comma: Option<bool>,
    /// True, then false.
    pub booleans: Option<[String; 2]>,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Its name in `types` or in the API document, or else that of the place where it is declared.
    pub name: String,
    pub kind: RecordKind,
    pub fields: Vec<Field>,
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.as_str() == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    /// Read from a reply.
    Reply,
    /// Read from a reply as an outcome's `body`: every field is optional, and one that does not fit is none.
    Lenient,
    /// An input, or what a function takes or returns.
    Plain,
    /// Made by `output`.
    Output,
    /// `{text, truncated, total_chars}`.
    Excerpt,
    /// `{key, value}`, from the filter `items`.
    Entry,
    /// `{items, has_more, total}`.
    Limited,
    /// `{items, has_more, next_cursor}`.
    Window,
}

impl RecordKind {
    pub fn is_legacy(self) -> bool {
        matches!(self, Self::Reply | Self::Lenient)
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Its span is in the spec or in the API document.
    pub name: Text,
    pub declared: Declared,
}

#[derive(Clone, Debug)]
pub struct Enum {
    /// As [`Record::name`].
    pub name: String,
    pub span: Span,
    /// Made from a conditional between text literals, and not declared.
    pub inferred: bool,
    pub names: Vec<EnumName>,
}

impl Enum {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known.name.as_str() == name)
    }

    /// The names that a caller may give.
    pub fn inputs(&self) -> impl Iterator<Item = &EnumName> {
        self.names.iter().filter(|name| !name.otherwise)
    }
}

#[derive(Clone, Debug)]
pub struct EnumName {
    pub name: Text,
    pub description: Option<String>,
    /// The name itself, unless the spec gives codes. Empty for `otherwise`.
    pub codes: Vec<LegacyCode>,
    pub otherwise: bool,
}

/// Codes are matched by their spelling. Their kind says how one is written into a JSON body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LegacyCode {
    Text(String),
    Integer(i64),
    Boolean(bool),
}

impl std::fmt::Display for LegacyCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Boolean(boolean) => boolean.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Types {
    records: Vec<Record>,
    enums: Vec<Enum>,
}

impl Types {
    /// For a recursive record, add it without fields, and fill them in through `IndexMut`.
    pub fn add_record(&mut self, record: Record) -> RecordId {
        self.records.push(record);
        RecordId(self.records.len() - 1)
    }

    pub fn add_enum(&mut self, names: Enum) -> EnumId {
        self.enums.push(names);
        EnumId(self.enums.len() - 1)
    }

    /// The type as a spec would spell it.
    pub fn show(&self, ty: &Type) -> String {
        match ty {
            Type::Enum(id) => self[*id].name.clone(),
            Type::Record(id) => self[*id].name.clone(),
            Type::List(item) => format!("list<{}>", self.show(item)),
            Type::Map(value) => format!("map<{}>", self.show(value)),
            Type::Optional(inner) if **inner == Type::Never => "none".into(),
            Type::Optional(inner) => format!("{}?", self.show(inner)),
            Type::Opaque => "untyped".into(),
            Type::Never => "nothing".into(),
            Type::Sent => "string".into(),
            scalar => Type::SCALARS.iter().find(|(_, known)| known == scalar).map_or("?", |(name, _)| name).into(),
        }
    }
}

impl Index<RecordId> for Types {
    type Output = Record;

    fn index(&self, id: RecordId) -> &Record {
        &self.records[id.0]
    }
}

impl IndexMut<RecordId> for Types {
    fn index_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id.0]
    }
}

impl Index<EnumId> for Types {
    type Output = Enum;

    fn index(&self, id: EnumId) -> &Enum {
        &self.enums[id.0]
    }
}
