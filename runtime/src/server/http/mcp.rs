//! The route `/mcp`. Plain calls and lists are answered here, and all else by rmcp.
//!
//! No session is stored. All that the server needs to remember of a 2025 client, whether it can ask the person, is
//! in the session id that the client sends back, so any replica can serve any request.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, EXPECT};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt as _, Either, Full, Limited};
use hyper::body::{Body as _, Incoming};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::mpsc;

use super::connection::{Activity, Phase};
use super::events::{self, Running};
use super::{Reply, Server, json, text, whole};
use crate::control::Control;
use crate::dispatch::Call;
use crate::server::exchange::{self, Cancellable};
use crate::server::message::{Era, MODERN, Message};
use crate::server::reply;
use crate::{Caller, Facade, Spec};

const SESSION: &str = "mcp-session-id";
/// How the session id of a client that can ask the person ends.
const CAN_ASK: &str = ".ask";

pub(super) type Rmcp = StreamableHttpService<Facade, NeverSessionManager>;

pub(super) fn rmcp(facade: Facade, max_request: usize) -> Rmcp {
    // The gate has checked Host and Origin before.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(max_request);
    StreamableHttpService::new(move || Ok(facade.clone()), Arc::default(), config)
}

/// What is to be done about a request.
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one, and boxing it would cost each call")]
enum Plan {
    Reply(Box<Reply>),
    Call(Lean),
    /// `session` is the id to give out, if this is an `initialize`.
    Rmcp {
        session: Option<HeaderValue>,
    },
}

struct Lean {
    call: Call,
    id: String,
    era: Era,
    cancellable: Option<Cancellable>,
    notices: Option<mpsc::Receiver<Vec<u8>>>,
}

impl Server {
    pub(super) async fn mcp(&self, request: Parts, body: Incoming, activity: &Activity) -> Reply {
        let caller = match self.gate.authenticate(&request.headers).await {
            Ok(caller) => caller,
            Err(refusal) => return whole(*refusal),
        };
        let body = match self.receive(&request, body, activity).await {
            Ok(body) => body,
            Err(refusal) => return *refusal,
        };
        let mut lean = match self.plan(&request, &body, caller.as_ref()) {
            Plan::Call(lean) => lean,
            Plan::Reply(reply) => return *reply,
            Plan::Rmcp { session } => return Box::pin(self.by_rmcp(request, body, caller, session)).await,
        };
        // Both point into the connection's buffer, which can be used again once they are gone.
        drop((request, body));
        match lean.notices.take() {
            Some(notices) => Running { call: Box::pin(lean.run(self.facade.spec())), notices }.reply().await,
            None => events::last(lean.run(self.facade.spec()).await),
        }
    }

    async fn receive(&self, request: &Parts, mut body: Incoming, activity: &Activity) -> Result<Bytes, Box<Reply>> {
        let limit = self.settings.max_request;
        activity.enter(Phase::Receiving);
        if body.size_hint().lower() <= limit as u64 {
            match Limited::new(&mut body, limit).collect().await {
                Ok(whole) => {
                    activity.enter(Phase::Working);
                    return Ok(whole.to_bytes());
                }
                Err(error) if error.is::<http_body_util::LengthLimitError>() => {}
                Err(_) => return Err(Box::new(text(StatusCode::BAD_REQUEST, "The body is incomplete."))),
            }
        }
        if !request.headers.contains_key(EXPECT) {
            // Many clients read no reply until they have sent all, and would only see the connection break.
            let skip = async move { while let Some(Ok(_)) = body.frame().await {} };
            tokio::spawn(tokio::time::timeout(self.settings.client_timeout, skip));
        }
        Err(Box::new(json(StatusCode::PAYLOAD_TOO_LARGE, reply::too_large(limit))))
    }

