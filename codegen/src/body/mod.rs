//! The code inside functions. This file keeps track of which variables have a value, and under what name.

mod calls;
mod code;
mod each;
mod expr;
mod handler;
mod operations;
mod outcomes;
mod reads;
mod search;

use std::collections::{HashMap, HashSet};

use code::{Code, Holding, block};
use facade_spec::ir::{Expr, ExprKind, Fact, Handler, Mode, Spec, Tool, VariableId, VariableKind};
use facade_spec::types::RecordId;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use crate::module::Module;
use crate::names::Names;

const OWN_NAMES: &[&str] = &[
    "answer",
    "cx",
    "env",
    "indexes",
    "input",
    "judge",
    "kept",
    "output",
    "read",
    "reads",
    "reply",
    "request",
    "rows",
    "unavailable",
    "write",
];

pub struct Body<'m, 'a> {
    module: &'m mut Module<'a>,
    spec: &'a Spec,
    /// The tool's input and output.
    records: Option<(RecordId, RecordId)>,
    /// It runs at start-up, with `env` and without `cx`.
    at_start: bool,
    scope: Scope,
    /// The calls whose facts are read, each with the headers among them.
    facts_read: HashMap<VariableId, Vec<&'a str>>,
    /// The reads that another one may be identical to.
    shared_reads: HashSet<VariableId>,
    outer_loop: Option<search::Loop<'a>>,
}

#[derive(Clone)]
struct Scope {
    names: Names,
    values: HashMap<VariableId, Code>,
    facts: HashMap<VariableId, TokenStream>,
    /// The cell of each read that has been started, and whether it may still be running.
    cells: HashMap<VariableId, (Ident, bool)>,
}

impl<'m, 'a> Body<'m, 'a> {
    pub fn new(module: &'m mut Module<'a>) -> Self {
        let scope = Scope {
            names: Names::avoiding(OWN_NAMES),
            values: HashMap::new(),
            facts: HashMap::new(),
            cells: HashMap::new(),
        };
        Self {
            spec: module.spec,
            module,
            records: None,
            at_start: false,
            scope,
            facts_read: HashMap::new(),
            shared_reads: HashSet::new(),
            outer_loop: None,
        }
    }

    pub fn at_start(module: &'m mut Module<'a>) -> Self {
        Self { at_start: true, ..Self::new(module) }
    }

    pub fn of_tool(module: &'m mut Module<'a>, tool: &Tool, handler: &'a Handler) -> Self {
        let mut body = Self { records: Some((tool.input, tool.output)), ..Self::new(module) };
        body.note_facts(body.spec.reachable(handler.expressions(), &handler.calls));
        body.shared_reads = reads::possible_duplicates(body.spec, handler);
        body
    }

    pub fn note_facts(&mut self, roots: impl IntoIterator<Item = &'a Expr>) {
        for root in roots {
            root.visit(&mut |expr| {
                let ExprKind::Fact(call, fact) = &expr.kind else { return };
                let headers = self.facts_read.entry(*call).or_default();
                if let Fact::Header(name) = fact
                    && !headers.contains(&name.as_str())
                {
                    headers.push(name);
                }
            });
        }
    }

    /// Runs `inside` for a block of its own: what it names is forgotten afterwards.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.scope.clone();
        let result = inside(self);
        self.scope = before;
        result
    }

    /// Gives a variable a new name, under which it is held in that way.
    fn introduce(&mut self, id: VariableId, holding: Holding) -> Ident {
        let name = self.scope.names.snake(&self.spec[id].name);
        self.scope.values.insert(id, Code::new(holding, name.to_token_stream()));
        name
    }

    /// The statement that gives a variable its value.
    fn assign(&mut self, id: VariableId, value: Code) -> TokenStream {
        let name = self.scope.names.snake(&self.spec[id].name);
        let (statement, named) = value.named(&name, &self.spec[id].ty);
        self.scope.values.insert(id, named);
        statement
    }

    /// The variables that `roots` need and that have no value yet, each after those that it needs in turn.
    /// A tool's own calls are there, but not what they need, unless the reader makes the call itself.
    fn missing(&self, roots: impl IntoIterator<Item = &'a Expr>) -> Vec<VariableId> {
        let is_missing = |id: &VariableId| !self.scope.values.contains_key(id);
        let enter = |id| {
            is_missing(&id) && (self.spec.call(id).is_none() || self.spec[id].owner.is_some() || self.is_streamed(id))
        };
        self.spec.needs(roots, enter).into_iter().filter(is_missing).collect()
    }

    fn is_streamed(&self, id: VariableId) -> bool {
        self.spec.call(id).is_some_and(|call| matches!(&call.mode, Mode::Pages(pages) if pages.streamed))
    }

    /// The statements that `roots` need first: claims, `let`s, and the values of reads that have been started.
    /// `owner` is the item of the `each` whose names are due, or `None` for the tool's own.
    fn prepare(&mut self, roots: impl IntoIterator<Item = &'a Expr>, owner: Option<VariableId>) -> TokenStream {
        let due: Vec<_> = self.missing(roots).into_iter().filter(|id| self.spec[*id].owner == owner).collect();
        due.into_iter().map(|id| self.provide(id)).collect()
    }

    fn provide(&mut self, id: VariableId) -> TokenStream {
        let variable = &self.spec[id];
        match (&variable.kind, self.scope.cells.get(&id).cloned()) {
            (VariableKind::Let(value), _) => {
                let value = self.value(value);
                self.assign(id, value)
            }
            (VariableKind::Claim(_), _) => {
                let (ty, claim) = (self.module.rust_type(&variable.ty), self.module.claim(id));
                let name = self.scope.names.snake(&format!("caller {}", variable.name));
                self.scope.values.insert(id, Code::new(Holding::Place, name.to_token_stream()));
                quote!(let #name = cx.claim::<#ty>(&#claim)?;)
            }
            (_, Some((cell, true))) => {
                self.receive(id, Some(cell.clone()), Holding::Reference, quote!(#cell.wait().await?))
            }
            (_, Some((cell, false))) => self.receive(id, Some(cell.clone()), Holding::Reference, quote!(#cell.get()?)),
            _ => TokenStream::new(),
        }
    }

    /// The body of a closure: what `roots` need, then the value that `make` gives, as a success.
    pub fn result(
        &mut self,
        roots: impl IntoIterator<Item = &'a Expr>,
        owner: Option<VariableId>,
        make: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        self.scoped(|this| {
            let statements = this.prepare(roots, owner);
            let value = make(this);
            block(&statements, Code::owned(quote!(Ok(#value)))).into_token_stream()
        })
    }
}
