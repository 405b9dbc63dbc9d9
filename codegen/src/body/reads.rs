//! Reads that run together, and the rules between them. All start at once; their results are taken in a fixed order,
//! so the answer does not depend on which fails first.

use std::collections::HashSet;

use facade_spec::ir::{ErrorCode, Handler, Mode, Request, Rule, Spec, VariableId};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::Body;
use super::calls::Manner;
use super::code::{Binding, Code, Holding, block, success};

/// A rule, and whether a repeat that only goes on with an earlier call skips it.
pub type Check<'a> = (&'a Rule, bool);

impl<'a> Body<'_, 'a> {
    /// Makes `calls`, and takes each rule as soon as the calls that it needs have ended.
    pub(super) fn reads(
        &mut self,
        calls: &[VariableId],
        rules: &[Check<'a>],
        owner: Option<VariableId>,
        first_reply_only: bool,
    ) -> TokenStream {
        let mut waiting: Vec<_> = calls.iter().copied().filter(|id| !self.is_streamed(*id)).collect();
        // A call for each item fails its whole output, which is what becomes unavailable.
        let spec = self.spec;
        let is_partial = |id: VariableId| owner.is_none() && spec.call(id).is_some_and(|call| call.partial);
        let together = waiting.len() > 1 || waiting.iter().any(|id| is_partial(*id));
        let manner = Manner { first_reply_only, ..Manner::default() };
        let mut statements = TokenStream::new();
        let mut started = !together;
        for rule in rules.iter().map(Some).chain([None]) {
            let needed = rule.map(|(rule, _)| spec.needs(rule.expressions(), |_| true));
            let (due, later): (Vec<_>, _) =
                waiting.iter().partition(|id| needed.as_ref().is_none_or(|needed| needed.contains(id)));
            if !due.is_empty() && !std::mem::replace(&mut started, true) {
                statements.extend(self.start(&waiting, manner));
            }
            waiting = later;
            for id in due {
                statements.extend(match self.scope.cells.get(&id).cloned() {
                    None => self.call_now(id, manner),
                    Some((cell, _)) if is_partial(id) => {
                        self.scope.cells.insert(id, (cell.clone(), false));
                        quote!(reads.settle(cx, &#cell).await?;)
                    }
                    Some((cell, _)) => {
                        self.receive(id, Some(cell.clone()), Holding::Reference, quote!(reads.finish(&#cell).await?))
                    }
                });
            }
            statements.extend(rule.map(|check| self.rule(*check)));
        }
        statements
    }

    pub(super) fn call_now(&mut self, id: VariableId, manner: Manner) -> TokenStream {
        let (statements, value) = self.call(id, manner);
        let value = block(&statements, Code::owned(value)).into_token_stream();
        self.receive(id, None, Holding::Place, value)
    }

    fn start(&mut self, calls: &[VariableId], manner: Manner) -> TokenStream {
        let mut statements = TokenStream::new();
        for &id in calls {
            let (cell, ty) = (self.scope.names.snake(&self.spec[id].name), self.call_type(id));
            statements.extend(quote!(let #cell = rt::Pending::<#ty>::new();));
            self.scope.cells.insert(id, (cell, true));
        }
        statements.extend(quote!(let mut reads = rt::Reads::new();));
        // The checker makes a variable after all that it needs, so this starts a read after those that it waits for.
        let mut in_order = calls.to_vec();
        in_order.sort();
        for id in in_order {
            let (cell, (steps, value)) = (self.scope.cells[&id].0.clone(), self.call(id, manner));
            let value = success(value);
            statements.extend(quote! {
                let read = async { #steps #value };
                reads.start(&#cell, read);
            });
        }
        statements
    }

    pub(super) fn rule(&mut self, (rule, is_skippable): Check<'a>) -> TokenStream {
        let check = |this: &mut Self| {
            let needed = this.prepare([&rule.that], None);
            let broken = this.negation(&rule.that).within(Binding::Or);
            let (for_message, failure) =
                this.scoped(|this| (this.prepare([&rule.error.message], None), this.failure(&rule.error)));
            quote!(#needed if #broken { #for_message return #failure; })
        };
        if !is_skippable || rule.error.code == ErrorCode::Forbidden {
            return check(self);
        }
        let check = self.scoped(check);
        quote!(if cx.all_rules() { #check })
    }

    /// A block that takes the rules, with only the reads that they need.
    pub fn rules_alone(&mut self, rules: &[&'a Rule], is_skippable: bool) -> TokenStream {
        let mut calls = self.spec.needs(rules.iter().flat_map(|rule| rule.expressions()), |_| true);
        calls.retain(|id| self.spec.call(*id).is_some());
        calls.sort_by_key(|id| self.spec[*id].name.span);
        let checks: Vec<_> = rules.iter().map(|rule| (*rule, is_skippable)).collect();
        self.scoped(|this| this.reads(&calls, &checks, None, true))
    }
}

/// Whether rules must pass on first replies before a call is polled.
pub fn checks_before_polling(spec: &Spec, handler: &Handler) -> bool {
    let before_writes = handler.calls.iter().filter_map(|id| spec.call(*id)).take_while(|call| !call.is_write());
    !handler.require.is_empty() && before_writes.into_iter().any(|call| matches!(call.mode, Mode::Poll(_)))
}

/// The reads that may be sent twice in one call of the tool. Others are spared the search for a twin.
pub fn possible_duplicates(spec: &Spec, handler: &Handler) -> HashSet<VariableId> {
    let mut ids: HashSet<_> = spec.needs(handler.expressions(), |_| true).into_iter().collect();
    ids.extend(&handler.calls);
    let reads: Vec<_> =
        ids.into_iter().filter_map(|id| Some((id, spec.call(id).filter(|call| !call.is_write())?))).collect();
    let has_twin =
        |id, request| reads.iter().any(|(other, call)| *other != id && may_be_alike(request, &call.exchange.request));
    let all = checks_before_polling(spec, handler);
    reads
        .iter()
        .filter(|(id, call)| all || spec[*id].owner.is_some() || has_twin(*id, &call.exchange.request))
        .map(|(id, _)| *id)
        .collect()
}

fn may_be_alike(one: &Request, other: &Request) -> bool {
    let [first, second] = [one, other].map(|request| request.written_path.split('/').collect::<Vec<_>>());
    let alike = |(one, other): (&&str, &&str)| one == other || one.contains(['{', '}']) || other.contains(['{', '}']);
    (one.upstream, one.method, first.len()) == (other.upstream, other.method, second.len())
        && first.iter().zip(&second).all(alike)
}
