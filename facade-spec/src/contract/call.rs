//! What a tool asks of a legacy system, and what it makes of the answer.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::formula::{Formula, Time, Writer};
use super::meaning::digest;
use super::setting::{Setting, Settings, describe_dialect};
use crate::ir::{self, DeclaredError, Exchange, Expr, Format, Mode, Pages, Poll, Recover, VariableId, Verdict, Write};
use crate::provenance::{ReplyPart, Root, sent_values};
use crate::source::Span;

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub name: String,
    #[serde(skip)]
    pub span: Span,
    pub upstream: String,
    pub method: String,
    pub writes: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub for_each_item: bool,
    /// The calls whose replies go into its request or its `when`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub after: BTreeSet<String>,
    /// By place: `path`, `query.region`, `json.title`.
    pub sends: BTreeMap<String, Sent>,
    /// The fields of its reply that are read, with their types.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reads: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<Outcome>,
    #[serde(flatten)]
    pub settings: Settings,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recover: Option<Box<Call>>,
}

impl Call {
    /// Itself, and its `recover` if it has one.
    pub fn with_recovery(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.recover.as_deref())
    }

    /// Such as `GET /orders/{{ id }}`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.sends.get("path").map_or("", |path| &path.value.text))
    }
}

/// It is written as its template.
#[derive(Clone, Debug)]
pub struct Sent {
    pub value: Formula,
    pub origins: BTreeSet<String>,
    /// Those of them that an agent cannot choose: the caller's claims, and fields of replies.
    pub imposed: BTreeSet<String>,
    pub has_claims: bool,
}

impl Sent {
    pub(super) fn new<'a>(writer: &mut Writer<'a>, value: &'a Expr) -> Self {
        let behind = writer.provenance.behind(value);
        let imposed = behind.all().filter(|origin| matches!(origin.root, Root::Caller(_) | Root::Legacy(..)));
        let has_claims = behind.all().any(|origin| matches!(origin.root, Root::Caller(_)));
        Self {
            value: writer.template(value),
            origins: writer.origins(behind.all()),
            imposed: writer.origins(imposed),
            has_claims,
        }
    }
}

impl Serialize for Sent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    #[serde(skip)]
    pub span: Span,
    /// Empty for any status.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub status: BTreeSet<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Formula>,
    /// `ok`, `absent` or an error's code.
    pub is: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Formula>,
}

impl Outcome {
    pub(super) fn new(writer: &mut Writer, outcome: &ir::Outcome) -> Self {
        let ir::Outcome { span, statuses, when, is } = outcome;
        let (is, message) = match is {
            Verdict::Ok => ("ok", None),
            Verdict::Absent => ("absent", None),
            // The details are among what leaves.
            Verdict::Error(DeclaredError { code, message, details: _ }) => {
                (code.word(), Some(writer.template(message)))
            }
        };
        let when = when.as_ref().map(|(text, when)| writer.written(text, when));
        Self { span: *span, status: statuses.iter().copied().collect(), when, is, message }
    }

    /// The replies that it is about, such as `404` or `500 when body.code == 7`.
    pub fn case(&self) -> Formula {
        let statuses: Vec<_> = self.status.iter().map(u16::to_string).collect();
        let statuses = if statuses.is_empty() { "any status".into() } else { statuses.join(" or ") };
        let meaning = digest((&statuses, self.when.as_ref().map(|when| when.meaning)));
        let when = self.when.iter().map(|when| format!(" when {}", when.text));
        Formula::new([statuses].into_iter().chain(when).collect(), meaning)
    }
}

