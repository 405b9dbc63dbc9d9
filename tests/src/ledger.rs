//! The upstream of `tests/specs/ledger`. Unlike a mock it keeps books, so a test can count what really happened.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

/// The server's credential, which each reply also gives away, as old systems do.
pub const TOKEN: &str = "ledger-token-4417";

/// How one request to pay is treated.
#[derive(Clone, Copy, Debug)]
pub struct Fate {
    /// For how long it is on its way. It arrives even if its sender has gone.
    pub delay: Duration,
    pub pays: bool,
    /// For how long the reply is held back.
    pub silence: Duration,
    pub reply: Reply,
}

#[derive(Clone, Copy, Debug)]
pub enum Reply {
    Payment,
    Status(u16),
    /// 200, with a page for people.
    Page,
    /// The connection is closed.
    Lost,
}

impl Fate {
    pub const USUAL: Self = Self::paid(Reply::Payment);

    pub const fn paid(reply: Reply) -> Self {
        Self { delay: Duration::ZERO, pays: true, silence: Duration::ZERO, reply }
    }

    pub const fn unpaid(reply: Reply) -> Self {
        Self { pays: false, ..Self::paid(reply) }
    }

    pub const fn slow(silence: Duration) -> Self {
        Self { silence, ..Self::USUAL }
    }
}

#[derive(Clone, Debug)]
pub struct Payment {
    pub id: usize,
    pub correlation_id: String,
}

/// Gives the fate of a request from its payee.
pub type Chance = Box<dyn FnMut(&str) -> Fate + Send>;

#[derive(Default)]
pub struct Books {
    /// The fates of the next requests to pay. After them `chance` decides, and without it all goes well.
    pub script: VecDeque<Fate>,
    pub chance: Option<Chance>,
    /// What every account says of itself.
    pub forbids: bool,
    pub is_closed: bool,
    pub fee: u64,
    /// Whether looking up a payment fails, and whether reading an account does.
    pub lookups_fail: bool,
    pub accounts_fail: bool,
    /// The body of each request to pay.
    pub requests: Vec<Value>,
    /// Requests to pay that have not arrived yet.
    pub on_their_way: usize,
    payments: Vec<Value>,
    by_payee: HashMap<String, Vec<Payment>>,
    by_reference: HashMap<String, usize>,
    by_key: HashMap<String, usize>,
}

impl Books {
    pub fn paid(&self, payee: &str) -> &[Payment] {
        self.by_payee.get(payee).map_or(&[], Vec::as_slice)
    }

    pub fn total(&self) -> usize {
        self.payments.len()
    }

    fn pay(&mut self, order: &Value, key: Option<String>, correlation_id: String) -> Value {
        if let Some(&id) = key.as_ref().and_then(|key| self.by_key.get(key)) {
            return self.payments[id].clone();
        }
        let (id, text) = (self.payments.len(), |name: &str| order[name].as_str().unwrap().to_owned());
        self.payments.push(json!({ "id": id, "payee": order["payee"], "token": TOKEN }));
        self.by_payee.entry(text("payee")).or_default().push(Payment { id, correlation_id });
        self.by_reference.insert(text("ref"), id);
        self.by_key.extend(key.map(|key| (key, id)));
        self.payments[id].clone()
    }

    fn read(&self, target: &str) -> (u16, Value) {
        let found = |reference| self.by_reference.get(reference).map(|&id| &self.payments[id]);
        if let Some(offset) = target.strip_prefix("/payments?offset=") {
            (200, json!({ "items": self.payments.iter().skip(offset.parse().unwrap()).take(3).collect::<Vec<_>>() }))
        } else if target.starts_with("/accounts/") {
            let account = json!({ "allowed": !self.forbids, "open": !self.is_closed, "fee": self.fee });
            (if self.accounts_fail { 400 } else { 200 }, account)
        } else if self.lookups_fail {
            (400, Value::Null)
        } else if let Some(reference) = target.strip_prefix("/payments?ref=") {
            (200, json!({ "items": Vec::from_iter(found(reference)) }))
        } else {
            target.strip_prefix("/payments/by-ref/").and_then(found).map_or((404, Value::Null), |it| (200, it.clone()))
        }
    }
}

/// Serves on loopback until it is dropped.
pub struct Ledger {
    pub url: String,
    books: Arc<Mutex<Books>>,
    _runtime: Runtime,
}

impl Ledger {
    pub fn start() -> Self {
        Self::closing_idle_connections(Duration::from_secs(60))
    }

    /// A connection that has been idle for `idle` takes one more request, and is closed with no answer. That is what
    /// a client sees whose request crosses the server's close.
    pub fn closing_idle_connections(idle: Duration) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, books) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Books>>::default());
        let shared = books.clone();
        runtime.spawn(async move {
            loop {
                let Ok((stream, _)) = listener.accept().await else { continue };
                let (books, last_used) = (shared.clone(), Mutex::new(None));
                let service = hyper::service::service_fn(move |request| {
                    let before = last_used.lock().unwrap().replace(std::time::Instant::now());
                    let (books, is_stale) = (books.clone(), before.is_some_and(|before| before.elapsed() >= idle));
                    async move { if is_stale { Err("closed") } else { answer(books, request).await } }
                });
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        Self { url, books, _runtime: runtime }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    pub fn script(&self, fates: impl IntoIterator<Item = Fate>) {
        self.books().script.extend(fates);
    }
}

async fn answer(books: Arc<Mutex<Books>>, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, &'static str> {
    let reply = |status, body: String| Ok(Response::builder().status(status).body(body.into()).unwrap());
    if request.method() == Method::GET {
        let (status, body) = books.lock().unwrap().read(&request.uri().to_string());
        return reply(status, body.to_string());
    }
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap().to_owned());
    let (key, correlation_id) = (header("idempotency-key"), header("x-correlation-id").unwrap());
    let order: Value = serde_json::from_slice(&request.collect().await.or(Err("cut off"))?.to_bytes()).unwrap();
    let fate = {
        let books = &mut *books.lock().unwrap();
        books.requests.push(order.clone());
        books.on_their_way += 1;
        let by_chance = || books.chance.as_mut().map(|chance| chance(order["payee"].as_str().unwrap()));
        books.script.pop_front().or_else(by_chance).unwrap_or(Fate::USUAL)
    };
    let arrival = tokio::spawn(async move {
        pause(fate.delay).await;
        let mut books = books.lock().unwrap();
        books.on_their_way -= 1;
        fate.pays.then(|| books.pay(&order, key, correlation_id))
    });
    let payment = arrival.await.or(Err("stopped"))?;
    pause(fate.silence).await;
    match fate.reply {
        Reply::Payment => reply(201, payment.unwrap_or_default().to_string()),
        Reply::Status(status) => reply(status, String::new()),
        Reply::Page => reply(200, "<html>Please sign in</html>".to_owned()),
        Reply::Lost => Err("lost"),
    }
}

/// Even a timer of no length takes a millisecond.
async fn pause(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}
