//! Numbers and booleans from text. Nothing is rounded, and no integer or decimal passes through a float.

use std::borrow::Cow;

use super::Decimal;

/// Also from `42.0` and `1e3`, which are whole.
#[inline(always)]
pub(crate) fn integer(text: &str) -> Option<i64> {
    match short(text) {
        Some((digits, 0)) => Some(digits),
        _ => text.parse().ok().or_else(|| whole(any_decimal(text)?)),
    }
}

/// The digits and the scale of a numeral such as `12.50` that is too short to overflow. Nearly all in a reply are,
/// and the general parsers take twice as long.
#[inline(always)]
fn short(text: &str) -> Option<(i64, u32)> {
    let (mut digits, mut scale) = (0, 0);
    for (at, byte) in (1..=18).contains(&text.len()).then_some(text)?.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if scale == 0 && at + 1 < text.len() => scale = text.len() - at - 1,
            _ => return None,
        }
    }
    Some((digits, scale as u32))
}

pub(crate) fn whole(decimal: Decimal) -> Option<i64> {
    decimal.is_integer().then(|| decimal.try_into().ok())?
}

pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Keeps the scale as written. None if the value has more digits than a decimal holds.
#[inline(always)]
pub(crate) fn decimal(text: &str) -> Option<Decimal> {
    short(text).map(|(digits, scale)| Decimal::new(digits, scale)).or_else(|| any_decimal(text))
}

fn any_decimal(text: &str) -> Option<Decimal> {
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

#[test]
fn short_numerals_are_read_as_any_other() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String =
            (0..rng.usize(..22)).map(|_| char::from(*rng.choice(b"0001234567899999999.-").unwrap())).collect();
        let spelled = |decimal: Option<Decimal>| decimal.map(|decimal| decimal.to_string());
        assert_eq!(spelled(decimal(&text)), spelled(any_decimal(&text)), "{text}");
        assert_eq!(integer(&text), any_decimal(&text).and_then(whole), "{text}");
    }
}
