//! Conversions, which fail where they would lose or guess something.

use base64::Engine as _;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::Fault;
use crate::read::{Readable, note_unknown_code_of, read_json};
use crate::value::{Decimal, Enumeration, Sent, parse};

/// A value that can be converted to `To`.
pub trait Convert<To> {
    fn convert(&self) -> Result<To, Fault>;
}

/// The filters `integer`, `number`, `decimal` and `boolean`.
pub fn convert<From: Convert<To> + ?Sized, To>(from: &From) -> Result<To, Fault> {
    from.convert()
}

macro_rules! conversions {
    ($($to:ty, $fault:literal { $($from:ty => |$value:ident| $convert:expr,)* })*) => {$(
        $(impl Convert<$to> for $from {
            fn convert(&self) -> Result<$to, Fault> {
                let $value = self;
                let converted: Option<$to> = $convert;
                converted.ok_or(Fault::new($fault))
            }
        })*

        impl Convert<$to> for String {
            fn convert(&self) -> Result<$to, Fault> {
                self.as_str().convert()
            }
        }

        impl Convert<$to> for $to {
            fn convert(&self) -> Result<$to, Fault> {
                Ok(*self)
            }
        }
    )*};
}

conversions! {
    i64, "it is not a whole number of 64 bits" {
        str => |text| parse::integer(text.trim()),
        f64 => |number| parse::integer(&number.to_string()),
        Decimal => |decimal| parse::whole(*decimal),
        bool => |boolean| Some(i64::from(*boolean)),
    }
    f64, "it is not a number, or has more digits than a number keeps" {
        str => |text| text.trim().parse::<i64>().map_or_else(|_| parse::number(text.trim()), |whole| exact(whole.into())),
        i64 => |integer| if integer.unsigned_abs() < 1 << 53 { Some(*integer as f64) } else { exact((*integer).into()) },
        Decimal => |decimal| exact(*decimal),
        bool => |boolean| Some(f64::from(*boolean)),
    }
    Decimal, "it is not a decimal of at most 28 digits" {
        str => |text| parse::decimal(text.trim()),
        i64 => |integer| Some((*integer).into()),
        f64 => |number| parse::decimal(&number.to_string()),
        bool => |boolean| Some(i64::from(*boolean).into()),
    }
    bool, "it is none of true, false, 1 and 0" {
        str => |text| parse::boolean(text.trim()),
        i64 => |integer| parse::boolean(&integer.to_string()),
        f64 => |number| parse::boolean(&number.to_string()),
        Decimal => |decimal| parse::boolean(&decimal.normalize().to_string()),
    }
}

/// The number that shows the same digits, if there is one.
fn exact(decimal: Decimal) -> Option<f64> {
    parse::number(&decimal.to_string()).filter(|number| parse::decimal(&number.to_string()) == Some(decimal))
}

/// The filter `to`: the name for a legacy code.
pub fn to_enum<E: Enumeration>(code: &Sent) -> Result<E, Fault> {
    let known = match code.bare().0 {
        Sent::Text(text) => E::from_code(text),
        Sent::Name { code, .. } => code.and_then(|code| E::from_code(&code.spelling())),
        other => E::from_code(&other.say()),
    };
    let fallback = || E::fallback().inspect(|_| note_unknown_code_of(std::any::type_name::<E>()));
    known.or_else(fallback).ok_or(Fault::new("the enum has no such code"))
}

/// The first legacy code of a name.
pub fn code<E: Enumeration>(value: E) -> Result<String, Fault> {
    let code = value.first_code().ok_or(Fault::new("an `otherwise` name has no code"))?;
    Ok(code.spelling().into_owned())
}

/// The filter `from_json`.
pub fn from_json<T: Readable>(text: &str) -> Result<T, Fault> {
    read_json(text).map_err(|error| unfit_json(&error))
}

fn unfit_json(error: &crate::Error) -> Fault {
    Fault(error.cause().unwrap_or_default().replace("the reply", "the text").into())
}

/// The filter `to_base64`.
pub fn to_base64(text: &str) -> String {
    base64::prelude::BASE64_STANDARD.encode(text)
}

/// The filter `from_base64`: either alphabet, with or without padding and line breaks. The bytes must be UTF-8.
pub fn from_base64(text: &str) -> Result<String, Fault> {
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const ENGINE: GeneralPurpose = GeneralPurpose::new(&STANDARD, CONFIG);
    let standard = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    let bytes = ENGINE.decode(standard.collect::<Vec<_>>()).map_err(|_| Fault::new("it is not base64"))?;
    String::from_utf8(bytes).map_err(|_| Fault::new("what its base64 holds is not UTF-8 text"))
}
