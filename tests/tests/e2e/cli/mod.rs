//! The commands that compile, call, serve and test a spec.

mod cache;
mod call;
mod faults;
mod scenarios;
mod usage;

use facade_tests::Project;

/// All copies share their compiled servers.
fn desk() -> Project {
    Project::copy("tests/specs/desk")
}
