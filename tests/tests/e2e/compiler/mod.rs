//! The language, its errors, and the Rust that it becomes.

mod errors;
mod random;
mod rebuild;

use facade_tests::{Project, root};

#[test]
fn the_language_means_what_its_scenarios_say() {
    Project::copy("tests/specs/language").test().says("0 failed");
}

#[test]
fn the_examples_that_are_crates_also_run_through_the_cli() {
    for example in ["examples/orders", "examples/invoices"] {
        Project::copy(example).test().says("0 failed");
    }
}

#[test]
fn the_orders_spec_expands_to_its_snapshot() {
    let expanded = Project::copy("examples/orders").facade(["expand"]).succeeds();
    expectorate::assert_contents(root().join("tests/snapshots/orders.rs.txt"), &expanded.stdout);
}
