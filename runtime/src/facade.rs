//! A spec that has been started.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::limits::Limits;
use crate::{Caller, Env, Spec, StartError};

/// A started spec: its settings, its connections and its journal. Clones share them.
///
/// ```no_run
/// # use facade_runtime::{Caller, Facade, Spec};
/// # async fn example(spec: &'static Spec) -> Result<(), Box<dyn std::error::Error>> {
/// let facade = Facade::with_variables(spec, [("ERP_URL", "https://erp.example.com")])?;
/// let caller: Caller = r#"{"sub": "u-1", "scope": "orders.read"}"#.parse()?;
/// let order = facade.call_json("get_order", Some(&caller), &serde_json::json!({"id": "A-1"})).await?;
/// println!("{}", order["status"]);
/// facade.shut_down(std::time::Duration::from_secs(5)).await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Facade(Arc<Shared>);

pub(crate) struct Shared {
    pub spec: &'static Spec,
    pub env: Env,
    pub secret: crate::seal::Secret,
    pub limits: Limits,
    pub telemetry: crate::telemetry::Telemetry,
    pub upstreams: crate::upstream::Upstreams,
    pub writes: crate::write::Writes,
    /// The caller in `FACADE_CALLER`, for transports that carry no credentials.
    pub local_caller: Option<Caller>,
    tools: HashMap<&'static str, usize>,
}

impl Facade {
    /// Starts `spec` with the variables of the process. No connection is made until a tool needs it.
    pub fn from_env(spec: &'static Spec) -> Result<Self, StartError> {
        Self::start(spec, &mut Env::of_process())
    }

    /// Starts `spec` with these variables, and none of the process's.
    pub fn with_variables(
        spec: &'static Spec,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self, StartError> {
        Self::start(spec, &mut Env::new(variables.into_iter().map(|(name, value)| (name.into(), value.into()))))
    }

    /// Also completes `env`, whether or not it fails, so that more settings can be checked in the same breath.
    pub(crate) fn start(spec: &'static Spec, env: &mut Env) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        // With a variable missing, a part that reads it would only report the same again.
        let complete = problems.gather(env.complete(spec)).is_some();
        let env = env.clone();
        let limits = problems.gather(Limits::start(&env));
        let local_caller = problems.gather(env.parsed(&crate::server::CALLER));
        let upstreams = complete.then(|| problems.gather(crate::upstream::Upstreams::start(spec, &env))).flatten();
        let writes = problems.gather(crate::write::Writes::start(spec, &env));
        let shared = || {
            Some(Shared {
                spec,
                secret: crate::seal::Secret::new(&env),
                limits: limits?,
                telemetry: crate::telemetry::Telemetry::start(spec),
                upstreams: upstreams?,
                writes: writes?,
                local_caller: local_caller?,
                tools: spec.tools.iter().enumerate().map(|(index, tool)| (tool.name, index)).collect(),
                env,
            })
        };
        problems.check()?;
        shared().map(|shared| Self(Arc::new(shared))).ok_or_else(StartError::default)
    }

    /// The spec that was started.
    pub fn spec(&self) -> &'static Spec {
        self.0.spec
    }

    /// Refuses new calls, gives the open ones `grace` to end, and cancels the rest. It returns when every write that
    /// was sent has ended and is recorded, so await it before your program exits.
    pub async fn shut_down(&self, grace: Duration) {
        self.0.limits.close(grace).await;
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.0
    }

    /// The place in `Spec::tools` of the tool with that name.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.0.tools.get(name).copied()
    }
}
