//! Parameters that an upstream's own settings fill in.

use super::{Location, Property};
use crate::ir::{Auth, Upstream};

/// Whether each request to `upstream` has this parameter, or does without it, though no call gives it.
pub fn is_supplied(upstream: &Upstream, location: Location, parameter: &Property) -> bool {
    let name = parameter.name.as_str();
    let (mut headers, mut query): (Vec<_>, Vec<_>) = (upstream.headers.iter().map(|(name, _)| name).collect(), vec![]);
    match &upstream.auth {
        Some(Auth::Header(name, _)) => headers.push(name),
        Some(Auth::Query(name, _)) => query.push(name),
        Some(Auth::Session(session)) => {
            headers.extend(session.headers.iter().map(|(name, _)| name));
            query.extend(session.query.iter().map(|(name, _)| name));
        }
        _ => {}
    }
    // Some documents list the access token as a parameter of each operation, beside their security scheme.
    let explains_signing_in =
        parameter.schema.description.as_ref().is_some_and(|text| text.to_lowercase().contains("auth"));
    let is_token = upstream.auth.is_some() && matches!(name, "token" | "access_token") && explains_signing_in;
    is_token
        || match location {
            Location::Header => {
                let automatic = ["Accept", "Authorization", "Content-Length", "Content-Type", "Host", "User-Agent"];
                automatic
                    .into_iter()
                    .chain(headers.iter().map(|name| name.as_str()))
                    .any(|known| known.eq_ignore_ascii_case(name))
            }
            Location::Query => query.iter().any(|known| known.as_str() == name),
            Location::Cookie => true,
            Location::Path | Location::QueryString | Location::Form => false,
        }
}
