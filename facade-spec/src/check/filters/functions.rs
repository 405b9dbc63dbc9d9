//! Facts about replies, and the functions that a spec declares.

use super::{Arguments, FUNCTIONS, signatures};
use crate::check::scope::Place;
use crate::check::typed::{Traits, Trust, Typed};
use crate::check::{Attempt, Checker, values};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Call, ExprKind, Fact, Op, VariableId};
use crate::source::{Span, Text};
use crate::syntax::{Form, Invocation, Syntax};
use crate::types::Type;

impl Checker<'_> {
    pub(in crate::check) fn called(&mut self, function: &Invocation, span: Span) -> Attempt {
        if let Some(index) = self.declared.functions.get_index_of(function.name.as_str()) {
            return self.user_function(index, None, function, span);
        }
        let Some(signature) = signatures::find(FUNCTIONS, &function.name) else {
            return Ok(self.unknown("function", &function.name, FUNCTIONS));
        };
        let arguments = Arguments::bind(function, signature.parameters)?;
        let not_a_call =
            || Diagnostic::new(Code::BadArguments, span, format!("`{}` takes the name of a call", function.name));
        let Some(named @ Syntax { form: Form::Name(name), .. }) = arguments.get("call") else {
            return Err(not_a_call());
        };
        let Some(call) = self.call_named(name, not_a_call)? else { return Ok(Typed::invalid(span)) };
        let has_other_reply =
            self.spec.call(call).and_then(Call::recover).is_some_and(|recover| recover.found.is_some());
        if has_other_reply && signature.name != "observed_at" {
            let message = format!("when `recover` finds `{name}` in another reply, its own reply is not known");
            let fault = Diagnostic::new(Code::BadDependency, span, message);
            return Err(
                fault.hint("take the value from the record: give the write `returns`, or read it below the write")
            );
        }
        let (fact, ty) = match signature.name {
            "header" => (
                Fact::Header(crate::check::request::header_name(&arguments.literal("name")?.unwrap_or_default())?),
                Type::String.optional(),
            ),
            "status" => (Fact::Status, Type::Integer),
            _ => (Fact::ObservedAt, Type::DateTime),
        };
        let may_be_skipped = self.spec.call(call).is_some_and(|call| call.when.is_some());
        let narrowed = !ty.is_optional() && self.is_known_present(named);
        let ty = if may_be_skipped { ty.optional() } else { ty };
        let trust = if self.tool.trusts_replies { Trust::default() } else { Trust::FREE };
        let fact = Typed::new(ExprKind::Fact(call, fact), ty, span, Traits { trust, ..Traits::of_reply() });
        Ok(if narrowed { self.required(fact) } else { fact })
    }

    /// The call of that name; or, in a call's own outcomes, `poll` and `pages`, the `body` that they are looking at.
    /// `None` if the name has an error of its own.
    fn call_named(&mut self, name: &Text, not_a_call: impl Fn() -> Diagnostic) -> Attempt<Option<VariableId>> {
        if let Some(body) = self.scope.view.body.filter(|_| self.scope.view.place != Place::Message)
            && self.bodies.calls.get(&body).is_some_and(|call| ["body", call.as_str()].contains(&name.as_str()))
        {
            return Ok(Some(body));
        }
        let value = self.name(name)?;
        let mut call = None;
        value.expr.visit(&mut |expr| {
            if let ExprKind::Variable(id) = expr.kind {
                call = call.or(Some(id).filter(|id| self.spec.call(*id).is_some()))
            }
        });
        if call.is_none() && !value.is_invalid() { Err(not_a_call()) } else { Ok(call) }
    }

    /// As a filter, the function has `subject` as its first argument.
    pub(super) fn user_function(
        &mut self,
        index: usize,
        subject: Option<Typed>,
        call: &Invocation,
        span: Span,
    ) -> Attempt {
        let function = self.spec.functions[index].clone();
        if function.returns.ty.is_invalid() {
            return Ok(Typed::invalid(span));
        }
        if subject.is_some() && function.args.is_empty() {
            return Err(Diagnostic::new(
                Code::BadArguments,
                call.name.span,
                format!("`{}` takes no argument", call.name),
            ));
        }
        let written = &function.args[usize::from(subject.is_some())..];
        let spelled = |field: &crate::types::Field| {
            let may_be_left_out = field.declared.ty.is_optional() || field.declared.default.is_some();
            format!("{}{}", field.name, if may_be_left_out { "?" } else { "" })
        };
        let parameters: Vec<_> = written.iter().map(spelled).collect();
        let arguments = Arguments::bind(call, &parameters.iter().map(String::as_str).collect::<Vec<_>>())?;
        let given: Vec<_> = subject
            .into_iter()
            .map(Some)
            .chain(written.iter().map(|field| self.argument(&arguments, &field.name)))
            .collect();

        // None spreads through the arguments that do not take it.
        let (mut spreading, mut taking_none) = (Vec::new(), Vec::new());
        for (value, field) in given.into_iter().zip(&function.args) {
            let ty = &field.declared.ty;
            let value = value.unwrap_or_else(|| {
                values::literal(
                    &self.spec.types,
                    field.declared.default.as_ref().unwrap_or(&serde_json::Value::Null),
                    ty,
                    span,
                )
            });
            let value = if ty.is_optional() { self.coerce(value, ty)? } else { self.coerce_present(value, ty)? };
            let value = self.enforce(value, &crate::types::Declared { default: None, ..field.declared.clone() })?;
            if ty.is_optional() { taking_none.push(value) } else { spreading.push(value) }
        }
        self.spread(spreading, span, |this, present| {
            let (mut present, mut taking_none) = (present.into_iter(), taking_none.into_iter());
            let operands: Vec<_> = function
                .args
                .iter()
                .filter_map(|field| if field.declared.ty.is_optional() { taking_none.next() } else { present.next() })
                .collect();
            // What a function returns is checked as a reply is: the arguments are not to blame for it.
            let traits = Traits { trust: Trust::of_declared(&function.returns), ..Traits::of_reply() };
            let kind = ExprKind::Function(index, operands.into_iter().map(|operand| operand.expr).collect());
            let result =
                this.enforce(Typed::new(kind, function.returns.ty.clone(), span, traits), &function.returns)?;
            if *result.ty().present() != Type::Number {
                return Ok(result);
            }
            // Every number is finite.
            this.spread_one(result, span, |this, number| {
                Ok(this.fallible(Op::Within(Default::default()), vec![number], Type::Number, span))
            })
        })
    }
}
