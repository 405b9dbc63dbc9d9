//! Failures of the functions that a user writes in Rust.

use super::{Error, Result};

/// What a function of the user's may fail with. An [`Error`] reaches the caller; any other is `internal`.
///
/// ```
/// use facade_runtime::{Code, Error, FunctionError};
///
/// fn vat_percent(country: &str) -> Result<i64, FunctionError> {
///     match country {
///         "SE" => Ok(25),
///         _ => Err(Error::declared(Code::Rejected, "No rate is known for that country.".to_owned()).into()),
///     }
/// }
/// assert!(vat_percent("XX").is_err());
/// ```
pub type FunctionError = Box<dyn std::error::Error + Send + Sync>;

/// Calls a function of the user's.
pub fn function<T>(name: &'static str, call: impl FnOnce() -> Result<T, FunctionError>) -> Result<T> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(function_failed(name, error)),
        Err(_) => Err(function_failed(name, "it panicked".into())),
    }
}

fn function_failed(name: &str, error: FunctionError) -> Error {
    match error.downcast::<Error>() {
        Ok(error) => *error,
        Err(error) => Error::internal(format_args!("the function {name} failed: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    #[test]
    fn a_function_fails_as_internal_unless_it_gives_an_error_of_ours() {
        let code = |call: fn() -> Result<(), FunctionError>| function("vat", call).unwrap_err().code();
        assert_eq!(code(|| Err("no rate".into())), Code::Internal);
        assert_eq!(code(|| panic!("no rate")), Code::Internal);
        assert_eq!(code(|| Err(Error::declared(Code::Rejected, String::new()).into())), Code::Rejected);
    }
}
