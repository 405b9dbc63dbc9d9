//! Asking the person before a write. A yes holds for one text and one set of values, once, and for a short time.
//!
//! The handler always stops at the question, and runs again from the top after the answer. A 2025 client is asked in
//! between. A 2026 client gets the question with a sealed ticket, and brings that back in a new request.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::context::Asking;
use crate::error::Signal;
use crate::journal::Approval;
use crate::sync::lock;
use crate::value::Sent;
use crate::write::{fingerprint, journal_is_down};
use crate::{Code, Context, Error, Result, seal};

const LIFETIME: Duration = Duration::from_secs(600);

/// For how long a used ticket is remembered: well past its lifetime, since the clocks of replicas differ.
const REMEMBERED: Duration = Duration::from_secs(24 * 3600);

/// How often one call asks, if what it would send keeps changing.
const MAX_QUESTIONS: usize = 5;

const PURPOSE: &str = "facade approval";

pub(crate) struct Question {
    text: String,
    digest: String,
}

#[derive(Serialize, Deserialize)]
struct Ticket {
    id: String,
    approval: Approval,
    /// Without it, a write that sends the time would never be the one that was approved.
    now: Timestamp,
}

#[derive(Clone, Default)]
enum Consent {
    #[default]
    Missing,
    /// The digest of the question that a 2025 client is about to get.
    Asked(String),
    Refused(&'static str),
    Given {
        approval: Approval,
        /// The id of its ticket, until the journal has recorded its use.
        unspent: Option<String>,
    },
}

const DECLINED: &str = "The person did not confirm, so the write was not sent.";

/// What the person has said in one call.
#[derive(Default)]
pub(crate) struct Confirmation {
    /// With the number of questions so far.
    consent: Mutex<(Consent, usize)>,
}

impl Confirmation {
    /// Reads the answer that the request brought along, and puts `now` back to the time of its question.
    pub fn open(cx: &Context) -> Arc<Self> {
        const FORGED: &str = "The approval is not one that was asked for this call. Call again without it.";
        const EXPIRED: &str = "The approval has expired. Call again without it, to ask the person anew.";
        let Asking::Deferred { state, accepted: Some(accepted) } = cx.asking() else { return Arc::default() };
        let opened = state.and_then(|state| cx.unseal(PURPOSE, &binding(cx), state).ok()?);
        let consent = match opened.and_then(|ticket| serde_json::from_slice::<Ticket>(&ticket).ok()) {
            _ if !accepted => Consent::Refused(DECLINED),
            None => Consent::Refused(FORGED),
            Some(ticket) if ticket.approval.expires <= Timestamp::now() => Consent::Refused(EXPIRED),
            Some(Ticket { id, approval, now }) => {
                cx.freeze_now(now);
                Consent::Given { approval, unspent: Some(id) }
            }
        };
        Arc::new(Self { consent: Mutex::new((consent, 0)) })
    }

    /// If a run stopped with `error` at a question for a 2025 client, asks it. True after a yes; a no is an error.
    pub async fn ask_live(&self, cx: &Context, error: &Error) -> Result<bool> {
        let (consent, questions) = self.lock().clone();
        let (Some(Signal::Ask { question, .. }), Consent::Asked(digest)) = (error.signal(), consent) else {
            return Ok(false);
        };
        if questions == MAX_QUESTIONS {
            return Err(not_confirmed("What was to be confirmed kept changing, so the write was not sent."));
        }
        if !cx.ask(question).await? {
            return Err(not_confirmed(DECLINED));
        }
        *self.lock() = (Consent::Given { approval: approval(digest), unspent: None }, questions + 1);
        Ok(true)
    }

    fn lock(&self) -> MutexGuard<'_, (Consent, usize)> {
        lock(&self.consent)
    }

    /// The last yes of this call, whatever it was to.
    async fn redeem(&self, cx: &Context) -> Result<Option<Approval>> {
        const USED: &str = "The approval has been used already. Call again without it, to ask the person anew.";
        let consent = self.lock().0.clone();
        match consent {
            Consent::Missing | Consent::Asked(_) => Ok(None),
            Consent::Refused(why) => Err(not_confirmed(why)),
            Consent::Given { approval, unspent } => {
                if let Some(id) = unspent {
                    if !cx.shared().writes.journal.spend(&id, REMEMBERED).await.map_err(journal_is_down)? {
                        return Err(not_confirmed(USED));
                    }
                    self.lock().0 = Consent::Given { approval: approval.clone(), unspent: None };
                }
                Ok(Some(approval))
            }
        }
    }
}

fn binding(cx: &Context) -> Vec<u8> {
    cx.sorted_arguments().to_string().into_bytes()
}

