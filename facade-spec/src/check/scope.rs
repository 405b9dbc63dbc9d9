//! Which names an expression sees. A `let` or a call is checked when it is first read, so order does not matter.

use std::sync::Arc;

use indexmap::IndexMap;

use super::typed::{Traits, Trust, Typed};
use super::{Attempt, Checker};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Ambient, EnvVariable, ExprKind, VariableId, VariableKind};
use crate::section::{Named, entries};
use crate::source::{Span, Text};
use crate::types::Type;

pub const RESERVED: [&str; 6] = ["caller", "now", "today", "intent", "env", "body"];

#[derive(Default)]
pub struct Scope<'a> {
    frames: Vec<Frame<'a>>,
    pub view: View,
}

/// What differs from one expression to the next, under the same frames.
#[derive(Clone, Default)]
pub struct View {
    pub place: Place,
    pub body: Option<VariableId>,
    /// The keys of values that are known not to be none.
    pub facts: Vec<String>,
    /// It may not be evaluated on every call of the tool.
    pub conditional: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Tool,
    Message,
    Summary,
    /// An upstream's setting that is read once, at start-up.
    FixedSetting,
    /// An upstream's setting that goes into each request.
    Setting,
}

#[derive(Default)]
struct Frame<'a> {
    names: IndexMap<Arc<str>, (Span, Binding<'a>)>,
    /// The item, in an `each`.
    owner: Option<VariableId>,
    /// The facts that hold for the frame's own `let`s and calls.
    facts: Vec<String>,
    /// The `body` that its `let`s see, in the `details` of an outcome.
    body: Option<VariableId>,
    /// Some of its names could not be read.
    incomplete: bool,
}

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Ready(VariableId),
    Let(&'a Text),
    Call(&'a ast::Call),
    Checking,
    Broken,
}

impl Scope<'_> {
    pub fn owner(&self) -> Option<VariableId> {
        self.frames.iter().rev().find_map(|frame| frame.owner)
    }

    pub fn knows(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.names.contains_key(name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().rev().flat_map(|frame| frame.names.keys()).map(|name| &**name)
    }

    /// From here on, these hold in the innermost frame.
    pub fn learn(&mut self, facts: Vec<String>) {
        self.view.facts.extend(facts);
        if let Some(frame) = self.frames.last_mut() {
            frame.facts.clone_from(&self.view.facts);
        }
    }

    pub fn mark_incomplete(&mut self, incomplete: bool) {
        if let Some(frame) = self.frames.last_mut() {
            frame.incomplete |= incomplete;
        }
    }
}

impl<'a> Checker<'a> {
    /// Runs `inside` with a view that `change` makes from the present one.
    pub(super) fn viewing<T>(&mut self, change: impl FnOnce(&mut View), inside: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.scope.view.clone();
        change(&mut self.scope.view);
        let result = inside(self);
        self.scope.view = before;
        result
    }

    /// Runs `inside` where a test has established `facts`.
    pub(super) fn guarded<T>(&mut self, facts: Vec<String>, inside: impl FnOnce(&mut Self) -> T) -> T {
        let guard = |view: &mut View| {
            view.facts.extend(facts);
            view.conditional = true;
        };
        self.viewing(guard, inside)
    }

    /// Runs `inside` with a new frame, whose names may hide those outside it.
    pub(super) fn framed<T>(&mut self, owner: Option<VariableId>, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.frames.push(Frame {
            owner,
            facts: self.scope.view.facts.clone(),
            body: self.scope.view.body,
            ..Frame::default()
        });
        let result = self.viewing(|view| view.conditional |= owner.is_some(), inside);
        self.scope.frames.pop();
        result
    }

    /// Runs `inside` where no name of the present scope is seen.
    pub(super) fn apart<T>(&mut self, place: Place, inside: impl FnOnce(&mut Self) -> T) -> T {
        let fresh =
            Scope { frames: vec![Frame::default()], view: View { place, conditional: true, ..View::default() } };
        let before = std::mem::replace(&mut self.scope, fresh);
        let result = inside(self);
        self.scope = before;
        result
    }

    pub(super) fn declare(&mut self, name: &Text, binding: Binding<'a>) {
        if RESERVED.contains(&name.as_str()) && self.scope.view.place != Place::Summary {
            let fault = Diagnostic::new(Code::ReservedName, name.span, format!("the name `{name}` is taken by Facade"));
            self.report(fault.hint("choose another; the key that is sent upstream may still be spelled so"));
        }
        let Some(frame) = self.scope.frames.last_mut() else { return };
        match frame.names.get(&name.text) {
            Some((first, _)) => self.diagnostics.push(
                Diagnostic::new(Code::RepeatedName, name.span, format!("`{name}` is declared twice"))
                    .related(*first, "first declared here")
                    .hint("inputs, calls and `let` share one set of names"),
            ),
            None => drop(frame.names.insert(name.text.clone(), (name.span, binding))),
        }
    }

    pub(super) fn declare_work(&mut self, calls: &'a Option<Named<ast::Call>>, lets: &'a Option<Named<Text>>) {
        for (name, call) in entries(calls) {
            self.declare(name, call.as_ref().map_or(Binding::Broken, Binding::Call));
        }
        for (name, value) in entries(lets) {
            self.declare(name, value.as_ref().map_or(Binding::Broken, Binding::Let));
        }
    }

    /// The variables of some of the innermost frame's names, in the order written.
    pub(super) fn demand_all<T>(&mut self, named: &Option<Named<T>>) -> Vec<VariableId> {
        let innermost = self.scope.frames.len() - 1;
        entries(named).iter().filter_map(|(name, _)| self.demand(innermost, name)).collect()
    }

    fn demand(&mut self, level: usize, name: &Text) -> Option<VariableId> {
        let (declared_at, binding) = *self.scope.frames[level].names.get(&name.text)?;
        let declared = Text::new(name.text.clone(), declared_at);
        let check: &dyn Fn(&mut Self) -> VariableId = match binding {
            Binding::Ready(id) => return Some(id),
            Binding::Broken => return None,
            Binding::Checking => {
                let fault = Diagnostic::new(Code::Cycle, name.span, format!("`{name}` needs its own value"));
                self.report(fault.related(declared_at, "declared here"));
                return None;
            }
            Binding::Let(value) => &move |this| this.named_value(declared.clone(), value),
            Binding::Call(call) => &move |this| this.call(declared.clone(), call),
        };
        self.scope.frames[level].names[&name.text].1 = Binding::Checking;
        let inner = self.scope.frames.split_off(level + 1);
        let Frame { facts, body, .. } = &self.scope.frames[level];
        let own = View { facts: facts.clone(), body: *body, conditional: level > 0, place: Place::Tool };
        let id = self.viewing(|view| *view = own, check);
        self.scope.frames[level].names[&name.text].1 = Binding::Ready(id);
        self.scope.frames.extend(inner);
        Some(id)
    }

    fn named_value(&mut self, name: Text, written: &Text) -> VariableId {
        let value = self.expression(written);
        let Typed { expr, traits } = self.infer_enum(value, &name);
        self.variable(name, expr.ty.clone(), VariableKind::Let(expr), traits)
    }

    /// What a name stands for, wherever it was declared. Two names with one identity have one value.
    pub(super) fn identity(&self, name: &str) -> String {
        match self.scope.find(name) {
            Some(level) => format!("{name}@{}", self.scope.frames[level].names[name].0.start),
            None if name == "body" => format!("body@{:?}", self.scope.view.body),
            None => name.to_owned(),
        }
    }

    /// The names in scope, innermost first, each with its variable unless that is broken or still being checked.
    pub(super) fn visible_names(&mut self) -> Vec<(Text, Option<VariableId>)> {
        let names: Vec<_> = (self.scope.frames.iter().enumerate().rev())
            .flat_map(|(level, frame)| {
                frame.names.iter().map(move |(name, &(span, binding))| (level, name, span, binding))
            })
            .filter(|(_, name, _, binding)| !matches!(binding, Binding::Checking) && !name.starts_with("loop."))
            .map(|(level, name, span, _)| (level, Text::new(name.clone(), span)))
            .collect();
        names.into_iter().map(|(level, name)| (name.clone(), self.demand(level, &name))).collect()
    }

    pub(super) fn name(&mut self, name: &Text) -> Attempt {
        self.offer_names(name);
        let span = name.span;
        let Some(level) = self.scope.find(name) else { return self.ambient(name) };
        let visible = match self.scope.frames[level].names[&name.text].1 {
            Binding::Ready(id) => {
                self.traits[id.0].inputs.len() == 1
                    && !self.traits[id.0].from_reply
                    && matches!(self.spec[id].kind, VariableKind::Input | VariableKind::Local)
            }
            Binding::Broken => true,
            Binding::Let(_) | Binding::Call(_) | Binding::Checking => false,
        };
        if self.scope.view.place == Place::Message && !visible {
            return Err(hidden_from_messages(name));
        }
        let Some(id) = self.demand(level, name) else { return Ok(Typed::invalid(span)) };
        match self.declarations.get(&id).cloned() {
            Some(declared) if !matches!(self.spec[id].kind, VariableKind::Input) => {
                self.enforce(self.read(id, span), &declared)
            }
            _ => Ok(self.read(id, span)),
        }
    }

    fn ambient(&mut self, name: &Text) -> Attempt {
        let (span, place) = (name.span, self.scope.view.place);
        let ambient = |ambient, ty| Ok(Typed::new(ExprKind::Ambient(ambient), ty, span, Traits::default()));
        let out_of_scope = |message: &str| Err(Diagnostic::new(Code::OutOfScope, span, message));
        match name.as_str() {
            known if place == Place::Message && known != "caller" && RESERVED.contains(&known) => {
                Err(hidden_from_messages(name))
            }
            "now" | "today" if place == Place::FixedSetting => out_of_scope("this setting is read once, at start-up"),
            "now" if place != Place::Summary => ambient(Ambient::Now, Type::DateTime),
            "today" if place != Place::Summary => ambient(Ambient::Today, Type::Date),
            "intent" if place == Place::Tool && self.tool.has_intent => ambient(Ambient::Intent, Type::String),
            "intent" => out_of_scope("`intent` exists only in a write tool whose idempotency is not `natural`"),
            "body" if place != Place::Summary => match self.scope.view.body {
                Some(body) => Ok(self.read(body, span)),
                None => out_of_scope("`body` exists only in `outcomes`, `poll`, `pages` and `found`"),
            },
            "caller" | "env" if place != Place::Summary => out_of_scope(&format!("name a field of `{name}`")),
            _ if self.scope.frames.iter().any(|frame| frame.incomplete) => Ok(Typed::invalid(span)),
            _ => {
                let message = match place {
                    Place::Summary => format!("a summary sees only the output, which has no `{name}`"),
                    _ => format!("unknown name `{name}`"),
                };
                let fault = Diagnostic::new(Code::UnknownName, span, message);
                let dashed = self.scope.names().find(|known| known.split([' ', '-']).any(|word| word == name.as_str()));
                Err(match (name.as_str(), dashed) {
                    ("null" | "nil", _) => fault.hint("write `none`"),
                    (_, Some(known)) => {
                        fault.hint(format!("a name with a space or a dash is read as `input['{known}']`"))
                    }
                    _ => fault.suggest(name, self.scope.names()),
                })
            }
        }
    }

    pub(super) fn claim(&mut self, name: &Text, span: Span) -> Attempt {
        self.offer_claims(name);
        let ambient =
            |ambient, ty| Ok(Typed::new(ExprKind::Ambient(ambient), ty, span, Traits::default()).trusted(Trust::FREE));
        match (self.scope.view.place, name.as_str(), self.claims.get(&name.text)) {
            (Place::Summary, ..) => {
                Err(Diagnostic::new(Code::OutOfScope, span, "a summary sees only the output, not `caller`"))
            }
            (Place::FixedSetting, ..) => Err(Diagnostic::new(
                Code::OutOfScope,
                span,
                "this setting is read at start-up, so it cannot read `caller`",
            )),
            (_, "id", _) => ambient(Ambient::CallerId, Type::String),
            (_, "scopes", _) => ambient(Ambient::CallerScopes, Type::String.list()),
            (_, _, Some(&id)) => self.enforce(self.read(id, span), &self.declarations[&id].clone()),
            (_, _, None) => {
                Err(Diagnostic::new(Code::UnknownName, name.span, format!("the claim `{name}` is not declared"))
                    .suggest(name, ["id", "scopes"].into_iter().chain(self.claims.keys().map(|name| &**name)))
                    .hint(format!("declare it at the top of the spec, such as `caller: {{ {name}: string }}`")))
            }
        }
    }

    /// `env.NAME`. The server starts without it only if every use is `optional`.
    pub(super) fn environment(&mut self, name: &Text, optional: bool, span: Span) -> Attempt {
        if !matches!(self.scope.view.place, Place::Setting | Place::FixedSetting) {
            let fault = Diagnostic::new(Code::OutOfScope, span, "`env` can be read only in an upstream's settings");
            return Err(fault.hint("that keeps secrets out of results"));
        }
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(Diagnostic::new(Code::BadValue, name.span, "no environment variable can have this name"));
        }
        match self.spec.env.iter_mut().find(|known| known.name == name.as_str()) {
            Some(known) => known.required |= !optional,
            None => self.spec.env.push(EnvVariable { name: name.to_string(), required: !optional }),
        }
        let ty = if optional { Type::String.optional() } else { Type::String };
        Ok(Typed::new(ExprKind::Ambient(Ambient::Env(name.to_string())), ty, span, Traits::default()).losable())
    }
}

fn hidden_from_messages(name: &Text) -> Diagnostic {
    Diagnostic::new(Code::OutOfScope, name.span, format!("a message sees only inputs and `caller`, not `{name}`"))
        .hint("pass on other values as `details`")
}
