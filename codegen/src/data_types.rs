//! Declarations of enums, and of the records that callers and functions see.

use facade_spec::types::{EnumId, RecordId, RecordKind, Type};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::module::Module;
use crate::{Target, print};

impl Module<'_> {
    pub fn declare(&mut self, ty: &Type, name: &Ident) -> TokenStream {
        match ty {
            Type::Enum(id) => self.declare_enum(*id, name),
            Type::Record(id) => self.declare_record(*id, name),
            _ => TokenStream::new(),
        }
    }

    fn declare_enum(&mut self, id: EnumId, ident: &Ident) -> TokenStream {
        let names = &self.spec.types[id].names;
        let variants = self.members(&Type::Enum(id));
        let docs = names.iter().map(|name| print::docs(name.description.as_deref()));
        let rows = names.iter().zip(variants).map(|(name, variant)| {
            let (text, codes) = (name.name.as_str(), name.codes.iter().map(print::legacy_code));
            if name.otherwise {
                quote!(rt::Name::otherwise(Self::#variant, #text))
            } else {
                quote!(rt::Name::new(Self::#variant, #text, &[#(#codes),*]))
            }
        });
        quote! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum #ident { #(#docs #variants,)* }

            impl rt::Enumeration for #ident {
                const NAMES: &'static [rt::Name<Self>] = &[#(#rows),*];
            }
            rt::enumeration!(#ident);
        }
    }

    fn declare_record(&mut self, id: RecordId, ident: &Ident) -> TokenStream {
        let record = &self.spec.types[id];
        let (is_output, is_library) = (record.kind == RecordKind::Output, self.shared.target == Target::Library);
        let serialises = is_output || is_library;
        let names = self.members(&Type::Record(id)).to_vec();
        let keys: Vec<_> = record.fields.iter().map(|field| field.name.as_str()).collect();
        let fields = record.fields.iter().zip(&names).map(|(field, name)| {
            let (declared, key) = (&field.declared, field.name.as_str());
            let docs = print::docs(declared.description.as_deref());
            let rename = (serialises && name != key).then(|| quote!(#[serde(rename = #key)]));
            if declared.nullable {
                let ty = self.rust_type(declared.ty.present());
                let skip = serialises.then(|| quote!(#[serde(skip_serializing_if = "rt::Nullable::is_left_out")]));
                quote!(#docs #rename #skip pub #name: rt::Nullable<#ty>)
            } else {
                let ty = self.rust_type(&declared.ty);
                quote!(#docs #rename pub #name: #ty)
            }
        });
        let fields: Vec<_> = fields.collect();
        let derives = [
            Some(quote!(Clone)),
            (is_library || !is_output).then(|| quote!(Debug, PartialEq)),
            serialises.then(|| quote!(rt::serde::Serialize)),
            (is_output && is_library).then(|| quote!(rt::serde::Deserialize)),
        ];
        let derives = derives.into_iter().flatten();
        let serde = serialises.then(|| quote!(#[serde(crate = "facade_runtime::private::serde")]));
        let argument = (!is_output).then(|| {
            quote! {
                impl rt::Argument for #ident {
                    fn from_value(value: &rt::Value) -> rt::Result<Self> {
                        Ok(Self { #(#names: rt::member(value, #keys)?),* })
                    }
                }
            }
        });
        let sent = (!is_output && ident != "Input").then(|| {
            quote! {
                impl rt::ToSent for #ident {
                    fn to_sent(&self) -> rt::Sent {
                        rt::object([#((#keys, rt::sent(&self.#names))),*])
                    }
                }
            }
        });
        quote! {
            #[derive(#(#derives),*)]
            #serde
            pub struct #ident { #(#fields,)* }
            #argument
            #sent
        }
    }
}
