//! Compiles the generated crates of one spec.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::Profile;
use super::cache::{self, digest};
use super::crates::{Crate, Plan};
use super::runtime::{Runtime, joined};
use crate::progress::Progress;
use crate::{Reported, Result, parallel, report};

/// The folder of one spec.
pub struct Workshop<'a> {
    pub folder: &'a Path,
    pub runtime: &'a Runtime,
    pub profile: Profile,
    pub progress: &'a Progress,
}

impl Workshop<'_> {
    /// A name for the server that `plan` makes.
    pub fn digest(&self, plan: &Plan) -> String {
        digest(plan.common.iter().chain(&plan.groups).chain([&plan.main]).map(|unit| self.digest_of(unit)))
    }

    /// Compiles the crates that have changed, and gives the path of the new binary.
    pub fn build(&self, plan: &Plan, name: &str, lock: &File) -> Result<PathBuf> {
        self.progress.stage(&format!("Compiling {name}"));
        let common: Vec<_> = plan.common.iter().collect();
        common.iter().try_for_each(|unit| self.library(unit, &[], lock))?;
        let built = parallel::map(&plan.groups, parallel::cores(), |group| {
            self.library(group, &common, lock)?;
            self.progress.step(&group.name);
            Ok(())
        });
        built.into_iter().collect::<Result<()>>()?;
        let binary = self.folder.join("server.new");
        self.rustc(&plan.main, "bin", &binary, &common.into_iter().chain(&plan.groups).collect::<Vec<_>>(), lock)?;
        Ok(binary)
    }

    fn library(&self, unit: &Crate, needs: &[&Crate], lock: &File) -> Result<()> {
        let (library, stamp) = (self.library_path(unit), self.folder.join(&unit.name).join("stamp"));
        // A library must be compiled again whenever one that it needs is, even from the same source.
        let made = |needed: &&Crate| format!("{:?}", self.library_path(needed).metadata().and_then(|m| m.modified()));
        let wanted = || digest(needs.iter().map(made).chain([self.digest_of(unit)]));
        if library.exists() && fs::read_to_string(&stamp).is_ok_and(|stamp| stamp == wanted()) {
            return Ok(());
        }
        // Without its stamp, what an interrupted rustc leaves is not taken for a library.
        cache::write(&stamp, b"")?;
        self.rustc(unit, "rlib", &library, needs, lock)?;
        cache::write(&stamp, wanted().as_bytes())
    }

    fn library_path(&self, unit: &Crate) -> PathBuf {
        self.folder.join(format!("lib{}.rlib", unit.name))
    }

    fn digest_of(&self, unit: &Crate) -> String {
        let generated = unit.files.iter().flat_map(|(name, text)| [name.as_bytes(), text.as_bytes()]);
        let own: Vec<_> = self.authors_files(unit).iter().map(|path| fs::read(path).unwrap_or_default()).collect();
        let settings = [self.runtime.identity.as_str()].into_iter().chain(self.flags().iter().copied());
        let parts: Vec<_> = settings.map(str::as_bytes).chain(generated).collect();
        digest(parts.into_iter().chain(own.iter().map(Vec::as_slice)))
    }

    /// The `rust:` file, with all that it brought in when it was last compiled. Generated files have relative paths.
    fn authors_files(&self, unit: &Crate) -> Vec<PathBuf> {
        let listing = fs::read_to_string(self.folder.join(&unit.name).join("sources.d")).unwrap_or_default();
        let paths = listing.lines().filter_map(|line| line.strip_suffix(':')).map(|path| path.replace("\\ ", " "));
        paths.map(PathBuf::from).filter(|path| path.is_absolute()).collect()
    }

    fn flags(&self) -> &'static [&'static str] {
        match self.profile {
            Profile::Instant | Profile::Quick => {
                &["-Cincremental=incremental", "-Cembed-bitcode=no", "-Cstrip=debuginfo"]
            }
            Profile::Release => &["-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1", "-Cstrip=debuginfo"],
        }
    }

    fn rustc(&self, unit: &Crate, kind: &str, output: &Path, needs: &[&Crate], lock: &File) -> Result<()> {
        let folder = self.folder.join(&unit.name);
        unit.files.iter().try_for_each(|(name, text)| cache::write(&folder.join(name), text.as_bytes()))?;
        let mut rustc = self.runtime.rustc(&folder)?;
        rustc.args(["--crate-name", &unit.name, "--crate-type", kind]);
        rustc.args(["--emit=link,dep-info=sources.d", "-o"]).arg(output).args(self.flags());
        rustc.arg(joined("-Ldependency=", self.folder));
        rustc.args(needs.iter().map(|needed| joined(&format!("--extern={}=", needed.name), self.library_path(needed))));
        rustc.args(report::colored().then_some("--color=always"));
        // Through its stdin, a rustc that outlives this command goes on holding the lock.
        let ended = rustc.stdin(lock.try_clone()?).output().context("cannot start rustc")?;
        let said = String::from_utf8_lossy(&ended.stderr);
        self.progress.print(&said);
        if ended.status.success() {
            Ok(())
        } else if self.authors_files(unit).is_empty() {
            Err(anyhow!("rustc failed on generated code ({}). Try `facade clean`, and else report it", ended.status))
        } else {
            Err(Reported.into())
        }
    }
}
