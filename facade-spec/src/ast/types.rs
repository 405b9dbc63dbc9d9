//! Types and dialects as they are written.

use schemars::json_schema;

use crate::diagnostic::Diagnostic;
use crate::section::{At, FromNode, Many, Named, TextOr};
use crate::source::Text;
use crate::yaml::Node;
use crate::{schema_of, section, words};

/// A type's name, such as `list<string>?`, or a mapping that says more.
pub type TypeSyntax = TextOr<TypeMapping>;

section! {
    /// A type, given by one of `type`, `fields` and `enum`.
    pub struct TypeMapping {} optional {
        /// What the value means.
        description: Text,
        /// `string`, `integer`, `number`, `decimal`, `boolean`, `date`, `datetime`, `list<T>`, `map<T>`, or a name
        /// from `types`. `T?` may be none.
        ty as "type": TypeSyntax,
        /// A record: the type of each field.
        fields: Named<TypeSyntax>,
        /// A list of names, or each name with its legacy codes.
        names as "enum": At<EnumNames>,
        /// A regular expression that the text must match.
        pattern: Text,
        /// The fewest characters.
        min_length: At<u32>,
        /// The most characters.
        max_length: At<u32>,
        /// The least value.
        min: Text,
        /// The greatest value.
        max: Text,
        /// The most items.
        max_items: At<u32>,
        /// The value when none is given.
        default: Node,
        /// Values to show agents, and for `facade probe`.
        examples: Many<Node>,
        /// It may be null. An input that is null is then sent as null, and one that is left out is not sent.
        nullable: bool,
        /// How this field of a reply is spelled, where that differs from the upstream's dialect.
        dialect: Dialect,
        /// Under `caller`: the claim's path in the token, such as `org.region`.
        claim: Text,
    }
}

#[derive(Clone, Debug)]
pub struct EnumNames(pub Vec<(Text, Option<EnumName>)>);

impl FromNode for EnumNames {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let Some(entries) = node.as_map() else {
            let names = Many::<Text>::from_node(node, diagnostics)?;
            return Some(Self(names.0.into_iter().map(|name| (name, None)).collect()));
        };
        let mut details = |value: &Node| if value.is_null() { None } else { EnumName::from_node(value, diagnostics) };
        Some(Self(entries.iter().map(|(name, value)| (name.clone(), details(value))).collect()))
    }
}
schema_of!(EnumNames, |generator| json_schema!({
    "anyOf": [generator.subschema_for::<Vec<Text>>(), generator.subschema_for::<Named<Option<EnumName>>>()]
}));

section! {
    /// One name of an enum.
    pub struct EnumName {} optional {
        /// What the name means.
        description: Text,
        /// The legacy value, or a list of them. The first is the one that is sent. By default the name itself.
        code: Many<Node>,
        /// This name stands for all other codes.
        otherwise: bool,
    }
}

section! {
    /// How a legacy system spells values, in replies and in requests.
    pub struct Dialect {} optional {
        /// The charset of requests, and of replies that name none, such as `windows-1251`.
        charset: Text,
        /// Spellings of "no value".
        nulls: Many<Text>,
        /// A strftime format, or `epoch`, `epoch_ms`, `dotnet` or `rfc2822`.
        date: Text,
        /// A strftime format, or `epoch`, `epoch_ms`, `dotnet` or `rfc2822`.
        datetime: Text,
        /// The zone of times without an offset, such as `Europe/Berlin`.
        timezone: Text,
        /// The decimal separator.
        decimal: DecimalMark,
        /// The spelling of true, then that of false.
        booleans: At<Many<Text>>,
    }
}

words! {
    pub enum DecimalMark {
        Point = "point",
        Comma = "comma",
    }
}
