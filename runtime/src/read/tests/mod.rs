mod csv;
mod json;
mod properties;
mod xml;

use std::fmt::Debug;

use super::Body;
use crate::error::{Code, Result};
use crate::private::*;

/// A record as generated code has it.
macro_rules! record {
    ($name:ident { $($index:literal $field:ident $key:literal: $ty:ty),* } $($more:tt)*) => {
        #[derive(Clone, Debug, Default)]
        struct $name { $($field: Field<$ty>,)* }

        impl Record for $name {
            const SHAPE: &'static Shape = &Shape::new(stringify!($name), &[$($key),*])$($more)*;

            fn field(&mut self, index: usize) -> Option<&mut dyn Slot> {
                match index { $($index => Some(&mut self.$field),)* _ => None }
            }
        }
    };
}
use record;

record!(Item { 0 sku "sku": String, 1 qty "qty": i64, 2 note "note": Option<String> }.unread(&["bin"]));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    New,
    Held,
    Unknown,
}

impl Enumeration for Status {
    const NAMES: &'static [Name<Self>] = &[
        Name::new(Self::New, "new", &[LegacyCode::Integer(10), LegacyCode::Boolean(true)]),
        Name::new(Self::Held, "held", &[LegacyCode::Text("010"), LegacyCode::Text("H")]),
        Name::otherwise(Self::Unknown, "unknown"),
    ];
}
enumeration!(Status);

const RUSSIAN: Dialect = Dialect {
    charset: Some("windows-1251"),
    nulls: Some(&["", "00.00.0000"]),
    date: Some("%d.%m.%Y"),
    datetime: Some("%d.%m.%Y %H:%M:%S"),
    timezone: Some("Europe/Moscow"),
    decimal_comma: Some(true),
    booleans: Some(["Да", "Нет"]),
};

fn body(format: Format, bytes: &(impl AsRef<[u8]> + ?Sized)) -> Body<'_> {
    Body { bytes: bytes.as_ref(), format, delimiter: None, content_type: None, dialect: &Dialect::PLAIN }
}

fn in_dialect<T: Readable>(format: Format, text: &str, dialect: &Dialect) -> Result<T> {
    Body { dialect, ..body(format, &dialect.encode(text).unwrap()) }.read()
}

/// What the log gets.
#[track_caller]
fn cause(result: Result<impl Debug>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.code(), Code::UpstreamError);
    error.cause().unwrap().to_owned()
}

#[track_caller]
fn assert_fails(result: Result<impl Debug>, words: &str) {
    let cause = cause(result);
    assert!(cause.contains(words), "{cause}");
}

fn quantities(items: &[Item]) -> Result<Vec<(&str, i64)>> {
    items.iter().map(|item| Ok((item.sku.get()?.as_str(), *item.qty.get()?))).collect()
}
