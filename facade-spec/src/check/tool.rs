//! One tool, and the status tool that it may add.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::call::is_write;
use super::scope::{Binding, Place};
use super::sent::Slot;
use super::typed::{Traits, Trust};
use super::types::Usage;
use super::{Checker, prose};
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{
    Ambient, Carried, Effect, Expr, ExprKind, Handler, Idempotency, Op, Output, Tool, ToolBody, VariableId,
    VariableKind,
};
use crate::section::{TextOr, entries, items};
use crate::source::{Span, Text};
use crate::types::{Declared, Enum, EnumId, EnumName, Field, LegacyCode, Limits, Record, RecordId, RecordKind, Type};

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);
const USUAL_KEEP: Duration = Duration::from_secs(24 * 3600);
const LONGEST_KEY: u32 = 200;

/// What is known of the tool that is being checked.
#[derive(Default)]
pub struct Progress {
    pub may_write: bool,
    pub has_intent: bool,

    /// The upstream of the request that is being checked.
    pub upstream: Option<usize>,
    /// What a login gives back is a credential, as `env` is.
    pub trusts_replies: bool,
    pub in_output: bool,
    pub in_unbounded_list: bool,
    /// The list that the tool's cursor walks.
    pub cursor: Option<Span>,
    pub carried: Vec<(VariableId, Carried)>,
    pub inferred: HashMap<Vec<Arc<str>>, EnumId>,
    pub built_in_records: HashMap<(RecordKind, Vec<Type>), RecordId>,
    /// The output record for each plain one.
    pub published: HashMap<RecordId, RecordId>,
}

impl<'a> Checker<'a> {
    pub(super) fn tool(&mut self, name: &Text, syntax: &'a ast::Tool) {
        // Without its effect, a tool is taken for what its calls are.
        let writes = entries(&syntax.calls).iter().any(|(_, call)| call.as_ref().is_some_and(is_write));
        let effect = syntax.effect.0.map_or(if writes { Effect::Write } else { Effect::Read }, |effect| *effect);
        let idempotency = self.idempotency(syntax, effect);
        let timeout = syntax.timeout.map_or(USUAL_TIMEOUT, |timeout| self.lasting(timeout));
        let has_intent = matches!(idempotency, Some(Idempotency::Journaled { .. }));
        self.tool = Progress { may_write: effect != Effect::Read, has_intent, ..Progress::default() };
        self.check_effect(syntax, effect, writes);
        for scope in items(&syntax.scopes).iter().filter(|scope| {
            scope.is_empty() || !scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
        }) {
            let fault = Diagnostic::new(Code::BadValue, scope.span, format!("`{scope}` cannot be an OAuth scope"));
            self.report(fault.hint("a scope is ASCII without spaces or quotes; write several as a list"));
        }

        let (mut input, mut output) = (Vec::new(), Vec::new());
        let mut handler = self.framed(None, |this| this.handler(syntax, idempotency, &mut input, &mut output));
        self.check_order(&handler);
        self.stream_pages(&handler);
        if handler.outputs.iter().any(|output| !output.partial.is_empty()) || self.has_partial_call(&handler) {
            let about =
                "The outputs that are null because their source did not answer, and not because they have no value.";
            self.add_field(&mut output, "unavailable", described(Type::String.list(), about), name.span);
        }
        handler.summary =
            syntax.summary.as_ref().map(|summary| self.summary(summary, &output, syntax.unread.contains(&"output")));
        if self.tool.cursor.is_some() {
            let about = "To get the next items: the last result's next_cursor, with the other arguments unchanged.";
            self.add_field(&mut input, "cursor", described(Type::String.optional(), about), name.span);
        }
        if has_intent {
            let about = "A new unique string for each intent. Send the same one again to repeat the call safely.";
            self.add_field(&mut input, "idempotency_key", idempotency_key(about), name.span);
            let about = "True if this is the recorded result of an earlier call with the same key.";
            self.add_field(&mut output, "replayed", described(Type::Boolean, about), name.span);
        }

        let (reads_caller, claims) = self.identity_needs(&handler);
        let status_tool = match &handler.idempotency {
            Some(Idempotency::Journaled { status_tool, .. }) => status_tool.clone(),
            _ => None,
        };
        let tool = Tool {
            name: name.clone(),
            title: prose(&syntax.title),
            description: prose(&syntax.description.0).unwrap_or_default(),
            effect,
            scopes: items(&syntax.scopes).to_vec(),
            needs_caller: reads_caller || !items(&syntax.scopes).is_empty(),
            claims,
            timeout,
            input: self.spec.types.add_record(Record { name: "Input".into(), kind: RecordKind::Plain, fields: input }),
            output: self.spec.types.add_record(Record {
                name: "Output".into(),
                kind: RecordKind::Output,
                fields: output,
            }),
            body: ToolBody::Handler(Box::new(handler)),
        };
        let status = status_tool.map(|name| self.status_tool(name, &tool));
        self.spec.tools.extend([tool].into_iter().chain(status));
    }

