//! A tool's handler: reads and rules, the question, each write with the reads below it, and the output.

use facade_spec::ir::{Expr, ExprKind, Handler, Idempotency, Output, Tool, VariableId};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::Body;
use super::calls::Manner;
use super::code::Binding;
use super::reads::checks_before_polling;

impl<'a> Body<'_, 'a> {
    pub fn run(mut self, tool: &Tool, handler: &'a Handler) -> TokenStream {
        let spec = self.spec;
        let is_write = |id: &VariableId| spec.call(*id).is_some_and(|call| call.is_write());
        let is_journaled = matches!(handler.idempotency, Some(Idempotency::Journaled { .. }));
        let writes: Vec<_> = handler.calls.iter().copied().filter(is_write).collect();
        let mut stages = handler.calls.split(is_write);

        let mut statements = TokenStream::new();
        if checks_before_polling(spec, handler) {
            let checks = self.rules_alone(&handler.require.iter().collect::<Vec<_>>(), is_journaled);
            statements.extend(quote!({ #checks }));
        }
        let checks: Vec<_> = handler.require.iter().map(|rule| (rule, is_journaled)).collect();
        statements.extend(self.reads(stages.next().unwrap_or_default(), &checks, None, false));
        statements.extend(handler.confirm.as_ref().map(|question| self.confirm(question, &writes)));
        for (done, (write, reads)) in (1..).zip(writes.iter().zip(stages)) {
            let is_last_write = done == writes.len();
            statements.extend(self.call_now(*write, Manner { is_last_write, ..Manner::default() }));
            statements.extend(self.decided(&handler.outputs, &writes[..done]));
            statements.extend(is_last_write.then(|| quote!(cx.writes_done();)));
            statements.extend(self.reads(reads, &[], None, false));
        }
        for rule in &handler.ensure {
            statements.extend(self.rule((rule, false)));
        }
        let output = self.output(tool, handler, &mut statements);
        quote!(#statements Ok(#output))
    }

    /// Whether all the calls behind a value have ended.
    fn is_ready(&self, value: &'a Expr) -> bool {
        self.missing([value]).into_iter().all(|id| self.spec.call(id).is_none())
    }

    /// Binds the approval to what the writes will send, as far as that is known before the first.
    fn confirm(&mut self, question: &'a Expr, writes: &[VariableId]) -> TokenStream {
        let calls: Vec<_> = writes.iter().filter_map(|id| self.spec.call(*id)).collect();
        let conditions: Vec<_> =
            calls.iter().map(|call| call.when.as_ref().filter(|when| self.is_ready(when))).collect();
        let before = self.prepare(conditions.iter().copied().flatten(), None);
        let conditions: Vec<_> =
            conditions.into_iter().map(|when| when.map(|when| self.owned(when).within(Binding::Or))).collect();
        let asking = self.scoped(|this| {
            let needed = this.prepare([question], None);
            let question = this.said(question);
            let sent = calls.iter().zip(&conditions).map(|(call, when)| {
                this.scoped(|this| {
                    let known: Vec<_> =
                        call.exchange.request.expressions().flat_map(|value| this.known_parts(value)).collect();
                    let needed = this.prepare(known.iter().copied(), None);
                    let values = known.into_iter().map(|value| this.sent(value));
                    let values = quote!(rt::list([#(#values),*]));
                    match when {
                        Some(when) => quote!(if #when { #needed #values } else { rt::Sent::Omit }),
                        // Its condition may be what makes these values present, and cannot be tested yet.
                        None if call.when.is_some() => {
                            quote!((|| -> rt::Result<_> { #needed Ok(#values) })().unwrap_or(rt::Sent::Omit))
                        }
                        None if needed.is_empty() => values,
                        None => quote!({ #needed #values }),
                    }
                })
            });
            let sent: Vec<_> = sent.collect();
            quote!(#needed cx.confirm(#question, &[#(#sent),*]).await?;)
        });
        match conditions.into_iter().collect::<Option<Vec<_>>>() {
            Some(conditions) => quote!(#before if #(#conditions)||* { #asking }),
            None => quote!(#before { #asking }),
        }
    }

    /// A sent value, or else the parts of it that no write decides.
    fn known_parts(&self, value: &'a Expr) -> Vec<&'a Expr> {
        match value.kind {
            _ if self.is_ready(value) => vec![value],
            ExprKind::Object(_) | ExprKind::List(_) | ExprKind::Template(_) => {
                value.children().into_iter().flat_map(|part| self.known_parts(part)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Notes the outputs that the last of the writes so far has decided, for the `details` of a later error.
    fn decided(&mut self, outputs: &'a [Output], writes: &[VariableId]) -> TokenStream {
        let spec = self.spec;
        let decided = outputs.iter().filter(|output| {
            let mut calls = spec.needs([&output.value], |id| !writes.contains(&id));
            calls.retain(|id| spec.call(*id).is_some());
            writes.last().is_some_and(|last| calls.contains(last)) && calls.iter().all(|id| writes.contains(id))
        });
        let notes = decided.map(|output| {
            let (name, value) = (output.name.as_str(), self.lazily(&output.value));
            quote!(cx.decided(#name, #value);)
        });
        notes.collect()
    }

    fn output(&mut self, tool: &Tool, handler: &'a Handler, statements: &mut TokenStream) -> TokenStream {
        let spec = self.spec;
        let may_be_unavailable = |id: &VariableId| {
            let behind = match &spec[*id].kind {
                facade_spec::ir::VariableKind::Let(value) => spec.needs([value], |_| true),
                _ => vec![*id],
            };
            behind.into_iter().any(|id| spec.call(id).is_some_and(|call| call.partial))
        };
        let needed = self.missing(handler.outputs.iter().map(|output| &output.value));
        for id in needed.into_iter().filter(|id| spec[*id].owner.is_none() && !may_be_unavailable(id)) {
            statements.extend(self.provide(id));
        }
        let added: Vec<_> =
            spec.types[tool.output].fields[handler.outputs.len()..].iter().map(|field| field.name.as_str()).collect();
        statements.extend(added.contains(&"unavailable").then(|| quote!(let mut unavailable = Vec::new();)));
        let mut fields = Vec::new();
        for output in &handler.outputs {
            let value =
                if output.partial.is_empty() { self.inferred(&output.value) } else { self.partial(output, statements) };
            let name = self.module.field_name(tool.output, &output.name);
            fields.push(quote!(#name: #value));
        }
        for field in added {
            let name = self.module.field_name(tool.output, field);
            fields.push(if field == "replayed" { quote!(#name: false) } else { quote!(#name: unavailable) });
        }
        quote!(Output { #(#fields),* })
    }

    /// An output that is null, and named in `unavailable`, if it cannot be built.
    fn partial(&mut self, output: &'a Output, statements: &mut TokenStream) -> TokenStream {
        let (needed, value) = self.scoped(|this| (this.prepare([&output.value], None), this.owned(&output.value)));
        let (key, name) = (output.name.as_str(), self.scope.names.snake(&output.name));
        let flatten = output.value.ty.is_optional().then(|| quote!(.flatten()));
        statements.extend(quote! {
            let #name: rt::Result<_> = async { #needed let output = #value; Ok(output) }.await;
            let #name = cx.partial(&mut unavailable, #key, #name)? #flatten;
        });
        name.into_token_stream()
    }
}
