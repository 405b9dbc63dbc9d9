//! The [`facade!`] macro.

use std::path::Path;

use proc_macro::TokenStream;
use quote::quote;

/// Compiles a spec in place. The path is relative to the crate's `Cargo.toml`.
///
/// It declares `SPEC`; for each tool a module with its `Input` and `Output`, and a plain `async fn`; and, if the spec
/// has `functions`, the trait `Functions`. The crate must depend on `facade-runtime`.
///
/// Editing the spec, an included file or an API document compiles the crate again. A macro cannot watch a folder, so
/// a new file that matches an `include` pattern is seen at the next such edit; `build.rs` sees it at once.
///
/// ```ignore
/// facade_macros::facade!("facade.yaml");
///
/// fn main() -> std::process::ExitCode {
///     facade_runtime::main(&SPEC)
/// }
/// ```
#[proc_macro]
pub fn facade(input: TokenStream) -> TokenStream {
    let path = syn::parse_macro_input!(input as syn::LitStr);
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let (sources, code) = facade_codegen::compile(&Path::new(&folder).join(path.value()));
    let files = sources.iter().map(|(_, source)| source.path.to_string_lossy());
    let code = match code {
        Ok(code) => quote!(#code),
        Err(errors) => {
            let error = syn::Error::new(path.span(), format!("the spec has errors\n\n{errors}")).into_compile_error();
            // With `SPEC` declared, rustc adds no error of its own for the usual `main`.
            quote!(#error pub static SPEC: facade_runtime::private::Spec = loop {};)
        }
    };
    quote!(#code #(const _: &[u8] = include_bytes!(#files);)*).into()
}
