use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use facade_spec::diff::{Class, Rule};
use facade_spec::markdown;

use super::{diff, edited, shop};

/// Each rule's fixtures are in `tests/diff/RULE/`, and what the diff says of them is the manual's list.
#[test]
fn each_rule_classifies_its_fixtures_as_the_manual_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut page = String::from(
        "# Rules of `facade diff`\n\n\
         <!-- Generated from facade-spec/src/diff/rule.rs and facade-spec/tests/diff. \
         Renew it with `EXPECTORATE=overwrite cargo test -p facade-spec`. -->\n\n\
         [Contracts](contract.md#facade-diff) says what each class means for the exit status. \
         Each id links to an old and a new spec, of which the example is the report.\n",
    );
    for class in Class::ALL {
        let (first, rest) = class.word().split_at(1);
        write!(
            page,
            "\n## {}{rest}\n\n| Rule | Why it matters | Example |\n| --- | --- | --- |\n",
            first.to_uppercase()
        )
        .unwrap();
        for rule in Rule::ALL.iter().filter(|rule| rule.class() == class) {
            let id = rule.id();
            let [old, new] = ["old", "new"]
                .map(|side| fs::read_to_string(root.join(format!("tests/diff/{id}/{side}.yaml"))).unwrap());
            let changes = diff(&old, &new).changes;
            assert_eq!(changes.first().map(|worst| worst.rule.class()), Some(class), "{id}: {changes:#?}");
            let change =
                changes.iter().find(|change| change.rule == *rule).unwrap_or_else(|| panic!("{id}: {changes:#?}"));
            let example = markdown::message(&change.message);
            writeln!(page, "| [`{id}`](../../facade-spec/tests/diff/{id}) | {} | {example} |", rule.why()).unwrap();
        }
    }
    assert_eq!(fs::read_dir(root.join("tests/diff")).unwrap().count(), Rule::ALL.len(), "a fixture has no rule");
    expectorate::assert_contents(root.join("../docs/reference/diff-rules.md"), &page);
}

const SPEC: &str = "
caller: { team: string }
upstreams:
  erp: { url: '{{ env.ERP }}/v1', auth: { bearer: first-secret }, headers: { X-User: '{{ caller.id }}' } }
  crm: { url: '{{ env.CRM }}' }
types:
  Grade: { enum: { good: { code: G }, bad: { code: B } } }
  Row: { fields: { ID: string, NAME: string, TEAM: string, PAY: integer, GRADE: string } }
tools:
  find:
    description: Find people.
    effect: read
    input:
      filter:
        fields:
          names: list<string>
          kind: { enum: [staff, guest] }
      code: { type: string, pattern: '^[a-z]+$' }
    calls:
      member:
        upstream: erp
        get: /members/{{ caller.id }}
        query: { in: '{{ code }}' }
        returns: Row
        outcomes:
          - { status: 403, is: forbidden }
          - { status: [400, 403], is: rejected }
      rows: { upstream: erp, post: /rows, safe: true, json: '{{ filter }}', returns: list<Row> }
      ping: { upstream: crm, get: /ping, headers: { X-View: 'only=public;{{ code }}', X-Size: 5 } }
    let:
      level: member.PAY // 10
    require:
      - { that: level > 3, else: forbidden }
      - { that: member.GRADE | to(Grade) == 'good', else: conflict }
    output:
      me: member.NAME
      people:
        each: rows
        as: row
        where: row.TEAM == caller.team
        limit: 5
        fields: { name: row.NAME }
";

/// The rules that an edit of [`SPEC`] meets, and their messages.
#[track_caller]
fn after(edits: &[(&str, &str)]) -> (Vec<Rule>, String) {
    let old = shop(SPEC);
    let new = edits.iter().fold(old.clone(), |text, (old, new)| edited(&text, old, new));
    diff(&old, &new).changes.into_iter().map(|change| (change.rule, change.message + "\n")).unzip()
}

#[test]
fn a_value_that_may_now_be_null_breaks_in_an_output_at_any_depth_but_not_in_an_input() {
    let (rules, said) = after(&[("NAME: string", "NAME: 'string?'"), ("member.NAME", "member.NAME | required")]);
    assert_eq!(rules[0], Rule::OutputNullable);
    assert!(said.starts_with("the output `people.items[].name` may now be null"), "{said}");
    assert_eq!(after(&[("list<string>", "list<string?>")]).0, [Rule::InputWidened]);
}

