//! The module of one tool.

use facade_spec::ir::{ErrorCode, Handler, Idempotency, Tool, ToolBody};
use facade_spec::types::Type;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::body::Body;
use crate::module::Module;
use crate::shared::Shared;
use crate::{Target, print};

pub fn module(shared: &Shared<'_>, index: usize) -> TokenStream {
    let (spec, ident) = (shared.spec, &shared.tool_modules[index]);
    let tool = &spec.tools[index];
    let is_library = shared.target == Target::Library;
    let mut module = Module::new(shared);
    if is_library || tool.handler().is_some() {
        module.name_record(tool.input, format_ident!("Input"));
        module.name_record(tool.output, format_ident!("Output"));
    }
    let (functions, body) = match &tool.body {
        ToolBody::Handler(handler) => handler_functions(&mut module, tool, handler),
        ToolBody::Status { of } => {
            let (name, other) = (spec.tools[*of].name.as_str(), &shared.tool_modules[*of]);
            module.borrowed_types.insert(Type::Record(spec.tools[*of].output), quote!(super::#other::Output));
            (TokenStream::new(), quote!(rt::Body::Status { of: #name }))
        }
    };
    let declaration = declaration(&mut module, tool, body);
    let schemas = is_library.then(|| {
        quote! {
            rt::json_schema!(Input, TOOL, "inputSchema");
            rt::json_schema!(Output, TOOL, "outputSchema");
        }
    });
    let items = module.items(quote!(#functions #declaration #schemas));
    let (docs, allowed) = (print::docs(Some(&tool.description)), print::allowed_lints());
    let plain_function = is_library.then(|| {
        quote! {
            #docs
            #allowed
            pub async fn #ident(
                facade: &facade_runtime::Facade,
                caller: Option<&facade_runtime::Caller>,
                input: #ident::Input,
            ) -> facade_runtime::Result<#ident::Output> {
                facade_runtime::private::call(facade, &#ident::TOOL, caller, &input).await
            }
        }
    });
    quote! {
        #plain_function
        #docs
        #allowed
        pub mod #ident { #items }
    }
}

fn declaration(module: &mut Module<'_>, tool: &Tool, body: TokenStream) -> TokenStream {
    let (name, needs_caller) = (tool.name.as_str(), tool.needs_caller);
    let listing = print::raw_string(&facade_spec::schema::listing(module.spec, tool).to_string());
    let scopes = tool.scopes.iter().map(|scope| scope.as_str());
    let claims: Vec<_> = tool.claims.iter().map(|claim| module.claim(*claim)).collect();
    let (timeout, params) = (print::duration(tool.timeout), module.params(tool));
    quote! {
        pub static TOOL: rt::Tool = rt::Tool {
            name: #name,
            scopes: &[#(#scopes),*],
            needs_caller: #needs_caller,
            claims: &[#(&#claims),*],
            timeout: #timeout,
            params: #params,
            body: #body,
            listing: #listing,
        };
    }
}

/// The handler with its glue, and the runtime's `Body` that names them.
fn handler_functions<'a>(module: &mut Module<'a>, tool: &'a Tool, handler: &'a Handler) -> (TokenStream, TokenStream) {
    let run = Body::of_tool(module, tool, handler).run(tool, handler);
    let summary = handler.summary.as_ref().map(|summary| Body::of_tool(module, tool, handler).said(summary));
    let said = print::optional(summary.as_ref().map(|_| quote!(summary)));
    let summary = summary.map(|summary| quote!(let summary = #summary;));
    let mut functions = quote! {
        async fn run(cx: &rt::Context, input: &Input) -> rt::Result<Output> { #run }

        fn answer(cx: &rt::Context) -> rt::BoxFuture<'_, rt::Result<rt::Success>> {
            Box::pin(async move {
                let output = run(cx, &cx.input()?).await?;
                #summary
                rt::Success::new(&output, #said)
            })
        }
    };
    let body = match &handler.idempotency {
        None => quote!(rt::Body::Read(answer)),
        Some(Idempotency::Natural) => quote!(rt::Body::Natural(answer)),
        Some(Idempotency::Journaled { keep, status_tool }) => {
            let rules: Vec<_> = handler.require.iter().filter(|rule| rule.error.code == ErrorCode::Forbidden).collect();
            let access = (!rules.is_empty()).then(|| {
                let checks = Body::of_tool(module, tool, handler).rules_alone(&rules, false);
                functions.extend(quote! {
                    /// The rules that a repeat must pass again.
                    fn access(cx: &rt::Context) -> rt::BoxFuture<'_, rt::Result<()>> {
                        Box::pin(async move {
                            let input: &Input = &cx.input()?;
                            #checks
                            Ok(())
                        })
                    }
                });
                quote!(access)
            });
            let (access, keep) = (print::optional(access), print::duration(*keep));
            let status_tool = print::optional(status_tool.as_ref().map(|name| name.as_str()));
            quote!(rt::Body::Journaled { run: answer, access: #access, keep: #keep, status_tool: #status_tool })
        }
    };
    (functions, body)
}
