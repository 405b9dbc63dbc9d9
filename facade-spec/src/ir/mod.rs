//! A checked spec: all names resolved, all expressions typed, all defaults filled in.
//! Code generation, schemas and contracts start from here, and cannot fail.

mod call;
mod expr;
mod upstream;

use std::ops::Index;
use std::path::PathBuf;
use std::time::Duration;

pub use call::*;
pub use expr::*;
pub use upstream::*;

use crate::source::{Span, Text};
use crate::types::{Declared, Field, RecordId, Type, Types};
use crate::words;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub name: Text,
    pub version: Text,
    pub description: Option<String>,
    pub upstreams: Vec<Upstream>,
    pub functions: Vec<Function>,
    /// The file that implements `functions`, for the CLI.
    pub rust: Option<(PathBuf, Span)>,
    pub tools: Vec<Tool>,
    /// The environment variables that upstream settings read.
    pub env: Vec<EnvVariable>,
    pub types: Types,
    /// Every name that an expression can read, in all tools.
    pub variables: Vec<Variable>,
    /// The enums and plain records of `types` and `functions`, which all tools share.
    pub shared_types: Vec<Type>,
    /// Names in `types` that nothing uses.
    pub unused_types: Vec<Text>,
}

#[derive(Clone, Debug)]
pub struct EnvVariable {
    pub name: String,
    /// False if every use has a `default`, or a test for none.
    pub required: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Text,
    pub description: Option<String>,
    pub args: Vec<Field>,
    pub returns: Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub(crate) usize);

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Text,
    pub ty: Type,
    pub kind: VariableKind,
    /// For a `let` or a call inside an `each`: that `each`'s item.
    pub owner: Option<VariableId>,
}

#[derive(Clone, Debug)]
pub enum VariableKind {
    /// The field of the tool's input with this name.
    Input,
    /// A declared claim of the caller, and its path in the token.
    Claim(String),
    Let(Expr),
    Call(Box<Call>),
    /// The field of the tool's output with this name, as `summary` sees it.
    Output,
    /// Bound by the node that names it: a list's item, a value known not to be none, or a call's `body`.
    Local,
}

impl Index<VariableId> for Spec {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}

impl Spec {
    /// The call that a variable holds, if it holds one.
    pub fn call(&self, id: VariableId) -> Option<&Call> {
        match &self[id].kind {
            VariableKind::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The variables that `roots` read, directly or through others, each after all that it needs.
    /// `enter` says whether to look at what a `let` or a call needs in turn.
    pub fn needs<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Expr>,
        enter: impl Fn(VariableId) -> bool,
    ) -> Vec<VariableId> {
        let mut seen = std::collections::HashSet::new();
        let mut order = Vec::new();
        // Chains of `let` can be longer than the stack is deep.
        let mut stack: Vec<_> = reads(roots).into_iter().rev().map(|id| (id, false)).collect();
        while let Some((id, finished)) = stack.pop() {
            if finished {
                order.push(id);
            } else if seen.insert(id) {
                stack.push((id, true));
                let inner = match &self[id].kind {
                    VariableKind::Let(value) if enter(id) => reads([value]),
                    VariableKind::Call(call) if enter(id) => reads(call.expressions()),
                    _ => Vec::new(),
                };
                stack.extend(inner.into_iter().rev().map(|id| (id, false)));
            }
        }
        order
    }

    /// `roots`, the expressions of `calls`, and those of every `let` and call that they need; each once.
    pub fn reachable<'a>(&'a self, roots: impl IntoIterator<Item = &'a Expr>, calls: &[VariableId]) -> Vec<&'a Expr> {
        let mut all: Vec<_> = roots.into_iter().collect();
        all.extend(calls.iter().filter_map(|id| self.call(*id)).flat_map(Call::expressions));
        for id in self.needs(all.clone(), |_| true).into_iter().filter(|id| !calls.contains(id)) {
            match &self[id].kind {
                VariableKind::Let(value) => all.push(value),
                VariableKind::Call(call) => all.extend(call.expressions()),
                _ => {}
            }
        }
        all
    }
}

/// The variables named in expressions, with repeats. The calls of an `each` count as named by it.
fn reads<'a>(roots: impl IntoIterator<Item = &'a Expr>) -> Vec<VariableId> {
    let mut found = Vec::new();
    for root in roots {
        root.visit(&mut |expr| match &expr.kind {
            ExprKind::Variable(id) | ExprKind::Fact(id, _) => found.push(*id),
            ExprKind::Each(each) => found.extend(&each.calls),
            _ => {}
        });
    }
    found
}