    fn plan(&self, request: &Parts, body: &[u8], caller: Option<&Caller>) -> Plan {
        let Some(message) = Message::parse(body).filter(|_| request.method == Method::POST) else {
            return Plan::Rmcp { session: None };
        };
        let headers = Headers::of(&request.headers);
        // A session belongs to the caller who uses it: no one else can cancel its calls or answer its questions.
        let client = || [caller.map_or("", |caller| caller.key()), "\n", headers.session.unwrap_or_default()].concat();
        let (spec, era) = (self.facade.spec(), headers.era(&message));
        let reply = match (message.method, message.id()) {
            (Some("tools/call"), Some(id)) => {
                let Some(tool) = self.facade.find(&message.params.name) else { return Plan::Rmcp { session: None } };
                if let Err(challenge) = self.gate.authorize(caller, spec.tools[tool]) {
                    // The dispatch refuses it too, which leaves an audit line.
                    drop(Call::new(&self.facade, tool, caller.cloned(), "{}", Arc::default()));
                    return Plan::Reply(Box::new(whole(*challenge)));
                }
                let (Some(era), Some(arguments)) = (era, message.arguments()) else {
                    return Plan::Rmcp { session: None };
                };
                let (outbox, notices) =
                    exchange::needs_link(&message, era, spec.tools[tool]).then(|| mpsc::channel(16)).unzip();
                let link = outbox.map(|outbox| self.exchanges.link(&client(), &message, outbox));
                let trace = message.trace().or_from(&request.headers);
                let control = Arc::new(Control::new(trace, message.asking(era), link));
                let cancellable = headers.session.map(|_| self.exchanges.cancellable(&client(), id, &control));
                let call = Call::new(&self.facade, tool, caller.cloned(), arguments, control);
                return Plan::Call(Lean { call, id: id.to_owned(), era, cancellable, notices });
            }
            (Some("tools/list"), Some(id)) if message.params.cursor.is_none() => {
                era.map(|era| json(StatusCode::OK, reply::list(spec, id, era, caller)))
            }
            (Some("initialize"), Some(_)) => {
                let ending = if message.params.capabilities.can_ask() { CAN_ASK } else { "" };
                return Plan::Rmcp {
                    session: crate::seal::random_name().ok().and_then(|name| (name + ending).try_into().ok()),
                };
            }
            _ => self.exchanges.receive(&client(), &message).then(|| text(StatusCode::ACCEPTED, "")),
        };
        reply.map_or(Plan::Rmcp { session: None }, |reply| Plan::Reply(Box::new(reply)))
    }

    async fn by_rmcp(
        &self,
        mut request: Parts,
        body: Bytes,
        caller: Option<Caller>,
        session: Option<HeaderValue>,
    ) -> Reply {
        if request.method == Method::POST
            && let Err(refusal) = reply::parse_or_refuse(&body)
        {
            return json(StatusCode::BAD_REQUEST, refusal);
        }
        if let Some(caller) = caller {
            request.extensions.insert(caller);
        }
        let mut reply = self.rmcp.handle(Request::from_parts(request, Full::new(body))).await;
        if let Some(session) = session.filter(|_| reply.status().is_success()) {
            reply.headers_mut().insert(SESSION, session);
        }
        reply.map(|body| Either::Right(body.boxed_unsync()))
    }
}

impl Lean {
    async fn run(self, spec: &'static Spec) -> Option<Vec<u8>> {
        let outcome = self.call.run().await;
        let abandoned = self.cancellable.is_some_and(|call| call.is_abandoned());
        (!abandoned).then(|| reply::call(spec, &self.id, self.era, &outcome))
    }
}

/// The headers that the protocol reads.
#[derive(Default)]
struct Headers<'a> {
    accept: Option<&'a str>,
    content_type: Option<&'a str>,
    version: Option<&'a str>,
    method: Option<&'a str>,
    name: Option<&'a str>,
    session: Option<&'a str>,
    /// One of them is repeated, or is not text.
    unusual: bool,
}

impl<'a> Headers<'a> {
    fn of(all: &'a HeaderMap) -> Self {
        let mut headers = Self::default();
        for (name, value) in all {
            let slot = match name.as_str() {
                _ if name == ACCEPT => &mut headers.accept,
                _ if name == CONTENT_TYPE => &mut headers.content_type,
                "mcp-protocol-version" => &mut headers.version,
                "mcp-method" => &mut headers.method,
                "mcp-name" => &mut headers.name,
                SESSION => &mut headers.session,
                _ => continue,
            };
            let text = str::from_utf8(value.as_bytes()).ok().filter(|text| text.is_ascii());
            headers.unusual |= slot.is_some() || text.is_none();
            *slot = text;
        }
        headers
    }

    /// The era of a request whose headers are all as they should be.
    fn era(&self, message: &Message<'_>) -> Option<Era> {
        let accepts = |wanted| self.accept.is_some_and(|types| types.split(',').any(|it| it.trim_ascii() == wanted));
        let is_json =
            self.content_type.is_some_and(|it| it == "application/json" || it.starts_with("application/json;"));
        let session = Era::Legacy { can_ask: self.session.is_some_and(|session| session.ends_with(CAN_ASK)) };
        let era = message.era(Some(session))?;
        let agrees = match era {
            Era::Modern => {
                self.version == Some(MODERN)
                    && self.method == message.method
                    && self.name.unwrap_or_default() == message.params.name
            }
            Era::Legacy { .. } => self.version.is_none_or(|version| {
                ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == version && known.has_initialize())
            }),
        };
        (agrees && is_json && accepts("application/json") && accepts("text/event-stream") && !self.unusual)
            .then_some(era)
    }
}
