//! Upstreams as they are written.

use super::{Call, Dialect, Outcome, TypeSyntax};
use crate::section;
use crate::section::{At, Many, Named, Needed, Period};
use crate::source::Text;

section! {
    /// A legacy system. Its settings are templates that may read `env`.
    pub struct Upstream {
        /// The prefix of every path, such as `{{ env.ERP_URL }}`.
        url: Needed<Text>,
    } optional {
        /// Its Swagger 2.0 or OpenAPI 3 document, which calls are checked against.
        openapi: Text,
        /// Where people sign in; named in `unauthenticated` errors.
        sign_in_url: Text,
        /// Its credentials.
        auth: Auth,
        /// Headers for every request.
        headers: Named<Text>,
        /// The time for each attempt. By default 10s.
        timeout: At<Period>,
        /// How often a read is tried again. By default 2.
        retries: At<u32>,
        /// The largest reply, after decompression. By default 16MiB.
        max_reply: Text,
        /// The most requests at once. By default 32.
        concurrency: At<u32>,
        /// The most requests in a time, such as `50/s` or `100/5m`.
        rate: Text,
        /// A private CA, and a client certificate.
        tls: Tls,
        /// The type of `body` in outcomes, beside that of the reply.
        error_body: TypeSyntax,
        /// Outcomes for every call, tried after the call's own.
        outcomes: Many<Outcome>,
        /// How it spells values.
        dialect: Dialect,
    }
}

section! {
    /// One kind of credential.
    pub struct Auth {} optional {
        /// A token for the `Authorization` header.
        bearer: Text,
        /// HTTP Basic.
        basic: Basic,
        /// A key in a header or in the query.
        api_key: ApiKey,
        /// OAuth client credentials, or a token exchange.
        oauth2: OAuth2,
        /// A login call, whose cookies are kept.
        session: Box<Session>,
    }
}

section! {
    pub struct Basic {
        /// The user's name.
        user: Text,
        /// The password.
        password: Text,
    } optional {}
}

section! {
    pub struct ApiKey {
        /// The key.
        value: Text,
    } optional {
        /// The header that carries it.
        header: Text,
        /// The query parameter that carries it.
        query: Text,
    }
}

section! {
    pub struct OAuth2 {
        /// The token endpoint.
        token_url: Text,
        /// This server's client id.
        client_id: Text,
        /// This server's client secret.
        client_secret: Text,
    } optional {
        /// The scopes to ask for, separated by spaces.
        scope: Text,
        /// Exchange the caller's token for one of their own (RFC 8693).
        exchange: bool,
    }
}

section! {
    pub struct Session {
        /// The call that logs in.
        login: Call,
    } optional {
        /// What each request carries from the reply, which is named `login`.
        send: SessionValues,
        /// Replies that had no effect because the session has ended. By default, status 401.
        expired: Many<Expired>,
    }
}

section! {
    pub struct SessionValues {} optional {
        /// Headers made from `login`.
        headers: Named<Text>,
        /// Query parameters made from `login`.
        query: Named<Text>,
    }
}

section! {
    pub struct Expired {} optional {
        /// A status code, or a list of them.
        status: Many<At<u32>>,
        /// A condition on `body`, which has the type of `error_body`, or else is the text of the reply.
        when: Text,
    }
}

section! {
    /// Paths of PEM files, which the server reads when it starts.
    pub struct Tls {} optional {
        /// The certificates to trust.
        ca: Text,
        /// The client's certificate chain.
        certificate: Text,
        /// The client's private key.
        key: Text,
    }
}