pub(super) fn describe<'a>(writer: &mut Writer<'a>, id: VariableId, call: &'a ir::Call) -> Call {
    let ir::Call { when, exchange, mode, partial } = call;
    let mut described = describe_exchange(writer, id, exchange);
    described.writes = call.is_write();
    let settings = &mut described.settings;
    settings.set(Setting::When, when.as_ref().map(|when| writer.expression(when)));
    settings.set_plain(Setting::OnFailure, partial.then_some("partial"));
    match mode {
        Mode::Read => {}
        Mode::Poll(Poll { until, every, limit }) => {
            settings.set(Setting::PollUntil, writer.expression(until));
            settings.set_plain(Setting::PollEvery, Some(Time(*every)));
            settings.set_plain(Setting::PollFor, Some(Time(*limit)));
        }
        Mode::Pages(pages) => {
            let Pages { by, param, in_body, items, next, total, max, streamed: _ } = &**pages;
            let place = if *in_body { " in the body" } else { "" };
            settings.set_plain(Setting::PagesBy, Some(by.word()));
            settings.set_plain(Setting::PagesParam, param.as_ref().map(|param| format!("{param}{place}")));
            settings.set(Setting::PagesItems, writer.expression(items));
            settings.set(Setting::PagesNext, next.as_ref().map(|next| writer.expression(next)));
            settings.set(Setting::PagesTotal, total.as_ref().map(|total| writer.expression(total)));
            settings.set_plain(Setting::PagesMax, Some(max));
        }
        Mode::Write(Write { deduplicated, recover }) => {
            settings.set_plain(Setting::Deduplicated, deduplicated.map(Time));
            if let Some(Recover { exchange, found, settle }) = recover.as_deref() {
                settings.set(Setting::Found, found.as_ref().map(|found| writer.expression(found)));
                settings.set_plain(Setting::Settle, settle.map(Time));
                let recovery = describe_exchange(writer, id, exchange);
                described.recover = Some(Box::new(Call { name: format!("recover({})", described.name), ..recovery }));
            }
        }
    }
    for needed in when.iter().chain(exchange.request.expressions()) {
        let behind = writer.provenance.behind(needed);
        described.after.extend(behind.all().filter_map(|origin| Some(writer.call_name(origin.call()?).to_owned())));
    }
    describe_reads(writer, id, exchange, &mut described);
    described
}

fn describe_exchange<'a>(writer: &mut Writer<'a>, id: VariableId, exchange: &'a Exchange) -> Call {
    // The reply's type shows in the fields that are read.
    let Exchange { request, format, delimiter, returns: _, outcomes, lenient_bodies: _, body: _, first_page, cache } =
        exchange;
    let mut settings = Settings::default();
    settings.set_plain(Setting::Format, (*format != Format::Json).then(|| format.word()));
    settings.set_plain(Setting::Delimiter, delimiter.map(|byte| char::from(byte).escape_default()));
    settings.set_plain(Setting::FirstPage, first_page.then_some(false));
    settings.set_plain(Setting::Cache, cache.map(Time));
    let sends = sent_values(request).into_iter().map(|(place, value)| (place, Sent::new(writer, value)));
    let mut sends: BTreeMap<_, _> = sends.collect();
    // The checked path is percent-encoded, which no one can read in another script.
    sends.entry("path".into()).and_modify(|path| path.value.text = request.written_path.trim().into());
    Call {
        name: writer.call_name(id).to_owned(),
        span: writer.spec[id].name.span,
        upstream: writer.spec.upstreams[request.upstream].name.to_string(),
        method: request.method.word().to_uppercase(),
        writes: false,
        for_each_item: writer.spec[id].owner.is_some(),
        after: BTreeSet::new(),
        sends,
        reads: BTreeMap::new(),
        outcomes: outcomes.iter().map(|outcome| Outcome::new(writer, outcome)).collect(),
        settings,
        recover: None,
    }
}

fn describe_reads(writer: &Writer, id: VariableId, exchange: &Exchange, described: &mut Call) {
    let whole = exchange.returns.dialect.as_deref().and_then(describe_dialect);
    let mut dialects: BTreeMap<_, _> = whole.map(|dialect| (described.name.clone(), dialect)).into_iter().collect();
    for read in writer.provenance.reads.iter().filter(|read| read.origin.call() == Some(id)) {
        let (path, declared) = (writer.origin(&read.origin), &read.field.declared);
        let own = declared.dialect.as_deref().or(declared.item.as_ref().and_then(|item| item.dialect.as_deref()));
        dialects.extend(own.and_then(describe_dialect).map(|dialect| (path.clone(), dialect)));
        if declared.ty.innermost().is_plain() && !matches!(read.origin.root, Root::Legacy(_, ReplyPart::OutcomeBody)) {
            described.reads.insert(path, writer.spec.types.show(&declared.ty));
        }
    }
    described.settings.set(Setting::Dialect, Formula::joined(dialects));
}
