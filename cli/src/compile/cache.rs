//! The folder that all specs compile into.
//!
//! | Inside it | Holds |
//! | --- | --- |
//! | `runtimes/` | The source of each version of the runtime, and cargo's account of building it |
//! | `dependencies/` | Cargo's build folder |
//! | `workshops/` | For each spec, its generated source and rustc's incremental state |
//! | `servers/` | Finished binaries, named by digest |

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail};

use crate::Result;
use crate::progress::Progress;

const PARTS: [&str; 4] = ["runtimes", "dependencies", "workshops", "servers"];
const LOCK: &str = "facade.lock";

/// So many servers and workshops are kept however old they are.
const KEPT: usize = 16;
/// A command may start its server for as long as its scenarios run.
const IN_USE_FOR: Duration = Duration::from_secs(30 * 60);

pub struct Cache {
    root: PathBuf,
    /// Shared by all that compile, so that `clean` waits for them.
    lock: File,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let chosen = std::env::var_os("FACADE_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| Some(dirs::cache_dir()?.join("facade")));
        let root = std::path::absolute(root.context("there is no home folder; set FACADE_CACHE to a folder")?)?;
        // What is in these folders gets pruned and cleaned, so it must be Facade's own.
        if let Some(part) = PARTS.iter().find(|part| root.join(part).exists())
            && !root.join(LOCK).exists()
        {
            bail!("{} is not part of a cache; set FACADE_CACHE to another folder", root.join(part).display());
        }
        let open = || -> io::Result<File> {
            fs::create_dir_all(&root)?;
            let lock = File::create(root.join(LOCK))?;
            lock.lock_shared()?;
            PARTS.iter().try_for_each(|part| fs::create_dir_all(root.join(part)))?;
            Ok(lock)
        };
        let lock =
            open().with_context(|| format!("cannot use {}; set FACADE_CACHE to another folder", root.display()))?;
        Ok(Self { root, lock })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Empties it once no one compiles, and gives the number of bytes freed. Other files in its folder are left.
    pub fn clean(&self) -> Result<u64> {
        self.lock.unlock()?;
        wait_for(&self.lock, &Progress::default())?;
        let mut freed = 0;
        for folder in PARTS.map(|part| self.root.join(part)).iter().filter(|folder| folder.exists()) {
            freed += size(folder);
            fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
        }
        Ok(freed)
    }

    pub(super) fn runtime(&self, digest: &str) -> PathBuf {
        self.root.join("runtimes").join(digest)
    }

    pub(super) fn dependencies(&self) -> PathBuf {
        self.root.join("dependencies")
    }

    pub(super) fn workshop(&self, digest: &str) -> PathBuf {
        self.root.join("workshops").join(digest)
    }

    pub(super) fn server(&self, digest: &str) -> PathBuf {
        self.root.join("servers").join(digest).with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Removes old servers and workshops: each edit makes a server, of tens of megabytes.
    pub(super) fn prune(&self) {
        for server in stale(&self.root.join("servers"), |server| server.with_extension("used")) {
            let _ = fs::remove_file(server.with_extension("used"));
            let _ = fs::remove_file(server);
        }
        for workshop in stale(&self.root.join("workshops"), |workshop| workshop.join(LOCK)) {
            if let Some(_lock) = File::open(workshop.join(LOCK)).ok().filter(|lock| lock.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(workshop);
            }
        }
    }
}

/// The entries of a folder that are neither recent nor among the newest. The time of `marker` is that of the last use.
fn stale(folder: &Path, marker: fn(&Path) -> PathBuf) -> Vec<PathBuf> {
    let age = |path: &Path| SystemTime::now().duration_since(path.metadata().ok()?.modified().ok()?).ok();
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = paths.filter(|path| *path != marker(path));
    let mut aged: Vec<_> = paths.filter_map(|path| Some((age(&marker(&path)).or(age(&path))?, path))).collect();
    aged.sort();
    aged.into_iter().skip(KEPT).filter(|(age, _)| *age > IN_USE_FOR).map(|(_, path)| path).collect()
}

/// Whether a server exists. If so, it now counts as used. The time is kept beside it, since it may be running.
pub fn touch(server: &Path) -> bool {
    let exists = server.is_file();
    if exists {
        let _ = File::create(server.with_extension("used")).and_then(|marker| marker.set_modified(SystemTime::now()));
    }
    exists
}

/// Makes a folder, and keeps other commands out of it until the file is closed.
pub fn lock(folder: &Path, progress: &Progress) -> Result<File> {
    let take = || -> io::Result<File> {
        fs::create_dir_all(folder)?;
        let lock = File::options().read(true).write(true).create(true).truncate(true).open(folder.join(LOCK))?;
        wait_for(&lock, progress)?;
        lock.set_modified(SystemTime::now())?;
        Ok(lock)
    };
    take().with_context(|| format!("cannot lock {}", folder.display()))
}

fn wait_for(lock: &File, progress: &Progress) -> io::Result<()> {
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            progress.stage("Waiting for another facade command that is compiling");
            lock.lock()
        }
        taken => Ok(taken?),
    }
}

/// Writes a file whole or not at all. One that is right already keeps its time, by which cargo judges.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let replace = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        file.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// A name for these parts, which no other list of parts has.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    for part in parts {
        hash.update(&(part.as_ref().len() as u64).to_le_bytes());
        hash.update(part.as_ref());
    }
    hash.finish().as_ref()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => {
            fs::read_dir(path).into_iter().flatten().flatten().map(|e| size(&e.path())).sum()
        }
        about => about.map_or(0, |about| about.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_old_servers_beyond_the_newest_are_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { root: folder.path().to_owned(), lock: tempfile::tempfile().unwrap() };
        fs::create_dir(cache.root.join("servers")).unwrap();
        let servers: Vec<_> = (1..=KEPT + 3).map(|hours| (cache.server(&format!("s{hours}")), hours as u64)).collect();
        for (server, hours) in &servers {
            File::create(server).unwrap().set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        }
        assert!(touch(&cache.server(&format!("s{}", KEPT + 3))));
        cache.prune();
        let gone: Vec<_> = servers.iter().filter(|(server, _)| !server.exists()).map(|(_, n)| *n as usize).collect();
        assert_eq!(gone, [KEPT, KEPT + 1, KEPT + 2]);
    }
}
