//! Templates that are text: the author's own, with values, branches and loops in it.

use super::expr::IfNone;
use super::scope::Binding;
use super::sent::Slot;
use super::surroundings::Surroundings;
use super::typed::{Traits, Trust, Typed};
use super::{Attempt, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Comparison, ExprKind, Op, Part, VariableKind};
use crate::source::{Span, Text};
use crate::syntax::{self, Loop, Piece, Syntax};
use crate::types::Type;

/// What has stood in one sent value, or in one segment of a path, so far.
#[derive(Default)]
struct Run {
    trust: Trust,
    free_at: Option<Span>,
    surroundings: Surroundings,
}

impl Checker<'_> {
    pub(super) fn pieces(&mut self, written: &Text) -> Option<Vec<Piece>> {
        self.reported(syntax::template(self.sources, written))
    }

    /// A [`Type::Sent`].
    pub(super) fn text_template(&mut self, written: &Text, slot: Slot) -> Typed {
        match self.pieces(written) {
            Some(pieces) => self.text_of(&pieces, slot, written.span),
            None => Typed::invalid(written.span),
        }
    }

    pub(super) fn text_of(&mut self, pieces: &[Piece], slot: Slot, span: Span) -> Typed {
        let mut run = Run::default();
        let text = self.parts(pieces, slot, &mut run, span);
        self.end_run(run, slot);
        text
    }

    fn end_run(&mut self, run: Run, slot: Slot) {
        if let Some(span) = run.free_at.filter(|_| run.trust.mixed && !matches!(slot, Slot::Xml | Slot::Words)) {
            self.report(unquoted(span));
        }
    }

    fn parts(&mut self, pieces: &[Piece], slot: Slot, run: &mut Run, span: Span) -> Typed {
        let (mut parts, mut values) = (Vec::new(), Vec::new());
        for (position, piece) in pieces.iter().enumerate() {
            let value = match piece {
                Piece::Text(text) => {
                    self.own_text(text, slot, run);
                    parts.push(Part::Text(if slot == Slot::Path {
                        super::request::encoded_path(text)
                    } else {
                        text.clone()
                    }));
                    continue;
                }
                Piece::Value(syntax) => {
                    let value = self.value_in_text(syntax, slot, run);
                    self.deliver(
                        value,
                        if slot == Slot::Path && is_whole_segment(pieces, position) { Slot::Segment } else { slot },
                    )
                }
                Piece::If(test, yes, no) => {
                    let condition = self.test_of(test, IfNone::Refused);
                    let [yes, no] = [(yes, true), (no, false)].map(|(branch, outcome)| {
                        self.guarded(self.facts(test, outcome), |this| this.parts(branch, slot, run, span))
                    });
                    Typed::choice(condition, yes, no, test.span)
                }
                Piece::For(each) => {
                    let attempt = self.text_loop(each, slot, run, span);
                    self.settled(attempt, span)
                }
            };
            parts.push(Part::Value(value.expr.clone()));
            values.push(value);
        }
        Typed::new(
            ExprKind::Template(parts),
            Type::Sent,
            span,
            Traits { trust: Trust::default(), ..Traits::of(&values) },
        )
    }

    fn own_text(&mut self, text: &str, slot: Slot, run: &mut Run) {
        for (position, stretch) in text.split(|c| c == '/' && slot == Slot::Path).enumerate() {
            if position > 0 {
                self.end_run(std::mem::take(run), slot);
            }
            run.trust = run.trust.beside(Trust::of_own(stretch));
            run.surroundings.pass(stretch, slot);
        }
    }

    fn value_in_text(&mut self, syntax: &Syntax, slot: Slot, run: &mut Run) -> Typed {
        let value = self.sent_expr(syntax, slot);
        let (span, ty) = (syntax.span, value.ty());
        run.trust = run.trust.beside(value.traits.trust);
        run.free_at = run.free_at.or(value.traits.trust.free.then_some(span));
        self.diagnostics.extend(run.surroundings.admit(&value, slot));
        let is_said = slot == Slot::Words && matches!(ty, Type::List(item) if item.is_plain());
        let fault = match ty {
            _ if value.is_invalid() || ty.is_plain() || *ty == Type::Sent || is_said => return value,
            Type::Optional(_) if slot == Slot::Path => {
                Diagnostic::new(Code::MayBeNone, span, "a value in a path may not be none")
                    .hint("add `| required`, or guard the call with `when: ... is not none`")
            }
            Type::Optional(_) => Diagnostic::new(Code::MayBeNone, span, "this may be none, which text cannot hold")
                .hint("add `| default('...')`, or put it inside `{% if ... is not none %}`"),
            Type::List(_) => {
                self.mismatch(&value, "a plain value").hint("make a list text with `| join(',')` or `{% for %}`")
            }
            _ => self.mismatch(&value, "a plain value").hint("name one of its fields"),
        };
        self.settled(Err(fault), span)
    }

    fn text_loop(&mut self, each: &Loop, slot: Slot, run: &mut Run, span: Span) -> Attempt {
        let mut list = self.expr(&each.list);
        if list.ty().is_optional() {
            let fault = Diagnostic::new(Code::MayBeNone, list.span(), "this list may be none, which text cannot hold");
            return Err(fault.hint("add `| default([])` or `| required`"));
        }
        let name = if let [name] = each.names.as_slice() { name.as_str() } else { "entry" };
        let mut facts = Vec::new();
        if let Some(keep) = &each.keep {
            let item = self.item_of(&list, name)?;
            let test = self.with_loop_names(each, self.read(item, span), |this| {
                facts = this.facts(keep, true);
                this.test_of(keep, IfNone::Refused)
            })?;
            list = Self::each(list, item, Some(test), None, span);
        }
        let all = self.local(&list, list.ty().clone(), "items");
        let item = self.item_of(&list, name)?;
        let counters = ["position", "count"]
            .map(|name| self.variable(Text::new(name, span), Type::Integer, VariableKind::Local, Traits::default()));
        let body = self.with_loop_names(each, self.read(item, span), |this| {
            for (name, counter) in ["loop.index0", "loop.length"].into_iter().zip(counters) {
                this.traits[counter.0] = this.traits[item.0].clone();
                this.declare(&Text::new(name, span), Binding::Ready(counter));
            }
            this.guarded(facts, |this| this.parts(&each.body, slot, run, span))
        })?;
        let counts = body.expr.any(&|expr| matches!(expr.kind, ExprKind::Variable(id) if counters.contains(&id)));
        let source = if each.otherwise.is_empty() { list.clone() } else { self.read(all, span) };
        let mut texts = Self::each(source, item, None, Some(body), span);
        if let ExprKind::Each(each) = &mut texts.expr.kind {
            each.counters = counts.then_some(counters);
        }
        let text = texts.then(Op::Concatenate, Type::Sent);
        if each.otherwise.is_empty() {
            return Ok(text);
        }
        let length = self.read(all, span).then(Op::Length, Type::Integer);
        let is_empty = self.compare(Comparison::Equal, [length, Typed::integer(0, span)], span)?;
        let otherwise = self.guarded(Vec::new(), |this| this.parts(&each.otherwise, slot, run, span));
        Ok(Typed::bind(all, list, Typed::choice(is_empty, otherwise, text, span)))
    }

    /// Runs `inside` with the item under the loop's name, or with its key and its value under the two names.
    fn with_loop_names(&mut self, each: &Loop, item: Typed, inside: impl FnOnce(&mut Self) -> Typed) -> Attempt {
        let mut bound = Vec::new();
        let variables = match (&item.expr.kind, each.names.len()) {
            (ExprKind::Variable(id), 1) => vec![*id],
            _ => {
                for (name, field) in each.names.iter().zip(["key", "value"]) {
                    let value = self.field(item.clone(), &Text::new(field, name.span), name.span)?;
                    bound.push((
                        self.variable(name.clone(), value.ty().clone(), VariableKind::Local, value.traits.clone()),
                        value,
                    ));
                }
                bound.iter().map(|(id, _)| *id).collect()
            }
        };
        let body = self.framed(None, |this| {
            for (name, id) in each.names.iter().zip(variables) {
                this.declare(name, Binding::Ready(id));
            }
            inside(this)
        });
        Ok(bound.into_iter().fold(body, |body, (id, value)| Typed::bind(id, value, body)))
    }

    /// `loop.first` and its kin.
    pub(super) fn loop_field(&mut self, field: &Text, span: Span) -> Attempt {
        let position = self.name(&Text::new("loop.index0", span))?;
        let length = self.name(&Text::new("loop.length", span))?;
        let index = self.arithmetic(Builtin::Add, [position.clone(), Typed::integer(1, span)], span)?;
        match field.as_str() {
            "index0" => Ok(position),
            "index" => Ok(index),
            "length" => Ok(length),
            "first" => self.compare(Comparison::Equal, [position, Typed::integer(0, span)], span),
            "last" => self.compare(Comparison::Equal, [index, length], span),
            _ => Err(Diagnostic::new(Code::UnknownField, field.span, format!("`loop` has no field `{field}`"))
                .suggest(field, ["index", "index0", "length", "first", "last"])),
        }
    }
}

fn is_whole_segment(pieces: &[Piece], position: usize) -> bool {
    let before = position.checked_sub(1).map(|before| &pieces[before]);
    matches!(before, Some(Piece::Text(text)) if text.ends_with('/'))
        && pieces.get(position + 1).is_none_or(|after| matches!(after, Piece::Text(text) if text.starts_with('/')))
}

pub fn unquoted(span: Span) -> Diagnostic {
    Diagnostic::new(Code::UnquotedText, span, "this free text stands beside other text, so it could rewrite a query")
        .hint(
            "add `| quote('odata')` (or `sql`, `json`, `lucene`), which adds the quotes, or give its type a `pattern`",
        )
        .hint("if the upstream takes the whole value as plain text, add `| verbatim`")
}
