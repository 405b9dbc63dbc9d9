//! Reply structs, which hold only the fields that a module's code reads.

use std::collections::HashSet;
use std::sync::Arc;

use facade_spec::types::{Field, RecordId, Type};
use indexmap::IndexMap;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::module::Module;
use crate::names::Names;
use crate::print;

#[derive(Default)]
pub struct Reply {
    names: Names,
    read: IndexMap<Arc<str>, ReadField>,
}

#[derive(Clone)]
pub struct ReadField {
    pub name: Ident,
    /// It would otherwise make its struct hold itself.
    pub boxed: bool,
    field: Field,
}

impl Module<'_> {
    /// Makes a field part of its reply struct.
    pub fn read_field(&mut self, id: RecordId, field: &Field) -> ReadField {
        if let Some(known) = self.replies.get(&id).and_then(|reply| reply.read.get(&field.name.text)) {
            return known.clone();
        }
        let boxed = matches!(field.declared.ty.present(), Type::Record(inner) if self.holds(*inner, id));
        let reply = self.replies.entry(id).or_default();
        let read = ReadField { name: reply.names.snake(&field.name), boxed, field: field.clone() };
        reply.read.insert(field.name.text.clone(), read.clone());
        read
    }

    /// Whether one struct is the other, or has it in place at some depth.
    fn holds(&self, outer: RecordId, inner: RecordId) -> bool {
        let (mut seen, mut waiting) = (HashSet::from([outer]), vec![outer]);
        while let Some(id) = waiting.pop() {
            for read in self.replies.get(&id).iter().flat_map(|reply| reply.read.values()).filter(|read| !read.boxed) {
                if let Type::Record(held) = read.field.declared.ty.present()
                    && seen.insert(*held)
                {
                    waiting.push(*held);
                }
            }
        }
        seen.contains(&inner)
    }

    pub fn declare_reply(&mut self, id: RecordId, ident: &Ident) -> TokenStream {
        let record = &self.spec.types[id];
        let read = self.replies.remove(&id).unwrap_or_default().read;
        let names: Vec<_> = read.values().map(|read| &read.name).collect();
        let types = read.values().map(|ReadField { boxed, field, .. }| {
            let ty = self.rust_type(field.declared.ty.present());
            let ty = if *boxed { quote!(rt::Boxed<#ty>) } else { ty };
            if field.declared.ty.is_optional() { quote!(Option<#ty>) } else { ty }
        });
        let (title, keys) = (&record.name, read.keys().map(|key| &**key));
        let mut shape = quote!(rt::Shape::new(#title, &[#(#keys),*]));
        let unread: Vec<_> =
            record.fields.iter().map(|field| field.name.as_str()).filter(|key| !read.contains_key(*key)).collect();
        if !unread.is_empty() {
            shape.extend(quote!(.unread(&[#(#unread),*])));
        }
        let dialects = read.values().enumerate().filter_map(|(index, read)| {
            let (index, dialect) = (print::count(index), print::dialect(read.field.declared.dialect.as_ref()?));
            Some(quote!((#index, #dialect)))
        });
        let dialects: Vec<_> = dialects.collect();
        if !dialects.is_empty() {
            shape.extend(quote!(.dialects(&[#(#dialects),*])));
        }
        let indexes = (0..read.len()).map(print::count);
        quote! {
            #[derive(Clone, Default)]
            struct #ident { #(#names: rt::Field<#types>,)* }

            impl rt::Record for #ident {
                const SHAPE: &'static rt::Shape = &#shape;

                fn field(&mut self, index: usize) -> Option<&mut dyn rt::Slot> {
                    match index {
                        #(#indexes => Some(&mut self.#names),)*
                        _ => None,
                    }
                }
            }
        }
    }
}
