//! What a reviewer is shown: schemas, provenance, the contract, its diff, and lints.

mod contract;
mod diff;
mod lints;
mod provenance;
mod schema;
mod soundness;

use facade_spec::Checked;
use facade_spec::diff::Diff;

const HEAD: &str = "facade: 1\nname: shop\nversion: 1.0.0\n";
const UPSTREAM: &str = "upstreams: { erp: { url: 'https://erp.example' } }\n";

/// A whole spec, from all that follows its name and its one upstream.
fn shop(rest: &str) -> String {
    [HEAD, if rest.contains("upstreams:") { "" } else { UPSTREAM }, rest].concat()
}

#[track_caller]
fn valid(spec: &str) -> Checked {
    let checked = facade_spec::check(&vec![("facade.yaml", spec)], "facade.yaml".as_ref());
    assert!(checked.valid().is_some(), "{}\n{spec}", checked.render(false));
    checked
}

#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the spec does not have {old:?}");
    text.replace(old, new)
}

#[track_caller]
fn diff(old: &str, new: &str) -> Diff {
    Diff::between(&valid(old).spec, &valid(new).spec)
}
