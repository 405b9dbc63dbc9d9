//! Lints on what leaves.

use super::words::Words;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, ExprKind, Handler, Op, Spec, VariableKind};
use crate::provenance::{Origin, Provenance, Step, TracedOutput};
use crate::types::{LegacyCode, RecordKind, Type};

const SENSITIVE: [(&str, &str); 3] = [
    (
        "secret",
        "password, passwd, pwd, passphrase, secret, token, apikey, api key, private key, access key, signing key, \
         credential, session id, cookie, salt, cvv, cvc, pin, otp, jwt, connection string",
    ),
    (
        "personal",
        "ssn, social security, passport, birth, birthday, birthdate, dob, email, e mail, phone, iban, card number, \
         card no, credit card, salary, tax id, home address",
    ),
    ("internal", "internal, int comment, int note, private note, debug, stack trace, stacktrace, traceback"),
];

pub(super) fn check(spec: &Spec, handler: &Handler, provenance: &Provenance, found: &mut Vec<Diagnostic>) {
    for output in &provenance.outputs {
        found.extend(sensitive(spec, output));
        found.extend(unbounded(spec, provenance, output));
        found.extend(raw_code(spec, provenance, output));
    }
    found.extend(handler.summary.as_ref().and_then(|summary| ignored_state(spec, provenance, summary)));
}

fn legacy_content<'a>(output: &'a TracedOutput) -> impl Iterator<Item = &'a Origin> {
    output.behind.content().filter(|origin| origin.call().is_some())
}

/// `secret`, `personal` or `internal`, if a name looks so.
pub(crate) fn sensitivity(name: &str) -> Option<&'static str> {
    // Whether there is a password, or when it expires, is not the password.
    const ABOUT_IT: &str = "at, count, type, kind, name, used, expires, expiry, length";
    let words =
        Some(Words::of(name)).filter(|words| !words.ends_with(ABOUT_IT) && !words.has("page, next, continuation"))?;
    SENSITIVE.iter().find(|(_, phrases)| words.has(phrases)).map(|(kind, _)| *kind)
}

fn sensitive(spec: &Spec, output: &TracedOutput) -> Option<Diagnostic> {
    if !matches!(output.declared.ty.present(), Type::String | Type::Integer | Type::Number | Type::Decimal | Type::Date)
    {
        return None;
    }
    let origin = legacy_content(output).next()?;
    let fields = legacy_content(output).flat_map(|origin| origin.path.iter().map(move |step| (step, origin)));
    let fields =
        fields.filter_map(|(step, origin)| if let Step::Field(name) = step { Some((&**name, origin)) } else { None });
    let mut names = fields.chain([(output.name.as_str(), origin)]);
    let (kind, origin) = names.find_map(|(name, origin)| Some((sensitivity(name)?, origin)))?;
    let message = format!("the output `{}`, from `{}`, looks {kind}", output.path, origin.show(spec));
    let hint = "leave it out, or say why agents may see it: `# allow(sensitive-output): the reason`";
    Some(Diagnostic::new(Code::SensitiveOutput, output.name.span, message).hint(hint))
}

fn unbounded(spec: &Spec, provenance: &Provenance, output: &TracedOutput) -> Option<Diagnostic> {
    let (Type::List(item), Some(value)) = (output.declared.ty.present(), output.value) else { return None };
    let origin = legacy_content(output).next()?;
    // The tags or names of one item are few.
    let is_inside_list =
        ancestors(provenance, output).any(|outer| matches!(outer.declared.ty.present(), Type::List(_)));
    if is_inside_list && item.present().is_plain() || is_cut(spec, value) {
        return None;
    }
    let message = format!("the list `{}` is as long as `{}`", output.path, origin.show(spec));
    Some(
        Diagnostic::new(Code::UnboundedList, output.name.span, message)
            .hint("give it with `each` and a `limit`, which also tells an agent that there is more"),
    )
}

