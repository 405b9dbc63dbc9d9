//! Compares a tool's SOAP calls with a WSDL.

use super::declared::{Evidence, against};
use super::rename::replacement;
use super::{broken, changed};
use crate::diagnostic::Diagnostic;
use crate::document::xml::{self, Element};
use crate::document::{
    ENVELOPE_1_2, HOLE, Kind, Member, Objects, Property, ReplyTypes, Schema, SoapOperation, Wsdl, without_query,
};
use crate::ir::{BodyKind, Expr, ExprKind, Format, Part, Request, Spec};
use crate::provenance::Provenance;
use crate::source::{Span, Text};
use crate::types::{Type, Types};

/// The branches of an [`ExprKind::If`].
const THEN: usize = 1;
const ELSE: usize = 2;

pub fn causes<'a>(
    spec: &'a Spec,
    provenance: &mut Provenance<'a>,
    upstream: usize,
    wsdl: &mut Wsdl,
) -> Vec<Diagnostic> {
    let mut causes = Vec::new();
    for call in provenance.calls.clone() {
        let Some(request) = spec.call(call).map(|call| &call.exchange.request) else { continue };
        let Some(body) = request.body.as_ref().filter(|body| body.kind == BodyKind::Xml) else { continue };
        if request.upstream != upstream {
            continue;
        }
        let Some(operation) = compare_request(spec, request, &body.value, wsdl, &mut causes) else { continue };
        let mut types = Types::default();
        let declare = |schema| ReplyTypes::default().declare(&mut types, &wsdl.objects, &schema, Format::Xml);
        let reply = operation.reply.map_or(Type::Never.list().into(), declare);
        causes.extend(against(spec, provenance, call, Evidence::Typed(&types, reply), "the WSDL"));
    }
    causes
}

/// Gives the operation that the request is for, if there is one.
fn compare_request(
    spec: &Spec,
    request: &Request,
    template: &Expr,
    wsdl: &mut Wsdl,
    causes: &mut Vec<Diagnostic>,
) -> Option<SoapOperation> {
    let (mut values, span) = (Vec::new(), template.span);
    let [fullest, barest] = [THEN, ELSE].map(|branch| xml::parse(&outline(template, branch, &mut values), span.file));
    let Ok(envelope) = fullest else {
        causes.push(changed(span, "this body could not be compared, since its branches are not each whole XML".into()));
        return None;
    };
    let sent = content(&envelope)?;
    let operation = operation(wsdl, sent, span).map_err(|cause| causes.push(cause)).ok()?;
    if !wsdl.speaks(envelope.namespace == ENVELOPE_1_2) {
        let cause = broken(span, "the service does not take this version of SOAP".into());
        causes.push(cause.related(operation.name.span, "in the WSDL"));
    }
    causes.extend(action(request, &operation));
    causes.extend(address(request, wsdl));
    let mut comparer = Comparer { spec, objects: &wsdl.objects, values, span, causes };
    let barest = barest.as_deref().ok().and_then(content).filter(|barest| barest.is(&sent.name));
    for sent in [Some(sent), barest].into_iter().flatten() {
        operation.request.first().into_iter().for_each(|part| comparer.element(sent, part));
    }
    Some(operation)
}

fn content(envelope: &Element) -> Option<&Element> {
    Some(envelope.first("Body")?.children.first()?)
}

fn operation(wsdl: &mut Wsdl, sent: &Element, span: Span) -> Result<SoapOperation, Diagnostic> {
    let Some(name) = wsdl.operation_taking(&sent.name) else {
        let cause = broken(span, format!("no operation of the WSDL takes `{}`", sent.name));
        return Err(cause.suggest(&sent.name, wsdl.operation_names().iter().map(String::as_str)));
    };
    wsdl.operation(&name).map_err(|flaw| {
        flaw.span.into_iter().fold(broken(span, flaw.message), |cause, at| cause.related(at, "in the WSDL"))
    })
}

/// A template's text with this branch of each `if` taken and each loop run once. A value is a [`HOLE`] and its position.
fn outline<'a>(template: &'a Expr, branch: usize, values: &mut Vec<&'a Expr>) -> String {
    match &template.kind {
        ExprKind::Template(parts) => parts
            .iter()
            .map(|part| match part {
                Part::Text(text) => text.clone(),
                Part::Value(value) => outline(value, branch, values),
            })
            .collect(),
        ExprKind::If(parts) if template.ty == Type::Sent => outline(&parts[branch], branch, values),
        ExprKind::Bind(_, _, inner) if template.ty == Type::Sent => outline(inner, branch, values),
        ExprKind::Op(crate::ir::Op::Concatenate, operands, _) => outline(&operands[0], branch, values),
        ExprKind::Each(each) if let Some(inner) = &each.value => outline(inner, branch, values),
        _ => {
            values.push(template.carried_value());
            format!("{HOLE}{}", values.len() - 1)
        }
    }
}

