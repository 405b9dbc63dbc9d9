//! A Rust expression, with how it holds its value. Values are borrowed for as long as possible, so that a reply's
//! records are not copied and only what leaves is.

use facade_spec::types::Type;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

#[derive(Clone)]
pub struct Code {
    tokens: TokenStream,
    pub holding: Holding,
    binding: Binding,
    /// It borrows from a temporary, so it cannot outlive its statement.
    pub fleeting: bool,
}

/// For a value of the type `T`, what the expression is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    /// A new `T`.
    Owned,
    /// A `T` that belongs to something else.
    Place,
    /// A `&T`.
    Reference,
    /// For an `Option<U>`, an `Option<&U>`.
    Maybe,
    /// For a `Vec<U>`, a new `Vec<&U>`.
    References,
    /// For a `Vec<U>`, a variable that holds a `Vec<&U>`.
    NamedReferences,
}

/// How tightly it binds, which decides where it needs parentheses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// A block, a struct, an `if` or a `match`.
    Block,
    Or,
    And,
    Comparison,
    Prefix,
    Postfix,
}

impl Code {
    pub fn new(holding: Holding, tokens: TokenStream) -> Self {
        Self { tokens, holding, binding: Binding::Postfix, fleeting: false }
    }

    pub fn owned(tokens: TokenStream) -> Self {
        Self::new(Holding::Owned, tokens)
    }

    pub fn binding(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    /// A value that borrows from this one.
    pub fn lend(&self, holding: Holding, tokens: TokenStream) -> Self {
        Self { fleeting: self.fleeting || self.holding == Holding::Owned, ..Self::new(holding, tokens) }
    }

    /// As an operand of something that binds as tightly as `outer`.
    pub fn within(&self, outer: Binding) -> TokenStream {
        let tokens = &self.tokens;
        if self.binding < outer { quote!((#tokens)) } else { tokens.clone() }
    }

    pub fn receiver(&self) -> TokenStream {
        self.within(Binding::Postfix)
    }

    /// As a `T` of its own.
    pub fn into_owned(self, ty: &Type) -> Self {
        let (receiver, operand) = (self.receiver(), self.within(Binding::Prefix));
        match self.holding {
            Holding::Owned => self,
            Holding::Place if is_copy(ty) => Self { holding: Holding::Owned, fleeting: false, ..self },
            Holding::Reference if is_copy(ty) => Self::owned(quote!(*#operand)).binding(Binding::Prefix),
            Holding::Place | Holding::Reference => Self::owned(quote!(#receiver.clone())),
            Holding::Maybe if is_copy(ty) => Self::owned(quote!(#receiver.copied())),
            Holding::Maybe => Self::owned(quote!(#receiver.cloned())),
            Holding::References => Self::owned(quote!(#receiver.into_iter().cloned().collect::<Vec<_>>())),
            Holding::NamedReferences => Self::owned(quote!(#receiver.iter().copied().cloned().collect::<Vec<_>>())),
        }
    }

    /// As a `T` or a `&T`, whose own methods can be called.
    pub fn whole(self, ty: &Type) -> Self {
        if matches!(self.holding, Holding::Owned | Holding::Place | Holding::Reference) {
            self
        } else {
            self.into_owned(ty)
        }
    }

    /// As a `&T`.
    pub fn reference(self, ty: &Type) -> Self {
        let whole = self.whole(ty);
        let operand = whole.within(Binding::Prefix);
        if whole.holding == Holding::Reference {
            whole
        } else {
            whole.lend(Holding::Reference, quote!(&#operand)).binding(Binding::Prefix)
        }
    }

    /// An optional value as an `Option<&U>`.
    pub fn maybe(self) -> Self {
        let receiver = self.receiver();
        if self.holding == Holding::Maybe { self } else { self.lend(Holding::Maybe, quote!(#receiver.as_ref())) }
    }

    /// A list as something that iterates over `&U`.
    pub fn items(&self) -> TokenStream {
        let receiver = self.receiver();
        match self.holding {
            Holding::References => self.tokens.clone(),
            Holding::NamedReferences => quote!(#receiver.iter().copied()),
            _ => quote!(#receiver.iter()),
        }
    }

    /// The same value, in a block that begins with `statements`.
    pub fn after(self, statements: &TokenStream, ty: &Type) -> Self {
        let last = if self.fleeting { self.into_owned(ty) } else { self };
        Self { tokens: quote!({ #statements #last }), binding: Binding::Block, ..last }
    }

    /// The statement that gives it a name, and the value under that name.
    pub fn named(self, name: &Ident, ty: &Type) -> (TokenStream, Self) {
        let kept = if self.fleeting || is_copy(ty) { self.into_owned(ty) } else { self };
        let kept = if kept.holding == Holding::Place { kept.reference(ty) } else { kept };
        let holding = match kept.holding {
            Holding::NamedReferences => {
                return (quote!(let #name = &#kept;), Self::new(Holding::NamedReferences, quote!(#name)));
            }
            Holding::Owned => Holding::Place,
            Holding::References => Holding::NamedReferences,
            borrowed => borrowed,
        };
        (quote!(let #name = #kept;), Self::new(holding, quote!(#name)))
    }
}

impl ToTokens for Code {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

pub fn is_copy(ty: &Type) -> bool {
    matches!(ty.present(), Type::Opaque | Type::Never) || ty.present().is_plain() && *ty.present() != Type::String
}

/// Whether code can leave its function, so that it cannot simply go into a closure.
pub fn can_fail(code: &impl ToTokens) -> bool {
    code.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Punct(mark) => mark.as_char() == '?',
        TokenTree::Group(group) => can_fail(&group.stream()),
        _ => false,
    })
}

/// A block, or the expression alone if there are no statements.
pub fn block(statements: &TokenStream, last: Code) -> Code {
    if statements.is_empty() { last } else { Code::owned(quote!({ #statements #last })).binding(Binding::Block) }
}

/// `Ok(value)`, or a lone method call without its `?`.
pub fn success(value: TokenStream) -> TokenStream {
    match syn::parse2(value.clone()) {
        Ok(syn::Expr::Try(attempt)) if matches!(*attempt.expr, syn::Expr::MethodCall(_)) => {
            attempt.expr.into_token_stream()
        }
        _ => quote!(Ok(#value)),
    }
}
