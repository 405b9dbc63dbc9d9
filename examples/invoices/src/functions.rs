//! What the spec declares under `functions`. The CLI compiles this file too, as the spec's `rust:`.

use facade_runtime::{Decimal, FunctionError};

use super::{Country, Functions, Implementation, InvoiceLine};

pub fn vat_percent(country: Country) -> Option<i64> {
    match country {
        Country::Germany => Some(19),
        Country::France => Some(20),
        Country::Other => None,
    }
}

impl Functions for Implementation {
    fn vat(net: Decimal, country: Country) -> Result<Option<Decimal>, FunctionError> {
        let Some(percent) = vat_percent(country) else { return Ok(None) };
        Ok(Some(net.checked_mul(Decimal::new(percent, 2)).ok_or("the amount is too large")?.round_dp(2)))
    }

    fn line_total(line: InvoiceLine) -> Result<Decimal, FunctionError> {
        Ok(line.price.checked_mul(line.qty.into()).ok_or("the amount is too large")?)
    }
}
