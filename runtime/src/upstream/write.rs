//! One attempt of a write, and what is then known of its effect.

use super::exchange::{Exchange, Failed, Role};
use super::{Answer, Judge, Prepared};
use crate::{BoxFuture, Context, Error, Result};

/// How an attempt ended. An error has the code that a read would have got.
#[derive(Debug)]
pub(crate) enum Attempt {
    /// A readable success, or what the spec calls absent.
    Done(Answer),
    /// No connection was made, or the reply was 4xx or a declared refusal.
    NoEffect(Error),
    Unknown(Error),
}

impl Context {
    /// Sends a write once; twice only if the first reply says that the credentials had expired.
    ///
    /// It ends by the upstream's timeout and the tool's deadline, and sends nothing once that has passed.
    pub(crate) fn send_write<'a>(
        &'a self,
        request: &'a Prepared,
        judge: Judge<'a>,
        readable: fn(&Answer) -> Result<()>,
    ) -> BoxFuture<'a, Attempt> {
        Box::pin(async move {
            self.requests.note_write();
            let site = self.site(request.call);
            let attempted = match site.authority.grant(self, site).await {
                Ok(grant) => Exchange::new(self, request, judge, Role::Write, grant).attempt().await,
                Err(error) => Err(error.into()),
            };
            match attempted {
                Ok(answer) if answer.is_absent() => Attempt::Done(answer),
                Ok(answer) => match readable(&answer.clone().into_proof()) {
                    Ok(()) => Attempt::Done(answer),
                    Err(error) => Attempt::Unknown(error),
                },
                Err(Failed { error, in_doubt: true, .. }) => Attempt::Unknown(site.blame(request, error)),
                Err(Failed { error, .. }) => Attempt::NoEffect(site.blame(request, error)),
            }
        })
    }
}