fn approval(digest: String) -> Approval {
    Approval { digest, expires: Timestamp::now().checked_add(LIFETIME).unwrap_or_default() }
}

fn not_confirmed(why: &str) -> Error {
    Error::new(Code::NotConfirmed, why)
}

impl Context {
    /// Goes on only if the person has agreed to `text`, with these `values` to be sent.
    pub async fn confirm(&self, text: String, values: &[Sent]) -> Result<()> {
        let values = serde_json::to_vec(values).map_err(Error::internal)?;
        let question = Question { digest: fingerprint(&[text.as_bytes(), &values]), text };
        if self.all_rules() {
            return Box::pin(self.approve(question)).await;
        }
        // A repeat that only finds what was done before has nothing to ask.
        self.run()?.progress().question = Some(question);
        Ok(())
    }

    /// Asks the question that a resumed call has put off, since it now comes to send something.
    pub(crate) async fn confirm_resumed(&self) -> Result<()> {
        let question = self.run()?.progress().question.take();
        match question {
            Some(question) => self.approve(question).await,
            None => Ok(()),
        }
    }

    async fn approve(&self, question: Question) -> Result<()> {
        let run = self.run()?;
        let covers = |approval: &Approval| approval.digest == question.digest && Timestamp::now() < approval.expires;
        // The yes that began this intent also holds for finishing it.
        if run.progress().entry.approval.as_ref().is_some_and(covers) {
            return Ok(());
        }
        if let Some(approval) = run.confirmation.redeem(self).await?.filter(covers) {
            run.progress().entry.approval = Some(approval);
            return Ok(());
        }
        let state = match self.asking() {
            Asking::Unable => {
                let why = "This tool needs the person's confirmation, and this client cannot ask for it (MCP \
                    elicitation). The write was not sent.";
                return Err(not_confirmed(why));
            }
            Asking::Live => {
                run.confirmation.lock().0 = Consent::Asked(question.digest);
                String::new()
            }
            Asking::Deferred { .. } => {
                let ticket = Ticket { id: seal::random_name()?, approval: approval(question.digest), now: self.now() };
                self.seal(PURPOSE, &binding(self), &serde_json::to_vec(&ticket).map_err(Error::internal)?)?
            }
        };
        Err(Error::signalling(Signal::Ask { question: question.text, state }))
    }
}

#[cfg(all(test, feature = "sqlite"))]
mod tests {
    use super::*;
    use crate::control::Control;
    use crate::spec::Body;
    use crate::{Caller, Facade, Spec, Success, Tool};

    static TOOL: Tool = Tool {
        name: "wipe",
        listing: "{}",
        scopes: &[],
        needs_caller: false,
        claims: &[],
        timeout: Duration::from_secs(30),
        params: &[],
        body: Body::Natural(|cx| Box::pin(async { Success::new(&cx.confirm("Wipe?".to_owned(), &[]).await?, None) })),
    };
    static SPEC: Spec =
        Spec { name: "test", version: "1.0.0", description: None, env: &[], upstreams: &[], tools: &[&TOOL] };

    #[tokio::test]
    async fn an_approval_serves_only_its_caller_and_only_in_time() {
        let folder = tempfile::tempdir().unwrap();
        let facade = Facade::with_variables(&SPEC, [("XDG_DATA_HOME", folder.path().to_str().unwrap())]).unwrap();
        let call = |caller: &str, state: Option<&str>| {
            let asking = Asking::Deferred { state: state.map(str::to_owned), accepted: state.map(|_| true) };
            let caller = format!(r#"{{"sub": "{caller}"}}"#).parse::<Caller>().ok();
            Context::new(&facade, 0, caller, Arc::new(Control::new(<_>::default(), asking, None)))
        };
        let answer = async |caller, state| crate::write::run(&call(caller, state)).await;
        let asked = answer("ann", None).await.unwrap_err();
        let Some(Signal::Ask { state, .. }) = asked.signal() else { panic!("{asked:?}") };

        let cx = call("ann", None);
        let ticket = cx.unseal(PURPOSE, &binding(&cx), state).unwrap().unwrap();
        let mut ticket: Ticket = serde_json::from_slice(&ticket).unwrap();
        ticket.approval.expires -= LIFETIME;
        let aged = cx.seal(PURPOSE, &binding(&cx), &serde_json::to_vec(&ticket).unwrap()).unwrap();

        assert!(answer("ann", Some(&aged)).await.unwrap_err().message().contains("expired"));
        assert_eq!(answer("bob", Some(state)).await.unwrap_err().code(), Code::NotConfirmed);
        answer("ann", Some(state)).await.unwrap();
    }
}
