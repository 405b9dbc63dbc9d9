//! Findings, in the four formats that every report has.

use std::fmt;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use facade_spec::{Diagnostic, Sources, Span, markdown};
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For scripts
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// For a pull request's comment
    Markdown,
}

/// `--format`, for `#[command(flatten)]`.
#[derive(Clone, Copy, clap::Args)]
pub struct FormatOption {
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Notice,
}

impl Level {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Notice => "notice",
        }
    }

    fn color(self) -> AnsiColor {
        match self {
            Self::Error => AnsiColor::Red,
            Self::Warning => AnsiColor::Yellow,
            Self::Notice => AnsiColor::Cyan,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub fn of(sources: &Sources, span: Span) -> Self {
        let source = &sources[span.file];
        let (line, column) = source.position(span.start as usize);
        Self { file: source.path.display().to_string(), line, column }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub code: String,
    pub message: String,
    #[serde(flatten)]
    pub place: Option<Place>,
    pub hints: Vec<String>,
    /// The text format of a diagnostic, with its lines of source.
    #[serde(skip)]
    rendered: Option<String>,
}

impl Finding {
    pub fn new(level: Level, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { level, code: code.into(), message: message.into(), place: None, hints: Vec::new(), rendered: None }
    }

    pub fn of(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let related = diagnostic.related.iter().map(|(span, label)| format!("{}: {label}", sources.place(*span)));
        let level = if diagnostic.is_error() { Level::Error } else { Level::Warning };
        Self {
            hints: related.chain(diagnostic.hints.iter().cloned()).collect(),
            rendered: Some(diagnostic.render(sources, colored())),
            ..Self::new(level, diagnostic.code.name(), &diagnostic.message).at(sources, diagnostic.span)
        }
    }

    pub fn at(mut self, sources: &Sources, span: impl Into<Option<Span>>) -> Self {
        self.place = span.into().map(|span| Place::of(sources, span));
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn text(&self) -> String {
        self.rendered.clone().unwrap_or_else(|| {
            let title = paint(self.level.color(), format_args!("{}[{}]", self.level.word(), self.code));
            let place = self.place.iter().map(|place| format!("\n  --> {place}"));
            let hints = self.hints.iter().map(|hint| format!("\n  = {hint}"));
            [format!("{title}: {}", self.message)].into_iter().chain(place).chain(hints).collect()
        })
    }

    /// A workflow command, which GitHub Actions shows at the line.
    pub fn annotation(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let place = self.place.as_ref().map_or_else(String::new, |Place { file, line, column }| {
            format!("file={},line={line},col={column},", property(file.trim_start_matches("./")))
        });
        let lines: Vec<_> = [&self.message].into_iter().chain(&self.hints).map(|line| data(line)).collect();
        format!("::{} {place}title={}::{}", self.level.word(), property(&self.code), lines.join("%0A"))
    }

    fn table_row(&self) -> String {
        let place = self.place.as_ref().map(Place::to_string).unwrap_or_default();
        let lines: Vec<_> = [&self.message].into_iter().chain(&self.hints).map(|line| markdown::text(line)).collect();
        format!("| {} | `{}` | {} | {} |", self.level.word(), self.code, markdown::text(&place), lines.join("<br>"))
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// The closing lines.
    pub summary: String,
    /// Further keys of the JSON format.
    #[serde(flatten)]
    pub data: serde_json::Map<String, serde_json::Value>,
}

impl Report {
    pub fn new(findings: Vec<Finding>, summary: impl Into<String>) -> Self {
        Self { findings, summary: summary.into(), ..Self::default() }
    }

    /// With a summary that counts them.
    pub fn of(diagnostics: &[Diagnostic], sources: &Sources) -> Self {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let summary = format!("{}, {}", count(errors, "error"), count(diagnostics.len() - errors, "warning"));
        Self::new(diagnostics.iter().map(|diagnostic| Finding::of(diagnostic, sources)).collect(), summary)
    }

    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let each = |show: fn(&Finding) -> String, end| -> String {
            self.findings.iter().map(|finding| show(finding) + end).collect()
        };
        let text = match format {
            Format::Json => serde_json::to_string_pretty(self)?,
            Format::Text => each(Finding::text, "\n\n") + &self.summary,
            Format::Github => each(Finding::annotation, "\n") + &self.summary,
            Format::Markdown if self.findings.is_empty() => markdown::text(&self.summary),
            Format::Markdown => {
                let head = "| Level | Code | Place | Finding |\n| --- | --- | --- | --- |";
                format!("{head}\n{}\n{}", each(Finding::table_row, "\n"), markdown::text(&self.summary))
            }
        };
        writeln!(out, "{text}")
    }
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether text is shown in colour. A report goes to stdout or to stderr, so both must want it.
pub fn colored() -> bool {
    let choices = [anstream::AutoStream::choice(&io::stdout()), anstream::AutoStream::choice(&io::stderr())];
    !choices.contains(&anstream::ColorChoice::Never)
}

pub fn paint(color: AnsiColor, text: impl fmt::Display) -> String {
    let style = if colored() { color.on_default().bold() } else { Style::new() };
    format!("{style}{text}{style:#}")
}

/// Text from elsewhere, without the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\t' | '\n'), "\u{FFFD}")
}

/// Tells the user, on stderr, why a command could not do its work.
pub fn complain(error: &anyhow::Error) {
    anstream::eprintln!("{}: {error:#}", paint(AnsiColor::Red, "error"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(format: Format) -> String {
        let mut sources = Sources::default();
        let file = sources.add("a,b.yaml", "one\ntwo");
        let finding = Finding::new(Level::Warning, "odd", "100% <b>|\n::error::x").hint("mend it");
        let mut out = Vec::new();
        Report::new(vec![finding.at(&sources, Span::new(file, 5..6))], "done").write(format, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_message_stays_text_in_every_format() {
        let annotation = "::warning file=a%2Cb.yaml,line=2,col=2,title=odd::100%25 <b>|%0A::error::x%0Amend it\ndone\n";
        assert_eq!(written(Format::Github), annotation);
        let row = r"| warning | `odd` | a,b.yaml:2:2 | 100% \<b\>\|<br>::error::x<br>mend it |";
        assert_eq!(written(Format::Markdown).lines().nth(2), Some(row));
        let json: serde_json::Value = serde_json::from_str(&written(Format::Json)).unwrap();
        assert_eq!(json["findings"][0]["message"], "100% <b>|\n::error::x");
        assert_eq!(json["findings"][0]["line"], 2);
    }
}
