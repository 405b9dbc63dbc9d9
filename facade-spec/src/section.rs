//! Reads a YAML tree into structs, collecting every fault. [`section!`](crate::section!) declares a mapping once,
//! for both this reader and the JSON Schema that editors use.

use std::borrow::Cow;
use std::ops::Deref;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::diagnostic::{Code, Diagnostic};
use crate::editor;
use crate::source::{Span, Text};
use crate::yaml::Node;

pub trait FromNode: Sized {
    /// `None` only after a diagnostic.
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self>;

    /// What stands for a required key that is missing or unreadable, if checking can go on without it.
    fn stand_in() -> Option<Self> {
        None
    }
}

/// Reports that `node` is not `wanted`.
pub fn expected<T>(wanted: &str, node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<T> {
    diagnostics.push(Diagnostic::new(
        Code::BadValue,
        node.span,
        format!("expected {wanted}, found {}", node.describe()),
    ));
    None
}

/// Declares a struct that is read from a mapping. Keys before `optional` are required, and the rest are `Option`s.
/// A key that is not a Rust name is given as `field as "key"`. The struct also has the `span` of its first key,
/// and the optional keys that are `unread` because they are misspelt or faulty.
#[macro_export]
macro_rules! section {
    ($(#[$about:meta])* pub struct $name:ident {
        $($(#[$required_about:meta])* $required:ident $(as $required_key:literal)?: $required_type:ty,)*
    } optional {
        $($(#[$optional_about:meta])* $optional:ident $(as $optional_key:literal)?: $optional_type:ty,)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Debug, schemars::JsonSchema)]
        #[schemars(deny_unknown_fields)]
        pub struct $name {
            #[schemars(skip)]
            pub span: $crate::Span,
            #[schemars(skip)]
            pub unread: Vec<&'static str>,
            $($(#[$required_about])* $(#[schemars(rename = $required_key)])? pub $required: $required_type,)*
            $($(#[$optional_about])* $(#[schemars(rename = $optional_key)])? pub $optional: Option<$optional_type>,)*
        }

        impl $crate::section::FromNode for $name {
            fn from_node(node: &$crate::yaml::Node, diagnostics: &mut Vec<$crate::Diagnostic>) -> Option<Self> {
                let keys = [
                    $([$($required_key,)? stringify!($required)][0],)*
                    $([$($optional_key,)? stringify!($optional)][0],)*
                ];
                let mut mapping = $crate::section::Mapping::open(node, &keys, diagnostics)?;
                $(let $required = mapping.required();)*
                $(let $optional = mapping.optional();)*
                Some(Self { span: mapping.span(), unread: mapping.unread, $($required: $required?,)* $($optional,)* })
            }
        }
    };
}

/// Declares an enum that is read from one of a few words.
#[macro_export]
macro_rules! words {
    ($(#[$about:meta])* pub enum $name:ident { $($(#[$variant_about:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$variant_about])* #[schemars(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl $crate::section::FromNode for $name {
            fn from_node(node: &$crate::yaml::Node, diagnostics: &mut Vec<$crate::Diagnostic>) -> Option<Self> {
                $crate::section::word(node, &[$($word),*], diagnostics).map(|at| Self::ALL[at])
            }
        }
    };
}

/// The position of a node's text among `words`.
pub fn word(node: &Node, words: &[&str], diagnostics: &mut Vec<Diagnostic>) -> Option<usize> {
    let written = node.as_str().unwrap_or_default();
    words.iter().position(|word| *word == written).or_else(|| {
        let fault = Diagnostic::new(Code::BadValue, node.span, format!("{} is not a choice here", node.describe()));
        diagnostics.push(fault.suggest(written, words.iter().copied()));
        None
    })
}

/// A mapping that [`section!`](crate::section!) reads, one declared key after another.
pub struct Mapping<'a> {
    node: &'a Node,
    keys: std::slice::Iter<'a, &'static str>,
    misspelt: Vec<&'a str>,
    pub unread: Vec<&'static str>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Mapping<'a> {
    pub fn open(node: &'a Node, keys: &'a [&'static str], diagnostics: &'a mut Vec<Diagnostic>) -> Option<Self> {
        let entries = node.as_map().or_else(|| expected("a mapping", node, diagnostics))?;
        let mut misspelt = Vec::new();
        for (key, value) in entries.iter().filter(|(key, _)| !keys.contains(&key.as_str())) {
            let fault = Diagnostic::new(Code::UnknownKey, key.span, format!("unknown key `{key}`"));
            diagnostics.push(if key.as_str() == editor::CURSOR {
                editor::offer(key.span, editor::keys(keys, node))
            } else if value.is_null() && key.contains(' ') {
                fault.hint("inside `{ }`, a comma ends a value: put text that has one in quotes")
            } else {
                fault.suggest(key, keys.iter().copied())
            });
            misspelt.extend(crate::diagnostic::nearest(key, keys.iter().copied()));
        }
        Some(Self { node, keys: keys.iter(), misspelt, unread: Vec::new(), diagnostics })
    }

    pub fn span(&self) -> Span {
        self.node.as_map().and_then(<[_]>::first).map_or(self.node.span, |(key, _)| key.span)
    }

    pub fn required<T: FromNode>(&mut self) -> Option<T> {
        let key = self.keys.as_slice().first()?;
        self.optional().or_else(|| {
            if !self.unread.contains(key) {
                let message = format!("the key `{key}` is missing");
                self.diagnostics.push(Diagnostic::new(Code::MissingKey, self.span(), message));
            }
            T::stand_in().or_else(|| editor::placeholder(self.node))
        })
    }

    pub fn optional<T: FromNode>(&mut self) -> Option<T> {
        let key = self.keys.next()?;
        let node = self.node.get(key);
        let value = node.and_then(|node| T::from_node(node, self.diagnostics));
        if value.is_none() && (node.is_some() || self.misspelt.contains(key)) {
            self.unread.push(key);
        }
        value
    }
}

/// Gives a type, generic or not, the JSON Schema that an expression makes.
#[macro_export]
macro_rules! schema_of {
    ($name:ident $(<$parameter:ident>)?, |$generator:pat_param| $schema:expr) => {
        impl$(<$parameter: schemars::JsonSchema>)? schemars::JsonSchema for $name$(<$parameter>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $schema
            }
        }
    };
}

impl FromNode for Node {
    fn from_node(node: &Node, _: &mut Vec<Diagnostic>) -> Option<Self> {
        Some(node.clone())
    }
}
schema_of!(Node, |_| json_schema!({}));

impl FromNode for Text {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        // An unquoted `{{ x }}` is a mapping whose key was dropped, with a diagnostic.
        let unquoted_template = node.as_map().is_some_and(<[_]>::is_empty) && node.span.range().len() > 4;
        node.as_text().or_else(|| if unquoted_template { None } else { expected("text", node, diagnostics) })
    }
}
schema_of!(Text, |_| json_schema!({ "type": ["string", "number", "boolean"] }));

impl FromNode for bool {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        node.as_bool().or_else(|| expected("`true` or `false`", node, diagnostics))
    }
}

impl FromNode for u32 {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        node.as_str().and_then(|text| text.parse().ok()).or_else(|| expected("a whole number", node, diagnostics))
    }
}

impl<T: FromNode> FromNode for Box<T> {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        T::from_node(node, diagnostics).map(Box::new)
    }
}

/// A value with its place.
#[derive(Clone, Copy, Debug)]
pub struct At<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: FromNode> FromNode for At<T> {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        T::from_node(node, diagnostics).map(|value| Self { value, span: node.span })
    }
}
schema_of!(At<T>, |generator| generator.subschema_for::<T>());

/// The value of a required key, without which the rest of its mapping can still be checked.
#[derive(Clone, Debug)]
pub struct Needed<T>(pub Option<T>);

impl<T: FromNode> FromNode for Needed<T> {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        Some(Self(T::from_node(node, diagnostics)))
    }

    fn stand_in() -> Option<Self> {
        Some(Self(None))
    }
}
schema_of!(Needed<T>, |generator| generator.subschema_for::<T>());

/// A list, or one item standing for a list of one.
#[derive(Clone, Debug)]
pub struct Many<T>(pub Vec<T>);

impl<T> Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: FromNode> FromNode for Many<T> {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let items = node.as_list().unwrap_or(if node.is_null() { &[] } else { std::slice::from_ref(node) });
        let read: Vec<_> = items.iter().map(|item| T::from_node(item, diagnostics)).collect();
        read.into_iter().collect::<Option<_>>().map(Self)
    }
}
schema_of!(Many<T>, |generator| {
    let item = generator.subschema_for::<T>();
    json_schema!({ "anyOf": [item, { "type": "array", "items": item }] })
});

/// The items of a key that may be left out.
pub fn items<T>(list: &Option<Many<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

/// A mapping from names of the author's choice. An unreadable value is `None`: its name is still known, so that
/// its uses raise no further errors.
#[derive(Clone, Debug)]
pub struct Named<T>(pub Vec<(Text, Option<T>)>);

impl<T: FromNode> FromNode for Named<T> {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let entries =
            node.as_map().or(node.is_null().then_some(&[])).or_else(|| expected("a mapping", node, diagnostics))?;
        Some(Self(entries.iter().map(|(name, value)| (name.clone(), T::from_node(value, diagnostics))).collect()))
    }
}
schema_of!(
    Named<T>,
    |generator| json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<T>() })
);

/// The entries of a key that may be left out.
pub fn entries<T>(named: &Option<Named<T>>) -> &[(Text, Option<T>)] {
    named.as_ref().map_or(&[], |named| &named.0)
}

/// Text as a short form, or a mapping.
#[derive(Clone, Debug)]
pub enum TextOr<T> {
    Text(Text),
    Mapping(Box<T>),
}

impl<T: FromNode> FromNode for TextOr<T> {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        match node.as_map() {
            Some(entries) if !entries.is_empty() => FromNode::from_node(node, diagnostics).map(Self::Mapping),
            _ => Text::from_node(node, diagnostics).map(Self::Text),
        }
    }
}
schema_of!(
    TextOr<T>,
    |generator| json_schema!({ "anyOf": [generator.subschema_for::<Text>(), generator.subschema_for::<T>()] })
);

/// A length of time, such as `500ms`, `10s` or `7d`.
#[derive(Clone, Copy, Debug)]
pub struct Period(pub Duration);

impl Period {
    pub fn parse(text: &str) -> Option<Self> {
        const TEN_YEARS: Duration = Duration::from_secs(3660 * 86_400);
        let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        let length = text.parse::<jiff::Span>().ok()?.to_duration(days_are_24_hours).ok()?;
        Duration::try_from(length).ok().filter(|length| *length <= TEN_YEARS).map(Self)
    }
}

impl FromNode for Period {
    fn from_node(node: &Node, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let wanted = "a length of time, such as `500ms`, `10s`, `5m` or `24h`";
        node.as_str().and_then(Self::parse).or_else(|| expected(wanted, node, diagnostics))
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "examples": ["500ms", "10s", "5m", "24h"] })
    }
}