    /// Rules come first, so that what they prove narrows all that they do not need themselves.
    fn handler(
        &mut self,
        syntax: &'a ast::Tool,
        idempotency: Option<Idempotency>,
        input: &mut Vec<Field>,
        output: &mut Vec<Field>,
    ) -> Handler {
        let inputs = entries(&syntax.input).iter().map(|(name, ty)| self.input(name, ty.as_ref(), input)).collect();
        self.declare_work(&syntax.calls, &syntax.lets);
        self.scope.mark_incomplete(syntax.unread.iter().any(|key| ["input", "calls", "let"].contains(key)));
        let require = self.rules(&syntax.require);
        let calls = self.demand_all(&syntax.calls);
        let confirm = syntax.confirm.as_ref().filter(|question| !is_word(question, "false"));
        let confirm = confirm.map(|question| self.text_template(question, Slot::Words).expr);
        let ensure = self.rules(&syntax.ensure);
        self.tool.in_output = true;
        let fields = syntax.output.as_ref().map(|fields| self.output_fields(fields)).unwrap_or_default();
        self.tool.in_output = false;
        let outputs = fields.into_iter().map(|(mut field, value)| {
            let partial = self.partial_calls([&value.expr]);
            if !partial.is_empty() {
                field.declared.ty = field.declared.ty.optional();
            }
            output.push(field.clone());
            Output { name: field.name, value: value.expr, partial }
        });
        let outputs = outputs.collect();
        let lets = self.demand_all(&syntax.lets);
        let mut carried = Vec::new();
        for place in std::mem::take(&mut self.tool.carried) {
            if !carried.contains(&place) {
                carried.push(place);
            }
        }
        Handler { idempotency, inputs, carried, calls, lets, require, confirm, ensure, outputs, summary: None }
    }

    fn input(&mut self, name: &Text, syntax: Option<&'a ast::TypeSyntax>, fields: &mut Vec<Field>) -> VariableId {
        let declared = self.declared_type(syntax, name, Usage::Plain);
        let traits = Traits { trust: Trust::of_declared(&declared), ..Traits::default() };
        let id = self.variable(name.clone(), declared.ty.clone(), VariableKind::Input, traits);
        self.traits[id.0].inputs.insert(id);
        if declared.nullable {
            let is_null = self.read(id, name.span).then(Op::IsNull, Type::Boolean);
            self.traits[id.0].null_tests.push(is_null.expr);
        }
        self.declare(name, Binding::Ready(id));
        self.declarations.insert(id, declared.clone());
        fields.push(Field { name: name.clone(), declared });
        id
    }

    fn has_partial_call(&self, handler: &Handler) -> bool {
        handler.calls.iter().any(|id| self.spec.call(*id).is_some_and(|call| call.partial))
    }

    fn add_field(&mut self, fields: &mut Vec<Field>, name: &str, declared: Declared, span: Span) {
        match fields.iter().find(|field| field.name.as_str() == name) {
            Some(taken) => self.report(Diagnostic::new(
                Code::ReservedName,
                taken.name.span,
                format!("Facade adds `{name}` to this tool"),
            )),
            None => fields.push(Field { name: Text::new(name, span), declared }),
        }
    }

    fn summary(&mut self, written: &Text, output: &[Field], incomplete: bool) -> Expr {
        self.apart(Place::Summary, |this| {
            this.scope.mark_incomplete(incomplete);
            for Field { name, declared } in output {
                let id = this.variable(name.clone(), declared.ty.clone(), VariableKind::Output, Traits::of_reply());
                this.declare(name, Binding::Ready(id));
            }
            this.text_template(written, Slot::Words).expr
        })
    }

    fn idempotency(&mut self, syntax: &ast::Tool, effect: Effect) -> Option<Idempotency> {
        match (effect, &syntax.idempotency) {
            (Effect::Read, None) => None,
            (Effect::Read, Some(written)) => {
                self.report(Diagnostic::new(Code::MisplacedKey, written.span, "a `read` tool has no `idempotency`"));
                None
            }
            (_, None) => Some(Idempotency::Journaled { keep: USUAL_KEEP, status_tool: None }),
            (_, Some(written)) => Some(match &written.value {
                TextOr::Mapping(keys) => Idempotency::Journaled {
                    keep: keys.keep.map_or(USUAL_KEEP, |keep| self.lasting(keep)),
                    status_tool: keys.status_tool.clone(),
                },
                TextOr::Text(word) => {
                    if word.as_str() != "natural" {
                        self.report(Diagnostic::new(
                            Code::BadValue,
                            word.span,
                            "`idempotency` is `natural`, or a mapping with `keep` and `status_tool`",
                        ));
                    }
                    Idempotency::Natural
                }
            }),
        }
    }

