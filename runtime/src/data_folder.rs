//! Where a server keeps its secret and its journal when no setting names another place.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use crate::Env;

/// `facade` in the user's data folder. It may not exist yet.
pub(crate) fn locate(env: &Env) -> Option<PathBuf> {
    let given = env.variable("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(given.or_else(dirs::data_local_dir)?.join("facade"))
}

/// Creates a file that only its owner can read, and the folders above it. It fails if the file exists.
pub(crate) fn create_private(path: &Path) -> io::Result<std::fs::File> {
    let (mut folders, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    if let Some(folder) = path.parent() {
        folders.recursive(true).create(folder)?;
    }
    file.write(true).create_new(true).open(path)
}