#[test]
fn an_enum_inside_a_record_input_breaks_when_it_loses_a_name() {
    let lost = "the input `filter.kind` has lost the name `guest`\n";
    assert_eq!(after(&[("[staff, guest]", "[staff]")]), (vec![Rule::NameRemoved], lost.into()));
    assert_eq!(after(&[("[staff, guest]", "[guest, temp, staff]")]).0, [Rule::InputWidened]);
}

#[test]
fn a_guard_cannot_be_loosened_unseen() {
    let rules_swapped = [
        ("      - { that: level > 3, else: forbidden }\n", ""),
        ("    output:\n", "      - { that: level > 3, else: forbidden }\n    output:\n"),
    ];
    let outcomes_swapped = [
        ("          - { status: 403, is: forbidden }\n", ""),
        ("      rows:", "          - { status: 403, is: forbidden }\n      rows:"),
    ];
    let cases: [(&[_], _); 14] = [
        (&[("// 10", "* 10")], Rule::RuleChanged),
        (&[("code: G", "code: [G, U]")], Rule::RuleChanged),
        (&rules_swapped, Rule::RuleChanged),
        (&outcomes_swapped, Rule::OutcomeChanged),
        (&[("/members/{{ caller.id }}", "/members/{{ code }}")], Rule::ReadWidened),
        (&[("in: '{{ code }}'", "in: all")], Rule::ReadWidened),
        (&[("only=public", "only=all")], Rule::ReadWidened),
        (&[("X-User: '{{ caller.id }}'", "X-User: admin")], Rule::ReadWidened),
        (&[("row.TEAM == caller.team", "row.TEAM != caller.team")], Rule::OutputRecomputed),
        (&[("        limit: 5\n", "        limit: 5\n        sort: row.PAY\n")], Rule::FieldExposed),
        (&[("me: member.NAME", "me: member.NAME\n      all: rows | map(attribute='NAME')")], Rule::FieldExposed),
        (&[("me: member.NAME", "me: member.NAME\n      rich: member.PAY > 5")], Rule::FieldExposed),
        (&[("else: conflict }", "else: conflict, details: { pay: member.PAY } }")], Rule::FieldExposed),
        (&[("get: /ping", "get: /ping, query: { pay: '{{ member.PAY }}' }")], Rule::FieldExposed),
    ];
    for (edits, rule) in cases {
        let (rules, said) = after(edits);
        assert_eq!(rules.first(), Some(&rule), "{edits:?}: {said}");
    }
}

const PAYROLL: &str = "
upstreams: { erp: { url: '{{ env.ERP }}', headers: { X-Tenant: 7 } } }
types: { Row: { fields: { ID: integer, NAME: string, TEAM: string, PAY: integer } } }
tools:
  pay:
    description: Pay someone.
    effect: destructive
    input: { id: integer, year: integer, word: string }
    calls:
      who: { get: '/people/{{ id }}/in/{{ year }}', query: { internal: 0 }, returns: Row }
      peers: { get: /people, query: { team: '{{ who.TEAM }}', q: '{{ word }}', pageSize: 9 }, returns: list<Row> }
      paid: { post: '/people/{{ who.ID }}/pay' }
    confirm: Pay {{ who.NAME }}?
    output:
      amount: who.PAY
      least: { each: peers, sort: item.PAY, limit: 3, fields: { name: item.NAME } }
";

