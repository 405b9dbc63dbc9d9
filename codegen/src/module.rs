//! One generated module. It declares the types and statics that its code mentions, and no others.

use std::collections::HashMap;

use facade_spec::ir::{Spec, VariableId, VariableKind};
use facade_spec::types::{EnumId, Pattern, RecordId, RecordKind, Type};
use indexmap::IndexMap;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use crate::names::Names;
use crate::replies::Reply;
use crate::shared::Shared;

pub struct Module<'a> {
    pub shared: &'a Shared<'a>,
    pub spec: &'a Spec,
    /// Types and statics, since a tuple variant or a unit struct is a value too.
    names: Names,
    own_types: IndexMap<Type, Ident>,
    /// Types that another tool's module declares.
    pub borrowed_types: HashMap<Type, TokenStream>,
    pub replies: HashMap<RecordId, Reply>,
    statics: IndexMap<Static, (Ident, TokenStream)>,
    members: HashMap<Type, Vec<Ident>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Static {
    Pattern(Pattern),
    Claim(VariableId),
    /// By the variable for its `body`, which each exchange has of its own.
    Call(VariableId),
    Paging(VariableId),
}

impl<'a> Module<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            spec: shared.spec,
            names: Names::inside(shared.type_names.clone()),
            own_types: IndexMap::new(),
            borrowed_types: HashMap::new(),
            replies: HashMap::new(),
            statics: IndexMap::new(),
            members: HashMap::new(),
        }
    }

    /// Declares a record under a name that is kept for it.
    pub fn name_record(&mut self, id: RecordId, name: Ident) {
        self.own_types.insert(Type::Record(id), name);
    }

    pub fn rust_type(&mut self, ty: &Type) -> TokenStream {
        let mut inside = |outer: TokenStream, inner: &Type| {
            let inner = self.rust_type(inner);
            quote!(#outer<#inner>)
        };
        match ty {
            Type::String => quote!(String),
            Type::Integer => quote!(i64),
            Type::Number => quote!(f64),
            Type::Decimal => quote!(rt::Decimal),
            Type::Boolean => quote!(bool),
            Type::Date => quote!(rt::Date),
            Type::DateTime => quote!(rt::Timestamp),
            Type::Opaque => quote!(rt::Opaque),
            Type::Never | Type::Invalid => quote!(rt::Never),
            Type::Sent => quote!(rt::Sent),
            Type::Optional(inner) => inside(quote!(Option), inner),
            Type::List(item) => inside(quote!(Vec), item),
            Type::Map(value) => inside(quote!(rt::Map), value),
            Type::Enum(_) => self.named_type(ty),
            Type::Record(id) => self.record_type(*id),
        }
    }

    fn record_type(&mut self, id: RecordId) -> TokenStream {
        let record = &self.spec.types[id];
        let (outer, inner) = match record.kind {
            RecordKind::Excerpt => return quote!(rt::Excerpt),
            RecordKind::Entry => (quote!(rt::Entry), record.fields[1].declared.ty.clone()),
            RecordKind::Limited => (quote!(rt::Limited), record.fields[0].declared.items().unwrap_or_default().ty),
            RecordKind::Window => (quote!(rt::Window), record.fields[0].declared.items().unwrap_or_default().ty),
            RecordKind::Reply | RecordKind::Lenient | RecordKind::Plain | RecordKind::Output => {
                return self.named_type(&Type::Record(id));
            }
        };
        let inner = self.rust_type(&inner);
        quote!(#outer<#inner>)
    }

    fn named_type(&mut self, ty: &Type) -> TokenStream {
        if let Some(name) = self.shared.mention(ty) {
            return name.to_token_stream();
        }
        if let Some(path) = self.borrowed_types.get(ty) {
            return path.clone();
        }
        self.own_types
            .entry(ty.clone())
            .or_insert_with(|| self.names.camel(&self.spec.types.show(ty)))
            .to_token_stream()
    }

    /// The identifiers of all fields of a record that is not a reply, or of all names of an enum.
    pub fn members(&mut self, ty: &Type) -> &[Ident] {
        self.members.entry(ty.clone()).or_insert_with(|| {
            let mut names = Names::default();
            match ty {
                Type::Record(id) => self.spec.types[*id].fields.iter().map(|field| names.snake(&field.name)).collect(),
                Type::Enum(id) => self.spec.types[*id].names.iter().map(|name| names.camel(&name.name)).collect(),
                _ => Vec::new(),
            }
        })
    }

    pub fn field_name(&mut self, id: RecordId, name: &str) -> Ident {
        let position = self.spec.types[id].fields.iter().position(|field| field.name.as_str() == name);
        self.members(&Type::Record(id))[position.unwrap_or_default()].clone()
    }

    pub fn enum_value(&mut self, id: EnumId, name: &str) -> TokenStream {
        let (ty, position) = (self.rust_type(&Type::Enum(id)), self.spec.types[id].position(name));
        let variant = &self.members(&Type::Enum(id))[position.unwrap_or_default()];
        quote!(#ty::#variant)
    }

    /// The name of a static. The first mention declares it.
    pub fn constant(&mut self, key: Static, name: &str, ty: TokenStream, value: TokenStream) -> Ident {
        let (name, _) = self.statics.entry(key).or_insert_with(|| {
            let name = self.names.shouty(name);
            (name.clone(), quote!(static #name: #ty = #value;))
        });
        name.clone()
    }

    pub fn pattern(&mut self, pattern: &Pattern) -> Ident {
        let Pattern { written, rust } = pattern;
        self.constant(
            Static::Pattern(pattern.clone()),
            "pattern",
            quote!(rt::Pattern),
            quote!(rt::Pattern::new(#written, #rust)),
        )
    }

    pub fn claim(&mut self, id: VariableId) -> Ident {
        let variable = &self.spec[id];
        let (name, required) = (variable.name.as_str(), !variable.ty.is_optional());
        let path = if let VariableKind::Claim(path) = &variable.kind { path } else { name };
        let claim = quote!(rt::Claim { name: #name, path: #path, required: #required });
        self.constant(Static::Claim(id), &format!("{name} claim"), quote!(rt::Claim), claim)
    }

    /// The module's contents: the types that leave, then `code`, then what only `code` needs.
    pub fn items(mut self, code: TokenStream) -> TokenStream {
        let (mut public, mut private) = (TokenStream::new(), TokenStream::new());
        let mut next = 0;
        while let Some((ty, name)) = self.own_types.get_index(next).map(|(ty, name)| (ty.clone(), name.clone())) {
            match ty {
                Type::Record(id) if self.spec.types[id].kind.is_legacy() => {
                    private.extend(self.declare_reply(id, &name))
                }
                _ => public.extend(self.declare(&ty, &name)),
            }
            next += 1;
        }
        let statics = self.statics.into_values().map(|(_, item)| item);
        quote! {
            use facade_runtime::private::{self as rt, Blame as _};
            use super::*;
            #public
            #code
            #(#statics)*
            #private
        }
    }
}
