//! The spec and the scenario of a new project.

use std::path::{Path, PathBuf};

use super::block::{Block, Value, bare};
use super::names::{brief, snake};
use super::scenarios::scenarios;
use super::{Drafted, Wish, add};
use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Document, template_parts, text};
use crate::files::{Files, Overlay, beside};
use crate::yaml::Node;
use crate::{Checked, Sources};

/// So many operations are tried for the first tool.
const MOST_TRIED: usize = 12;

const FIRST_TOOL: &str = r#"
types:
  Item:
    fields:
      ITEM_NO: string
      DESCR: string
      QTY_ON_HAND: integer

tools:
  get_item:
    description: The name of one item, and whether it is in stock.
    effect: read
    input:
      item_id: { type: string, description: The item's number., examples: [A-100] }
    calls:
      item:
        get: /items/{{ item_id }}
        returns: Item
        outcomes:
          - { status: 404, is: not_found, message: "There is no item {{ item_id }}." }
    output:
      item_id: item.ITEM_NO
      name: item.DESCR
      in_stock: item.QTY_ON_HAND > 0
"#;

const FIRST_SCENARIOS: &str = r#"defaults:
  upstream:
    GET /items/A-100: { json: { ITEM_NO: A-100, DESCR: Desk lamp, QTY_ON_HAND: 3, UNIT_COST: 17.25 } }
    GET /items/*: { status: 404 }
  never: ["17.25"]

scenarios:
  - name: An item in stock, without its cost
    steps:
      - call: get_item
        with: { item_id: A-100 }
        result: { item_id: A-100, name: Desk lamp, in_stock: true }

  - name: An item that does not exist
    steps:
      - call: get_item
        with: { item_id: Z-9 }
        error: { code: not_found }
"#;

/// What a project starts from.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    /// Where its `facade.yaml` will be.
    pub spec: &'a Path,
    pub name: &'a str,
    /// An API document, as the spec is to name it.
    pub document: Option<&'a str>,
    /// The JSON Schema for editors, as the spec is to name it.
    pub schema: &'a str,
}

/// `facade.yaml` with one tool, and `scenarios.yaml` to test it.
pub fn project(files: &dyn Files, start: Start) -> Result<Drafted, Box<Checked>> {
    let mut sources = Sources::default();
    let opened = start.document.map(|path| Document::open(files, &mut sources, &beside(start.spec, path), None));
    let mut document = match opened.transpose() {
        Ok(document) => document,
        Err(fault) => return Err(Checked { sources, diagnostics: vec![fault], ..Checked::default() }.into()),
    };
    let schemes = document.as_mut().map(|document| document.reader(files, &mut sources).security_schemes());
    let heading = heading(start, document.as_ref(), &schemes.unwrap_or_default());
    let with_scenarios = |mut drafted: Drafted, scenarios: String| {
        drafted.files.push((beside(start.spec, "scenarios.yaml"), scenarios.into_bytes()));
        drafted
    };
    let as_it_is = |text: String, tool: &str| {
        let spec: Vec<(PathBuf, Vec<u8>)> = vec![(start.spec.to_owned(), text.into_bytes())];
        let checked = crate::check(&Overlay { over: &spec, under: files }, start.spec);
        if checked.valid().is_some() {
            Ok(Drafted { tool: tool.into(), files: spec, checked })
        } else {
            Err(Box::new(checked))
        }
    };
    let Some(document) = &mut document else {
        return Ok(with_scenarios(as_it_is(heading + FIRST_TOOL, "get_item")?, FIRST_SCENARIOS.into()));
    };
    let mut routes = document.reader(files, &mut sources).routes();
    if routes.is_empty() {
        let fault = Diagnostic::new(Code::BadDocument, document.root.span, "the API document has no operations");
        return Err(Checked { sources, diagnostics: vec![fault], ..Checked::default() }.into());
    }
    routes.retain(|route| route.method.as_str() == "get");
    routes.sort_by_key(|route| (template_parts(&route.path).count().max(2), route.path.matches('/').count().max(2)));
    let empty = vec![(start.spec.to_owned(), heading.clone().into_bytes())];
    let mut candidates = Vec::new();
    for route in routes.iter().take(MOST_TRIED) {
        let wish = Wish { operation: &route.to_string(), ..Wish::default() };
        let Ok(drafted) = add(&Overlay { over: &empty, under: files }, start.spec, wish) else { continue };
        let Some((scenarios, shows_data)) = scenarios(&drafted.checked.spec, &drafted.checked.spec.tools[0]) else {
            continue;
        };
        candidates.push(with_scenarios(drafted, scenarios));
        if shows_data {
            candidates.reverse();
            break;
        }
    }
    candidates.into_iter().next().map_or_else(|| as_it_is(heading, ""), Ok)
}

fn heading(start: Start, document: Option<&Document>, schemes: &[Node]) -> String {
    let name = snake(start.name);
    let title = document.and_then(|document| text(document.root.get("info")?, "title"));
    let description =
        format!("Tools over {}.", title.map_or("a legacy API".into(), |title| brief(title, 200)).trim_end_matches('.'));
    let top = Block::of("facade", bare(1))
        .with("name", &name)
        .with("version", bare("0.1.0"))
        .with("description", description);
    let variable = |suffix: &str| format!("{{{{ env.{}_{suffix} }}}}", name.to_uppercase());
    let mut upstream = Block::default();
    if let Some(url) = document.and_then(|document| base_url(&document.root)) {
        upstream.comment(format!("The whole prefix of its paths. The document gives {url}"));
    }
    upstream.set("url", variable("URL"));
    start.document.into_iter().for_each(|path| upstream.set("openapi", path));
    if let Some((_, auth)) = schemes.iter().filter_map(|scheme| auth(scheme, &variable)).min_by_key(|(rank, _)| *rank) {
        upstream.nest("auth", auth);
    }
    let upstreams = Block::of("upstreams", Value::Block(Block::of("api", Value::Block(upstream))));
    format!("# yaml-language-server: $schema={}\n{}\n{}", start.schema, top.render(0, 2), upstreams.render(0, 2))
}

fn base_url(root: &Node) -> Option<String> {
    let server =
        root.get("servers").and_then(Node::as_list).and_then(<[_]>::first).and_then(|server| text(server, "url"));
    let parts = [text(root, "host"), text(root, "basePath"), server];
    Some(parts.into_iter().flatten().collect::<String>()).filter(|url| url.len() > 1)
}

/// The `auth` for a security scheme, and how well it suits a server: the lower the better.
fn auth(scheme: &Node, variable: &dyn Fn(&str) -> String) -> Option<(u8, Block)> {
    let kind = text(scheme, "scheme").or(text(scheme, "type"))?.to_lowercase();
    let says_bearer = text(scheme, "description").is_some_and(|text| text.to_lowercase().contains("bearer"));
    let key = |place: &str, name: &str| {
        Block::of("api_key", Value::Inline(Block::of(place, name).with("value", variable("KEY"))))
    };
    Some(match (kind.as_str(), text(scheme, "in"), text(scheme, "name")) {
        ("apikey", Some("header"), Some(name)) if !(says_bearer && name.eq_ignore_ascii_case("authorization")) => (
            if name.eq_ignore_ascii_case("authorization") || super::names::has_word(name, "key token") { 1 } else { 5 },
            key("header", name),
        ),
        ("bearer", ..) | ("apikey", Some("header"), _) => (0, Block::of("bearer", variable("TOKEN"))),
        ("basic", ..) => (
            2,
            Block::of(
                "basic",
                Value::Inline(Block::of("user", variable("USER")).with("password", variable("PASSWORD"))),
            ),
        ),
        ("oauth2" | "openidconnect", ..) => (3, Block::of("bearer", variable("TOKEN"))),
        ("apikey", Some("query"), Some(name)) => (4, key("query", name)),
        _ => return None,
    })
}
