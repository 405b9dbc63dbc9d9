//! Reads a spec and the files that it includes into one set of declarations.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::ast::{Function, Included, Root, Tool, TypeSyntax, Upstream};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Files, beside};
use crate::section::{At, FromNode, Named, items};
use crate::source::{Sources, Span, Text};
use crate::yaml::{self, Limits};

const LARGEST_FILE: usize = 8 << 20;
const LARGEST_SPEC: usize = 32 << 20;
const MOST_FILES: usize = 2000;
const MOST_PATHS_SEARCHED: usize = 100_000;

/// Declarations by name, in the order written. One that could not be read is `None`.
pub type Table<T> = IndexMap<Arc<str>, (Text, Option<T>)>;

#[derive(Default)]
pub struct Declarations {
    pub upstreams: Table<Upstream>,
    pub types: Table<TypeSyntax>,
    pub functions: Table<Function>,
    pub tools: Table<Tool>,
    /// Some could not be read, so an unknown name may be no fault of its own.
    pub incomplete: bool,
}

pub fn load(
    files: &dyn Files,
    path: &Path,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Root, Declarations)> {
    let mut loader =
        Loader { files, sources, diagnostics, found: Declarations::default(), budget: Limits::SPEC, bytes: 0 };
    let mut root: Root = loader.read(path, None)?;
    let mut waiting = vec![Included {
        span: root.span,
        unread: root.unread.clone(),
        facade: root.facade.0,
        include: root.include.take(),
        upstreams: root.upstreams.take(),
        types: root.types.take(),
        functions: root.functions.take(),
        tools: root.tools.take(),
    }];
    while let Some(part) = waiting.pop() {
        let included: Vec<_> = items(&part.include).iter().flat_map(|pattern| loader.include(pattern)).collect();
        loader.declare(part);
        waiting.extend(included.into_iter().rev());
    }
    Some((root, loader.found))
}

struct Loader<'a> {
    files: &'a dyn Files,
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
    found: Declarations,
    /// What is left of the limits, which hold for all files together.
    budget: Limits,
    bytes: usize,
}

impl Loader<'_> {
    fn read<T: FromNode>(&mut self, path: &Path, named_at: Option<Span>) -> Option<T> {
        let parsed = self.sources.read(self.files, path, LARGEST_FILE, named_at).and_then(|file| {
            self.bytes += self.sources[file].text.len();
            yaml::parse(self.sources, file, self.budget, self.diagnostics)
        });
        let read = parsed.map_err(|fault| self.diagnostics.push(fault)).ok().and_then(|node| {
            self.budget.nodes = self.budget.nodes.saturating_sub(node.size());
            T::from_node(&node, self.diagnostics)
        });
        self.found.incomplete |= read.is_none();
        read
    }

    /// The files that a pattern names, apart from those already read.
    fn include(&mut self, pattern: &Text) -> Vec<Included> {
        let paths = self.expand(pattern).unwrap_or_else(|fault| {
            self.diagnostics.push(fault);
            self.found.incomplete = true;
            Vec::new()
        });
        let mut parts = Vec::new();
        for path in paths {
            if self.sources.find(&path).is_some() {
                continue;
            }
            if self.sources.iter().count() >= MOST_FILES || self.bytes > LARGEST_SPEC || self.budget.nodes == 0 {
                let message = format!("a spec may have {MOST_FILES} files, of {} MiB in all", LARGEST_SPEC >> 20);
                self.diagnostics.push(Diagnostic::new(Code::OverLimit, pattern.span, message));
                self.found.incomplete = true;
                break;
            }
            parts.extend(self.read(&path, Some(pattern.span)));
        }
        parts
    }

    fn expand(&mut self, pattern: &Text) -> Result<Vec<PathBuf>, Diagnostic> {
        let fault = |code, message: String| Diagnostic::new(code, pattern.span, message);
        let too_wide = || fault(Code::OverLimit, format!("this searches more than {MOST_PATHS_SEARCHED} paths"));
        let mut paths = vec![beside(&self.sources[pattern.span.file].path, "")];
        for component in Path::new(pattern.as_str()).components() {
            let part = component.as_os_str().to_string_lossy();
            if part == "**" {
                let mut next = 0;
                while let Some(folder) = paths.get(next).cloned() {
                    let inside = self.children(&folder).into_iter().map(|name| folder.join(name));
                    paths.extend(inside.filter(|path| self.files.list(path).is_some()));
                    next += 1;
                    if paths.len() > MOST_PATHS_SEARCHED {
                        return Err(too_wide());
                    }
                }
            } else if matches!(component, Component::Normal(_)) && part.contains(['*', '?', '[']) {
                let glob = glob::Pattern::new(&part).map_err(|error| fault(Code::BadValue, error.to_string()))?;
                for folder in std::mem::take(&mut paths) {
                    let matching = self.children(&folder).into_iter().filter(|name| glob.matches(name));
                    paths.extend(matching.map(|name| folder.join(name)));
                    if paths.len() > MOST_PATHS_SEARCHED {
                        return Err(too_wide());
                    }
                }
            } else {
                paths = paths.iter().map(|folder| beside(&folder.join("_"), component)).collect();
            }
        }
        paths.sort();
        if paths.is_empty() {
            Err(fault(Code::UnreadableFile, format!("no file matches `{pattern}`")))
        } else {
            Ok(paths)
        }
    }

    /// The names in a folder, apart from hidden ones, such as editors' lock files.
    fn children(&mut self, folder: &Path) -> Vec<String> {
        let Some(mut names) = self.files.list(folder) else { return Vec::new() };
        self.sources.folders.push(folder.to_owned());
        names.retain(|name| !name.starts_with('.'));
        names
    }

    fn declare(&mut self, part: Included) {
        if let Some(At { value: version, span }) = part.facade.filter(|version| version.value != 1) {
            let message = format!("this Facade knows version 1 of the language, not {version}");
            self.diagnostics.push(Diagnostic::new(Code::BadValue, span, message));
        }
        self.found.incomplete |=
            part.unread.iter().any(|key| ["include", "upstreams", "types", "functions"].contains(key));
        add(&mut self.found.upstreams, part.upstreams, self.diagnostics);
        add(&mut self.found.types, part.types, self.diagnostics);
        add(&mut self.found.functions, part.functions, self.diagnostics);
        add(&mut self.found.tools, part.tools, self.diagnostics);
    }
}

fn add<T>(table: &mut Table<T>, named: Option<Named<T>>, diagnostics: &mut Vec<Diagnostic>) {
    for (name, value) in named.into_iter().flat_map(|named| named.0) {
        match table.get(&name.text) {
            Some((first, _)) => diagnostics.push(
                Diagnostic::new(Code::RepeatedName, name.span, format!("`{name}` is declared twice"))
                    .related(first.span, "first declared here"),
            ),
            None => drop(table.insert(name.text.clone(), (name, value))),
        }
    }
}
