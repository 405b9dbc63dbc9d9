//! Values on their way into a request: whole values, and the trees of `query`, `json` and `form`.

use super::operators::chained;
use super::scope::Binding;
use super::template::unquoted;
use super::typed::{Traits, Trust, Typed};
use super::{Attempt, Checker};
use crate::ast::EachItem;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Carried, Expr, ExprKind, Literal, Op, VariableKind};
use crate::section::{FromNode, TextOr};
use crate::source::{Span, Text};
use crate::syntax::{Piece, Syntax};
use crate::types::{RecordKind, Type};
use crate::yaml::{Node, Value};

/// Where a template goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Path,
    /// A value that is a whole segment of a path.
    Segment,
    /// Also a form.
    Query,
    Header,
    /// Also the parameters of XML-RPC.
    Json,
    Text,
    Xml,
    /// A message, a question or a summary, which only people and agents read.
    Words,
}

impl Checker<'_> {
    pub(super) fn tree(&mut self, node: &Node, slot: Slot) -> Typed {
        let span = node.span;
        let literal = |literal, ty| Typed::literal(literal, ty, span);
        match &node.value {
            Value::Scalar { .. } if node.is_null() && slot == Slot::Json => literal(Literal::Null, Type::Sent),
            Value::Scalar { .. } => match (node.as_bool(), node.as_number()) {
                (Some(boolean), _) if slot == Slot::Json => Typed::boolean(boolean, span),
                (_, Some(digits)) if slot == Slot::Json => literal(Literal::Digits(digits.to_owned()), Type::Sent),
                _ => {
                    Text::from_node(node, self.diagnostics).map_or(Typed::invalid(span), |text| self.sent(&text, slot))
                }
            },
            Value::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.tree(item, slot)).collect();
                if slot == Slot::Json {
                    self.refuse_gaps(&items, false);
                }
                let traits = Traits::of(&items);
                Typed::new(ExprKind::List(items.into_iter().map(|item| item.expr).collect()), Type::Sent, span, traits)
            }
            Value::Map(entries)
                if entries.iter().any(|(key, _)| ["$each", "$as", "$value"].contains(&key.as_str())) =>
            {
                let attempt = EachItem::from_node(node, self.diagnostics).map(|each| self.each_item(&each, slot, span));
                self.settled(attempt.unwrap_or(Ok(Typed::invalid(span))), span)
            }
            Value::Map(_) if slot == Slot::Header => {
                TextOr::<Text>::from_node(node, self.diagnostics);
                Typed::invalid(span)
            }
            Value::Map(entries) => {
                let values: Vec<_> = entries.iter().map(|(_, value)| self.tree(value, slot)).collect();
                let traits = Traits::of(&values);
                let fields = entries.iter().zip(values).map(|((key, _), value)| (self.sent_key(key), value.expr));
                Typed::new(ExprKind::Object(fields.collect()), Type::Sent, span, traits)
            }
        }
    }

    pub(super) fn sent_key(&mut self, key: &Text) -> Text {
        if key.contains("{{") {
            self.report(
                Diagnostic::new(Code::BadSyntax, key.span, "a key cannot be a template")
                    .hint("send a `map<T>` as the whole value"),
            );
        }
        key.clone()
    }

    /// An item that is left out moves those after it. That matters if the list is one of `parameters`, or if a
    /// later item is always there, which shows that the items are no mere set of options.
    pub(super) fn refuse_gaps(&mut self, items: &[Typed], parameters: bool) {
        let may_be_left_out = |item: &Typed| item.expr.carried_value().ty.is_optional();
        let last_placed = items.iter().rposition(|item| parameters || !may_be_left_out(item)).unwrap_or_default();
        if let Some(gap) = items[..last_placed].iter().find(|item| may_be_left_out(item) && !item.traits.may_be_omitted)
        {
            let fault = Diagnostic::new(
                Code::MayBeNone,
                gap.span(),
                "this item may be none, and leaving it out would move the next ones",
            );
            self.report(fault.hint("add `| default(x)`, or `| or_omit` if their positions do not matter"));
        }
    }

    fn each_item(&mut self, each: &EachItem, slot: Slot, span: Span) -> Attempt {
        let list = match self.pieces(&each.each).as_deref() {
            Some([Piece::Value(list)]) => self.expr(list),
            Some(_) => self.expression(&each.each),
            None => return Ok(Typed::invalid(span)),
        };
        self.refuse_lost(&list)?;
        let name = each.item.clone().unwrap_or(Text::new("item", span));
        let item = self.item_of(&list, &name)?;
        let value = self.framed(None, |this| {
            this.declare(&name, Binding::Ready(item));
            this.guarded(Vec::new(), |this| this.tree(&each.value, slot))
        });
        Ok(or_null(Self::each(list, item, None, Some(value), span)))
    }

    /// A template that keeps the type of its value if it is one `{{ }}`, and is text otherwise.
    pub(super) fn sent(&mut self, written: &Text, slot: Slot) -> Typed {
        let Some(pieces) = self.pieces(written) else { return Typed::invalid(written.span) };
        // A YAML block ends in a line break that is no part of a lone value.
        let ([Piece::Value(syntax)] | [Piece::Value(syntax), Piece::Text(_)]) = pieces.as_slice() else {
            return self.text_of(&pieces, slot, written.span);
        };
        if !written.trim_end_matches('\n').ends_with("}}")
            || matches!(&pieces[1..], [Piece::Text(rest)] if rest != "\n")
        {
            return self.text_of(&pieces, slot, written.span);
        }
        let value = self.sent_expr(syntax, slot);
        let attempt = self.whole_value(value, slot);
        self.settled(attempt, written.span)
    }

    fn whole_value(&mut self, value: Typed, slot: Slot) -> Attempt {
        if value.is_invalid() {
            return Ok(value);
        }
        self.refuse_lost(&value)?;
        if value.traits.trust.mixed {
            return Err(unquoted(value.span()));
        }
        let mut ty = value.ty().present();
        while let Type::List(item) | Type::Map(item) = ty {
            if item.is_optional() {
                let fault = Diagnostic::new(Code::MayBeNone, value.span(), "an item of this may be none");
                return Err(fault.hint("drop those with `| reject('none')`, or refuse them with `| map('required')`"));
            }
            if slot == Slot::Text || slot == Slot::Header && matches!(ty, Type::Map(_)) {
                return Err(self.mismatch(&value, "a plain value"));
            }
            ty = item;
        }
        match ty {
            Type::Record(id) if self.spec.types[*id].kind != RecordKind::Plain => {
                let fault = Diagnostic::new(
                    Code::WholeRecord,
                    value.span(),
                    format!("the whole of {} cannot be sent", self.show(ty)),
                );
                Err(fault.hint("name its fields; for a list, use `{ $each, $as, $value }`"))
            }
            Type::Record(_) if matches!(slot, Slot::Text | Slot::Header) => Err(self.mismatch(&value, "a plain value")),
            Type::Opaque => Err(self.mismatch(&value, "a value with a type")),
            _ => Ok(or_null(self.deliver(value, slot))),
        }
    }

    fn refuse_lost(&self, value: &Typed) -> Attempt<()> {
        if !value.traits.may_be_lost {
            return Ok(());
        }
        Err(Diagnostic::new(
            Code::MayBeNone,
            value.span(),
            "this may be none, and a request without it may mean something else",
        )
        .hint("add `| required` to fail then, `| default(x)`, or `| or_omit` to send the request without it"))
    }

    /// An expression in a request. There, `~` and `join` spell their parts as the upstream does.
    pub(super) fn sent_expr(&mut self, syntax: &Syntax, slot: Slot) -> Typed {
        let (parts, span) = (chained(syntax), syntax.span);
        if slot == Slot::Words {
            return self.expr(syntax);
        }
        if parts.len() > 1 {
            let parts = parts.into_iter().map(|part| self.expr(part)).collect();
            let attempt = self.spread(parts, span, |this, parts| this.joined(parts, span));
            return self.settled(attempt, span);
        }
        let Typed { mut expr, mut traits } = self.expr(syntax);
        if let Some(is_one_mark) = delimit(&mut expr)
            && is_one_mark
        {
            // The runtime refuses an item that holds the separator.
            traits.trust = Trust { mixed: traits.trust.mixed && self.items_are_mixed(syntax), ..traits.trust };
        }
        Typed { expr, traits }
    }

    fn items_are_mixed(&mut self, join: &Syntax) -> bool {
        match &join.form {
            crate::syntax::Form::Filter(list, filter) if filter.name.as_str() == "join" => {
                self.expr(list).traits.trust.mixed
            }
            crate::syntax::Form::Filter(inner, _) => self.items_are_mixed(inner),
            _ => true,
        }
    }

    /// Sees to it that text from an argument which its place cannot carry is `invalid_input`.
    pub(super) fn deliver(&mut self, value: Typed, slot: Slot) -> Typed {
        let is_text = matches!(value.ty().innermost(), Type::String | Type::Sent | Type::Record(_))
            || matches!(value.ty().present(), Type::Map(_));
        let Some(names) = self.blamed_inputs(&value.traits).filter(|_| is_text && slot != Slot::Words) else {
            return value;
        };
        let charset = self
            .tool
            .upstream
            .filter(|index| self.spec.upstreams[*index].dialect.charset.is_some())
            .map(Carried::Charset);
        let own = match slot {
            Slot::Segment => Some(Carried::Segment),
            Slot::Header => Some(Carried::Header),
            Slot::Xml => Some(Carried::Xml),
            _ => None,
        };
        if let ExprKind::Variable(input) = value.expr.kind
            && matches!(self.spec[input].kind, VariableKind::Input)
            && *value.ty().present() == Type::String
            && !self.scope.view.conditional
        {
            self.tool.carried.extend(own.into_iter().chain(charset).map(|place| (input, place)));
            if !matches!(slot, Slot::Path | Slot::Json) {
                return value;
            }
        }
        let null_tests = value.traits.null_tests.clone();
        let mut marked = value.then(Op::Argument(names), Type::Sent);
        marked.traits.null_tests = null_tests;
        marked
    }
}

