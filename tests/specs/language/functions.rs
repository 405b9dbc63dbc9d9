use facade_runtime::FunctionError;

impl super::Functions for super::Implementation {
    fn volume(size: super::Size) -> Result<i64, FunctionError> {
        Ok(size.width * size.height * size.depth.unwrap_or(1))
    }
}