fn action(request: &Request, operation: &SoapOperation) -> Option<Diagnostic> {
    let header = |wanted| request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
    // SOAP 1.2 has it in the media type.
    let (name, header) = header("SOAPAction").or(header("Content-Type"))?;
    let text = outline(header, THEN, &mut Vec::new());
    let parameter = || text.split(';').find_map(|parameter| parameter.trim().strip_prefix("action="));
    let sent = if name.eq_ignore_ascii_case("SOAPAction") { &text } else { parameter()? };
    let is_same = sent.contains(HOLE) || sent.trim_matches('"') == operation.action || operation.action.is_empty();
    let cause = broken(header.span, format!("the action of `{}` is now `{}`", operation.name, operation.action));
    (!is_same).then(|| cause.related(operation.name.span, "in the WSDL"))
}

fn address(request: &Request, wsdl: &Wsdl) -> Option<Diagnostic> {
    let (path, addresses) = (outline(&request.path, THEN, &mut Vec::new()), wsdl.addresses());
    let is_served = |address: &Text| without_query(address).trim_end_matches('/').ends_with(path.trim_end_matches('/'));
    let first = addresses.first().filter(|_| !path.contains(HOLE) && !addresses.iter().any(is_served))?;
    let cause = changed(request.written_path.span, format!("the service's address is now {first}"));
    Some(cause.related(first.span, "in the WSDL"))
}

struct Comparer<'a> {
    spec: &'a Spec,
    objects: &'a Objects,
    values: Vec<&'a Expr>,
    /// Of the whole template.
    span: Span,
    causes: &'a mut Vec<Diagnostic>,
}

impl Comparer<'_> {
    fn report(&mut self, sent: &Element, message: String, in_wsdl: Span) -> &mut Diagnostic {
        let span = self.value_of(sent).map_or(self.span, |value| value.span);
        self.causes.push_mut(broken(span, message).related(in_wsdl, "in the WSDL"))
    }

    fn value_of(&self, sent: &Element) -> Option<&Expr> {
        self.values.get(sent.text.trim().strip_prefix(HOLE)?.parse::<usize>().ok()?).copied()
    }

    fn element(&mut self, sent: &Element, property: &Property) {
        let Property { name, schema, .. } = property;
        let namespace = schema.xml.namespace.as_deref().unwrap_or_default();
        if sent.namespace != namespace {
            self.report(
                sent,
                format!("`{name}` is now in the namespace `{namespace}`, and not `{}`", sent.namespace),
                name.span,
            );
            return;
        }
        let schema = if let Kind::List(item) = &schema.kind { item } else { schema };
        let Kind::Object(id) = schema.kind else { return self.value(sent, schema, property) };
        let object = &self.objects[id];
        let elements = || object.properties.iter().filter(|property| !property.schema.xml.attribute);
        let members: Vec<_> = elements().map(|property| Member::named(&property.name)).collect();
        for child in &sent.children {
            if let Some(property) = elements().find(|property| property.name.text == child.name.text) {
                self.element(child, property);
            } else if object.others.is_none() {
                let likely =
                    replacement(&Member::named(&child.name), &members, |other| sent.first(&other.name).is_none());
                let cause = self.report(child, format!("`{name}` has no `{}`", child.name), name.span);
                cause.hints.extend(likely.map(|found| format!("the likely replacement is `{}`", found.name)));
            }
        }
        for needed in object.properties.iter().filter(|property| property.required) {
            if sent.first(&needed.name).is_none() && sent.attribute(&needed.name).is_none() {
                self.report(sent, format!("`{name}` needs `{}`", needed.name), needed.name.span);
            }
        }
    }

    fn value(&mut self, sent: &Element, schema: &Schema, property: &Property) {
        let (name, spec) = (&property.name, self.spec);
        let Kind::Plain(wanted) = &schema.kind else { return };
        let codes: Vec<_> = match self.value_of(sent).map(|value| value.ty.present().clone()) {
            Some(Type::Enum(names)) => {
                spec.types[names].names.iter().filter_map(|name| Some(name.codes.first()?.to_string())).collect()
            }
            Some(given) => {
                if given != *wanted
                    && *wanted != Type::String
                    && !(given.is_numeric() && matches!(wanted, Type::Number | Type::Decimal))
                {
                    self.report(
                        sent,
                        format!("`{name}` takes {}, but this is {}", schema.describe(), spec.types.show(&given)),
                        name.span,
                    );
                }
                return;
            }
            None if sent.text.contains(HOLE) => return,
            None => vec![sent.text.trim().to_owned()],
        };
        for code in codes
            .iter()
            .filter(|code| !schema.codes.is_empty() && schema.codes.iter().all(|known| known.to_string() != **code))
        {
            self.report(sent, format!("`{name}` cannot be `{code}`"), name.span);
        }
    }
}
