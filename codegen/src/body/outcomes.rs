//! The code that judges a reply, and the errors that outcomes and rules give.

use facade_spec::ir::{DeclaredError, Expr, Outcome, VariableId, Verdict};
use facade_spec::types::Type;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::Body;
use super::code::{Binding, Holding};
use crate::print;

impl<'a> Body<'_, 'a> {
    /// A block over `reply` that gives an `rt::Verdict`.
    pub fn verdict(&mut self, outcomes: &'a [Outcome], bodies: &[VariableId]) -> TokenStream {
        let tests = self.first_match(outcomes, bodies, |this, verdict| match verdict {
            Verdict::Ok => quote!(Ok(rt::Verdict::Ok)),
            Verdict::Absent => quote!(Ok(rt::Verdict::Absent)),
            Verdict::Error(error) => this.failure(error),
        });
        quote!({ #tests Ok(rt::Verdict::Usual) })
    }

    /// A block over `reply` that says whether one of the outcomes matches.
    pub fn any_outcome(&mut self, outcomes: &'a [Outcome], body: VariableId) -> TokenStream {
        let tests = self.first_match(outcomes, &[body], |_, _| quote!(Ok(true)));
        quote!({ #tests Ok(false) })
    }

    /// The body is parsed only for a reply whose status lets an outcome look at it.
    fn first_match(
        &mut self,
        outcomes: &'a [Outcome],
        bodies: &[VariableId],
        give: impl Fn(&mut Self, &'a Verdict) -> TokenStream,
    ) -> TokenStream {
        let test = |this: &mut Self, outcome: &'a Outcome| {
            let needed = this.prepare(outcome.expressions(), None);
            let missing = this.missing(outcome.expressions());
            let parse: TokenStream =
                bodies.iter().filter(|body| missing.contains(body)).map(|body| this.parse_leniently(*body)).collect();
            let when = outcome.when.as_ref().map(|(_, when)| this.owned(when).within(Binding::Or));
            let result = give(this, &outcome.is);
            match when {
                Some(when) => quote!(#needed #parse if #when { return #result; }),
                None => quote!(#needed #parse return #result;),
            }
        };
        self.scoped(|this| {
            this.scope.facts.insert(bodies[0], quote!(reply.facts()));
            let tests = outcomes.iter().map(|outcome| {
                let statuses: Vec<_> = outcome.statuses.iter().map(|status| print::count(*status)).collect();
                let has_status = match statuses.as_slice() {
                    [] => return test(this, outcome),
                    [status] => quote!(reply.status() == #status),
                    _ => quote!([#(#statuses),*].contains(&reply.status())),
                };
                let test = this.scoped(|this| test(this, outcome));
                quote!(if #has_status { #test })
            });
            tests.collect()
        })
    }

    /// The statement that reads `body` from `reply`.
    fn parse_leniently(&mut self, body: VariableId) -> TokenStream {
        let (name, ty) = (self.introduce(body, Holding::Place), self.module.rust_type(self.spec[body].ty.present()));
        match self.spec[body].ty.present() {
            Type::String => quote!(let #name = reply.lenient_text();),
            _ => quote!(let #name = reply.lenient::<#ty>();),
        }
    }

    /// An `Err`.
    pub(super) fn failure(&mut self, error: &'a DeclaredError) -> TokenStream {
        let (code, message) = (print::variant(error.code), self.said(&error.message));
        let details = error.details.iter().map(|(name, value)| {
            let (name, value) = (name.as_str(), self.lazily(value));
            quote!(.detail(#name, #value))
        });
        quote!(Err(rt::Error::declared(rt::Code::#code, #message) #(#details)*))
    }

    /// A closure that gives the value.
    pub(super) fn lazily(&mut self, value: &'a Expr) -> TokenStream {
        let value = self.result([value], None, |this| this.owned(value).into_token_stream());
        quote!(|| #value)
    }
}
