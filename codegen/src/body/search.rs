//! `lookup` and `in`. Inside a loop, a list that stays the same is searched through an index.

use std::collections::{HashMap, HashSet};

use facade_spec::ir::{Comparison, Expr, ExprKind, Op, VariableId, VariableKind};
use facade_spec::types::Type;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::Body;
use super::code::{Code, Holding};

/// The outermost loop around the code that is being written.
pub(super) struct Loop<'a> {
    /// What had its value before the loop.
    outside: HashSet<VariableId>,
    /// Variables that stand for an optional value where it is there.
    pub present: HashMap<VariableId, &'a Expr>,
    /// The type of each one's keys.
    indexes: Vec<TokenStream>,
}

/// A test that an item's key is some value.
struct Equality<'a> {
    /// The optional parts of the key.
    optional: &'a [(VariableId, Expr)],
    key: &'a Expr,
    wanted: &'a Expr,
}

impl<'a> Equality<'a> {
    fn of(test: &'a Expr) -> Option<Self> {
        match &test.kind {
            ExprKind::Op(Op::Compare(Comparison::Equal), sides, _) => {
                Some(Self { optional: &[], key: &sides[0], wanted: &sides[1] })
            }
            ExprKind::Op(Op::Default, parts, _) if let ExprKind::Spread(optional, test) = &parts[0].kind => {
                Some(Self { optional, ..Self::of(test).filter(|inner| inner.optional.is_empty())? })
            }
            _ => None,
        }
    }
}

impl<'a> Body<'_, 'a> {
    /// A loop that gives a value of the type `ty`, after the indexes that it needs.
    pub(super) fn with_indexes(&mut self, ty: &Type, write: impl FnOnce(&mut Self) -> Code) -> Code {
        if self.outer_loop.is_some() {
            return write(self);
        }
        let outside = self.scope.values.keys().copied().collect();
        self.outer_loop = Some(Loop { outside, present: HashMap::new(), indexes: Vec::new() });
        let code = write(self);
        let keys = self.outer_loop.take().map(|outer| outer.indexes).unwrap_or_default();
        if keys.is_empty() {
            code
        } else {
            code.after(&quote!(let indexes = (#(rt::Index::<#keys>::default(),)*);), ty)
        }
    }

    pub(super) fn find(&mut self, source: &'a Expr, item: VariableId, test: &'a Expr) -> Code {
        let list = self.value(source);
        let flatten = self.spec[item].ty.is_optional().then(|| quote!(.and_then(Option::as_ref)));
        let Some((equality, index)) = Equality::of(test).and_then(|equality| {
            let index = self.index_of(source, &list, &equality.key.ty)?;
            Some((equality, index))
        }) else {
            let (items, test) =
                (list.items(), self.about_item(item, [test], |this| this.owned(test).into_token_stream()));
            return list.lend(Holding::Maybe, quote!(rt::find(#items, |&#test)? #flatten));
        };
        let wanted = self.value(equality.wanted).reference(&equality.wanted.ty);
        let key = self.about_item(item, [test], |this| match equality.optional {
            [] => {
                let key = this.owned(equality.key);
                quote!(Some(#key))
            }
            optional => this.spread(optional, equality.key, false).into_token_stream(),
        });
        let found = if list.holding == Holding::NamedReferences {
            quote!(#index.find(&#list, #wanted, |&#key)?.copied())
        } else {
            let whole = list.clone().reference(&source.ty);
            quote!(#index.find(#whole, #wanted, |#key)?)
        };
        list.lend(Holding::Maybe, quote!(#found #flatten))
    }

    pub(super) fn is_among(&mut self, item: &'a Expr, source: &'a Expr) -> TokenStream {
        let (list, wanted) = (self.value(source).whole(&source.ty), self.value(item).reference(&item.ty));
        if let Some(index) = self.index_of(source, &list, &item.ty) {
            let list = list.reference(&source.ty);
            return quote!(#index.contains(#list, #wanted));
        }
        let list = list.receiver();
        quote!(#list.contains(#wanted))
    }

    /// A new index, if one pays: the list is there already, and is the same in each turn of a loop.
    fn index_of(&mut self, source: &Expr, list: &Code, key: &Type) -> Option<TokenStream> {
        let is_stored = matches!(list.holding, Holding::Place | Holding::Reference | Holding::NamedReferences);
        if !is_stored || !matches!(key, Type::String | Type::Integer) || self.varies(source, self.outer_loop.as_ref()?)
        {
            return None;
        }
        let outer = self.outer_loop.as_mut()?;
        let number = syn::Index::from(outer.indexes.len());
        outer.indexes.push(self.module.rust_type(key));
        Some(quote!(indexes.#number))
    }

    fn varies(&self, value: &Expr, outer: &Loop<'a>) -> bool {
        let is_fixed =
            |id: &VariableId| outer.outside.contains(id) || matches!(self.spec[*id].kind, VariableKind::Input);
        match &value.kind {
            ExprKind::Variable(id) if let Some(optional) = outer.present.get(id) => self.varies(optional, outer),
            ExprKind::Variable(id) | ExprKind::Fact(id, _) => !is_fixed(id),
            ExprKind::Function(..) => true,
            _ => value.children().into_iter().any(|part| self.varies(part, outer)),
        }
    }
}
