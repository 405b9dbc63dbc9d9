use std::fs;
use std::io::Write;

use anyhow::{Context, bail};
use facade_spec::Disk;
use facade_spec::contract::{Folder, Update};

use crate::load::{self, SpecPath};
use crate::report::{Finding, FormatOption, Level, Place, Report, count};
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade contract shop            Write shop/contract/
  facade contract shop --check    In CI: fail if it is stale

Commit the folder, so that a pull request shows what each change means. It needs no compiler.";

/// Write contract/: a JSON file for each tool, and a review page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// Write nothing, and fail if the files are stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    report: FormatOption,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let mut loaded = load::valid(&Disk, &args.spec.path, args.report.format, out)?;
    let folder = Folder::of(&Disk, &loaded.file, &loaded.spec, &mut loaded.sources);
    let updates = folder.updates(&Disk);
    let mut findings = Vec::new();
    if let Some(first) = folder.scenario_errors.first() {
        let message = format!("the review page may miss scenarios, since they have errors: {}", first.message);
        let finding = Finding::new(Level::Warning, "bad-scenarios", message).at(&loaded.sources, first.span);
        findings.push(finding.hint("`facade test` shows them all"));
    }
    let path = folder.path.display();
    let summary = if updates.is_empty() {
        format!("{path} is fresh")
    } else if args.check {
        findings.extend(updates.iter().map(|(name, update)| {
            let file = folder.path.join(name).display().to_string();
            let mut finding = Finding::new(Level::Error, "stale-contract", format!("{name} {}", update.fault()));
            finding.place = Some(Place { file, line: 1, column: 1 });
            finding
        }));
        format!("{path} is stale: run `facade contract {}`, and commit the result", args.spec.path.display())
    } else {
        apply(&folder, &updates)?;
        let removed = updates.iter().filter(|(_, update)| *update == Update::Remove).count();
        format!("{path}: {} written, {removed} removed", count(updates.len() - removed, "file"))
    };
    Report::new(findings, summary).write(args.report.format, out)?;
    Ok(Status::findings_if(args.check && !updates.is_empty()))
}

fn apply(folder: &Folder, updates: &[(String, Update)]) -> Result<()> {
    if let Some((name, update)) = updates.iter().find(|(_, update)| *update == Update::Foreign) {
        bail!("{} {}", folder.path.join(name).display(), update.fault());
    }
    fs::create_dir_all(&folder.path).with_context(|| format!("cannot make {}", folder.path.display()))?;
    for (name, update) in updates {
        let path = folder.path.join(name);
        // A link in a checkout could point anywhere, so it is replaced and not followed.
        if *update == Update::Remove || path.is_symlink() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        if let Some(text) = folder.files.get(name) {
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}
