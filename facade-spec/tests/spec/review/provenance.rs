use facade_spec::provenance::{Origin, Provenance};

use super::{shop, valid};

const TOOL: &str = "
types:
  Line: { fields: { SKU: string, QTY: integer, PARTS: list<Line> } }
  Order: { fields: { NO: string, ALT: 'string?', LINES: list<Line>, TAGS: map<string>, RAW: string } }
  Packed: { fields: { inner: string } }
tools:
  get:
    description: An order.
    effect: read
    input: { sku: string }
    calls:
      order: { get: /order, returns: Order }
      paged: { get: /lines, returns: Order, pages: { items: body.LINES, by: offset, param: at } }
    let:
      big: order.LINES | selectattr('QTY', 'gt', 9)
    output:
";

/// What is behind the last output row, as `copied / computed / deciding / kept`.
fn behind(value: &str) -> String {
    let spec = valid(&shop(&format!("{TOOL}      x: {value}\n"))).spec;
    let provenance = Provenance::of(&spec, &spec.tools[0]);
    let show = |origins: Vec<&Origin>| origins.iter().map(|origin| origin.show(&spec)).collect::<Vec<_>>().join(" ");
    let behind = &provenance.outputs.last().unwrap().behind;
    let kept = provenance.kept().into_iter().filter(|origin| origin.show(&spec) != "paged.LINES").collect();
    let sets = [&behind.copied, &behind.computed, &behind.deciding].map(|origins| show(origins.iter().collect()));
    format!("{} / {}", sets.join(" / "), show(kept))
}

#[test]
fn fields_are_followed_through_every_kind_of_expression() {
    let cases = [
        ("order.NO", "order.NO /  /  / "),
        ("order.ALT | default(order.NO)", "order.ALT order.NO /  /  / "),
        ("order.NO ~ sku", " / order.NO sku /  / "),
        ("(big | first).SKU", "order.LINES[].SKU /  / order.LINES[].QTY / order.LINES[].QTY"),
        ("big | length", " / order.LINES / order.LINES[].QTY / order.LINES[].QTY"),
        ("(order.LINES | lookup('SKU', sku)).QTY", "order.LINES[].QTY /  / order.LINES[].SKU sku / order.LINES[].SKU"),
        ("order.LINES[0].PARTS[0].SKU", "order.LINES[].PARTS[].SKU /  /  / "),
        ("paged | map(attribute='QTY') | sum", " / paged.LINES[].QTY /  / "),
        ("order.TAGS['team']", "order.TAGS.team /  /  / "),
        ("order.TAGS", "order.TAGS[] /  /  / "),
        ("order.TAGS | items | map(attribute='key')", "order.TAGS[key] /  /  / "),
        ("(order.RAW | from_base64 | from_json(Packed)).inner", "order.RAW[json].inner /  /  / "),
        ("1 if order.NO == 'a' else 2", " /  / order.NO / order.NO"),
        ("header(order, 'ETag')", "header(order, 'ETag') /  /  / "),
    ];
    for (value, wanted) in cases {
        assert_eq!(behind(value), wanted, "{value}");
    }
}
