//! The review page, `contract/README.md`. Whatever its templates print is escaped, unless a filter has done that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, UndefinedBehavior, context};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Call, Cause, Claim, Input, Leaving, Output, PossibleError, Server, Settings, Steps, Tool, Upstream};
use super::{describe_limits, diagram, next_step};
use crate::scenario::Coverage;
use crate::{Sources, markdown};

const TEMPLATES: [(&str, &str); 3] = [
    ("server", include_str!("templates/server.md.jinja")),
    ("tool", include_str!("templates/tool.md.jinja")),
    ("call", include_str!("templates/call.md.jinja")),
];

/// Takes one tool at a time, so that memory holds the page and not the contracts of all tools.
pub(super) struct Page<'a> {
    coverage: &'a Coverage,
    sources: &'a Sources,
    spec_folder: PathBuf,
    templates: Environment<'static>,
    index: Vec<Value>,
    sections: String,
}

impl<'a> Page<'a> {
    pub fn new(coverage: &'a Coverage, sources: &'a Sources, spec_folder: &Path) -> Self {
        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        templates.set_syntax(syntax.expect("the delimiters are the usual ones"));
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_formatter(|out, _, value| {
            Ok(match value.as_str() {
                Some(text) if value.is_safe() => out.write_str(text),
                Some(text) => out.write_str(&markdown::text(text.trim_end())),
                None => write!(out, "{value}"),
            }?)
        });
        templates.add_filter("code", |text: &str| Value::from_safe_string(markdown::code(text)));
        for (name, source) in TEMPLATES {
            templates.add_template(name, source).expect("the page's templates parse");
        }
        let spec_folder = spec_folder.to_owned();
        Self { coverage, sources, spec_folder, templates, index: Vec::new(), sections: String::new() }
    }

    fn render(&self, template: &str, values: Value) -> String {
        let rendered = self.templates.get_template(template).and_then(|template| template.render(values));
        rendered.expect("the page's templates fit their values")
    }

    pub fn add(&mut self, tool: &Tool, file_name: &str) {
        let Tool {
            name,
            title,
            description,
            effect,
            scopes,
            needs_caller,
            claims,
            timeout,
            repeat,
            inputs,
            outputs,
            steps,
            errors,
        } = tool;
        // Each rule is a row among the errors.
        let Steps { also_leaves, read_but_kept, codes, verbatim, calls, lets, require: _, confirm, ensure: _, summary } =
            steps;
        let claims = claims.iter().map(|(name, Claim { claim, type_name, required })| {
            context! { name => name.as_str(), claim => claim.as_str(), type => type_name.as_str(), required => *required }
        });
        let (scenarios, uncovered) = (self.scenarios(name), self.uncovered(steps));
        self.index.push(context! {
            name => name.as_str(),
            anchor => safe(format!("#{}", anchor(name))),
            effect => effect.word(),
            scopes => codes_in_line(scopes),
            purpose => description.lines().next().unwrap_or_default(),
            scenarios => scenarios.len(),
        });
        let section = self.render("tool", context! {
            name => name.as_str(),
            file => safe(file_name),
            title => title.as_deref(),
            description => description.as_str(),
            effect => effect.word(),
            scopes => codes_in_line(scopes),
            needs_caller => *needs_caller,
            claims => list(claims),
            timeout => timeout.to_string(),
            repeat => Value::from(Serde(repeat)),
            confirm => confirm.as_ref().map(|text| text.text.as_str()),
            summary => summary.as_ref().map(|text| text.text.as_str()),
            inputs => list(inputs.iter().map(input_row)),
            outputs => list(output_rows(outputs)),
            also_leaves => list(also_leaves.iter().map(|(place, leaving)| context! { place => place.as_str(), from => sources_cell(leaving) })),
            kept => codes_in_line(read_but_kept),
            verbatim => codes_in_line(verbatim),
            codes => Value::from(Serde(codes)),
            lets => list(lets.iter().map(String::as_str)),
            diagram => safe(diagram::flowchart(tool)),
            calls => list(calls.iter().flat_map(|call| self.call_items(call))),
            errors => list(errors.iter().map(error_row)),
            scenarios,
            uncovered,
        });
        self.sections += &section;
    }

    pub fn finish(self, server: &Server) -> String {
        let Server { name, version, description, upstreams, env: [required, optional], functions } = server;
        let upstreams = upstreams.iter().map(|Upstream { name, per_caller, sends, settings, login }| {
            let sends = sends.iter().map(|(place, sent)| pair(place, &sent.value.text));
            context! {
                name => name.as_str(),
                per_caller => *per_caller,
                settings => list(setting_pairs(settings).chain(sends)),
                login => list(login.iter().flat_map(|login| self.call_items(login))),
            }
        });
        self.render(
            "server",
            context! {
                name => name.as_str(),
                version => version.as_str(),
                description => description.as_deref(),
                tools => list(self.index.iter().cloned()),
                sections => safe(self.sections.as_str()),
                upstreams => list(upstreams),
                required => codes_in_line(required),
                optional => codes_in_line(optional),
                functions => Value::from(Serde(functions)),
            },
        )
    }

