//! The folder `contract/`: what it should hold, and how that differs from what it does.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::page::Page;
use super::{Server, Tool};
use crate::files::{beside, spec_file};
use crate::ir::Spec;
use crate::scenario::{self, Coverage};
use crate::{Diagnostic, Disk, Files, Sources, schema};

const PAGE: &str = "README.md";
/// The review page starts with it.
const PAGE_MARK: &str = "<!-- Written by `facade contract`.";
const LARGEST_FILE: usize = 256 << 20;

/// The files that a spec's `contract/` should hold.
pub struct Folder {
    pub path: PathBuf,
    /// Their texts, by name.
    pub files: BTreeMap<String, String>,
    /// Errors in the spec's scenarios. The review page lists those scenarios that could be read.
    pub scenario_errors: Vec<Diagnostic>,
}

/// What to do with a file, so that the folder is fresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Add,
    Renew,
    /// Its tool is gone.
    Remove,
    /// It has the name of a contract file, but is someone's own.
    Foreign,
}

impl Update {
    /// What is wrong with the file.
    pub fn fault(self) -> &'static str {
        match self {
            Self::Add => "is missing",
            Self::Renew => "is stale",
            Self::Remove => "is of a tool that is gone",
            Self::Foreign => "was not written by `facade contract`: move it away",
        }
    }
}

impl Folder {
    /// The contract of `spec`, whose first file is `spec_file`. Its scenarios are read through `files`.
    pub fn of(files: &dyn Files, spec_file: &Path, spec: &Spec, sources: &mut Sources) -> Self {
        let mut scenario_errors = Vec::new();
        let suites = scenario::load(files, spec_file, sources, spec, &mut scenario_errors);
        scenario_errors.retain(Diagnostic::is_error);
        let coverage = Coverage::expected(spec, &suites);
        let mut page = Page::new(&coverage, sources, &beside(spec_file, ""));
        let mut texts = BTreeMap::new();
        for (tool, name) in spec.tools.iter().zip(file_names(spec)) {
            let contract = Tool::of(spec, tool);
            page.add(&contract, &name);
            texts.insert(name, contract.to_json(&schema::listing(spec, tool)));
        }
        texts.insert(PAGE.into(), page.finish(&Server::of(spec)));
        Self { path: beside(spec_file, "contract"), files: texts, scenario_errors }
    }

    /// The files that are not as they should be. Line ends and a BOM, which git and editors change, do not count.
    pub fn updates(&self, files: &dyn Files) -> Vec<(String, Update)> {
        let read = |name: &str| {
            let bytes = files.read(&self.path.join(name), LARGEST_FILE).ok()?;
            Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
        };
        let page = read(PAGE).filter(|page| page.contains(PAGE_MARK));
        let mut updates = Vec::new();
        for (name, wanted) in &self.files {
            let Some(found) = read(name) else {
                updates.push((name.clone(), Update::Add));
                continue;
            };
            if found != *wanted {
                // A merge can leave a file unreadable, but the page still says that it is ours.
                let is_linked =
                    || page.as_ref().is_some_and(|page| name == PAGE || page.contains(&format!("({name})")));
                let is_ours = found.contains("\"facade_contract\"") || is_linked();
                updates.push((name.clone(), if is_ours { Update::Renew } else { Update::Foreign }));
            }
        }
        let mut others = files.list(&self.path).unwrap_or_default();
        others.retain(|name| name.ends_with(".json") && !self.files.contains_key(name));
        others.retain(|name| read(name).is_some_and(|text| is_file_of_its_tool(name, &text)));
        others.sort();
        // Removals go first: where letter case does not count, an old name may be a new one.
        others.into_iter().map(|name| (name, Update::Remove)).chain(updates).collect()
    }
}

/// Someone's copy of a contract file has another name than its tool's.
fn is_file_of_its_tool(name: &str, text: &str) -> bool {
    let Ok(file) = serde_json::from_str::<serde_json::Value>(text) else { return false };
    let tool = file["tool"]["name"].as_str().filter(|_| file["facade_contract"].is_u64());
    tool.is_some_and(|tool| name == format!("{tool}.json") || name == encoded_name(tool))
}

/// `NAME.json` for each tool, unless some file system would refuse that, or take it for another tool's.
fn file_names(spec: &Spec) -> Vec<String> {
    const RESERVED_ON_WINDOWS: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
    let mut spellings = HashMap::<_, usize>::new();
    for tool in &spec.tools {
        *spellings.entry(tool.name.to_lowercase()).or_default() += 1;
    }
    let names = spec.tools.iter().map(|tool| {
        let lower = tool.name.to_lowercase();
        let is_safe = (1..=200).contains(&lower.len())
            && lower.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
            && !RESERVED_ON_WINDOWS.contains(&lower.trim_end_matches(|letter: char| letter.is_ascii_digit()));
        if is_safe && spellings[&lower] == 1 { format!("{}.json", tool.name) } else { encoded_name(&tool.name) }
    });
    names.collect()
}

fn encoded_name(tool: &str) -> String {
    // FNV-1a, since the standard hasher may change between releases.
    let hash = tool
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let readable: String =
        tool.chars().take(40).map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
    format!("{readable}~{hash:016x}.json")
}

/// `facade contract --check`, for a test. `spec` is a file, or a folder with `facade.yaml`.
///
/// ```no_run
/// facade_spec::contract::assert_fresh("facade.yaml");
/// ```
///
/// # Panics
///
/// If the spec has errors, or its `contract/` is stale.
#[track_caller]
pub fn assert_fresh(spec: impl AsRef<Path>) {
    let file = spec_file(&Disk, spec.as_ref());
    let mut checked = crate::check(&Disk, &file);
    assert!(checked.valid().is_some(), "{}", checked.render(false));
    let folder = Folder::of(&Disk, &file, &checked.spec, &mut checked.sources);
    let updates = folder.updates(&Disk);
    let faults =
        updates.iter().map(|(name, update)| format!("{} {}\n", folder.path.join(name).display(), update.fault()));
    assert!(
        updates.is_empty(),
        "{}run `facade contract {}`, and commit the result",
        faults.collect::<String>(),
        file.display()
    );
}
