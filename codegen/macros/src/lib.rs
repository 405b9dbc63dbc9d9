//! The `facade!` macro.
