//! Operators, and calls of the runtime's builtins.

use facade_spec::ir::{Blame, Builtin, Comparison, Expr, ExprKind, Literal, Op};
use facade_spec::types::{Limits, Type};
use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::Body;
use super::code::{Binding, Code, Holding, can_fail, is_copy};
use crate::print;

impl<'a> Body<'_, 'a> {
    pub(super) fn operation(&mut self, op: &'a Op, operands: &'a [Expr], blame: Option<&Blame>, ty: &Type) -> Code {
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        let checked = blame.map(|blame| match blame {
            Blame::Input(names) => quote!(.or_input(#names)?),
            Blame::Reply(written) => quote!(.or_reply(#written)?),
            Blame::Spec(written) => quote!(.or_spec(#written)?),
        });
        let call = match op {
            Op::Verbatim => return self.value(first),
            Op::Present => return self.present(first),
            Op::IsNone => self.method(first, quote!(is_none())),
            Op::IsNull => self.is_null(first),
            Op::Default => return self.default(first, last),
            Op::Required => {
                let value = self.value(first);
                let option = if value.holding == Holding::Owned { value } else { value.maybe() };
                let receiver = option.receiver();
                let required = quote!(#receiver #checked);
                return if option.holding == Holding::Owned {
                    Code::owned(required)
                } else {
                    option.lend(Holding::Reference, required)
                };
            }
            Op::Within(limits) => return self.within(first, limits, checked),
            Op::Not => return self.negation(first),
            Op::And | Op::Or => return self.logic(*op == Op::And, first, last),
            Op::Compare(comparison) => return self.comparison(*comparison, first, last),
            Op::In => self.containment(first, last),
            Op::Convert => {
                let target = self.module.rust_type(ty);
                if matches!(ty, Type::Enum(_)) {
                    let code = self.sent(first);
                    quote!(rt::to_enum::<#target>(&#code))
                } else {
                    let value = self.borrowed(first);
                    quote!(rt::convert::<_, #target>(#value))
                }
            }
            Op::Say => self.said(first),
            Op::Code => self.runtime_call("code", operands),
            Op::Position => {
                let name = self.owned(first);
                quote!(rt::Enumeration::position(#name))
            }
            Op::Length if first.ty == Type::String => self.runtime_call("text_length", operands),
            Op::Length => {
                let length = self.method(first, quote!(len()));
                return Code::owned(quote!(#length as i64)).binding(Binding::Comparison);
            }
            Op::Index if first.ty == Type::String => self.runtime_call("text_index", operands),
            Op::Index => return self.index(first, last),
            Op::Slice => self.runtime_call(if first.ty == Type::String { "text_slice" } else { "slice" }, operands),
            Op::Append => self.runtime_call("append", operands),
            Op::FromJson => {
                let (target, text) = (self.module.rust_type(ty), self.borrowed(first));
                quote!(rt::from_json::<#target>(#text))
            }
            Op::Match(pattern) => {
                let (pattern, text) = (self.module.pattern(pattern), self.borrowed(first));
                quote!(#pattern.find(#text))
            }
            Op::Send => self.sent(first),
            Op::Concatenate => {
                let parts = self.owned(first);
                quote!(rt::concatenate(#parts))
            }
            Op::Delimited(separator) => {
                let list = self.sent(first);
                quote!(rt::delimited(#separator, #list))
            }
            Op::Argument(names) => {
                let value = self.sent(first);
                quote!(rt::argument(#names, #value))
            }
            Op::Builtin(builtin) => self.builtin(*builtin, operands),
        };
        Code::owned(quote!(#call #checked))
    }

    fn method(&mut self, receiver: &'a Expr, call: TokenStream) -> TokenStream {
        let receiver = self.value(receiver).receiver();
        quote!(#receiver.#call)
    }

    fn builtin(&mut self, builtin: Builtin, operands: &'a [Expr]) -> TokenStream {
        self.runtime_call(&format!("{builtin:?}").to_snake_case(), operands)
    }

    /// The runtime takes small values by value, and all others by reference.
    fn runtime_call(&mut self, function: &str, operands: &'a [Expr]) -> TokenStream {
        let arguments = operands.iter().enumerate().map(|(position, operand)| match (&operand.kind, &operand.ty) {
            (_, ty) if is_copy(ty) && position == 0 => self.owned(operand).into_token_stream(),
            (ExprKind::Literal(Literal::None), _) => quote!(None),
            (_, ty) if is_copy(ty) => self.inferred(operand),
            (ExprKind::Op(Op::Present, inner, _), _) if inner[0].ty == Type::String => {
                let text = self.text(&inner[0]);
                quote!(Some(#text))
            }
            _ => self.borrowed(operand),
        });
        let function = format_ident!("{function}");
        quote!(rt::#function(#(#arguments),*))
    }

    /// Exactly a `&str`.
    fn text(&mut self, text: &'a Expr) -> TokenStream {
        if matches!(text.kind, ExprKind::Literal(_)) {
            self.borrowed(text)
        } else {
            self.method(text, quote!(as_str()))
        }
    }

    fn present(&mut self, operand: &'a Expr) -> Code {
        let value = self.value(operand);
        if is_copy(&operand.ty) || !matches!(value.holding, Holding::Place | Holding::Reference) {
            let value = value.into_owned(&operand.ty);
            return Code::owned(quote!(Some(#value)));
        }
        let reference = value.reference(&operand.ty);
        reference.lend(Holding::Maybe, quote!(Some(#reference)))
    }

    fn default(&mut self, optional: &'a Expr, fallback: &'a Expr) -> Code {
        if matches!(&fallback.kind, ExprKind::List(items) if items.is_empty()) {
            let list = self.value(optional).maybe();
            let receiver = list.receiver();
            return list.lend(Holding::References, quote!(#receiver.into_iter().flatten().collect::<Vec<_>>()));
        }
        if let (ExprKind::Spread(values, test), ExprKind::Literal(Literal::Boolean(false))) =
            (&optional.kind, &fallback.kind)
            && let ([(id, value)], Type::Boolean) = (values.as_slice(), &test.ty)
        {
            return self.holds_if_present(*id, value, test);
        }
        let (value, other, keeps_none) =
            (self.owned(optional).receiver(), self.inferred(fallback), fallback.ty.is_optional());
        match (can_fail(&other), keeps_none) {
            (false, false) => Code::owned(quote!(#value.unwrap_or(#other))),
            (false, true) => Code::owned(quote!(#value.or(#other))),
            (true, false) => {
                Code::owned(quote!(match #value { Some(value) => value, None => #other })).binding(Binding::Block)
            }
            (true, true) => {
                Code::owned(quote!(match #value { None => #other, present => present })).binding(Binding::Block)
            }
        }
    }

    fn within(&mut self, operand: &'a Expr, limits: &Limits, checked: Option<TokenStream>) -> Code {
        let Limits { pattern, min_length, max_length, min, max, max_items } = limits;
        let spelled = if operand.ty.is_numeric() { Literal::Numeral } else { Literal::Text };
        let mut bound = |bound: &Option<String>| bound.clone().map(|bound| self.literal(&spelled(bound), &operand.ty));
        let (min, max) = (bound(min), bound(max));
        let tests = [
            pattern
                .as_ref()
                .map(|pattern| self.module.pattern(pattern))
                .map(|pattern| quote!(#pattern.is_match(value))),
            min_length.map(print::count).map(|least| quote!(rt::text_length(value) >= #least)),
            max_length.map(print::count).map(|most| quote!(rt::text_length(value) <= #most)),
            (operand.ty == Type::Number).then(|| quote!(value.is_finite())),
            min.map(|least| quote!(*value >= #least)),
            max.map(|most| quote!(*value <= #most)),
            max_items.map(print::count).map(|most| quote!(value.len() as i64 <= #most)),
        ];
        let (tests, value) = (tests.into_iter().flatten(), self.value(operand).reference(&operand.ty));
        value.lend(Holding::Reference, quote!(Some(#value).filter(|&value| #(#tests)&&*) #checked))
    }

    /// That a condition does not hold.
    pub(super) fn negation(&mut self, test: &'a Expr) -> Code {
        match &test.kind {
            ExprKind::Op(Op::Not, inner, _) => self.owned(&inner[0]),
            ExprKind::Op(Op::IsNone, inner, _) => Code::owned(self.method(&inner[0], quote!(is_some()))),
            ExprKind::Op(Op::Compare(Comparison::Equal), sides, _) => {
                self.comparison(Comparison::NotEqual, &sides[0], &sides[1])
            }
            ExprKind::Op(Op::Compare(Comparison::NotEqual), sides, _) => {
                self.comparison(Comparison::Equal, &sides[0], &sides[1])
            }
            _ => {
                let test = self.owned(test).within(Binding::Prefix);
                Code::owned(quote!(!#test)).binding(Binding::Prefix)
            }
        }
    }

    fn logic(&mut self, is_and: bool, left: &'a Expr, right: &'a Expr) -> Code {
        let (first, second) = (self.owned(left), self.owned(right));
        if left.ty.is_optional() {
            let function = if is_and { quote!(rt::and) } else { quote!(rt::or) };
            return Code::owned(quote!(#function(#first, || Ok(#second))?));
        }
        let (binding, operator) = if is_and { (Binding::And, quote!(&&)) } else { (Binding::Or, quote!(||)) };
        let (first, second) = (first.within(binding), second.within(binding));
        Code::owned(quote!(#first #operator #second)).binding(binding)
    }

    fn comparison(&mut self, comparison: Comparison, left: &'a Expr, right: &'a Expr) -> Code {
        let mut side = |side: &'a Expr, is_right: bool| match &side.ty {
            Type::String => self.text(side),
            Type::Integer if is_right && matches!(side.kind, ExprKind::Literal(_)) => self.inferred(side),
            ty if is_copy(ty) => self.owned(side).within(Binding::Prefix),
            _ => self.borrowed(side),
        };
        let (left, right) = (side(left, false), side(right, true));
        let operator = match comparison {
            Comparison::Equal => quote!(==),
            Comparison::NotEqual => quote!(!=),
            Comparison::Less => quote!(<),
            Comparison::LessOrEqual => quote!(<=),
            Comparison::Greater => quote!(>),
            Comparison::GreaterOrEqual => quote!(>=),
        };
        Code::owned(quote!(#left #operator #right)).binding(Binding::Comparison)
    }

    fn containment(&mut self, part: &'a Expr, whole: &'a Expr) -> TokenStream {
        match (&whole.kind, &whole.ty) {
            (ExprKind::List(items), _) if part.ty == Type::String && !items.is_empty() => {
                let items: Vec<_> = items.iter().map(|item| self.text(item)).collect();
                let part = self.text(part);
                quote!([#(#items),*].contains(&#part))
            }
            (_, Type::List(_)) => self.is_among(part, whole),
            (_, ty) => {
                let part = self.text(part);
                self.method(
                    whole,
                    if *ty == Type::String { quote!(contains(#part)) } else { quote!(contains_key(#part)) },
                )
            }
        }
    }

    fn index(&mut self, collection: &'a Expr, index: &'a Expr) -> Code {
        let value = self.value(collection);
        let (receiver, whole) = (value.receiver(), value.clone().reference(&collection.ty));
        let key = if index.ty == Type::String { self.text(index) } else { self.inferred(index) };
        let (mut found, item) = match (&collection.ty, value.holding) {
            (Type::Map(item), _) => (quote!(#receiver.get(#key)), item),
            (Type::List(item), Holding::References | Holding::NamedReferences) => {
                (quote!(rt::index(&#receiver, #key).copied()), item)
            }
            (Type::List(item), _) => (quote!(rt::index(#whole, #key)), item),
            _ => return value,
        };
        found.extend(item.is_optional().then(|| quote!(.and_then(Option::as_ref))));
        value.lend(Holding::Maybe, found)
    }
}
