//! The files that settings name.

use std::io;
use std::path::Path;

/// The text of a file, which an editor may have saved with a byte order mark or as UTF-16.
pub(crate) fn read(path: impl AsRef<Path>) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::other("the file is not UTF-8 text")),
    }
}
