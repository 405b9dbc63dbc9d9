//! Lists: filtering, sorting, cutting and building. Items are borrowed until the last step, so output is built only
//! for those that are kept.

use facade_spec::ir::{Each, Expr, ExprKind, VariableId};
use facade_spec::types::{RecordKind, Type};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::Body;
use super::code::{Binding, Code, Holding, block};

impl<'a> Body<'_, 'a> {
    pub(super) fn each(&mut self, each: &'a Each, ty: &Type) -> Code {
        let is_window = matches!(ty.present(), Type::Record(id) if self.spec.types[*id].kind == RecordKind::Window);
        if let ExprKind::Variable(call) = each.source.kind
            && self.is_streamed(call)
        {
            return self.scoped(|this| this.streamed(each, call));
        }
        let source = self.value(&each.source);
        if !each.source.ty.is_optional() {
            return self.scoped(|this| this.steps(each, source, is_window));
        }
        let source = source.maybe();
        self.scoped(|this| {
            let list = this.scope.names.snake("list");
            let built =
                this.steps(each, Code::new(Holding::Reference, quote!(#list)), is_window).into_owned(ty.present());
            Code::owned(quote!(match #source { Some(#list) => Some(#built), None => None })).binding(Binding::Block)
        })
    }

    fn steps(&mut self, each: &'a Each, mut list: Code, is_window: bool) -> Code {
        // A long way is easier to read as statements.
        let in_steps = each.limit.is_some()
            || each.counters.is_some()
            || waits(each)
            || each.value.is_some() && !each.sort.is_empty();
        let mut statements = TokenStream::new();
        if in_steps && (list.fleeting || list.holding == Holding::Owned) {
            let (statement, named) = list.named(&self.scope.names.snake("list"), each.source.ty.present());
            (statements, list) = (statement, named);
        }
        let mut step = |list: &Code, code: TokenStream| {
            if !in_steps {
                return list.lend(Holding::References, code);
            }
            statements.extend(quote!(let kept = #code;));
            Code::new(Holding::References, quote!(kept))
        };
        if let Some(keep) = &each.keep {
            let (items, keep) =
                (list.items(), self.about_item(each.item, [keep], |this| this.owned(keep).into_token_stream()));
            list = step(&list, quote!(rt::filter(#items, |&#keep)?));
        }
        if !each.sort.is_empty() {
            let (items, descending) = (list.items(), each.descending);
            let key = self.about_item(each.item, &each.sort, |this| {
                let keys = each.sort.iter().rev().map(|key| this.owned(key).into_token_stream());
                keys.reduce(|rest, key| quote!((#key, #rest))).unwrap_or_default()
            });
            // A cursor may start a window anywhere in the list.
            let sorted = match each.limit.as_ref().filter(|_| !is_window).map(|limit| self.inferred(limit)) {
                Some(limit) => quote!(rt::sort_first(#items, #descending, #limit, |&#key)?),
                None => quote!(rt::sort(#items, #descending, |&#key)?),
            };
            list = step(&list, sorted);
        }
        let Some(value) = &each.value else { return list };
        if list.holding != Holding::References && (each.limit.is_some() || each.counters.is_some()) {
            let items = list.items();
            list = step(&list, quote!(#items.collect::<Vec<_>>()));
        }
        let Some(limit) = each.limit.as_ref().map(|limit| self.inferred(limit)) else {
            let built = self.built(each, value, list.items(), &mut statements);
            return block(&statements, Code::owned(built));
        };
        step(
            &list,
            if is_window { quote!(cx.window_of(#list, #limit)?) } else { quote!(rt::Limited::new(#list, #limit)) },
        );
        let built = self.built(each, value, quote!(kept.items.iter().copied()), &mut statements);
        block(&statements, Code::owned(quote!(kept.with(#built))))
    }

    /// Over a paged call that is read no further than the limit needs.
    fn streamed(&mut self, each: &'a Each, call: VariableId) -> Code {
        let keep = match &each.keep {
            Some(keep) => self.about_item(each.item, [keep], |this| this.owned(keep).into_token_stream()),
            None => quote!(_ | Ok(true)),
        };
        let limit = each.limit.as_ref().map(|limit| self.inferred(limit));
        let window = self.window(call, quote!(&|#keep, #limit));
        let mut statements = TokenStream::new();
        let built =
            each.value.as_ref().map(|value| self.built(each, value, quote!(kept.items.iter()), &mut statements));
        let built = quote!(kept.with(#built));
        if !each.source.ty.is_optional() {
            let name = self.spec[call].name.as_str();
            return block(&quote!(let kept = #window.or_reply(#name)?; #statements), Code::owned(built));
        }
        let built = block(&statements, Code::owned(built));
        block(
            &quote!(let kept = #window;),
            Code::owned(quote!(match kept { Some(kept) => Some(#built), None => None })),
        )
    }

    /// The `Vec` of each item's value.
    fn built(
        &mut self,
        each: &'a Each,
        value: &'a Expr,
        items: TokenStream,
        statements: &mut TokenStream,
    ) -> TokenStream {
        if let Some([position, count]) = each.counters {
            let (position, count) = (self.introduce(position, Holding::Place), self.introduce(count, Holding::Place));
            statements.extend(quote!(let #count = kept.len() as i64;));
            return self.scoped(|this| {
                let item = this.introduce(each.item, Holding::Reference);
                let value = this.result([value], Some(each.item), |this| this.owned(value).into_token_stream());
                quote!(rt::map((0_i64..).zip(#items), |(#position, #item)| #value)?)
            });
        }
        if !waits(each) {
            let value = self.about_item(each.item, [value], |this| this.owned(value).into_token_stream());
            return quote!(rt::map(#items, |#value)?);
        }
        let row = self.scoped(|this| {
            let item = this.introduce(each.item, Holding::Reference);
            let reads = this.reads(&each.calls, &[], Some(each.item), false);
            let (lets, value) = (this.prepare([value], Some(each.item)), this.owned(value));
            quote! {
                for #item in #items {
                    let #item = rt::Moved(#item);
                    rows.push(async {
                        let #item = #item.take();
                        #reads
                        #lets
                        Ok(#value)
                    });
                }
            }
        });
        statements.extend(quote! {
            let mut rows = rt::Rows::new();
            #row
            let rows = rows.finish().await?;
        });
        quote!(rows)
    }

    /// A closure over an item, without its opening bar, so that a `&` can go before the item.
    pub(super) fn about_item(
        &mut self,
        item: VariableId,
        roots: impl IntoIterator<Item = &'a Expr>,
        make: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        self.scoped(|this| {
            let name = this.introduce(item, Holding::Reference);
            let result = this.result(roots, Some(item), make);
            quote!(#name| #result)
        })
    }

    pub(super) fn unique(&mut self, list: &'a Expr, item: VariableId, key: &'a Expr) -> Code {
        let list = self.value(list);
        let (items, key) = (list.items(), self.about_item(item, [key], |this| this.owned(key).into_token_stream()));
        list.lend(Holding::References, quote!(rt::unique(#items, |&#key)?))
    }
}

/// Whether building an item takes a request.
fn waits(each: &Each) -> bool {
    let has_calls = |expr: &Expr| matches!(&expr.kind, ExprKind::Each(inner) if !inner.calls.is_empty());
    !each.calls.is_empty() || each.value.as_ref().is_some_and(|value| value.any(&has_calls))
}