words! {
    /// What a tool does to the legacy system.
    pub enum Effect {
        /// Changes nothing.
        Read = "read",
        /// Adds or changes something.
        Write = "write",
        /// Removes or overwrites something; needs `confirm`.
        Destructive = "destructive",
    }
}

words! {
    /// An error that a spec can declare.
    pub enum ErrorCode {
        InvalidInput = "invalid_input",
        Unauthenticated = "unauthenticated",
        Forbidden = "forbidden",
        NotFound = "not_found",
        Rejected = "rejected",
        Conflict = "conflict",
        Unavailable = "unavailable",
        RateLimited = "rate_limited",
        InProgress = "in_progress",
        TooLarge = "too_large",
        UpstreamError = "upstream_error",
    }
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: Text,
    pub title: Option<String>,
    pub description: String,
    pub effect: Effect,
    pub scopes: Vec<Text>,
    /// It has scopes, or it or an upstream that it calls reads `caller`.
    pub needs_caller: bool,
    /// The declared claims that it or its upstreams read.
    pub claims: Vec<VariableId>,
    pub timeout: Duration,
    /// With `idempotency_key` and `cursor`, where Facade adds them.
    pub input: RecordId,
    /// With `replayed` and `unavailable`, where Facade adds them.
    pub output: RecordId,
    pub body: ToolBody,
}

#[derive(Clone, Debug)]
pub enum ToolBody {
    Handler(Box<Handler>),
    /// The `status_tool` of the tool with this index.
    Status {
        of: usize,
    },
}

impl Tool {
    pub fn handler(&self) -> Option<&Handler> {
        match &self.body {
            ToolBody::Handler(handler) => Some(handler),
            ToolBody::Status { .. } => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Handler {
    /// `None` for a read tool.
    pub idempotency: Option<Idempotency>,
    /// The inputs that the spec declares.
    pub inputs: Vec<VariableId>,
    /// Places where an input goes on every call, so that a value unfit for one is refused before any request.
    pub carried: Vec<(VariableId, Carried)>,
    /// In the order written. Calls for each item are in their [`Each`].
    pub calls: Vec<VariableId>,
    pub lets: Vec<VariableId>,
    pub require: Vec<Rule>,
    /// A [`Type::Sent`].
    pub confirm: Option<Expr>,
    pub ensure: Vec<Rule>,
    /// The outputs that the spec declares, in the order of the output record.
    pub outputs: Vec<Output>,
    /// A [`Type::Sent`].
    pub summary: Option<Expr>,
}

impl Handler {
    /// Every expression but those of `calls` and `lets`, which are in their variables.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let rules = self.require.iter().chain(&self.ensure).flat_map(Rule::expressions);
        rules.chain(&self.confirm).chain(self.outputs.iter().map(|output| &output.value)).chain(&self.summary)
    }
}

#[derive(Clone, Debug)]
pub enum Idempotency {
    Natural,
    Journaled { keep: Duration, status_tool: Option<Text> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    Segment,
    Header,
    Xml,
    /// The charset of the upstream with this index.
    Charset(usize),
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: Text,
    pub value: Expr,
    /// The `on_failure: partial` calls that it rests on. With any, its field is optional, whatever `value` is.
    pub partial: Vec<VariableId>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// The condition as written.
    pub text: Text,
    /// A `boolean`; none has been made false.
    pub that: Expr,
    pub error: DeclaredError,
}

impl Rule {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        [&self.that].into_iter().chain(self.error.expressions())
    }
}

#[derive(Clone, Debug)]
pub struct DeclaredError {
    pub code: ErrorCode,
    /// A [`Type::Sent`].
    pub message: Expr,
    pub details: Vec<(Text, Expr)>,
}

impl DeclaredError {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        [&self.message].into_iter().chain(self.details.iter().map(|(_, value)| value))
    }
}
