//! The order of a tool's calls, as a Mermaid flowchart.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write as _;

use super::setting::Setting;
use super::{Rule, Tool};
use crate::markdown::label;

const START: usize = 0;

#[derive(Default)]
struct Chart {
    /// Each as Mermaid's shape around its label.
    nodes: Vec<String>,
    edges: BTreeSet<(usize, usize)>,
}

impl Chart {
    fn add(&mut self, shape: String, after: impl IntoIterator<Item = usize>) -> usize {
        let node = self.nodes.len();
        self.nodes.push(shape);
        self.edges.extend(after.into_iter().map(|before| (before, node)));
        node
    }

    /// Those of `nodes` that none of them comes after.
    fn ends(&self, nodes: &BTreeSet<usize>) -> Vec<usize> {
        let leads_on = |node: usize| self.edges.range((node, 0)..(node + 1, 0)).any(|(_, next)| nodes.contains(next));
        nodes.iter().copied().filter(|node| !leads_on(*node)).collect()
    }

    fn add_rules(&mut self, key: &str, rules: &[Rule], calls: &HashMap<&str, usize>) -> Option<usize> {
        let read = rules.iter().flat_map(|rule| &rule.calls).filter_map(|name| calls.get(name.as_str()).copied());
        let shape = format!("{{{{\"{key}<br>{} rule{}\"}}}}", rules.len(), if rules.len() == 1 { "" } else { "s" });
        (!rules.is_empty()).then(|| self.add(shape, read))
    }
}

pub(super) fn flowchart(tool: &Tool) -> String {
    let steps = &tool.steps;
    let mut chart = Chart::default();
    chart.add(format!("([\"{}\"])", label(&tool.name)), []);
    let mut calls = HashMap::new();
    for call in &steps.calls {
        let has = |setting| call.settings.0.contains_key(&setting);
        let notes = [
            (call.writes, "writes"),
            (call.for_each_item, "for each item"),
            (has(Setting::When), "not always"),
            (has(Setting::PagesBy), "page by page"),
            (has(Setting::PollUntil), "polled"),
            (call.recover.is_some(), "looked up if its reply is lost"),
            (has(Setting::OnFailure), "may fail"),
        ];
        let notes: String = notes.iter().filter(|(applies, _)| *applies).flat_map(|(_, note)| [", ", note]).collect();
        let route = call.route().replace("{{ ", "{").replace(" }}", "}");
        let text = format!("\"{}{notes}<br>{}\"", label(&call.name), label(&route));
        calls.insert(
            call.name.as_str(),
            chart.add(if call.writes { format!("[[{text}]]") } else { format!("[{text}]") }, []),
        );
    }
    for call in &steps.calls {
        let needed = call.after.iter().filter_map(|name| calls.get(name.as_str()));
        chart.edges.extend(needed.map(|before| (*before, calls[call.name.as_str()])));
    }

    // A write waits for the rules and for all that is written above it; what is written below waits for the write.
    let mut above: BTreeSet<_> = chart.add_rules("require", &steps.require, &calls).into_iter().collect();
    let mut last_write = None;
    for call in &steps.calls {
        let node = calls[call.name.as_str()];
        if call.writes {
            let mut before = chart.ends(&above);
            if steps.confirm.is_some() && last_write.is_none() {
                before = vec![chart.add("{{\"a person confirms\"}}".into(), before)];
            }
            chart.edges.extend(before.into_iter().map(|before| (before, node)));
            above.clear();
            last_write = Some(node);
        } else {
            chart.edges.extend(last_write.map(|write| (write, node)));
        }
        above.insert(node);
    }
    chart.add_rules("ensure", &steps.ensure, &calls);

    let all: BTreeSet<_> = (START..chart.nodes.len()).collect();
    let reached: BTreeSet<_> = chart.edges.iter().map(|(_, node)| *node).chain([START]).collect();
    chart.edges.extend(all.difference(&reached).map(|first| (START, *first)));
    chart.add("([\"result\"])".into(), chart.ends(&all));

    // The long chain around a write would be shrunk to fit the page's width.
    let mut text = String::from(if last_write.is_some() { "flowchart TD" } else { "flowchart LR" });
    for (node, shape) in chart.nodes.iter().enumerate() {
        let _ = write!(text, "\n  n{node}{shape}");
    }
    for (from, to) in &chart.edges {
        let _ = write!(text, "\n  n{from} --> n{to}");
    }
    text
}
