//! Points a spec at the mock, so that no request of a mocked server can reach a real system.
//!
//! A URL that starts with a variable only needs that variable set, and the server is the one that `facade build`
//! makes. Any other URL is replaced in the checked spec before it is compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use facade_spec::ir::{Ambient, Auth, EnvVariable, Expr, ExprKind, Op, Part, Spec, Tls};
use facade_spec::scenario::Route;
use facade_spec::types::Type;

use super::Mock;
use crate::parallel::locked;

const URL_VARIABLE: &str = "FACADE_MOCK_URL";
/// Fixed, so that a cursor from one mocked call fits the next.
const SEAL_SECRET: &str = "the-secret-of-mocked-servers-which-guard-nothing";
/// A shorter secret could stand in an answer by chance.
const SHORTEST_SECRET: usize = 8;

pub struct Wiring {
    /// Variables that start a URL.
    urls: BTreeSet<String>,
    /// The paths that follow them.
    bases: Vec<Vec<String>>,
    /// Variables that credentials are made from.
    credentials: BTreeSet<String>,
    variables: Vec<EnvVariable>,
    /// Whether a URL had to be replaced.
    pub rewired: bool,
}

impl Wiring {
    pub fn new(spec: &mut Spec) -> Self {
        let (mut urls, mut bases, mut rewired) = (BTreeSet::new(), Vec::new(), false);
        for upstream in &mut spec.upstreams {
            let token_url = match &mut upstream.auth {
                Some(Auth::OAuth2(oauth)) => Some(&mut oauth.token_url),
                _ => None,
            };
            bases.extend(split_url(&upstream.url).map(|(_, path)| Route::segments_of(path.trim_end_matches('/'))));
            for url in [&mut upstream.url].into_iter().chain(token_url) {
                let variable = split_url(url).map_or(URL_VARIABLE, |(variable, _)| variable).to_owned();
                if variable == URL_VARIABLE {
                    *url = Expr { kind: ExprKind::Ambient(Ambient::Env(variable.clone())), ty: Type::String, ..*url };
                    rewired = true;
                }
                urls.insert(variable);
            }
            // The mock speaks plain HTTP, and the files may not be on this machine.
            upstream.tls = Tls::default();
        }
        if urls.contains(URL_VARIABLE) {
            spec.env.push(EnvVariable { name: URL_VARIABLE.to_owned(), required: true });
        }
        Self { urls, bases, credentials: credential_variables(spec), variables: spec.env.clone(), rewired }
    }

    /// The spec's variables: the mock's URL, then those `given`, then stand-ins for the required ones.
    pub fn variables(&self, mock: &Mock, given: &[(&str, &str)]) -> BTreeMap<String, String> {
        locked(&mock.state).bases.clone_from(&self.bases);
        let stand_in = |name: &str| match name.to_ascii_lowercase().replace('_', "-") {
            name if name.ends_with("url") => format!("https://{name}.example"),
            name => format!("mock-{name}-value"),
        };
        let required = self.variables.iter().filter(|variable| variable.required);
        let mut all: BTreeMap<_, _> =
            required.map(|variable| (variable.name.clone(), stand_in(&variable.name))).collect();
        all.extend(given.iter().map(|(name, value)| ((*name).to_owned(), value.replace("$upstream", &mock.url()))));
        all.extend(self.urls.iter().map(|name| (name.clone(), mock.url())));
        all
    }

    /// The values among `variables` that no answer and no log may show.
    pub fn secrets(&self, variables: &BTreeMap<String, String>) -> Vec<String> {
        let values = self.credentials.difference(&self.urls).filter_map(|name| variables.get(name));
        values.filter(|value| value.len() >= SHORTEST_SECRET).cloned().collect()
    }

    /// Gives a server these variables in place of the user's own, and a journal in `scratch`.
    pub fn apply(&self, server: &mut Command, variables: &BTreeMap<String, String>, scratch: &Path) {
        let of_spec = self.variables.iter().map(|variable| variable.name.as_str());
        for name in of_spec.chain(["FACADE_STORE", "FACADE_SECRET"]) {
            server.env_remove(name).env_remove(format!("{name}_FILE"));
        }
        server.env("FACADE_STORE", format!("sqlite:{}", scratch.join("journal.db").display()));
        server.env("FACADE_SECRET", SEAL_SECRET).env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
        server.envs(variables);
    }
}

/// The variable that a URL starts with, and the path after it, with `*` for each value.
fn split_url(url: &Expr) -> Option<(&str, String)> {
    match &url.kind {
        ExprKind::Ambient(Ambient::Env(name)) => Some((name, String::new())),
        ExprKind::Op(Op::Default | Op::Send | Op::Say | Op::Verbatim, operands, _) => split_url(operands.first()?),
        ExprKind::Template(parts) => {
            let (variable, mut path) = split_url(parts.first()?.value()?)?;
            path.extend(parts[1..].iter().map(|part| match part {
                Part::Text(text) => text.as_str(),
                Part::Value(_) => "*",
            }));
            (path.is_empty() || path.starts_with('/')).then_some((variable, path))
        }
        _ => None,
    }
}

/// The variables that are the secret of an `auth`, or whose names say that they are secret.
fn credential_variables(spec: &Spec) -> BTreeSet<String> {
    const SECRET_WORDS: [&str; 6] = ["TOKEN", "SECRET", "KEY", "PASS", "AUTH", "CREDENTIAL"];
    let looks_secret = |name: &&String| SECRET_WORDS.iter().any(|word| name.to_ascii_uppercase().contains(word));
    let mut names: BTreeSet<_> = spec.env.iter().map(|variable| &variable.name).filter(looks_secret).cloned().collect();
    for auth in spec.upstreams.iter().filter_map(|upstream| upstream.auth.as_ref()) {
        let secret = match auth {
            Auth::Bearer(value) | Auth::Header(_, value) | Auth::Query(_, value) => value,
            Auth::Basic { password, .. } => password,
            Auth::OAuth2(oauth) => &oauth.client_secret,
            Auth::Session(_) => continue,
        };
        secret.visit(&mut |expr| {
            if let ExprKind::Ambient(Ambient::Env(name)) = &expr.kind {
                names.insert(name.clone());
            }
        });
    }
    names
}
