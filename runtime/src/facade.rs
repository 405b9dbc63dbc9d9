//! A spec that has been started.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Env, Spec, StartError};

/// A started spec: its settings, its connections and its journal. Clones share them.
#[derive(Clone)]
pub struct Facade(Arc<Shared>);

pub(crate) struct Shared {
    pub spec: &'static Spec,
    pub env: Env,
    pub secret: crate::seal::Secret,
    tools: HashMap<&'static str, usize>,
}

impl Facade {
    /// Starts `spec` with the variables of the process. No connection is made until a tool needs it.
    pub fn from_env(spec: &'static Spec) -> Result<Self, StartError> {
        Self::start(spec, Env::of_process())
    }

    /// Starts `spec` with these variables, and none of the process's.
    pub fn with_variables(
        spec: &'static Spec,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self, StartError> {
        Self::start(spec, Env::new(variables.into_iter().map(|(name, value)| (name.into(), value.into()))))
    }

    pub(crate) fn start(spec: &'static Spec, mut env: Env) -> Result<Self, StartError> {
        let mut problems = StartError::default();
        // With a variable missing, a part that reads it would only report the same again.
        let _complete = problems.gather(env.complete(spec)).is_some();
        // Each part: `let x = problems.gather(X::start(spec, &env));` here, and `x: x?,` below.
        let shared = || {
            Some(Shared {
                spec,
                secret: crate::seal::Secret::new(&env),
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

    pub(crate) fn shared(&self) -> &Shared {
        &self.0
    }

    /// The place in `Spec::tools` of the tool with that name.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.0.tools.get(name).copied()
    }
}
