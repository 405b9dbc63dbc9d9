use facade_spec::diagnostic::Severity;
use facade_spec::{Code, lint};

use super::{edited, shop, valid};

const GOOD: &str = "
types:
  State: { enum: { open: { code: 1 }, closed: { code: 2 } } }
  Order:
    fields: { NO: string, STAT_CD: integer, ZIP_CODE: string, PWD_HASH: string, HAS_TOKEN: boolean, LINES: list<string> }
tools:
  get_order:
    description: How far one order has got.
    effect: read
    input:
      id: { type: string, description: The order's number. }
    calls:
      order:
        get: /orders/{{ id }}
        returns: Order
    output:
      number: order.NO
      state: order.STAT_CD | to(State)
      zip: order.ZIP_CODE
      has_token: order.HAS_TOKEN
      lines: { each: order.LINES, limit: 5, value: item }
    summary: Order {{ number }} is {{ state }}.
";

const TWIN: &str = "tools:\n  fetchOrders: { description: The time., effect: read, output: { at: now } }\n";
const MIRROR: &str = "tools:
  get_user:
    description: Who someone is.
    effect: read
    calls: { user: { get: /user, returns: { fields: { firstName: string, city: string } } } }
    output: { first_name: user.firstName, city: user.city }
";

/// Each lint, with the text that it points at.
fn lints(spec: &str) -> Vec<(Code, String)> {
    let mut checked = valid(&shop(spec));
    lint::apply(&mut checked);
    checked.diagnostics.iter().map(|found| (found.code, checked.sources.text(found.span.unwrap()).to_owned())).collect()
}

#[test]
fn a_good_spec_has_none_and_each_flaw_has_its_own() {
    assert_eq!(lints(GOOD), []);
    let output = |line| ("    output:\n", format!("    output:\n      {line}\n"));
    let edit = |old, new: &str| (old, new.to_owned());
    let cases = [
        (Code::ConfusableTools, edit("tools:\n", TWIN), "get_order"),
        (
            Code::ConfusableTools,
            edit("tools:\n", &TWIN.replace("fetchOrders", "track").replace("The time", "How far an order has got")),
            "get_order",
        ),
        (Code::SensitiveOutput, output("check: order.PWD_HASH | lower"), "check"),
        (Code::SensitiveOutput, output("customerEmail: order.NO"), "customerEmail"),
        (Code::UnboundedList, output("all: order.LINES"), "all"),
        (Code::RawCode, output("code: order.STAT_CD"), "code"),
        (Code::MissingDescription, edit(", description: The order's number.", ""), "id"),
        (Code::MissingDescription, edit("How far one order has got.", "Gets an order."), "get_order"),
        (Code::MirroredEndpoint, edit("tools:\n", MIRROR), "get_user"),
        (Code::SummaryIgnoresState, edit("is {{ state }}", "is ready"), "Order {{ number }} is ready."),
        (Code::CouldBeEnum, edit("type: string, desc", "type: string, pattern: '^(first|last)$', desc"), "id"),
        (Code::CouldBeEnum, output("is_last: id in ['last', 'latest']"), "id"),
        (Code::UnusedCall, edit("    calls:\n", "    calls:\n      ping: { get: /ping }\n"), "ping"),
        (Code::UnusedInput, edit("{{ id }}", "1"), "id"),
        (Code::UnusedLet, edit("    output:\n", "    let: { spare: order.NO }\n    output:\n"), "spare"),
        (Code::UnusedType, edit("types:\n", "types:\n  Spare: string\n"), "Spare"),
        (Code::UnportableName, edit("get_order", "order.get"), "order.get"),
        (Code::UnportableName, edit("id", "номер"), "номер"),
        (Code::BadAllow, output("a: order.NO # allow(raw-code): it is not one"), "# allow(raw-code): it is not one"),
        (Code::BadAllow, output("a: order.NO # allow(may-be-none): no"), "# allow(may-be-none): no"),
    ];
    for (code, (old, new), place) in &cases {
        assert_eq!(lints(&edited(GOOD, old, new)), [(*code, place.to_string())], "{new}");
    }
    // Those that come from an API document are tested with the documents.
    let is_of_documents = |code: &Code| matches!(code, Code::Deprecated | Code::Changed);
    let of_specs = Code::ALL.iter().filter(|code| code.severity() == Severity::Warning && !is_of_documents(code));
    for code in of_specs {
        assert!(cases.iter().any(|(tested, ..)| tested == code), "{code:?} has no case");
    }
}

#[test]
fn a_comment_with_a_reason_allows_a_lint_on_its_line_or_in_the_block_below() {
    let flawed = edited(GOOD, "      zip:", "      code: order.STAT_CD\n      zip:");
    let codes = |spec: String| lints(&spec).into_iter().map(|(code, _)| code).collect::<Vec<_>>();
    let allow = "# allow(raw-code): support staff know it by heart";
    for place in ["      code:", "    output:", "  get_order:"] {
        let above = edited(&flawed, place, &format!("{allow}\n\n{place}"));
        assert_eq!(codes(above.replace('\n', "\r\n")), [], "above {place}");
    }
    assert_eq!(codes(edited(&flawed, "STAT_CD\n", &format!("STAT_CD {allow}\n"))), []);
    assert_eq!(codes(edited(&flawed, "order.NO\n", &format!("order.NO {allow}\n"))), [Code::BadAllow, Code::RawCode]);
    assert_eq!(codes(edited(&flawed, "STAT_CD\n", "STAT_CD # allow(raw-code)\n")), [Code::RawCode, Code::BadAllow]);
    let in_text = edited(&flawed, "How far one order has got.", &format!("|\n      How far.\n      {allow}"));
    assert_eq!(codes(in_text), [Code::RawCode]);
}

#[test]
fn the_cost_is_that_of_the_list_as_it_is_served() {
    let spec = valid(&shop(&edited(GOOD, "tools:\n", TWIN))).spec;
    let served: serde_json::Value = spec.tools.iter().map(|tool| facade_spec::schema::listing(&spec, tool)).collect();
    let cost = lint::cost(&spec);
    assert_eq!(cost.bytes, served.to_string().len());
    assert_eq!(cost.largest.unwrap().0, "get_order");
}