    /// The list item of a call, and that of its recovery.
    fn call_items(&self, call: &Call) -> Vec<Value> {
        // What it reads is under the outputs, and what it comes after is in the diagram.
        let Call {
            name,
            span: _,
            upstream,
            method: _,
            writes,
            for_each_item,
            after: _,
            sends,
            reads: _,
            outcomes,
            settings,
            recover,
        } = call;
        let sends =
            sends.iter().filter(|(place, _)| *place != "path").map(|(place, sent)| pair(place, &sent.value.text));
        let accepted = outcomes.iter().filter(|outcome| outcome.message.is_none());
        let item = self.render(
            "call",
            context! {
                name => name.as_str(),
                route => call.route(),
                upstream => upstream.as_str(),
                writes => *writes,
                for_each_item => *for_each_item,
                settings => list(sends.chain(setting_pairs(settings))),
                accepted => list(accepted.map(|outcome| pair(&outcome.case().text, outcome.is))),
            },
        );
        [safe(item)].into_iter().chain(recover.iter().flat_map(|recover| self.call_items(recover))).collect()
    }

    /// A link names no line, so that the page does not go stale when a line is added above.
    fn scenarios(&self, tool: &str) -> Vec<Value> {
        let links = self.coverage.scenarios(tool).iter().map(|name| {
            let file = &self.sources[name.span.file].path;
            let parts = file
                .strip_prefix(&self.spec_folder)
                .unwrap_or(file)
                .iter()
                .map(|part| link_part(&part.to_string_lossy()));
            context! { name => name.as_str(), link => safe(format!("../{}", parts.collect::<Vec<_>>().join("/"))) }
        });
        links.collect()
    }

    fn uncovered(&self, steps: &Steps) -> Vec<Value> {
        let rules = steps.require.iter().chain(&steps.ensure).filter(|rule| !self.coverage.covers(rule.span));
        let mut rows: Vec<_> = rules.map(|rule| context! { rule => rule.that.text.as_str() }).collect();
        for call in steps.calls.iter().flat_map(Call::with_recovery) {
            for outcome in call.outcomes.iter().filter(|outcome| !self.coverage.covers(outcome.span)) {
                let case = outcome.case().text;
                rows.push(context! { rule => (), call => call.name.as_str(), case, is => outcome.is });
            }
        }
        rows
    }
}

fn input_row(Input { slot, required, nullable, default, examples: _, limits, carried: _ }: &Input) -> Value {
    let mut allowed = describe_limits(limits);
    allowed.extend(slot.names.iter().map(|name| name.name.to_string()));
    context! {
        path => slot.path.as_str(),
        type => slot.kind,
        required => *required,
        nullable => *nullable,
        default => default.as_ref().map(ToString::to_string),
        allowed => codes_in_line(&allowed),
        description => slot.description.as_deref().unwrap_or_default(),
    }
}

/// Without the lists and objects that the paths of their parts say all about.
fn output_rows(outputs: &[Output]) -> impl Iterator<Item = Value> {
    let says_more = |Output { slot, leaving, .. }: &&Output| {
        !slot.has_parts() || slot.optional || slot.description.is_some() || leaving.value.is_some()
    };
    outputs.iter().filter(says_more).map(output_row)
}

fn output_row(Output { slot, leaving, open, unavailable_without }: &Output) -> Value {
    let names: Vec<_> = slot.names.iter().map(|name| name.name.to_string()).collect();
    let formula = leaving.value.as_ref().map(|value| value.text.as_str()).filter(|text| !leaving.from.contains(*text));
    context! {
        path => slot.path.as_str(),
        type => slot.type_name(),
        names => codes_in_line(&names),
        from => sources_cell(leaving),
        formula,
        open => *open,
        partial => codes_in_line(unavailable_without),
        description => slot.description.as_deref().unwrap_or_default(),
    }
}

fn sources_cell(Leaving { value: _, from, decided_by, exposes: _, identity: _ }: &Leaving) -> Value {
    let line = |lead: &str, origins: &BTreeSet<String>| {
        (!origins.is_empty()).then(|| format!("{lead}{}", codes_in_line(origins)))
    };
    safe([line("", from), line("decided by ", decided_by)].into_iter().flatten().collect::<Vec<_>>().join("<br>"))
}

fn error_row(PossibleError { code, cause, message }: &PossibleError) -> Value {
    let when = match cause {
        Cause::Rule(that) => format!("Unless {}", markdown::code(that)),
        Cause::Outcome(call, case) => format!("{} answers {}", markdown::code(call), markdown::code(case)),
        Cause::Always(sentence) => (*sentence).to_owned(),
    };
    context! { code => *code, when => safe(when), message => message.as_deref().unwrap_or_default(), next => next_step(code) }
}

fn setting_pairs(settings: &Settings) -> impl Iterator<Item = Value> {
    settings.0.iter().map(|(setting, value)| pair(setting.word(), &value.text))
}

fn pair(key: &str, value: &str) -> Value {
    list([key, value])
}

fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
}

fn safe(markdown: impl Into<String>) -> Value {
    Value::from_safe_string(markdown.into())
}

fn codes_in_line<'a>(names: impl IntoIterator<Item = &'a String>) -> Value {
    safe(names.into_iter().map(|name| markdown::code(name)).collect::<Vec<_>>().join(", "))
}

/// The id that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter), "")
}

fn link_part(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');
    utf8_percent_encode(name, ESCAPED).to_string()
}
