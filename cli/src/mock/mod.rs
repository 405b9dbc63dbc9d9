//! A scripted legacy API on loopback, which records what it is sent.

mod request;
mod serve;
mod wiring;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use anyhow::{Context, ensure};
use facade_spec::Sources;
use facade_spec::scenario::{Reply, Route, Routes};
use facade_spec::section::FromNode;
use facade_spec::yaml::{self, Limits};

pub use request::Request;
pub use wiring::Wiring;

use self::serve::Port;
use crate::Result;
use crate::parallel::locked;

/// The mock's URL has a path, so that a server which drops its upstream's path is caught.
const PREFIX: &str = "/legacy/v1";

/// Sees each request with its scripted reply, and may change the reply.
pub type Interference = Box<dyn FnMut(&Request, &mut Reply) + Send>;

/// Stops when it is dropped.
pub struct Mock {
    state: Arc<Mutex<State>>,
    port: Port,
    _elsewhere: Port,
}

/// A request, and what the mock made of it.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub request: Request,
    pub reply: Reply,
    /// False if no route matched, so that the reply was 501.
    pub scripted: bool,
}

#[derive(Default)]
struct State {
    url: String,
    elsewhere: String,
    bases: Vec<Vec<String>>,
    routes: Vec<(Route, Vec<Reply>)>,
    exchanges: Vec<Exchange>,
    strays: usize,
    interference: Option<Interference>,
    refuse_after: Option<usize>,
    /// For a mock that serves for long: it keeps nothing, and names unscripted requests on stderr.
    forgetful: bool,
}

impl Mock {
    pub fn start() -> Result<Self> {
        let state = Arc::new(Mutex::new(State::default()));
        let (main, other) = (state.clone(), state.clone());
        let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let port = Port::open(any_port, move |parts, body| locked(&main).answer(parts, body));
        let elsewhere = Port::open(any_port, move |_, _| {
            locked(&other).strays += 1;
            serve::Plan { reply: Reply::new(501, ""), keep_alive: false, then_refuse: false }
        });
        let (port, elsewhere) = (port.context("cannot start the mock")?, elsewhere.context("cannot start the mock")?);
        locked(&state).url = format!("http://{}{PREFIX}", port.address());
        locked(&state).elsewhere = format!("http://{}{PREFIX}", elsewhere.address());
        Ok(Self { state, port, _elsewhere: elsewhere })
    }

    /// Starts with routes in YAML, as `upstream` has them in a scenario.
    pub fn with_routes(routes: &str) -> Result<Self> {
        let mock = Self::start()?;
        mock.script_yaml(routes)?;
        Ok(mock)
    }

    pub fn url(&self) -> String {
        locked(&self.state).url.clone()
    }

    /// Adds routes. One that it has already is replaced.
    pub fn script(&self, routes: &Routes) {
        let known = &mut locked(&self.state).routes;
        for new in &routes.0 {
            match known.iter_mut().find(|(route, _)| *route == new.0) {
                Some(old) => *old = new.clone(),
                None => known.push(new.clone()),
            }
        }
    }

    /// Forgets its routes, and the requests so far.
    pub fn reset(&self) {
        let mut state = locked(&self.state);
        state.routes.clear();
        state.exchanges.clear();
    }

    pub fn script_yaml(&self, routes: &str) -> Result<()> {
        let (mut sources, mut faults) = (Sources::default(), Vec::new());
        let file = sources.add("routes", routes);
        let node = yaml::parse(&sources, file, Limits::SPEC, &mut faults).map_err(|fault| faults.push(fault));
        let routes = node.ok().and_then(|node| Routes::from_node(&node, &mut faults)).unwrap_or_default();
        ensure!(faults.is_empty(), "{}", faults[0].render(&sources, false));
        self.script(&routes);
        Ok(())
    }

    /// All requests so far, in the order of their arrival.
    pub fn exchanges(&self) -> Vec<Exchange> {
        locked(&self.state).exchanges.clone()
    }

    pub fn sent(&self, route: &Route) -> Vec<Request> {
        let state = locked(&self.state);
        state.exchanges.iter().map(|exchange| &exchange.request).filter(|sent| sent.matches(route)).cloned().collect()
    }

    /// The number of requests that went to `$elsewhere`.
    pub fn strays(&self) -> usize {
        locked(&self.state).strays
    }

    /// While there is an interference, each connection serves one request.
    pub fn interfere(&self, interference: Option<Interference>) {
        locked(&self.state).interference = interference;
    }

    /// Refuses connections once so many more requests have come. `None` accepts them again.
    pub fn refuse_after(&self, requests: Option<usize>) -> Result<()> {
        locked(&self.state).refuse_after = requests;
        Ok(if requests == Some(0) { self.port.refuse() } else { self.port.accept() }?)
    }

    pub fn forget_requests(&self) {
        locked(&self.state).forgetful = true;
    }
}

impl State {
    fn answer(&mut self, parts: http::request::Parts, body: bytes::Bytes) -> serve::Plan {
        let request = Request::new(parts, body, &self.bases);
        let scripted = self.scripted_reply(&request).or_else(|| token_reply(&request));
        let (scripted, mut reply) = (scripted.is_some(), scripted.unwrap_or_else(|| Reply::new(501, "")));
        for text in reply.headers.iter_mut().map(|(_, value)| value).chain([&mut reply.body]) {
            *text = text.replace("$upstream", &self.url).replace("$elsewhere", &self.elsewhere);
        }
        if let Some(interference) = &mut self.interference {
            interference(&request, &mut reply);
        }
        if !self.forgetful {
            self.exchanges.push(Exchange { request, reply: reply.clone(), scripted });
        } else if !scripted {
            anstream::eprintln!("mock: no reply for `{request}`; add one under `defaults.upstream` in scenarios.yaml");
        }
        self.refuse_after = self.refuse_after.map(|left| left.saturating_sub(1));
        serve::Plan { reply, keep_alive: self.interference.is_none(), then_refuse: self.refuse_after == Some(0) }
    }

    fn scripted_reply(&mut self, request: &Request) -> Option<Reply> {
        let fitting = self.routes.iter_mut().filter(|(route, _)| request.matches(route));
        // Of equals `max_by_key` takes the last, and the first written should win.
        let (_, replies) = fitting.rev().max_by_key(|(route, _)| route.precision())?;
        if replies.len() > 1 { Some(replies.remove(0)) } else { replies.first().cloned() }
    }
}

/// OAuth's token requests are no part of a tool, and need no route.
fn token_reply(request: &Request) -> Option<Reply> {
    let token = r#"{"access_token":"mock-access-token","token_type":"Bearer","expires_in":3600}"#;
    request.is_for_token().then(|| Reply::new(200, token))
}
