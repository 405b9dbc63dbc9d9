//! The description of a tool's arguments, by which the runtime checks them before the handler runs.

use facade_spec::ir::{Carried, Tool};
use facade_spec::types::{Declared, Limits, Type};
use proc_macro2::TokenStream;
use quote::quote;

use crate::module::Module;
use crate::print;

impl Module<'_> {
    pub fn params(&mut self, tool: &Tool) -> TokenStream {
        let spec = self.spec;
        let params = spec.types[tool.input].fields.iter().map(|field| {
            let carried = tool.handler().into_iter().flat_map(|handler| &handler.carried);
            let places =
                carried.filter(|(input, _)| spec[*input].name.text == field.name.text).map(|(_, place)| match place {
                    Carried::Charset(upstream) => {
                        let upstream = print::count(*upstream);
                        quote!(rt::Carried::Charset(#upstream))
                    }
                    place => {
                        let place = print::variant(place);
                        quote!(rt::Carried::#place)
                    }
                });
            let places: Vec<_> = places.collect();
            let mut param = self.param(&field.name, &field.declared);
            param.extend((!places.is_empty()).then(|| quote!(.carried(&[#(#places),*]))));
            param
        });
        quote!(&[#(#params),*])
    }

    fn param(&mut self, name: &str, declared: &Declared) -> TokenStream {
        let kind = self.kind(declared);
        let Limits { pattern, min_length, max_length, min, max, max_items } = &declared.limits;
        let [min_length, max_length, max_items] =
            [min_length, max_length, max_items].map(|limit| limit.map(print::count));
        let settings = [
            pattern.as_ref().map(|pattern| self.pattern(pattern)).map(|pattern| quote!(.pattern(&#pattern))),
            min_length.map(|length| quote!(.min_length(#length))),
            max_length.map(|length| quote!(.max_length(#length))),
            min.as_ref().map(|min| quote!(.min(#min))),
            max.as_ref().map(|max| quote!(.max(#max))),
            max_items.map(|count| quote!(.max_items(#count))),
            declared.ty.is_optional().then(|| quote!(.optional())),
            declared.nullable.then(|| quote!(.nullable())),
            declared
                .default
                .as_ref()
                .map(|value| print::raw_string(&value.to_string()))
                .map(|json| quote!(.default(#json))),
        ];
        quote!(rt::Param::new(#name, rt::Kind::#kind) #(#settings)*)
    }

    fn kind(&mut self, declared: &Declared) -> TokenStream {
        let types = &self.spec.types;
        match declared.ty.present() {
            Type::Enum(id) => {
                let names = types[*id].inputs().map(|name| name.name.as_str());
                quote!(Enum(&[#(#names),*]))
            }
            Type::Record(id) => {
                let fields = types[*id].fields.iter().map(|field| self.param(&field.name, &field.declared));
                quote!(Record(&[#(#fields),*]))
            }
            collection @ (Type::List(_) | Type::Map(_)) => {
                let item = self.param("", &declared.items().unwrap_or_default());
                if matches!(collection, Type::List(_)) { quote!(List(&#item)) } else { quote!(Map(&#item)) }
            }
            scalar => {
                let scalar = print::variant(scalar);
                quote!(#scalar)
            }
        }
    }
}
