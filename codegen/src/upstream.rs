//! The declaration of an upstream. Its settings are closures that capture nothing.

use facade_spec::Text;
use facade_spec::ir::{Ambient, Auth, Expr, ExprKind, Session, Tls, Upstream, VariableKind};
use proc_macro2::TokenStream;
use quote::quote;

use crate::body::Body;
use crate::module::Module;
use crate::print;

pub fn declaration<'a>(module: &mut Module<'a>, upstream: &'a Upstream) -> TokenStream {
    let Upstream {
        name,
        url,
        sign_in_url,
        auth,
        headers,
        per_caller,
        timeout,
        retries,
        max_reply,
        concurrency,
        rate,
        tls,
        dialect,
        ..
    } = upstream;
    let (name, url) = (name.as_str(), fixed(module, url));
    let Tls { ca, certificate, key } = tls;
    let sign_in_url = maybe_fixed(module, sign_in_url);
    let [ca, certificate, key] =
        [ca, certificate, key].map(|file| print::optional(file.as_ref().map(|file| fixed(module, &file.path))));
    let auth = print::optional(auth.as_ref().map(|auth| credentials(module, auth)));
    let headers = headers.iter().map(|header| named_setting(module, header));
    let rate = print::optional(
        rate.map(|(count, time)| (print::count(count), print::duration(time)))
            .map(|(count, time)| quote!((#count, #time))),
    );
    let (timeout, dialect) = (print::duration(*timeout), print::dialect(dialect));
    let (retries, max_reply, concurrency) =
        (print::count(*retries), print::count(*max_reply), print::count(*concurrency));
    quote! {
        rt::Upstream {
            name: #name,
            url: #url,
            sign_in_url: #sign_in_url,
            auth: #auth,
            headers: &[#((#headers)),*],
            per_caller: #per_caller,
            timeout: #timeout,
            retries: #retries,
            max_reply: #max_reply,
            concurrency: #concurrency,
            rate: #rate,
            tls: rt::Tls { ca: #ca, certificate: #certificate, key: #key },
            dialect: #dialect,
        }
    }
}

fn fixed<'a>(module: &mut Module<'a>, value: &'a Expr) -> TokenStream {
    let value = match (&value.kind, value.children().as_slice()) {
        (ExprKind::Template(parts), [only]) if parts.len() == 1 && only.ty == facade_spec::types::Type::String => only,
        _ => value,
    };
    let value = Body::at_start(module).sent(value);
    quote!(|env| Ok(#value))
}

fn maybe_fixed<'a>(module: &mut Module<'a>, value: &'a Option<Expr>) -> TokenStream {
    print::optional(value.as_ref().map(|value| fixed(module, value)))
}

fn setting<'a>(module: &mut Module<'a>, value: &'a Expr) -> TokenStream {
    let spec = module.spec;
    let varies = value.any(&|part| match &part.kind {
        ExprKind::Ambient(ambient) => !matches!(ambient, Ambient::Env(_)),
        ExprKind::Variable(id) => matches!(spec[*id].kind, VariableKind::Claim(_)),
        _ => false,
    });
    if varies {
        let value = Body::new(module).result([value], None, |body| body.sent(value));
        quote!(rt::Setting::PerCall(|cx| #value))
    } else {
        let value = fixed(module, value);
        quote!(rt::Setting::Fixed(#value))
    }
}

fn named_setting<'a>(module: &mut Module<'a>, (name, value): &'a (Text, Expr)) -> TokenStream {
    let (name, value) = (name.as_str(), setting(module, value));
    quote!(#name, #value)
}

fn credentials<'a>(module: &mut Module<'a>, auth: &'a Auth) -> TokenStream {
    match auth {
        Auth::Bearer(token) => {
            let token = setting(module, token);
            quote!(rt::Auth::Bearer(#token))
        }
        Auth::Basic { user, password } => {
            let (user, password) = (setting(module, user), setting(module, password));
            quote!(rt::Auth::Basic { user: #user, password: #password })
        }
        Auth::Header(name, value) | Auth::Query(name, value) => {
            let (name, value) = (name.as_str(), setting(module, value));
            if matches!(auth, Auth::Header(..)) {
                quote!(rt::Auth::Header(#name, #value))
            } else {
                quote!(rt::Auth::Query(#name, #value))
            }
        }
        Auth::OAuth2(oauth) => {
            let [token_url, client_id, client_secret] =
                [&oauth.token_url, &oauth.client_id, &oauth.client_secret].map(|value| fixed(module, value));
            let (scope, exchange) = (maybe_fixed(module, &oauth.scope), oauth.exchange);
            quote! {
                rt::Auth::OAuth2 { token_url: #token_url, client_id: #client_id, client_secret: #client_secret, scope: #scope, exchange: #exchange }
            }
        }
        Auth::Session(session) => self::session(module, session),
    }
}

fn session<'a>(module: &mut Module<'a>, session: &'a Session) -> TokenStream {
    let Some(call) = module.spec.call(session.login) else { return TokenStream::new() };
    let exchange = &call.exchange;
    let values = || session.headers.iter().chain(&session.query).map(|(_, value)| value);
    let mut body = Body::new(module);
    body.note_facts(values());
    let login = body.result(exchange.request.expressions(), None, |body| body.request(session.login, exchange));
    let judge = body.verdict(&exchange.outcomes, &exchange.lenient_bodies);
    let expired = body.any_outcome(&session.expired, session.lenient_body);
    let send = body.session_values(session, exchange);
    quote! {
        rt::Auth::Session {
            login: |cx| #login,
            judge: |cx, reply| #judge,
            send: |cx, answer| #send,
            expired: |cx, reply| #expired,
        }
    }
}
