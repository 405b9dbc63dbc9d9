//! Canonical arguments as Rust values.

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::value::{Enumeration, Sent, ToSent};
use crate::{Error, Result};

/// A type that checked arguments can be read as.
pub trait Argument: Sized {
    fn from_value(value: &Value) -> Result<Self>;

    /// What stands for an argument that was left out.
    fn left_out() -> Result<Self> {
        Self::from_value(&Value::Null)
    }
}

/// Reads the field `name` of a record.
pub fn member<T: Argument>(record: &Value, name: &str) -> Result<T> {
    record.get(name).map_or_else(T::left_out, T::from_value)
}

fn checked<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(misfit)
}

#[cold]
fn misfit() -> Error {
    Error::internal("a checked argument does not fit its type")
}

macro_rules! scalars {
    ($($type:ty: $read:expr;)*) => {$(
        impl Argument for $type {
            fn from_value(value: &Value) -> Result<Self> {
                let read: fn(&Value) -> Option<Self> = $read;
                checked(read(value))
            }
        }
    )*};
}

scalars! {
    String: |value| value.as_str().map(str::to_owned);
    i64: Value::as_i64;
    f64: Value::as_f64;
    bool: Value::as_bool;
    Decimal: |value| value.as_str()?.parse().ok();
    Date: |value| value.as_str()?.parse().ok();
    Timestamp: |value| value.as_str()?.parse().ok();
}

impl<E: Enumeration> Argument for E {
    fn from_value(value: &Value) -> Result<Self> {
        checked(value.as_str().and_then(E::from_name))
    }
}

impl<T: Argument> Argument for Option<T> {
    fn from_value(value: &Value) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn from_value(value: &Value) -> Result<Self> {
        checked(value.as_array())?.iter().map(T::from_value).collect()
    }
}

impl<T: Argument> Argument for IndexMap<String, T> {
    fn from_value(value: &Value) -> Result<Self> {
        checked(value.as_object())?.iter().map(|(key, value)| Ok((key.clone(), T::from_value(value)?))).collect()
    }
}

/// An input with `nullable: true`: a value, an explicit null, or left out, which is the default.
///
/// ```
/// use facade_runtime::Nullable;
///
/// assert!(Nullable::<i64>::default().is_left_out());
/// assert_eq!(Nullable::from(None::<i64>), Nullable { value: None, null: true });
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Nullable<T> {
    /// The value, if there is one.
    pub value: Option<T>,
    /// Whether null was given.
    pub null: bool,
}

impl<T> Nullable<T> {
    /// Whether neither a value nor null was given.
    pub fn is_left_out(&self) -> bool {
        self.value.is_none() && !self.null
    }
}

impl<T> Default for Nullable<T> {
    fn default() -> Self {
        Self { value: None, null: false }
    }
}

/// `None` is an explicit null.
impl<T> From<Option<T>> for Nullable<T> {
    fn from(value: Option<T>) -> Self {
        Self { null: value.is_none(), value }
    }
}

impl<T: Serialize> Serialize for Nullable<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(Self::from)
    }
}

impl<T: Argument> Argument for Nullable<T> {
    fn from_value(value: &Value) -> Result<Self> {
        Option::from_value(value).map(Self::from)
    }

    fn left_out() -> Result<Self> {
        Ok(Self::default())
    }
}

impl<T: ToSent> ToSent for Nullable<T> {
    fn to_sent(&self) -> Sent {
        if self.null { Sent::Null } else { self.value.to_sent() }
    }
}
