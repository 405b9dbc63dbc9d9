//! A spec as it is written. The doc comments here are what editors show, through [`json_schema`].

mod tool;
mod types;
mod upstream;

pub use tool::*;
pub use types::*;
pub use upstream::*;

use crate::section;
use crate::section::{At, Many, Named, Needed};
use crate::source::Text;

/// The JSON Schema of a spec, and of the files that it includes.
pub fn json_schema() -> serde_json::Value {
    let mut generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let included = generator.subschema_for::<Included>();
    let root = generator.subschema_for::<Root>();
    serde_json::json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Facade spec",
        "if": { "required": ["name"] },
        "then": root,
        "else": included,
        "definitions": generator.take_definitions(true),
    })
}

section! {
    /// Business tools over legacy APIs.
    pub struct Root {
        /// The version of the language: 1.
        facade: Needed<At<u32>>,
        /// The server's name.
        name: Needed<Text>,
        /// The version of the contract, such as 1.0.0.
        version: Needed<Text>,
    } optional {
        /// The server's instructions to agents.
        description: Text,
        /// Files with more upstreams, types, functions and tools. `*` and `**` match several.
        include: Many<Text>,
        /// The claims of the caller's token that tools may read.
        caller: Named<TypeSyntax>,
        /// The legacy systems.
        upstreams: Named<Upstream>,
        /// Named types.
        types: Named<TypeSyntax>,
        /// Functions that are written in Rust.
        functions: Named<Function>,
        /// The Rust file that implements `functions`, for the CLI.
        rust: Text,
        /// The tools that agents see.
        tools: Named<Tool>,
    }
}

section! {
    /// A file that a spec includes.
    pub struct Included {} optional {
        /// The version of the language: 1.
        facade: At<u32>,
        /// More files to include.
        include: Many<Text>,
        /// The legacy systems.
        upstreams: Named<Upstream>,
        /// Named types.
        types: Named<TypeSyntax>,
        /// Functions that are written in Rust.
        functions: Named<Function>,
        /// The tools that agents see.
        tools: Named<Tool>,
    }
}

section! {
    /// A function that expressions can call, or use as a filter.
    pub struct Function {
        /// The type of its result.
        returns: TypeSyntax,
    } optional {
        /// What it computes.
        description: Text,
        /// Its arguments, in order.
        args: Named<TypeSyntax>,
    }
}
