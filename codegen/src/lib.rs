//! Compiles a checked Facade spec to Rust.
