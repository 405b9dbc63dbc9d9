//! Results in the XML that CI systems read.

use std::time::Duration;

use facade_spec::{Diagnostic, Sources, Text};
use quick_xml::escape::escape;

use crate::report::Place;

pub struct Case<'a> {
    /// The scenario's name.
    pub scenario: &'a Text,
    /// `scenarios` or `faults`.
    pub kind: &'static str,
    pub took: Duration,
    pub failures: Vec<Diagnostic>,
}

pub fn document(spec_name: &str, cases: &[Case<'_>], sources: &Sources) -> String {
    let text = |text: &str| escape(text.replace(|c| !is_xml_character(c), "\u{FFFD}")).into_owned();
    let (name, failed) = (text(spec_name), cases.iter().filter(|case| !case.failures.is_empty()).count());
    let seconds: f64 = cases.iter().map(|case| case.took.as_secs_f64()).sum();
    let totals = format!(r#"name="{name}" tests="{}" failures="{failed}" errors="0" time="{seconds:.3}""#, cases.len());
    let mut lines = vec![r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned()];
    lines.push(format!("<testsuites {totals}>\n  <testsuite {totals}>"));
    for Case { scenario, kind, took, failures } in cases {
        let Place { file, line, .. } = Place::of(sources, scenario.span);
        let (scenario, file, seconds) = (text(scenario), text(&file), took.as_secs_f64());
        lines.push(format!(
            r#"    <testcase name="{scenario}" classname="{name}.{kind}" file="{file}" line="{line}" time="{seconds:.3}">"#
        ));
        if let Some(first) = failures.first() {
            let all: Vec<_> = failures.iter().map(|failure| text(&failure.render(sources, false))).collect();
            let (message, code, all) = (text(&first.message), first.code.name(), all.join("\n\n"));
            lines.push(format!(r#"      <failure message="{message}" type="{code}">{all}</failure>"#));
        }
        lines.push("    </testcase>".to_owned());
    }
    lines.join("\n") + "\n  </testsuite>\n</testsuites>\n"
}

fn is_xml_character(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}