    fn check_effect(&mut self, syntax: &ast::Tool, effect: Effect, writes: bool) {
        let Some(span) = syntax.effect.0.map(|effect| effect.span) else { return };
        let all_read = syntax.unread.is_empty()
            && entries(&syntax.calls).iter().all(|(_, call)| call.as_ref().is_some_and(|call| call.unread.is_empty()));
        if effect != Effect::Read && !writes && all_read {
            let fault = Diagnostic::new(Code::UnsafeWrite, span, "none of this tool's calls writes");
            self.report(
                fault.hint(
                    "mark a GET that writes with `safe: false`, or it would be retried; else write `effect: read`",
                ),
            );
        }
        let fault = match &syntax.confirm {
            None if effect == Effect::Destructive && !syntax.unread.contains(&"confirm") => {
                Diagnostic::new(Code::UnsafeWrite, span, "a destructive tool needs `confirm`")
                    .hint("write the question for the person, or `confirm: false`")
            }
            Some(question) if effect == Effect::Read => {
                Diagnostic::new(Code::MisplacedKey, question.span, "a `read` tool has nothing to confirm")
            }
            Some(question) if is_word(question, "true") || question.trim().is_empty() => {
                Diagnostic::new(Code::BadValue, question.span, "`confirm` is the question for the person, or `false`")
            }
            _ => return,
        };
        self.report(fault);
    }

    /// Whether the tool or an upstream of its reads `caller`, and the declared claims that they read.
    fn identity_needs(&self, handler: &Handler) -> (bool, Vec<VariableId>) {
        let mut roots = self.reachable(handler);
        let calls = self.spec.needs(roots.iter().copied(), |_| true).into_iter().chain(handler.calls.iter().copied());
        let exchanges = calls.filter_map(|id| self.spec.call(id)).flat_map(|call| call.exchanges());
        let upstreams: Vec<_> =
            exchanges.filter_map(|exchange| self.spec.upstreams.get(exchange.request.upstream)).collect();
        roots.extend(upstreams.iter().flat_map(|upstream| self.request_settings(upstream)));
        let claims = self.claims_read(&roots);
        (self.reads_caller(&roots) || upstreams.iter().any(|upstream| upstream.per_caller), claims)
    }

    fn claims_read(&self, roots: &[&Expr]) -> Vec<VariableId> {
        let is_read = |claim: &VariableId| {
            roots.iter().any(|root| root.any(&|expr| matches!(expr.kind, ExprKind::Variable(id) if id == *claim)))
        };
        self.claims.values().copied().filter(is_read).collect()
    }

    pub(super) fn reads_caller(&self, roots: &[&Expr]) -> bool {
        let is_identity =
            |expr: &Expr| matches!(expr.kind, ExprKind::Ambient(Ambient::CallerId | Ambient::CallerScopes));
        roots.iter().any(|root| root.any(&is_identity)) || !self.claims_read(roots).is_empty()
    }

    fn status_tool(&mut self, name: Text, of: &Tool) -> Tool {
        let span = name.span;
        let states = [
            ("not_started", "No call with this key has had an effect."),
            ("in_progress", "A call with this key is still running."),
            ("unknown", "A write was sent, and may or may not have happened."),
            ("partial", "Some of the writes have happened. Repeat the call with the same key to go on."),
            ("done", "Every write has happened."),
        ];
        let names = states.map(|(name, about)| EnumName {
            name: Text::new(name, span),
            description: Some(about.into()),
            codes: vec![LegacyCode::Text(name.into())],
            otherwise: false,
        });
        let state = self.spec.types.add_enum(Enum { name: "State".into(), span, inferred: false, names: names.into() });
        let field = |name: &str, declared| Field { name: Text::new(name, span), declared };
        let input = vec![field("idempotency_key", idempotency_key(&format!("The key that was given to {}.", of.name)))];
        let output = vec![
            field("state", described(Type::Enum(state), "What became of the key.")),
            field("result", described(Type::Record(of.output).optional(), "The result of the call, once it has one.")),
        ];
        Tool {
            name,
            title: None,
            description: format!(
                "Report what became of a call of {}, by its idempotency key. Changes nothing.",
                of.name
            ),
            effect: Effect::Read,
            scopes: of.scopes.clone(),
            needs_caller: of.needs_caller,
            claims: of.claims.clone(),
            timeout: of.timeout,
            input: self.spec.types.add_record(Record { name: "Input".into(), kind: RecordKind::Plain, fields: input }),
            output: self.spec.types.add_record(Record {
                name: "Output".into(),
                kind: RecordKind::Output,
                fields: output,
            }),
            body: ToolBody::Status { of: self.spec.tools.len() },
        }
    }
}

fn is_word(text: &Text, word: &str) -> bool {
    text.eq_ignore_ascii_case(word)
}

fn described(ty: Type, about: &str) -> Declared {
    Declared { description: Some(about.into()), ..ty.into() }
}

fn idempotency_key(about: &str) -> Declared {
    Declared {
        limits: Limits { min_length: Some(1), max_length: Some(LONGEST_KEY), ..Limits::default() },
        ..described(Type::String, about)
    }
}
