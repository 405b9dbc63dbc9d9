//! Drafts of projects and tools, from an API document, a WSDL or sample replies.
//!
//! A draft exposes little, and claims nothing that its source does not say. It is checked before it is handed back.

mod block;
mod declare;
mod elements;
mod from_operation;
mod from_wsdl;
mod infer;
mod inputs;
mod insert;
mod names;
mod outputs;
mod pages;
mod project;
mod scenarios;
mod source;
mod tool;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use block::Block;
use indexmap::IndexMap;
pub use project::{Start, project};
use source::Drafter;
use tool::{Draft, Setting};

use crate::check::Documents;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Files, Overlay, spec_file};
use crate::ir::{Spec, Upstream};
use crate::source::Sources;
use crate::yaml::{self, Limits};
use crate::{Checked, check, check_with};

/// The tool to draft.
#[derive(Clone, Copy, Default)]
pub struct Wish<'a> {
    /// Such as `GET /orders/{id}`; or the id of an operation, in the API document or the WSDL.
    pub operation: &'a str,
    /// Needed if the spec has several.
    pub upstream: Option<&'a str>,
    pub name: Option<&'a str>,
    /// Replies, from which the types are taken.
    pub samples: &'a [PathBuf],
    pub wsdl: Option<&'a Path>,
    /// The author's word that an operation which is not a GET changes nothing.
    pub only_reads: bool,
}

/// Files to write. The spec passes its check with them.
pub struct Drafted {
    /// The tool's name.
    pub tool: String,
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// The check of the spec as it will be.
    pub checked: Checked,
}

/// Drafts a tool into the spec at `path`. The error has the diagnostics that say why not.
///
/// ```
/// use facade_spec::draft::{Wish, add};
///
/// let spec = "facade: 1\nname: shop\nversion: 1.0.0\nupstreams:\n  erp: { url: https://erp.example }\n";
/// let files = vec![("facade.yaml", spec), ("order.json", r#"{"OrderNo": "O-7", "Password": "x"}"#)];
/// let wish = Wish { operation: "GET /orders/{id}", samples: &["order.json".into()], ..Wish::default() };
/// let drafted = add(&files, "facade.yaml".as_ref(), wish).unwrap();
/// let text = String::from_utf8_lossy(&drafted.files[0].1);
/// assert!(text.contains("order_no: reply.OrderNo") && !text.contains("reply.Password"));
/// ```
pub fn add(files: &dyn Files, path: &Path, wish: Wish) -> Result<Drafted, Box<Checked>> {
    let path = spec_file(files, path);
    let mut documents = Documents::default();
    let mut checked = check_with(files, &path, &mut documents);
    if checked.valid().is_none() {
        return Err(checked.into());
    }
    let edited = draft(files, &checked.spec, &mut checked.sources, &mut documents, wish)
        .and_then(|(draft, upstream)| Ok((edits(files, &checked.sources, &path, upstream, &draft)?, draft.name)));
    let (edits, tool) = match edited {
        Ok(edited) => edited,
        Err(fault) => return Err(Checked { diagnostics: vec![fault], ..checked }.into()),
    };
    let checked = check(&Overlay { over: &edits, under: files }, &path);
    if checked.valid().is_none() {
        return Err(checked.into());
    }
    Ok(Drafted { tool, files: edits, checked })
}

