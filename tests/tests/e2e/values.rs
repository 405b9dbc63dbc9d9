//! Every filter, reply format and dialect, through generated code.

use facade_tests::Project;

#[test]
fn filters_and_formats_give_the_values_of_their_scenarios() {
    Project::copy("tests/specs/values").test().says("12/12 tools");
}
