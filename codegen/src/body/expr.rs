//! Expressions. Operations and lists have files of their own.

use facade_spec::Text;
use facade_spec::ir::{Ambient, Expr, ExprKind, Fact, Literal, Part, VariableId, VariableKind};
use facade_spec::types::{RecordId, RecordKind, Type};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::Body;
use super::code::{Binding, Code, Holding, block, can_fail, is_copy};

impl<'a> Body<'_, 'a> {
    /// The value, borrowed where it can be.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Code {
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, &expr.ty),
            ExprKind::Variable(id) => self.variable(*id),
            ExprKind::Ambient(ambient) => Code::owned(self.ambient(ambient, &expr.ty)),
            ExprKind::Fact(call, fact) => Code::owned(self.fact(*call, fact)),
            ExprKind::Field(record, name) => self.field(record, name),
            ExprKind::Spread(values, body) => self.spread(values, body, !is_copy(&expr.ty)),
            ExprKind::Bind(id, value, body) => self.scoped(|this| {
                let value = this.value(value);
                let statement = this.assign(*id, value);
                block(&statement, this.owned(body))
            }),
            ExprKind::If(parts) => {
                let (test, yes, no) =
                    (self.owned(&parts[0]).within(Binding::Or), self.owned(&parts[1]), self.inferred(&parts[2]));
                let no = if matches!(parts[2].kind, ExprKind::If(_)) { no } else { quote!({ #no }) };
                Code::owned(quote!(if #test { #yes } else #no)).binding(Binding::Block)
            }
            ExprKind::Op(op, operands, blame) => self.operation(op, operands, blame.as_ref(), &expr.ty),
            ExprKind::Function(index, arguments) => {
                let (name, method) = (self.spec.functions[*index].name.as_str(), &self.module.shared.functions[*index]);
                let arguments = arguments.iter().map(|argument| self.inferred(argument));
                Code::owned(quote!(rt::function(#name, || <Implementation as Functions>::#method(#(#arguments),*))?))
            }
            ExprKind::Each(each) => self.with_indexes(&expr.ty, |this| this.each(each, &expr.ty)),
            ExprKind::Find(list, item, test) => self.find(list, *item, test),
            ExprKind::Unique(list, item, key) => self.unique(list, *item, key),
            ExprKind::List(items) => Code::owned(self.list(items, &expr.ty)),
            ExprKind::Object(fields) => self.object(fields, &expr.ty),
            ExprKind::Template(parts) => Code::owned(self.template(parts)),
        }
    }

    pub(super) fn owned(&mut self, expr: &'a Expr) -> Code {
        match &expr.kind {
            ExprKind::Spread(values, body) => self.spread(values, body, false),
            _ => self.value(expr).into_owned(&expr.ty),
        }
    }

    /// An owned value in a place that tells Rust its type.
    pub(super) fn inferred(&mut self, expr: &'a Expr) -> TokenStream {
        match (&expr.kind, &expr.ty) {
            (ExprKind::Literal(Literal::None), _) => quote!(None),
            (ExprKind::Literal(Literal::Numeral(digits)), Type::Integer) => {
                proc_macro2::Literal::i64_unsuffixed(digits.parse().unwrap_or_default()).into_token_stream()
            }
            _ => self.owned(expr).into_token_stream(),
        }
    }

    /// A `&T`; for a text, something that derefs to `str`.
    pub(super) fn borrowed(&mut self, expr: &'a Expr) -> TokenStream {
        match (&expr.kind, &expr.ty) {
            (ExprKind::Literal(Literal::Text(text)), Type::String) => quote!(#text),
            _ => self.value(expr).reference(&expr.ty).into_token_stream(),
        }
    }

    /// Any value as an `rt::Sent`.
    pub fn sent(&mut self, expr: &'a Expr) -> TokenStream {
        if expr.ty == Type::Sent {
            return self.owned(expr).into_token_stream();
        }
        let value = self.borrowed(expr);
        quote!(rt::sent(#value))
    }

    /// A template as a `String` for people.
    pub fn said(&mut self, expr: &'a Expr) -> TokenStream {
        if let ExprKind::Template(parts) = &expr.kind
            && let [Part::Text(text)] = parts.as_slice()
        {
            return quote!(String::from(#text));
        }
        if let ExprKind::Template(parts) = &expr.kind
            && let Some(arguments) = self.gaps_and_values(parts)
        {
            return quote!(rt::say(#arguments));
        }
        let sent = if expr.ty == Type::Sent { self.owned(expr).receiver() } else { self.sent(expr) };
        quote!(#sent.say())
    }

    pub(super) fn literal(&mut self, literal: &Literal, ty: &Type) -> Code {
        let tokens = match (literal, ty) {
            (Literal::Numeral(digits), _) => return numeral(digits, ty),
            (Literal::Text(name), Type::Enum(id)) => self.module.enum_value(*id, name),
            (Literal::Text(text), Type::Date) => {
                let date: jiff::civil::Date = text.parse().unwrap_or_default();
                let [year, month, day] =
                    [date.year(), date.month().into(), date.day().into()].map(proc_macro2::Literal::i16_unsuffixed);
                quote!(rt::Date::constant(#year, #month, #day))
            }
            (Literal::Text(text), Type::DateTime) => {
                let time: jiff::Timestamp = text.parse().unwrap_or_default();
                let [seconds, nanoseconds] =
                    [time.as_second(), time.subsec_nanosecond().into()].map(proc_macro2::Literal::i64_unsuffixed);
                quote!(rt::Timestamp::constant(#seconds, #nanoseconds))
            }
            (Literal::Text(text), _) => quote!(String::from(#text)),
            (Literal::Digits(digits), _) => quote!(rt::digits(#digits)),
            (Literal::Boolean(boolean), _) => quote!(#boolean),
            (Literal::Null, _) => quote!(rt::Sent::Null),
            (Literal::None, _) => {
                let ty = self.module.rust_type(ty.present());
                quote!(None::<#ty>)
            }
        };
        Code::owned(tokens)
    }

    fn variable(&mut self, id: VariableId) -> Code {
        let variable = &self.spec[id];
        match (&variable.kind, self.records) {
            (VariableKind::Input, Some((input, _))) => {
                self.plain_field(&Code::new(Holding::Reference, quote!(input)), input, &variable.name)
            }
            (VariableKind::Output, Some((_, output))) => {
                self.plain_field(&Code::new(Holding::Place, quote!(output)), output, &variable.name)
            }
            _ => self.scope.values[&id].clone(),
        }
    }

    fn ambient(&self, ambient: &Ambient, ty: &Type) -> TokenStream {
        let env = if self.at_start { quote!(env) } else { quote!(cx.env()) };
        match ambient {
            Ambient::CallerId => quote!(cx.caller_id()?),
            Ambient::CallerScopes => quote!(cx.caller_scopes()?),
            Ambient::Now => quote!(cx.now()),
            Ambient::Today => quote!(cx.today()),
            Ambient::Intent => quote!(cx.intent()),
            Ambient::Env(name) if ty.is_optional() => quote!(#env.optional(#name)),
            Ambient::Env(name) => quote!(#env.get(#name)),
        }
    }

    fn fact(&self, call: VariableId, fact: &Fact) -> TokenStream {
        let facts = &self.scope.facts[&call];
        let (read, adapt) = match fact {
            Fact::Status => (quote!(status()), quote!(map)),
            Fact::Header(name) => (quote!(header(#name)), quote!(and_then)),
            Fact::ObservedAt => (quote!(observed_at()), quote!(map)),
        };
        let may_be_skipped = self.spec.call(call).is_some_and(|call| call.when.is_some());
        if may_be_skipped { quote!(#facts.as_ref().#adapt(|facts| facts.#read)) } else { quote!(#facts.#read) }
    }

    fn field(&mut self, base: &'a Expr, name: &Text) -> Code {
        let value = self.value(base);
        let Type::Record(id) = base.ty else { return value };
        let record = &self.spec.types[id];
        let Some(field) = record.field(name).filter(|_| record.kind.is_legacy()) else {
            return self.plain_field(&value, id, name);
        };
        let (receiver, read) = (value.receiver(), self.module.read_field(id, field));
        let name = read.name;
        let held = if record.kind == RecordKind::Lenient {
            quote!(#receiver.#name.ok())
        } else {
            quote!(#receiver.#name.get()?)
        };
        match (read.boxed, field.declared.ty.is_optional()) {
            (false, _) => value.lend(Holding::Reference, held),
            (true, true) => value.lend(Holding::Maybe, quote!(#held.as_deref())),
            (true, false) => value.lend(Holding::Reference, quote!(&**#held)).binding(Binding::Prefix),
        }
    }

    fn plain_field(&mut self, record: &Code, id: RecordId, name: &str) -> Code {
        let (receiver, field) = (record.receiver(), self.module.field_name(id, name));
        let is_nullable = self.spec.types[id].field(name).is_some_and(|field| field.declared.nullable);
        record.lend(Holding::Place, if is_nullable { quote!(#receiver.#field.value) } else { quote!(#receiver.#field) })
    }

    /// Whether a `nullable` input, or such a field, was given as null.
    pub(super) fn is_null(&mut self, nullable: &'a Expr) -> TokenStream {
        let (record, id, name) = match (&nullable.kind, self.records) {
            (ExprKind::Variable(id), Some((input, _))) => (quote!(input), input, &self.spec[*id].name),
            (ExprKind::Field(base, name), _) if let Type::Record(id) = base.ty => {
                (self.value(base).receiver(), id, name)
            }
            _ => return quote!(false),
        };
        let field = self.module.field_name(id, name);
        quote!(#record.#field.null)
    }

    pub(super) fn spread(&mut self, values: &'a [(VariableId, Expr)], body: &'a Expr, may_borrow: bool) -> Code {
        let options: Vec<_> = values.iter().map(|(_, value)| self.option(value)).collect();
        let (names, inner): (Vec<_>, _) = self.scoped(|this| {
            // All are freed before any is taken, since `a * a` binds one variable twice.
            values.iter().for_each(|(_, value)| this.allow_shadowing(value, body));
            let names = values.iter().map(|(id, value)| this.introduce_present(*id, value)).collect();
            (names, if may_borrow { this.value(body) } else { this.owned(body) })
        });
        let borrows = !inner.fleeting && matches!(inner.holding, Holding::Place | Holding::Reference | Holding::Maybe);
        let inner = match (borrows, body.ty.is_optional()) {
            (false, _) => inner.into_owned(&body.ty),
            (true, true) => inner.maybe(),
            (true, false) => inner.reference(&body.ty),
        };
        let holding = if borrows { Holding::Maybe } else { Holding::Owned };
        let mut code = match (options.as_slice(), names.as_slice()) {
            ([option], [name]) if !can_fail(&inner) => {
                let (option, adapt) =
                    (option.receiver(), if body.ty.is_optional() { quote!(and_then) } else { quote!(map) });
                Code::new(holding, quote!(#option.#adapt(|#name| #inner)))
            }
            _ => {
                let present = if body.ty.is_optional() { quote!(#inner) } else { quote!(Some(#inner)) };
                let tokens = match (options.as_slice(), names.as_slice()) {
                    ([option], [name]) => {
                        let option = option.within(Binding::Or);
                        quote!(match #option { Some(#name) => #present, None => None })
                    }
                    _ => quote!(match (#(#options),*) { (#(Some(#names)),*) => #present, _ => None }),
                };
                Code::new(holding, tokens).binding(Binding::Block)
            }
        };
        code.fleeting = borrows && options.iter().any(|option| option.fleeting);
        code
    }

    /// A test of an optional value, which none fails.
    pub(super) fn holds_if_present(&mut self, id: VariableId, optional: &'a Expr, test: &'a Expr) -> Code {
        let option = self.option(optional).receiver();
        let (name, test) = self.scoped(|this| {
            this.allow_shadowing(optional, test);
            (this.introduce_present(id, optional), this.owned(test))
        });
        if can_fail(&test) {
            Code::owned(quote!(match #option { Some(#name) => #test, None => false })).binding(Binding::Block)
        } else {
            Code::owned(quote!(#option.is_some_and(|#name| #test)))
        }
    }

    /// An optional value, as something to match without a copy.
    fn option(&mut self, optional: &'a Expr) -> Code {
        if is_copy(&optional.ty) { self.owned(optional) } else { self.value(optional).maybe() }
    }

    /// Names what is inside [`Self::option`].
    fn introduce_present(&mut self, id: VariableId, optional: &'a Expr) -> proc_macro2::Ident {
        if let Some(outer) = &mut self.outer_loop {
            outer.present.insert(id, optional);
        }
        self.introduce(id, if is_copy(&optional.ty) { Holding::Place } else { Holding::Reference })
    }

    /// Frees the name of an optional variable for its value, where `body` has no other use for it.
    fn allow_shadowing(&mut self, optional: &Expr, body: &'a Expr) {
        let ExprKind::Variable(id) = optional.kind else { return };
        let name = self.scope.values.get(&id).and_then(|value| syn::parse2(value.to_token_stream()).ok());
        if let Some(name) = name.filter(|_| !self.spec.needs([body], |_| true).contains(&id)) {
            self.scope.names.release(&name);
        }
    }

    fn list(&mut self, items: &'a [Expr], ty: &Type) -> TokenStream {
        match ty {
            Type::List(item) if items.is_empty() => {
                let item = self.module.rust_type(item);
                quote!(Vec::<#item>::new())
            }
            Type::List(_) => {
                let items = items.iter().map(|item| self.owned(item));
                quote!(Vec::from([#(#items),*]))
            }
            _ => {
                let items = items.iter().map(|item| self.sent(item));
                quote!(rt::list([#(#items),*]))
            }
        }
    }

    fn object(&mut self, fields: &'a [(Text, Expr)], ty: &Type) -> Code {
        let keys = fields.iter().map(|(key, _)| key.as_str());
        match ty {
            Type::Record(id) => {
                let fields = fields.iter().map(|(key, value)| {
                    let (name, value) = (self.module.field_name(*id, key), self.inferred(value));
                    let is_nullable = self.spec.types[*id].field(key).is_some_and(|field| field.declared.nullable);
                    if is_nullable {
                        quote!(#name: rt::Nullable { value: #value, null: false })
                    } else {
                        quote!(#name: #value)
                    }
                });
                let fields: Vec<_> = fields.collect();
                let name = self.module.rust_type(ty);
                Code::owned(quote!(#name { #(#fields),* })).binding(Binding::Block)
            }
            Type::Map(value) => {
                let value = self.module.rust_type(value);
                let values = fields.iter().map(|(_, value)| self.inferred(value));
                Code::owned(quote!(rt::Map::<#value>::from([#((String::from(#keys), #values)),*])))
            }
            _ => {
                let values = fields.iter().map(|(_, value)| self.sent(value));
                Code::owned(quote!(rt::object([#((#keys, #values)),*])))
            }
        }
    }

    fn template(&mut self, parts: &'a [Part]) -> TokenStream {
        match parts {
            [] => return quote!(rt::text("")),
            [Part::Text(text)] => return quote!(rt::text(#text)),
            _ => {}
        }
        if let Some(arguments) = self.gaps_and_values(parts) {
            return quote!(rt::fill(#arguments));
        }
        let spelled = parts.iter().map(|part| match part {
            Part::Text(text) => quote!(rt::text(#text)),
            Part::Value(value) => self.sent(value),
        });
        quote!(rt::template([#(#spelled),*]))
    }

    /// A template as `"/orders/{}", &[&id]`, unless its text has a brace of its own.
    fn gaps_and_values(&mut self, parts: &'a [Part]) -> Option<TokenStream> {
        let texts = parts.iter().map(|part| match part {
            Part::Text(text) => (!text.contains('{')).then_some(text.as_str()),
            Part::Value(_) => Some("{}"),
        });
        let text = texts.collect::<Option<String>>()?;
        let values = parts.iter().filter_map(Part::value).map(|value| match (&value.kind, &value.ty) {
            (ExprKind::Literal(Literal::Text(text)), Type::String) => quote!(&#text),
            _ => self.borrowed(value),
        });
        Some(quote!(#text, &[#(#values),*]))
    }
}

/// The checker has seen to it that the digits spell a value of the type.
fn numeral(digits: &str, ty: &Type) -> Code {
    let tokens = match ty {
        Type::Integer => proc_macro2::Literal::i64_suffixed(digits.parse().unwrap_or_default()).into_token_stream(),
        Type::Number => proc_macro2::Literal::f64_suffixed(digits.parse().unwrap_or_default()).into_token_stream(),
        _ => {
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let units = proc_macro2::Literal::i128_unsuffixed(format!("{whole}{fraction}").parse().unwrap_or_default());
            let scale = crate::print::count(fraction.len());
            return Code::owned(quote!(rt::Decimal::from_i128_with_scale(#units, #scale)));
        }
    };
    Code::owned(tokens).binding(Binding::Prefix)
}
