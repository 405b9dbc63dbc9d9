//! Arithmetic that fails where it would overflow, wrap or divide by zero.

use rust_decimal::RoundingStrategy;

use super::Fault;
use crate::value::{Decimal, parse};

const OUT_OF_RANGE: Fault = Fault::new("the result is out of range");
const BY_ZERO: Fault = Fault::new("it divides by zero");

/// `integer`, `number` or `decimal`. Each operation is none if its result is out of range.
pub trait Numeric: Copy + PartialOrd {
    const ZERO: Self;
    const ONE: Self;
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
    /// Of integers, toward zero.
    fn over(self, other: Self) -> Option<Self>;
    /// With the sign of `self`.
    fn left_over(self, other: Self) -> Option<Self>;
    fn rounded(self, digits: i64) -> Option<Self>;
}

impl Numeric for i64 {
    const ZERO: Self = 0;
    const ONE: Self = 1;

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.checked_sub(other)
    }

    fn times(self, other: Self) -> Option<Self> {
        self.checked_mul(other)
    }

    fn over(self, other: Self) -> Option<Self> {
        self.checked_div(other)
    }

    fn left_over(self, other: Self) -> Option<Self> {
        // Only `MIN % -1` wraps, to the right result.
        Some(self.wrapping_rem(other))
    }

    fn rounded(self, digits: i64) -> Option<Self> {
        parse::whole(Decimal::from(self).rounded(digits.min(0))?)
    }
}

/// Adding zero turns `-0.0` into `0.0`.
fn finite(number: f64) -> Option<f64> {
    number.is_finite().then_some(number + 0.0)
}

impl Numeric for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    fn plus(self, other: Self) -> Option<Self> {
        finite(self + other)
    }

    fn minus(self, other: Self) -> Option<Self> {
        finite(self - other)
    }

    fn times(self, other: Self) -> Option<Self> {
        finite(self * other)
    }

    fn over(self, other: Self) -> Option<Self> {
        finite(self / other)
    }

    fn left_over(self, other: Self) -> Option<Self> {
        finite(self % other)
    }

    /// Rounds the digits that a person sees: 1.005 gives 1.01, though the nearest float is a little less.
    fn rounded(self, digits: i64) -> Option<Self> {
        let spelled = format!("{self:e}");
        let (mantissa, exponent) = spelled.split_once('e')?;
        let mantissa = parse::decimal(mantissa)?.rounded(digits.saturating_add(exponent.parse().ok()?))?;
        finite(format!("{mantissa}e{exponent}").parse().ok()?)
    }
}

/// The library drops the scale where an operand is zero, and keeps the sign of a result that is.
fn at_scale(mut decimal: Decimal, scale: u32) -> Decimal {
    if decimal.scale() < scale {
        decimal.rescale(scale.min(Decimal::MAX_SCALE));
    }
    if decimal.is_zero() {
        decimal.set_sign_positive(true);
    }
    decimal
}

impl Numeric for Decimal {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;

    fn plus(self, other: Self) -> Option<Self> {
        Some(at_scale(self.checked_add(other)?, self.scale().max(other.scale())))
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.plus(-other)
    }

    fn times(self, other: Self) -> Option<Self> {
        Some(at_scale(self.checked_mul(other)?, self.scale() + other.scale()))
    }

    fn over(self, other: Self) -> Option<Self> {
        Some(at_scale(self.checked_div(other)?.normalize(), self.scale().saturating_sub(other.scale())))
    }

    fn left_over(self, other: Self) -> Option<Self> {
        Some(at_scale(self.checked_rem(other)?, self.scale().max(other.scale())))
    }

    fn rounded(self, digits: i64) -> Option<Self> {
        let places = digits.unsigned_abs().min(u64::from(Self::MAX_SCALE) + 2) as u32;
        if digits >= 0 {
            return Some(at_scale(self.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero), places));
        }
        let (whole, unit) = (self.trunc().normalize().mantissa(), 10_i128.pow(places));
        Self::try_from_i128_with_scale((whole + whole.signum() * unit / 2) / unit * unit, 0).ok()
    }
}

/// `+`
pub fn add<N: Numeric>(left: N, right: N) -> Result<N, Fault> {
    left.plus(right).ok_or(OUT_OF_RANGE)
}

/// `-`
pub fn subtract<N: Numeric>(left: N, right: N) -> Result<N, Fault> {
    left.minus(right).ok_or(OUT_OF_RANGE)
}

/// `*`
pub fn multiply<N: Numeric>(left: N, right: N) -> Result<N, Fault> {
    left.times(right).ok_or(OUT_OF_RANGE)
}

/// `/`, of numbers or decimals.
pub fn divide<N: Numeric>(left: N, right: N) -> Result<N, Fault> {
    if right == N::ZERO { Err(BY_ZERO) } else { left.over(right).ok_or(OUT_OF_RANGE) }
}

/// The remainder of a division toward zero, and whether a division that floors goes one step further.
fn truncated<N: Numeric>(left: N, right: N) -> Result<(N, bool), Fault> {
    let rest = if right == N::ZERO { Err(BY_ZERO) } else { left.left_over(right).ok_or(OUT_OF_RANGE) }?;
    Ok((rest, rest != N::ZERO && (rest < N::ZERO) != (right < N::ZERO)))
}

/// `//`
pub fn floor_divide<N: Numeric>(left: N, right: N) -> Result<N, Fault> {
    let (rest, further) = truncated(left, right)?;
    let quotient = round(divide(subtract(left, rest)?, right)?, 0)?;
    if further { subtract(quotient, N::ONE) } else { Ok(quotient) }
}

/// `%`, with the sign of the divisor.
pub fn remainder<N: Numeric>(left: N, right: N) -> Result<N, Fault> {
    let (rest, further) = truncated(left, right)?;
    if further { add(rest, right) } else { Ok(rest) }
}

/// `**`
pub fn power<N: Numeric>(base: N, exponent: i64) -> Result<N, Fault> {
    let (mut result, mut square, mut bits) = (N::ONE, base, exponent.unsigned_abs());
    while bits > 0 {
        if bits % 2 == 1 {
            result = multiply(result, square)?;
        }
        bits /= 2;
        if bits > 0 {
            square = multiply(square, square)?;
        }
    }
    if exponent >= 0 {
        return Ok(result);
    }
    let inverse = divide(N::ONE, result)?;
    if inverse == N::ZERO { Err(Fault::new("the result is too small for its type")) } else { Ok(inverse) }
}

/// Unary `-`
pub fn negate<N: Numeric>(value: N) -> Result<N, Fault> {
    subtract(N::ZERO, value)
}

/// The filter `abs`.
pub fn abs<N: Numeric>(value: N) -> Result<N, Fault> {
    if value < N::ZERO { negate(value) } else { Ok(value) }
}

/// The filter `round`: half away from zero. A decimal gets exactly `digits` places.
pub fn round<N: Numeric>(value: N, digits: i64) -> Result<N, Fault> {
    value.rounded(digits).ok_or(OUT_OF_RANGE)
}

/// The filter `sum`.
pub fn sum<N: Numeric>(items: &[N]) -> Result<N, Fault> {
    items.iter().try_fold(N::ZERO, |total, item| add(total, *item))
}
