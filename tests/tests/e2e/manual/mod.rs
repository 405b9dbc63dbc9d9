//! The manual is true: its commands run, its specs check, its links lead somewhere, and its reference is whole.

mod reference;
mod walk;

use std::fs;
use std::path::{Path, PathBuf};

use facade_tests::root;

struct Page {
    path: PathBuf,
    text: String,
}

/// A fenced block, such as one that opens with `yaml title="facade.yaml"`.
struct Block<'a> {
    language: &'a str,
    title: Option<&'a str>,
    text: &'a str,
}

impl Page {
    fn at(path: impl AsRef<Path>) -> Self {
        let path = root().join(path);
        Self { text: fs::read_to_string(&path).unwrap().replace("\r\n", "\n"), path }
    }

    fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.text.split("\n```").skip(1).step_by(2).map(|block| {
            let (opening, text) = block.split_once('\n').unwrap_or((block, ""));
            Block { language: opening.split(' ').next().unwrap(), title: opening.split('"').nth(1), text }
        })
    }

    /// All but the blocks.
    fn prose(&self) -> String {
        self.text.split("\n```").step_by(2).collect()
    }

    fn anchors(&self) -> Vec<String> {
        let prose = self.prose().to_lowercase();
        let headings =
            prose.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
        let keep = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
        headings.map(|heading| heading.replace(' ', "-").chars().filter(keep).collect()).collect()
    }
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let below = |path: PathBuf| if path.is_dir() { files_in(&path, extension) } else { vec![path] };
    paths.into_iter().flat_map(below).filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// The README, and all of `docs/`.
fn pages() -> Vec<Page> {
    files_in(&root().join("docs"), "md").into_iter().chain(["README.md".into()]).map(Page::at).collect()
}

#[track_caller]
fn assert_none(what: &str, faults: Vec<String>) {
    assert!(faults.is_empty(), "{what}:\n{}", faults.join("\n"));
}

#[test]
fn every_whole_spec_passes_check() {
    let (mut faults, mut specs) = (Vec::new(), 0);
    // A page that is walked checks its own specs, beside the files that they need.
    for page in pages() {
        for block in page.blocks().filter(|block| block.title.is_none() && block.text.starts_with("facade: 1\n")) {
            specs += 1;
            let checked = facade_spec::check(&vec![("facade.yaml", block.text)], "facade.yaml".as_ref());
            faults.extend(
                checked.valid().is_none().then(|| format!("{}\n{}", page.path.display(), checked.render(false))),
            );
        }
    }
    assert!(specs > 0);
    assert_none("specs with errors", faults);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut faults = Vec::new();
    for page in pages() {
        let prose = page.prose();
        let targets = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains(':')) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !path.exists() || !anchor.is_empty() && !Page::at(path).anchors().iter().any(|known| known == anchor) {
                faults.push(format!("{}: {target}", page.path.display()));
            }
        }
    }
    assert_none("broken links", faults);
}
