//! Numbers and booleans from text. Nothing is rounded, and no integer or decimal passes through a float.

use std::borrow::Cow;

use super::Decimal;

/// Also from `42.0` and `1e3`, which are whole.
#[inline(always)]
pub(crate) fn integer(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| whole(decimal(text)?))
}

pub(crate) fn whole(decimal: Decimal) -> Option<i64> {
    decimal.is_integer().then(|| decimal.try_into().ok())?
}

pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Keeps the scale as written. None if the value has more digits than a decimal holds.
#[inline]
pub(crate) fn decimal(text: &str) -> Option<Decimal> {
    if text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+')) {
        positional(text)
    } else {
        scientific(text)
    }
}

fn scientific(text: &str) -> Option<Decimal> {
    // The library would read `1_000`, and round the digits before an exponent.
    let (digits, exponent) = text.split_once(['e', 'E']).filter(|_| !text.contains('_'))?;
    let digits = positional(digits)?;
    let scale = i64::from(digits.scale()) - i64::from(exponent.parse::<i32>().ok()?);
    let shift = 10_i128.checked_pow(u32::try_from(-scale.min(0)).ok()?)?;
    Decimal::try_from_i128_with_scale(digits.mantissa().checked_mul(shift)?, u32::try_from(scale.max(0)).ok()?).ok()
}

#[inline]
fn positional(text: &str) -> Option<Decimal> {
    // The library recurses once for each digit.
    const LONGEST: usize = 200;
    if text.len() > LONGEST {
        return None;
    }
    let unpadded = || Decimal::from_str_exact(text.contains('.').then(|| text.trim_end_matches('0'))?).ok();
    Decimal::from_str_exact(text).ok().or_else(unpadded)
}

#[inline]
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => text.to_ascii_lowercase().parse().ok(),
    }
}

/// `-1 200,50` as `-1200.50`. A point counts only as a mark between groups before a comma: `1.200` alone could be
/// either of two numbers.
pub(crate) fn from_decimal_comma(text: &str) -> Option<Cow<'_, str>> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(text.into());
    }
    let (whole, fraction) = text.split_once(',').map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let is_mark = |c: char| matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}') || (c == '.' && fraction.is_some());
    let mut groups = whole.split(is_mark);
    let mut plain = String::with_capacity(text.len());
    plain.push_str(groups.next()?);
    let leading = plain.trim_start_matches(['-', '+']).len();
    for group in groups {
        if group.len() != 3 || !(1..=3).contains(&leading) {
            return None;
        }
        plain.push_str(group);
    }
    if plain.contains('.') {
        return None;
    }
    if let Some(fraction) = fraction {
        plain.push('.');
        plain.push_str(fraction);
    }
    Some(plain.into())
}