fn draft<'a>(
    files: &dyn Files,
    spec: &'a Spec,
    sources: &mut Sources,
    documents: &mut Documents,
    wish: Wish,
) -> Result<(Draft, &'a Upstream), Diagnostic> {
    let refuse = |message: String| Diagnostic::new(Code::NotDrafted, None, message);
    let names = || spec.upstreams.iter().map(|upstream| upstream.name.as_str());
    let index = match wish.upstream {
        Some(name) => names()
            .position(|known| known == name)
            .ok_or_else(|| refuse(format!("unknown upstream `{name}`")).suggest(name, names()))?,
        None if spec.upstreams.len() == 1 => 0,
        None if spec.upstreams.is_empty() => {
            return Err(refuse("the spec has no `upstreams` to send a request to".into()));
        }
        None => {
            return Err(
                refuse("the spec has several upstreams: choose one with `--upstream`".into()).suggest("", names())
            );
        }
    };
    if let Some(tool) = spec.tools.iter().find(|tool| Some(tool.name.as_str()) == wish.name) {
        return Err(Diagnostic::new(
            Code::RepeatedName,
            tool.name.span,
            format!("there is a tool `{}` already", tool.name),
        ));
    }
    let upstream = &spec.upstreams[index];
    let written_types = written_types(sources, documents);
    let setting = Setting {
        name: wish.name,
        only_reads: wish.only_reads,
        tool_names: spec.tools.iter().map(|tool| tool.name.as_str()).collect(),
        type_names: written_types.keys().map(String::as_str).collect(),
        upstream: (spec.upstreams.len() > 1).then_some(&upstream.name),
    };
    let mut drafter = Drafter { files, sources, upstream, setting, written_types, wish };
    let draft = match (wish.wsdl, documents.opened.get_mut(&index).and_then(Option::as_mut)) {
        (Some(wsdl), _) => drafter.soap(wsdl),
        (None, Some((document, _))) => drafter.documented(document),
        (None, None) => drafter.undocumented(),
    };
    Ok((draft?, upstream))
}

/// The spec's `types`, each as its words.
fn written_types(sources: &Sources, documents: &Documents) -> HashMap<String, String> {
    let is_of_a_document = |file| documents.opened.values().flatten().any(|(document, _)| document.holds(file));
    let mut types = HashMap::new();
    for (file, _) in sources.iter().filter(|(file, _)| !is_of_a_document(*file)) {
        let Ok(tree) = yaml::parse(sources, file, Limits::SPEC, &mut Vec::new()) else { continue };
        for (name, declared) in tree.get("types").and_then(yaml::Node::as_map).unwrap_or_default() {
            types.insert(name.to_string(), words_of(sources.text(declared.span)));
        }
    }
    types
}

fn words_of(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The files with the draft in them, each in the encoding that it had.
fn edits(
    files: &dyn Files,
    sources: &Sources,
    root: &Path,
    upstream: &Upstream,
    draft: &Draft,
) -> Result<Vec<(PathBuf, Vec<u8>)>, Diagnostic> {
    let of_upstream = &sources[upstream.name.span.file].path;
    let additions: [(&Path, &[&str], Block); 4] = [
        (root, &["tools"], draft.to_block()),
        (root, &["types"], draft.types.clone()),
        (of_upstream, &["upstreams", &upstream.name], draft.upstream_settings.clone()),
        (of_upstream, &["upstreams", &upstream.name, "headers"], draft.upstream_headers.clone()),
    ];
    let mut texts: IndexMap<&Path, String> = IndexMap::new();
    for (path, keys, entries) in additions.into_iter().filter(|(_, _, entries)| !entries.is_empty()) {
        let text =
            texts.entry(path).or_insert_with(|| sources[sources.find(path).unwrap_or_default()].text.to_string());
        insert::insert(text, path, keys, entries)?;
    }
    let encoded = |(path, text): (&Path, String)| {
        let units = || "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
        let bytes = match encoding_rs::Encoding::for_bom(&files.read(path, 3).unwrap_or_default()) {
            Some((encoding, _)) if encoding == encoding_rs::UTF_16LE => units().flat_map(u16::to_le_bytes).collect(),
            Some((encoding, _)) if encoding == encoding_rs::UTF_16BE => units().flat_map(u16::to_be_bytes).collect(),
            Some(_) => format!("\u{FEFF}{text}").into_bytes(),
            None => text.into_bytes(),
        };
        (path.to_owned(), bytes)
    };
    Ok(texts.into_iter().map(encoded).collect())
}
