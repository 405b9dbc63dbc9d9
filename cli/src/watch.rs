//! Does something again whenever a file of a spec changes.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use facade_spec::{Disk, scenario};

/// A spec has few files, and looking at them works on every file system and with every editor's way of saving.
const LOOK_EVERY: Duration = Duration::from_millis(150);

pub fn forever(spec_file: &Path, mut work: impl FnMut()) -> ! {
    loop {
        let checked = facade_spec::check(&Disk, spec_file);
        let mut files: Vec<_> = checked.sources.iter().map(|(_, source)| source.path.clone()).collect();
        files.extend(checked.sources.folders.iter().cloned().chain(checked.spec.rust.map(|(path, _)| path)));
        // A file that the spec names, and that is missing, is most often made beside it.
        let is_broken = checked.diagnostics.iter().any(|diagnostic| diagnostic.is_error());
        files.extend(is_broken.then(|| Path::new(".").join(spec_file).with_file_name("")));
        let look = || versions(files.iter().cloned().chain([spec_file.into()]).chain(scenario::find(&Disk, spec_file)));

        let mut seen = look();
        work();
        anstream::eprintln!("Watching for changes; Ctrl-C ends it.");
        while look() == seen {
            std::thread::sleep(LOOK_EVERY);
        }
        // An editor may save in several steps.
        while std::mem::replace(&mut seen, look()) != seen {
            std::thread::sleep(LOOK_EVERY / 3);
        }
    }
}

fn versions(paths: impl Iterator<Item = PathBuf>) -> Vec<(Option<(SystemTime, u64)>, PathBuf)> {
    let version = |path: &Path| path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len())));
    paths.map(|path| (version(&path), path)).collect()
}
