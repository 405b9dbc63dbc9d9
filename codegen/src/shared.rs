//! What all modules of a spec share: the names of tools, the declared types, and the trait of its functions.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use facade_spec::ir::Spec;
use facade_spec::types::Type;
use indexmap::IndexMap;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::module::Module;
use crate::names::Names;
use crate::{Target, print};

/// What generated code means by these must not be hidden.
const TYPE_NAMES: &[&str] = &[
    "Box",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deserialize",
    "Eq",
    "Err",
    "Functions",
    "Implementation",
    "Input",
    "None",
    "Ok",
    "Option",
    "Output",
    "PartialEq",
    "Result",
    "SPEC",
    "Serialize",
    "Some",
    "String",
    "TOOL",
    "Vec",
];
const MODULE_NAMES: &[&str] = &[
    "alloc",
    "bool",
    "core",
    "f64",
    "facade_runtime",
    "functions",
    "i64",
    "main",
    "rt",
    "serde",
    "spec",
    "std",
    "str",
    "types",
    "u8",
    "usize",
];

pub struct Shared<'a> {
    pub spec: &'a Spec,
    pub target: Target,
    pub tool_modules: Vec<Ident>,
    pub functions: Vec<Ident>,
    /// With the names of the shared types taken.
    pub type_names: Rc<Names>,
    types: IndexMap<Type, Ident>,
    mentioned: RefCell<HashSet<Type>>,
}

impl<'a> Shared<'a> {
    pub fn new(spec: &'a Spec, target: Target) -> Self {
        let mut type_names = Names::avoiding(TYPE_NAMES);
        let mut types = IndexMap::new();
        let mut waiting: Vec<_> = spec.shared_types.iter().rev().collect();
        while let Some(ty) = waiting.pop() {
            if !matches!(ty, Type::Record(_) | Type::Enum(_)) || types.contains_key(ty) {
                continue;
            }
            types.insert(ty.clone(), type_names.camel(&spec.types.show(ty)));
            if let Type::Record(id) = ty {
                waiting.extend(spec.types[*id].fields.iter().map(|field| field.declared.ty.innermost()));
            }
        }
        let (mut modules, mut functions) = (Names::avoiding(MODULE_NAMES), Names::default());
        Self {
            spec,
            target,
            tool_modules: spec.tools.iter().map(|tool| modules.snake(&tool.name)).collect(),
            functions: spec.functions.iter().map(|function| functions.snake(&function.name)).collect(),
            type_names: Rc::new(type_names),
            types,
            mentioned: RefCell::default(),
        }
    }

    /// The name of a shared type, which is then declared.
    pub fn mention(&self, ty: &Type) -> Option<&Ident> {
        let name = self.types.get(ty)?;
        self.mentioned.borrow_mut().insert(ty.clone());
        Some(name)
    }

    /// To be called last, when the tools have mentioned what they need.
    pub fn items(&self) -> TokenStream {
        let mut module = Module::new(self);
        let functions = (!self.spec.functions.is_empty()).then(|| self.function_trait(&mut module));
        let mut declared = vec![None; self.types.len()];
        // Declaring one type may mention another.
        while let Some(next) = (0..declared.len()).find(|index| declared[*index].is_none() && self.is_mentioned(*index))
        {
            declared[next] = self.types.get_index(next).map(|(ty, name)| module.declare(ty, name));
        }
        if functions.is_none() && declared.iter().all(Option::is_none) {
            return TokenStream::new();
        }
        let allowed = print::allowed_lints();
        quote! {
            #allowed
            mod types {
                use facade_runtime::private as rt;
                #(#declared)*
                #functions
            }
            #allowed
            pub use types::*;
        }
    }

    fn is_mentioned(&self, index: usize) -> bool {
        self.types.get_index(index).is_some_and(|(ty, _)| self.mentioned.borrow().contains(ty))
    }

    fn function_trait(&self, module: &mut Module<'_>) -> TokenStream {
        let methods = self.spec.functions.iter().zip(&self.functions).map(|(function, name)| {
            let docs = print::docs(function.description.as_deref());
            let mut names = Names::default();
            let (args, types): (Vec<_>, Vec<_>) =
                function.args.iter().map(|arg| (names.snake(&arg.name), module.rust_type(&arg.declared.ty))).unzip();
            let returns = module.rust_type(&function.returns.ty);
            quote!(#docs fn #name(#(#args: #types),*) -> Result<#returns, facade_runtime::FunctionError>;)
        });
        quote! {
            /// The spec's `functions`. Implement it for [`Implementation`].
            pub trait Functions { #(#methods)* }

            /// The type whose [`Functions`] the tools call.
            pub struct Implementation;
        }
    }
}