#[test]
fn a_request_or_a_value_cannot_change_its_meaning_unseen() {
    let cases = [
        ("internal: 0", "internal: 1", Rule::ReadWidened),
        ("internal: 0", "internal: 0, deleted: true", Rule::ReadWidened),
        ("team: '{{ who.TEAM }}', ", "", Rule::ReadWidened),
        ("{{ who.TEAM }}", "{{ word }}", Rule::ReadWidened),
        ("q: '{{ word }}', ", "", Rule::ReadWidened),
        ("{{ id }}/in/{{ year }}", "{{ year }}/in/{{ id }}", Rule::ReadWidened),
        ("X-Tenant: 7", "X-Tenant: 8", Rule::UpstreamChanged),
        ("X-Tenant: 7", "X-Tenant: 7, X-Sudo: admin", Rule::UpstreamChanged),
        ("/pay'", "/dismiss'", Rule::WriteChanged),
        ("who.ID", "who.ID + 1", Rule::WriteChanged),
        ("who.PAY", "who.PAY * 100", Rule::OutputRecomputed),
        ("who.PAY", "0", Rule::OutputRecomputed),
        ("limit: 3", "limit: 3, descending: true", Rule::OutputRecomputed),
        ("who.NAME }}?", "who.NAME[:1] }}?", Rule::OutputRecomputed),
        ("pageSize: 9", "pageSize: 90", Rule::RequestChanged),
        ("q: ", "search: ", Rule::RequestChanged),
        ("/people", "/v2/staff", Rule::RequestChanged),
        ("/in/{{ year }}', query: {", "', query: { year: '{{ year }}',", Rule::RequestChanged),
        ("Pay {{ who", "Send money to {{ who", Rule::Reworded),
    ];
    let spec = shop(PAYROLL);
    for (old, new, rule) in cases {
        let changes = diff(&spec, &edited(&spec, old, new)).changes;
        assert_eq!(changes.first().map(|worst| worst.rule), Some(rule), "{old} to {new}: {changes:#?}");
    }
}

#[test]
fn tidying_a_spec_is_compatible() {
    let cases: [&[_]; 10] = [
        &[("level", "rank")],
        &[("level > 3", "member.PAY // 10 > 3")],
        &[("member:", "self:"), ("member.", "self.")],
        &[("as: row", "as: person"), ("row.", "person.")],
        &[("Grade", "Mark"), ("Row", "Person")],
        &[("erp", "hr")],
        &[("/v1", "/v2"), ("/members/", "/staff/")],
        &[("limit: 5", "limit: 50"), ("X-Size: 5", "X-Size: 50")],
        &[("^[a-z]+$", "^[a-z0-9]+$")],
        &[("me: member.NAME", "me: member.NAME\n      loud: member.NAME | upper")],
    ];
    for edits in cases {
        let (rules, said) = after(edits);
        assert!(
            !rules.is_empty() && rules.iter().all(|rule| rule.class() == Class::Compatible),
            "{edits:?}: {rules:?}\n{said}"
        );
    }
}

#[test]
fn a_renamed_output_breaks_but_exposes_nothing() {
    assert_eq!(after(&[("{ name: row.NAME }", "{ called: row.NAME }")]).0, [Rule::OutputRemoved, Rule::OutputAdded]);
}

#[test]
fn a_credential_is_not_quoted() {
    let (rules, said) = after(&[("first-secret", "second-secret")]);
    assert_eq!(rules, [Rule::UpstreamChanged]);
    assert!(!said.contains("-secret"), "{said}");
}

#[test]
fn only_a_higher_major_version_allows_a_break() {
    for (from, to, breaks) in
        [("1.0.0", "2.0.0", false), ("1.0.0", "1.1.0", true), ("9.0.0", "10.0.0", false), ("2.0.0", "1.0.0", true)]
    {
        let new = edited(&shop(SPEC), "      me: member.NAME\n", "");
        assert_eq!(
            diff(&edited(&shop(SPEC), "1.0.0", from), &edited(&new, "1.0.0", to)).breaks(),
            breaks,
            "{from} to {to}"
        );
    }
}

#[test]
fn rewording_is_sensitive_where_it_gives_a_hidden_record_away() {
    let hiding = edited(&shop(SPEC), "else: forbidden", "else: not_found, message: No one.");
    let old = edited(&hiding, "status: 403, is: forbidden", "status: 404, is: not_found, message: No one.");
    assert_eq!(diff(&old, &edited(&old, "No one.", "Nobody.")).count(Class::Sensitive), 0);
    assert_eq!(diff(&old, &old.replacen("No one.", "Nobody.", 1)).changes[0].rule, Rule::RuleChanged);
}

#[test]
fn a_detail_of_an_error_shows_even_if_it_holds_no_legacy_data() {
    assert_eq!(after(&[("else: conflict }", "else: conflict, details: { asked: code } }")]).0, [Rule::OutputAdded]);
}