/// Sends null where the value is none because a `nullable` input is null.
fn or_null(mut value: Typed) -> Typed {
    let span = value.span();
    std::mem::take(&mut value.traits.null_tests).into_iter().fold(value, |value, test| {
        let value = if *value.ty() == Type::Sent { value } else { value.then(Op::Send, Type::Sent) };
        Typed::choice(
            Typed { expr: test, traits: Traits::default() },
            Typed::literal(Literal::Null, Type::Sent, span),
            value,
            span,
        )
    })
}

/// Turns a `join` with a written separator into a sent list, and says whether that is one punctuation mark.
fn delimit(expr: &mut Expr) -> Option<bool> {
    match &mut expr.kind {
        ExprKind::Spread(_, body) => delimit(body).inspect(|_| expr.ty = Type::Sent.optional()),
        ExprKind::Op(op @ Op::Builtin(Builtin::Join), operands, _) => {
            let ExprKind::Literal(Literal::Text(separator)) = operands[1].kind.clone() else { return None };
            let is_one_mark = matches!(separator.as_str(), "," | ";" | "|");
            let holds_text = *operands[0].ty.innermost() == Type::String;
            if separator.is_empty() || holds_text && !is_one_mark {
                return None;
            }
            operands.pop();
            (*op, expr.ty) = (Op::Delimited(separator), Type::Sent);
            Some(is_one_mark)
        }
        _ => None,
    }
}
