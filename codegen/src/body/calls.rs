//! One call: its request, the runtime function that sends it, and the value that is read from its answer.

use facade_spec::ir::{BodyKind, Call, Exchange, Format, Mode, Pages, Recover, Session, VariableId, Write};
use facade_spec::types::Type;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Body;
use super::code::{Binding, Code, Holding, block};
use crate::module::Static;
use crate::print;

/// How a call is made, beyond what the spec says of it.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// A polled call is read once, for the rules that must pass before it is read again.
    pub first_reply_only: bool,
    pub is_last_write: bool,
}

impl<'a> Body<'_, 'a> {
    /// An `rt::Request`.
    pub fn request(&mut self, id: VariableId, exchange: &'a Exchange) -> TokenStream {
        let (call, path) = (self.call_static(id, exchange), self.sent(&exchange.request.path));
        let mut request = quote!(rt::Request::new(&#call, #path));
        for (add, pairs) in [(quote!(query), &exchange.request.query), (quote!(header), &exchange.request.headers)] {
            for (name, value) in pairs {
                let (name, value) = (name.as_str(), self.sent(value));
                request.extend(quote!(.#add(#name, #value)));
            }
        }
        if let Some(body) = &exchange.request.body {
            let value = self.sent(&body.value);
            request.extend(match &body.kind {
                BodyKind::Json => quote!(.json(#value)),
                BodyKind::Form => quote!(.form(#value)),
                BodyKind::Text => quote!(.text(#value)),
                BodyKind::Xml => quote!(.xml(#value)),
                BodyKind::XmlRpc(method) => quote!(.xmlrpc(#method, #value)),
            });
        }
        request
    }

    fn call_static(&mut self, id: VariableId, exchange: &Exchange) -> Ident {
        let is_recovery = self.spec.call(id).is_some_and(|call| call.exchange.body != exchange.body);
        let name = format!("{}{}", self.spec[id].name, if is_recovery { " recovery" } else { "" });
        let (upstream, method, format) = (
            print::count(exchange.request.upstream),
            print::variant(exchange.request.method),
            print::variant(exchange.format),
        );
        let headers = self.facts_read.get(&id).filter(|headers| !headers.is_empty());
        let settings = [
            (exchange.format != Format::Json).then(|| quote!(.format(rt::Format::#format))),
            exchange.delimiter.map(proc_macro2::Literal::byte_character).map(|byte| quote!(.delimiter(#byte))),
            (!exchange.has_value()).then(|| quote!(.no_value())),
            exchange.first_page.then(|| quote!(.first_page())),
            headers.map(|headers| quote!(.reads_headers(&[#(#headers),*]))),
            exchange.cache.map(print::duration).map(|time| quote!(.cache(#time))),
            self.shared_reads.contains(&id).then(|| quote!(.shared())),
        ];
        let call = quote!(rt::Call::new(#name, #upstream, rt::Method::#method) #(#settings)*);
        self.module.constant(Static::Call(exchange.body), &format!("{name} call"), quote!(rt::Call), call)
    }

    fn judge(&mut self, exchange: &'a Exchange) -> TokenStream {
        if exchange.outcomes.is_empty() {
            return quote!(&rt::usual);
        }
        let verdict = self.verdict(&exchange.outcomes, &exchange.lenient_bodies);
        quote!(&|reply| #verdict)
    }

    /// [`Self::judge`], with the closure in a statement of its own.
    fn named_judge(&mut self, exchange: &'a Exchange, statements: &mut TokenStream) -> TokenStream {
        if exchange.outcomes.is_empty() {
            return self.judge(exchange);
        }
        let verdict = self.verdict(&exchange.outcomes, &exchange.lenient_bodies);
        statements.extend(quote!(let judge = |reply: &rt::Reply| #verdict;));
        quote!(&judge)
    }

    /// The type of what [`Self::call`] gives.
    pub(super) fn call_type(&mut self, id: VariableId) -> TokenStream {
        let ty = self.module.rust_type(&self.spec[id].ty);
        match (self.facts_read.contains_key(&id), self.spec.call(id).is_some_and(|call| call.when.is_some())) {
            (false, _) => ty,
            (true, false) => quote!((#ty, rt::Facts)),
            (true, true) => quote!((#ty, Option<rt::Facts>)),
        }
    }

    /// The statement that names what [`Self::call`] gave. It may take the name of its cell.
    pub(super) fn receive(
        &mut self,
        id: VariableId,
        cell: Option<Ident>,
        holding: Holding,
        value: TokenStream,
    ) -> TokenStream {
        cell.inspect(|cell| self.scope.names.release(cell));
        let name = self.introduce(id, holding);
        if !self.facts_read.contains_key(&id) {
            return quote!(let #name = #value;);
        }
        let facts = self.scope.names.snake(&format!("{name} facts"));
        self.scope.facts.insert(id, facts.to_token_stream());
        quote!(let (#name, #facts) = #value;)
    }

    /// Statements, and then the call's value; with its facts, if they are read.
    pub(super) fn call(&mut self, id: VariableId, manner: Manner) -> (TokenStream, TokenStream) {
        let Some(call) = self.spec.call(id) else { return Default::default() };
        let has_facts = self.facts_read.contains_key(&id);
        self.scoped(|this| {
            let owner = this.spec[id].owner;
            let before = this.prepare(&call.when, owner);
            let when = call.when.as_ref().map(|when| this.owned(when).within(Binding::Or));
            let mut statements = this.prepare(call.expressions(), owner);
            let request = this.request(id, &call.exchange);
            statements.extend(quote!(let request = #request;));
            let (value, is_optional, facts) = this.send(id, call, manner, &mut statements);
            let Some(when) = when else {
                return (statements, if has_facts { quote!((#value, #facts)) } else { value });
            };
            let name = this.spec[id].name.as_str();
            let when = if call.is_write() { quote!(cx.write_is_due(#name, #when)) } else { when };
            let value = if is_optional { value } else { quote!(Some(#value)) };
            let (value, skipped) =
                if has_facts { (quote!((#value, Some(#facts))), quote!((None, None))) } else { (value, quote!(None)) };
            (before, quote!(if #when { #statements #value } else { #skipped }))
        })
    }

    /// Sends `request`. Gives the value, whether that is an `Option`, and the facts.
    fn send(
        &mut self,
        id: VariableId,
        call: &'a Call,
        manner: Manner,
        statements: &mut TokenStream,
    ) -> (TokenStream, bool, TokenStream) {
        let exchange = &call.exchange;
        let judge = self.named_judge(exchange, statements);
        let mut value = self.answer_value(exchange);
        let is_optional = exchange.may_be_absent() || exchange.returns.ty.is_optional();
        let sending = match &call.mode {
            Mode::Poll(poll) if !manner.first_reply_only => {
                let (every, limit) = (print::duration(poll.every), print::duration(poll.limit));
                let absent = exchange.may_be_absent().then(|| {
                    quote!(if answer.is_absent() {
                        return Ok(false);
                    })
                });
                let (read, until) = self.with_body(exchange, |this| this.owned(&poll.until));
                quote!(cx.poll(request, #judge, rt::Poll { every: #every, limit: #limit }, &|answer| { #absent #read Ok(#until) }))
            }
            Mode::Read | Mode::Poll(_) => quote!(cx.read(request, #judge)),
            Mode::Pages(pages) => {
                let (paging, name) = (self.paging(id, exchange, pages), self.spec[id].name.as_str());
                statements.extend(quote!(let (kept, answer) = cx.all_pages(request, #judge, #paging).await?;));
                let items = if exchange.may_be_absent() { quote!(kept) } else { quote!(kept.or_reply(#name)?) };
                return (items, exchange.may_be_absent(), quote!(answer));
            }
            Mode::Write(write) => {
                if let Some(Recover { exchange: recovery, found: Some(found), .. }) =
                    call.recover().filter(|_| exchange.has_value())
                {
                    let (read, found) = self.with_body(recovery, |this| this.owned(found).receiver());
                    let required = (!is_optional).then(|| quote!(.or_reply("found")?));
                    value = quote!(if answer.is_recovered() { #read #found #required } else { #value });
                }
                let write = self.write(id, exchange, write, manner.is_last_write);
                statements.extend(quote!(let write = #write;));
                quote!(cx.write(request, #judge, write))
            }
        };
        statements.extend(quote!(let answer = #sending.await?;));
        (value, is_optional, quote!(answer.facts()))
    }

    fn answer_value(&mut self, exchange: &Exchange) -> TokenStream {
        let ty = self.module.rust_type(&exchange.returns.ty);
        match (exchange.may_be_absent(), exchange.returns.ty.is_optional()) {
            (false, _) => quote!(answer.value::<#ty>()?),
            (true, false) => quote!(answer.optional::<#ty>()?),
            (true, true) => quote!(if answer.is_absent() { None } else { answer.value::<#ty>()? }),
        }
    }

    /// The statement that reads `body` from `answer`, and what `inside` makes with it.
    fn with_body<T>(&mut self, exchange: &Exchange, inside: impl FnOnce(&mut Self) -> T) -> (TokenStream, T) {
        self.scoped(|this| {
            let (name, ty) =
                (this.introduce(exchange.body, Holding::Place), this.module.rust_type(&exchange.returns.ty));
            this.scope.facts.insert(exchange.body, quote!(answer.facts()));
            (quote!(let #name = answer.value::<#ty>()?;), inside(this))
        })
    }

    /// The arguments that say how a list is paged, and how one page is read.
    fn paging(&mut self, id: VariableId, exchange: &Exchange, pages: &'a Pages) -> TokenStream {
        let (by, in_body, max) = (print::variant(pages.by), pages.in_body, print::count(pages.max));
        let param = print::optional(pages.param.as_ref().map(|param| param.as_str()));
        let paging = quote!(rt::Paging { by: rt::PageBy::#by, param: #param, in_body: #in_body, max: #max });
        let paging = self.module.constant(
            Static::Paging(id),
            &format!("{} paging", self.spec[id].name),
            quote!(rt::Paging),
            paging,
        );
        let (read, page) = self.with_body(exchange, |this| {
            let next = print::optional(pages.next.as_ref().map(|next| this.sent(next)));
            let total = pages.total.as_ref().map_or(quote!(None), |total| this.inferred(total));
            let items = this.value(&pages.items);
            // The page itself is the list, and nothing reads it afterwards.
            let is_whole_page =
                matches!(pages.items.kind, facade_spec::ir::ExprKind::Variable(list) if list == exchange.body);
            let items = if is_whole_page { items } else { items.into_owned(&pages.items.ty) };
            quote!(rt::Page { next: #next, total: #total, items: #items })
        });
        quote!(&#paging, &|answer| { #read Ok(#page) })
    }

    /// An `Option<rt::Window>` of a paged call. `cut` is the test of an item, and the limit.
    pub(super) fn window(&mut self, id: VariableId, cut: TokenStream) -> TokenStream {
        let Some(call @ Call { mode: Mode::Pages(pages), exchange, .. }) = self.spec.call(id) else {
            return TokenStream::new();
        };
        let (request, judge, paging) =
            (self.request(id, exchange), self.judge(exchange), self.paging(id, exchange, pages));
        let item = self
            .module
            .rust_type(&facade_spec::types::Declared::from(pages.items.ty.clone()).items().unwrap_or_default().ty);
        let window = quote!(cx.window::<#item>(#request, #judge, #paging, #cut).await?);
        match call.when.as_ref().map(|when| self.owned(when).within(Binding::Or)) {
            Some(when) => quote!(if #when { #window } else { None }),
            None => window,
        }
    }

    fn write(&mut self, id: VariableId, exchange: &Exchange, write: &'a Write, is_last: bool) -> TokenStream {
        let deduplicated = print::optional(write.deduplicated.map(print::duration));
        let recover = write.recover.as_deref().map(|Recover { exchange: recovery, found, settle }| {
            let (request, judge, settle) = (self.request(id, recovery), self.judge(recovery), print::optional(settle.map(print::duration)));
            let (read, is_found) = self.with_body(recovery, |this| match found {
                Some(found) => {
                    let found = this.value(found).receiver();
                    quote!(#found.is_some())
                }
                None if recovery.returns.ty.is_optional() => {
                    let body = &this.scope.values[&recovery.body];
                    quote!(#body.is_some())
                }
                None => quote!(true),
            });
            quote!(rt::Recover { request: #request, judge: #judge, found: &|answer| { #read Ok(#is_found) }, settle: #settle })
        });
        let (reply, recover) = (self.module.rust_type(&exchange.returns.ty), print::optional(recover));
        quote!(rt::Write { deduplicated: #deduplicated, last: #is_last, readable: rt::readable::<#reply>, recover: #recover })
    }

    /// A block over the login's `answer` that gives `rt::Credentials`.
    pub fn session_values(&mut self, session: &'a Session, login: &Exchange) -> TokenStream {
        self.scoped(|this| {
            let value = if login.returns.ty == Type::Opaque { quote!(rt::Opaque) } else { this.answer_value(login) };
            let value =
                if this.facts_read.contains_key(&session.login) { quote!((#value, answer.facts())) } else { value };
            let mut statements = this.receive(session.login, None, Holding::Place, value);
            let mut credentials = quote!(rt::Credentials::default());
            for (add, pairs) in [(quote!(header), &session.headers), (quote!(query), &session.query)] {
                for (name, value) in pairs {
                    statements.extend(this.prepare([value], None));
                    let (name, value) = (name.as_str(), this.sent(value));
                    credentials.extend(quote!(.#add(#name, #value)));
                }
            }
            block(&statements, Code::owned(quote!(Ok(#credentials)))).into_token_stream()
        })
    }
}
