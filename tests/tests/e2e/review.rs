//! `facade contract`, `facade diff` and the lints, as commands. Their rules are tested in `facade-spec`.

use std::fs;
use std::process::Command;

use facade_spec::contract::Folder;
use facade_spec::diff::Diff;
use facade_spec::ir::{Expr, ExprKind, Op};
use facade_spec::provenance::Provenance;
use facade_spec::types::Type;
use facade_tests::{Client, Project, facade, random, root, run};
use serde_json::{Map, Value};

const SPEC: &str = "facade: 1
name: shop
version: 1.0.0
include: tools/*.yaml
upstreams:
  erp: { url: 'http://127.0.0.1:1' }
";

const TOOL: &str = "tools:
  get_order:
    description: How far one order has got.
    effect: read
    input:
      id: { type: integer, min: 1, description: Its number. }
    calls:
      order: { get: '/orders/{{ id }}', returns: { fields: { STEP: string, COST: decimal } } }
    output:
      progress: order.STEP
";

fn shop() -> Project {
    Project::new(SPEC).with("tools/order.yaml", TOOL)
}

#[test]
fn every_example_has_a_fresh_contract_and_no_lints() {
    let folders = fs::read_dir(root().join("examples")).unwrap().map(|entry| entry.unwrap().path());
    let examples: Vec<_> = folders.filter(|folder| folder.join("facade.yaml").exists()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        run(facade().args(["check", "--deny", "warnings"]).arg(&example)).succeeds().says("tokens");
        run(facade().args(["contract", "--check"]).arg(&example)).succeeds().omits("warning");
        let page = fs::read_to_string(example.join("contract/README.md")).unwrap();
        assert!(page.contains("](../scenarios"), "{} has no scenarios", example.display());
        facade_spec::contract::assert_fresh(example);
    }
}

#[test]
fn a_contract_holds_exactly_what_the_server_lists() {
    let project = Project::copy("examples/orders");
    let mut command = Command::new(project.build());
    command.env("ERP_URL", "http://127.0.0.1:1").env("ERP_TOKEN", "unused");
    let listed = Client::start(command).unwrap().tools().unwrap();
    assert!(!listed.is_empty());
    for tool in listed {
        let file = project.read(&format!("contract/{}.json", tool["name"].as_str().unwrap()));
        assert_eq!(serde_json::from_str::<Value>(&file).unwrap()["tool"], tool);
    }
}

#[test]
fn a_contract_names_the_next_steps_that_the_server_gives() {
    for code in facade_runtime::Code::ALL {
        assert_eq!(facade_spec::contract::next_step(code.as_str()), code.next());
    }
}

#[test]
fn a_stale_contract_fails_the_check_until_it_is_renewed() {
    let project = shop();
    project.facade(["contract", "--check"]).exits(1).says("get_order.json is missing").says("run `facade contract .`");
    assert!(!project.path().join("contract").exists());
    project.facade(["contract"]).succeeds();
    for file in ["facade.yaml", "tools/order.yaml", "contract/README.md", "contract/get_order.json"] {
        project.write(file, project.read(file).replace('\n', "\r\n"));
    }
    project.facade(["contract", "--check"]).succeeds();

    project.write("contract/notes.json", "{}");
    project.edit("tools/order.yaml", "get_order", "track_order");
    project.facade(["contract", "--check", "--format=github"]).exits(1).says("::error file=contract/get_order.json");
    assert!(std::panic::catch_unwind(|| facade_spec::contract::assert_fresh(project.path())).is_err());
    project.facade(["contract"]).succeeds().says("2 files written, 1 removed");
    project.facade(["contract", "--check"]).succeeds();
    assert_eq!(project.read("contract/notes.json"), "{}");
}

#[test]
fn contract_leaves_alone_what_it_did_not_write_and_goes_on_past_bad_scenarios() {
    let project = shop().with("contract/README.md", "Signed in 2019.");
    project.facade(["contract"]).exits(2).says("was not written by `facade contract`");
    assert_eq!(project.read("contract/README.md"), "Signed in 2019.");
    assert_eq!(fs::read_dir(project.path().join("contract")).unwrap().count(), 1);

    let project = shop().with("scenarios.yaml", "scenarios: [{ name: Old, steps: [{ call: gone }] }]");
    project.facade(["contract"]).succeeds().says("scenarios.yaml:1:");
    project.edit("tools/order.yaml", "order.STEP", "order.STAP");
    project.facade(["contract"]).exits(1).says("order.yaml:10:");
}

#[test]
fn diff_reads_the_includes_of_the_commit_and_reports_in_each_format() {
    let project = shop();
    project.commit();
    project.facade(["diff", "--against", "HEAD", "--deny", "sensitive"]).succeeds().says("no changes");

    project.edit("tools/order.yaml", "order.STEP", "order.STEP\n      '<b>|cost': order.COST");
    project.facade(["diff", "--against", "HEAD"]).succeeds().says("order.COST").says("tools/order.yaml:11:7");
    let denied =
        |format| project.facade(["diff", ".", "--against=HEAD", "--deny=sensitive", "--format", format]).exits(1);
    denied("github").says("::error file=tools/order.yaml,line=11,col=7,title=field-exposed (sensitive)::get_order");
    denied("markdown").says(r"| `get_order` | `order.COST` now leaves in the output <code>\['\<b\>\|cost'\]</code> |");
    let report = denied("json").json();
    assert_eq!((&report["passes"], &report["changes"][0]["rule"]), (&false.into(), &"field-exposed".into()));

    project.edit("tools/order.yaml", "min: 1", "min: 2");
    project.facade(["diff", "--against", "HEAD"]).exits(1).says("breaking[input-narrowed]");
    project.edit("facade.yaml", "1.0.0", "2.0.0");
    project.facade(["diff", "--against", "HEAD"]).succeeds().says("breaking[input-narrowed]");
}

#[test]
fn diff_says_why_it_has_nothing_to_compare_with() {
    shop().facade(["diff", "--against", "HEAD"]).exits(2).says("git repository");
    let project = Project::empty();
    project.commit();
    let project = project.with("facade.yaml", SPEC).with("tools/order.yaml", TOOL.replace("order.STEP", "order.STAP"));
    project.commit();
    project.facade(["diff", "--against", "HEAD"]).exits(1).says("unknown-field");
    project.write("tools/order.yaml", TOOL);
    project.facade(["diff", "--against", "HEAD"]).exits(2).says("the old spec, facade.yaml at HEAD,").says("STAP");
    project.facade(["diff", "--against", "HEAD~1"]).succeeds().says("is new since HEAD~1").says("order.STEP");
    project.facade(["diff", "--against", "nowhere"]).exits(2).says("no commit `nowhere`");
    project.facade(["diff", "facade.yaml"]).exits(2).says("give two specs");
    project.facade(["diff", "old.yaml", "facade.yaml"]).exits(2).says("no spec at old.yaml");
}

#[test]
fn a_lint_is_a_finding_only_if_it_is_denied() {
    let project = shop();
    project.edit("tools/order.yaml", ", description: Its number.", "");
    project.facade(["check"]).succeeds().says("warning[missing-description]").says("tools/order.yaml:6:7");
    let report = project.facade(["check", "--deny", "warnings", "--format", "json"]).exits(1).json();
    assert!(report["tool_list"]["bytes"].as_u64() > report["tool_list"]["estimated_tokens"].as_u64());
}

/// A field that the provenance pass missed could leave without the contract or the diff saying so.
#[test]
fn every_field_that_a_random_tool_reads_is_traced_to_its_call() {
    let mut traced = 0;
    for seed in 0..150 {
        let files = vec![("facade.yaml", random::spec(&Map::from_iter([random::tool(seed)])))];
        let mut checked = facade_spec::check(&files, "facade.yaml".as_ref());
        facade_spec::lint::apply(&mut checked);
        let Some(spec) = &checked.valid().cloned() else { continue };
        let (tool, handler) = (&spec.tools[0], spec.tools[0].handler().unwrap());
        let reads = Provenance::of(spec, tool).reads;
        // `from_json` also makes records of text that no call gave.
        let unpacks = |root: &&Expr| root.any(&|expr| matches!(expr.kind, ExprKind::Op(Op::FromJson, ..)));
        let values = handler.expressions().map(|value| spec.reachable([value], &[]));
        for root in values.filter(|roots| !roots.iter().any(unpacks)).flatten() {
            root.visit(&mut |expr| {
                if let ExprKind::Field(record, name) = &expr.kind
                    && matches!(record.ty.present(), Type::Record(id) if spec.types[*id].kind.is_legacy())
                {
                    let is_traced = reads.iter().any(|read| read.span == name.span);
                    assert!(is_traced, "seed {seed}: `{name}` in {}", checked.sources.text(root.span));
                    traced += 1;
                }
            });
        }
        assert_eq!(
            Folder::of(&files, "facade.yaml".as_ref(), spec, &mut checked.sources).files.len(),
            spec.tools.len() + 1
        );
        assert!(Diff::between(spec, spec).changes.is_empty(), "seed {seed}");
    }
    assert!(traced > 100, "only {traced} fields were read");
}
