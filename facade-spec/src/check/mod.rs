//! From declarations to the checked form: resolves names, types expressions, and enforces the language's rules.
//!
//! A fault is reported where it is found, and leaves a value of [`Type::Invalid`], which silences what would follow.

mod body;
mod call;
mod choices;
mod coerce;
mod dialect;
mod document;
mod enums;
mod expr;
mod filters;
mod fit;
mod members;
mod narrowing;
mod operators;
mod order;
mod outcome;
mod output;
mod pages;
mod request;
mod scope;
mod sent;
mod surroundings;
mod template;
mod tool;
mod typed;
mod types;
mod upstream;
mod values;
mod write;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(crate) use document::{Documents, outline, written_query};
pub use filters::{FILTERS, FUNCTIONS, Signature, TESTS};
use indexmap::IndexMap;
use scope::Scope;
use typed::Traits;
use types::{Resolved, Usage};

use crate::ast::{self, Root};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Files, beside};
use crate::ir::{Function, Spec, ToolBody, VariableId, VariableKind};
use crate::load::Declarations;
use crate::section::{TextOr, entries};
use crate::source::{Sources, Text};
use crate::types::{Declared, Field, Type};

/// A step whose fault has not been reported yet.
type Attempt<T = typed::Typed> = Result<T, Diagnostic>;

pub(crate) struct Checker<'a> {
    files: &'a dyn Files,
    documents: &'a mut Documents,
    sources: &'a mut Sources,
    declared: &'a Declarations,
    diagnostics: &'a mut Vec<Diagnostic>,
    spec: Spec,
    /// Of each of the spec's variables.
    traits: Vec<Traits>,
    resolved: Resolved<'a>,
    bodies: body::Bodies,
    /// What is said of the inputs and claims, beyond their types.
    declarations: HashMap<VariableId, Declared>,
    claims: IndexMap<Arc<str>, VariableId>,
    scope: Scope<'a>,
    tool: tool::Progress,
    /// How many expressions are open, those of the `let`s and calls that they wait for included.
    depth: usize,
}

pub(crate) fn check<'a>(
    root: &'a Root,
    declared: &'a Declarations,
    files: &'a dyn Files,
    documents: &'a mut Documents,
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
) -> Spec {
    let mut checker = Checker {
        files,
        documents,
        sources,
        declared,
        diagnostics,
        spec: Spec::default(),
        traits: Vec::new(),
        resolved: Resolved::default(),
        bodies: body::Bodies::default(),
        declarations: HashMap::new(),
        claims: IndexMap::new(),
        scope: Scope::default(),
        tool: tool::Progress::default(),
        depth: 0,
    };
    checker.heading(root);
    checker.caller(root);
    checker.functions();
    checker.upstreams();
    checker.documents.uses.iter_mut().for_each(|uses| uses.outside_tools = checker.diagnostics.clone());
    for (name, tool) in declared.tools.values() {
        if let Some(tool) = tool {
            let before = checker.diagnostics.len();
            checker.tool(name, tool);
            checker.documents.uses.iter_mut().for_each(|uses| uses.end_tool(name, &checker.diagnostics[before..]));
        }
    }
    checker.distinct_tool_names();
    checker.remaining_types();
    checker.drop_unread_replies();
    checker.spec
}

impl<'a> Checker<'a> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// The value of a step, or else `None` with its fault reported.
    fn reported<T>(&mut self, attempt: Attempt<T>) -> Option<T> {
        attempt.map_err(|fault| self.report(fault)).ok()
    }

    /// Reports a name that no declaration has, unless one that could not be read may have it.
    fn report_undeclared(&mut self, diagnostic: Diagnostic) {
        if !self.declared.incomplete {
            self.report(diagnostic);
        }
    }

    fn heading(&mut self, root: &Root) {
        if let Some(name) = root.name.0.as_ref().filter(|name| name.trim().is_empty()) {
            self.report(Diagnostic::new(Code::BadValue, name.span, "the name is empty"));
        }
        if let Some(version) = root.version.0.as_ref().filter(|version| semver::Version::parse(version).is_err()) {
            let fault = Diagnostic::new(Code::BadValue, version.span, format!("`{version}` is not a semantic version"));
            self.report(fault.hint("write three numbers, such as `1.0.0`"));
        }
        self.spec.name = root.name.0.clone().unwrap_or_default();
        self.spec.version = root.version.0.clone().unwrap_or_default();
        self.spec.description = prose(&root.description);
        self.spec.rust = root.rust.as_ref().map(|file| (self.path(file), file.span));
        if let Some(file) = root.rust.as_ref().filter(|_| self.declared.functions.is_empty()) {
            self.report_undeclared(Diagnostic::new(
                Code::MisplacedKey,
                file.span,
                "there are no `functions` to implement",
            ));
        }
    }

    /// A path, relative to the file that names it.
    fn path(&self, written: &Text) -> std::path::PathBuf {
        beside(&self.sources[written.span.file].path, written.as_str())
    }

    fn caller(&mut self, root: &'a Root) {
        for (name, syntax) in entries(&root.caller) {
            if ["id", "scopes"].contains(&name.as_str()) {
                self.report(Diagnostic::new(Code::ReservedName, name.span, format!("every caller has `{name}`")));
            }
            let path = match syntax {
                Some(TextOr::Mapping(mapping)) => mapping.claim.as_ref().unwrap_or(name),
                _ => name,
            };
            let declared = self.declared_type(syntax.as_ref(), name, Usage::Claim);
            let kind = VariableKind::Claim(path.to_string());
            let id = self.variable(name.clone(), declared.ty.clone(), kind, Traits::outside(&declared));
            self.declarations.insert(id, declared);
            self.claims.insert(name.text.clone(), id);
        }
    }

    fn functions(&mut self) {
        for (name, function) in self.declared.functions.values() {
            if FILTERS.iter().chain(FUNCTIONS).any(|known| known.name == name.as_str()) {
                self.report(Diagnostic::new(Code::ReservedName, name.span, format!("`{name}` is built in")));
            }
            let function = self.sharing(|this| this.function(name, function.as_ref()));
            self.spec.functions.push(function);
        }
    }

    fn function(&mut self, name: &Text, syntax: Option<&'a ast::Function>) -> Function {
        let args = syntax.map_or(&[][..], |syntax| entries(&syntax.args)).iter().map(|(name, ty)| Field {
            name: name.clone(),
            declared: self.declared_type(ty.as_ref(), name, Usage::Plain),
        });
        Function {
            name: name.clone(),
            description: syntax.and_then(|syntax| prose(&syntax.description)),
            args: args.collect(),
            returns: match syntax.filter(|syntax| syntax.unread.is_empty()) {
                Some(syntax) => self.declared_type(Some(&syntax.returns), name, Usage::Plain),
                None => Type::Invalid.into(),
            },
        }
    }

    fn distinct_tool_names(&mut self) {
        let mut added = HashSet::new();
        for tool in self.spec.tools.iter().filter(|tool| matches!(tool.body, ToolBody::Status { .. })) {
            if self.declared.tools.contains_key(tool.name.as_str()) || !added.insert(tool.name.as_str()) {
                let message = format!("another tool is named `{}`", tool.name);
                self.diagnostics.push(Diagnostic::new(Code::RepeatedName, tool.name.span, message));
            }
        }
    }
}

/// A description, without the line break that a YAML block ends in.
fn prose(text: &Option<Text>) -> Option<String> {
    text.as_ref().map(|text| text.trim().to_owned())
}