fn ancestors<'a>(provenance: &'a Provenance, output: &TracedOutput) -> impl Iterator<Item = &'a TracedOutput<'a>> {
    std::iter::successors(output.parent, |at| provenance.outputs[*at].parent).map(|at| &provenance.outputs[at])
}

fn is_cut(spec: &Spec, value: &Expr) -> bool {
    let cuts = |expr: &Expr| match &expr.kind {
        ExprKind::Op(Op::Slice, ..) => matches!(expr.ty.present(), Type::List(_)),
        ExprKind::Op(Op::Within(limits), ..) => limits.max_items.is_some(),
        _ => false,
    };
    let mut needed = spec.needs([value], |id| spec.call(id).is_none()).into_iter();
    value.any(&cuts) || needed.any(|id| matches!(&spec[id].kind, VariableKind::Let(value) if value.any(&cuts)))
}

fn raw_code(spec: &Spec, provenance: &Provenance, output: &TracedOutput) -> Option<Diagnostic> {
    const CHOICES: &str = "status, stat, state, stage, type, typ, kind, flag, mode";
    // These are codes that the world knows.
    const KNOWN: &str = "http, exit, zip, postal, post, country, currency, language, lang";
    let ty = Some(output.declared.ty.present()).filter(|ty| matches!(ty, Type::String | Type::Integer))?;
    let is_code = |origin: &&Origin| {
        let read = provenance.reads.iter().find(|read| read.origin == **origin);
        let is_cryptic = |code: &LegacyCode| matches!(code, LegacyCode::Integer(_)) || code.to_string().len() == 1;
        let words = Words::of(origin.field_name().unwrap_or_default());
        let by_name = words.ends_with("cd, flg")
            || words.has(CHOICES) && words.ends_with("code")
            || *ty == Type::Integer && (words.ends_with(CHOICES) || words.has(CHOICES) && words.ends_with("id"));
        by_name && !words.has(KNOWN) || read.is_some_and(|read| read.field.declared.codes.iter().any(is_cryptic))
    };
    let origin = output.behind.copied.iter().filter(|origin| origin.call().is_some()).find(is_code)?;
    let message = format!("the output `{}` is the legacy code `{}` as it is", output.path, origin.show(spec));
    Some(
        Diagnostic::new(Code::RawCode, output.name.span, message)
            .hint("declare an enum that names each code, and add `| to(ThatEnum)`"),
    )
}

fn ignored_state(spec: &Spec, provenance: &Provenance, summary: &Expr) -> Option<Diagnostic> {
    const STATES: &str =
        "state, status, stage, phase, outcome, verdict, result, ok, success, succeeded, failed, ready, done";
    let is_choice = |ty: &Type| matches!(ty.present(), Type::Enum(_) | Type::Boolean);
    let is_in_objects = |output: &TracedOutput| {
        ancestors(provenance, output).all(|outer| matches!(outer.declared.ty.present(), Type::Record(id) if spec.types[*id].kind == RecordKind::Output))
    };
    let is_state =
        |name: &str, ty: &Type| (is_choice(ty) || *ty.present() == Type::String) && Words::of(name).ends_with(STATES);
    let states = provenance.outputs.iter().filter(|output| output.value.is_some() && is_in_objects(output));
    let state = states.into_iter().find(|output| is_state(output.name, &output.declared.ty))?;
    let reads_a_state = summary.any(&|expr| match &expr.kind {
        ExprKind::Variable(id) => is_choice(&expr.ty) || is_state(&spec[*id].name, &expr.ty),
        ExprKind::Field(_, name) => is_choice(&expr.ty) || is_state(name, &expr.ty),
        _ => false,
    });
    (!reads_a_state).then(|| {
        Diagnostic::new(
            Code::SummaryIgnoresState,
            summary.span,
            format!("the summary says the same whatever `{}` is", state.path),
        )
        .hint(format!("a person may read only this: put `{{{{ {} }}}}` in it", state.path))
    })
}
