//! One piece of work on an API document, for `.ci/long/document-cost.sh` to measure.
//!
//! `check_cost events|serde FILE` parses a file; `check_cost check SPEC` checks a spec.

use serde_saphyr::granit_parser::Parser;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [work, path] = &arguments[..] else { panic!("usage: check_cost events|serde|check PATH") };
    let text = || std::fs::read_to_string(path).unwrap();
    match work.as_str() {
        "events" => assert!(Parser::new_from_str(&text()).all(|event| event.is_ok())),
        "serde" => {
            let options = serde_saphyr::options! { budget: None };
            assert!(serde_saphyr::from_str_with_options::<serde_json::Value>(&text(), options).unwrap().is_object());
        }
        _ => {
            let checked = facade_spec::check(&facade_spec::Disk, path.as_ref());
            assert!(checked.valid().is_some(), "{}", checked.render(false));
        }
    }
}
