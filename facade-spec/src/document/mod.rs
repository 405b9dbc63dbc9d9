//! What a legacy API says of itself: API documents (Swagger 2.0 and OpenAPI 3.0 to 3.2, in JSON or YAML, in one
//! file or many), WSDLs, and sample replies.
//!
//! Opening a document only parses its first file. An operation, and the files and schemas that it refers to, are
//! read when they are asked for, so that a flaw elsewhere does no harm.

mod alternatives;
mod bounds;
mod cache;
mod media;
mod operation;
mod reference;
mod reply;
mod resolve;
mod route;
mod sample;
mod schema;
mod subtypes;
mod supplied;
mod table;
mod uses;
mod wsdl;
pub(crate) mod xml;
mod xsd;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub use bounds::{Bounds, Sent};
pub use cache::{Cache, Caching};
pub use media::Media;
pub use operation::{Content, Location, Operation, Parameter, Style};
pub use reply::ReplyTypes;
pub use route::{HOLE, Route, query_pairs, template_parts, without_query};
pub use sample::{Sample, is_none, one_by_one};
pub use schema::{Kind, Object, ObjectId, Objects, Property, Schema, Xml};
pub use supplied::is_supplied;
pub use uses::{Member, ToolUses, Use, Uses};
pub use wsdl::{ENVELOPE_1_1, ENVELOPE_1_2, SoapOperation, Wsdl};

use crate::diagnostic::{Code, Diagnostic};
use crate::files::Files;
use crate::source::{FileId, Sources, Span};
use crate::yaml::Node;

/// The largest file of a document, a WSDL or a sample, in bytes.
pub const LARGEST_FILE: usize = 128 << 20;

type Result<T> = std::result::Result<T, Diagnostic>;

/// An API document, and what has been read of it so far.
pub struct Document {
    pub root: Node,
    pub objects: Objects,
    is_swagger: bool,
    trees: HashMap<FileId, Node>,
    /// Positions of the keys of large mappings, such as `components/schemas`.
    indexes: HashMap<Span, HashMap<Arc<str>, usize>>,
    /// What references call the nodes that they lead to.
    names: HashMap<Span, String>,
    /// Objects by the nodes that make them up.
    known: HashMap<resolve::Key, ObjectId>,
    /// By a schema's place, the named schemas that extend it. Made when the first `discriminator` is met.
    extensions: Option<HashMap<Span, Vec<Node>>>,
}

/// A document, with the means to read more of its files.
pub struct Reader<'a> {
    pub document: &'a mut Document,
    files: &'a dyn Files,
    sources: &'a mut Sources,
}

impl Document {
    /// Parses the file at `path`, which the spec names at `named_at`.
    pub fn open(files: &dyn Files, sources: &mut Sources, path: &Path, named_at: Option<Span>) -> Result<Self> {
        let root = cache::parse(files, sources, path, named_at)?;
        let start = Span::new(root.span.file, root.span.start as usize..root.span.start as usize + 1);
        let refuse = |span, message: &str| Diagnostic::new(Code::BadDocument, span, message);
        let Some(version) = root.get("openapi").or(root.get("swagger")) else {
            return Err(refuse(start, "this is not an API document: it has neither `openapi` nor `swagger`"));
        };
        let number: Vec<_> = version.as_str().unwrap_or_default().split('.').take(2).collect();
        if !matches!(number[..], ["2" | "3"] | ["2", "0"] | ["3", "0" | "1" | "2"]) {
            return Err(refuse(version.span, &format!("{} is not a version that Facade reads", version.describe()))
                .hint("it reads Swagger 2.0, and OpenAPI 3.0 to 3.2"));
        }
        if root.get("paths").and_then(Node::as_map).is_none() {
            return Err(refuse(start, "the API document has no `paths`").hint("is the file cut short?"));
        }
        Ok(Self {
            is_swagger: number[0] == "2",
            trees: [(root.span.file, root.clone())].into(),
            root,
            objects: Objects::default(),
            indexes: HashMap::new(),
            names: HashMap::new(),
            known: HashMap::new(),
            extensions: None,
        })
    }

    pub fn reader<'a>(&'a mut self, files: &'a dyn Files, sources: &'a mut Sources) -> Reader<'a> {
        Reader { document: self, files, sources }
    }

    /// Whether `file` is one of the document's files.
    pub fn holds(&self, file: FileId) -> bool {
        self.trees.contains_key(&file)
    }

    /// Whether none of its references names another file.
    pub fn is_one_file(&self) -> bool {
        fn stays_inside(node: &Node) -> bool {
            let inner = entries(Some(node)).iter().map(|(_, value)| value).chain(items(Some(node)));
            text(node, "$ref").is_none_or(|reference| reference.starts_with('#')) && inner.into_iter().all(stays_inside)
        }
        stays_inside(&self.root)
    }
}

impl Reader<'_> {
    /// The ways to sign in, but for those behind a broken reference.
    pub fn security_schemes(&mut self) -> Vec<Node> {
        let root = self.document.root.clone();
        let declared = root.get("components").and_then(|components| components.get("securitySchemes"));
        let all = declared.or(root.get("securityDefinitions")).and_then(|all| self.follow(all).ok());
        entries(all.as_ref()).iter().filter_map(|(_, scheme)| self.follow(scheme).ok()).collect()
    }
}

fn entries(node: Option<&Node>) -> &[(crate::Text, Node)] {
    node.and_then(Node::as_map).unwrap_or_default()
}

fn items(node: Option<&Node>) -> &[Node] {
    node.and_then(Node::as_list).unwrap_or_default()
}

/// The text under `key`, unless it is blank.
pub(crate) fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.as_str().filter(|text| !text.trim().is_empty())
}

fn flag(node: &Node, key: &str) -> bool {
    node.get(key).and_then(Node::as_bool) == Some(true)
}
