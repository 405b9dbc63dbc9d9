//! Compares a tool's SOAP calls with a WSDL.

use super::declared::{Evidence, against};
use super::rename::replacement;
use super::{broken, changed};
use crate::diagnostic::Diagnostic;
use crate::document::xml::{self, Element};
use crate::document::{HOLE, Kind, Member, Objects, Property, ReplyTypes, Schema, SoapOperation, Wsdl};
use crate::ir::{BodyKind, Expr, ExprKind, Format, Part, Request, Spec};
use crate::provenance::Provenance;
use crate::source::Span;
use crate::types::{Type, Types};

pub fn causes<'a>(
    spec: &'a Spec,
    provenance: &mut Provenance<'a>,
    upstream: usize,
    wsdl: &mut Wsdl,
) -> Vec<Diagnostic> {
    let mut causes = Vec::new();
    for call in provenance.calls.clone() {
        let Some(request) =
            spec.call(call).map(|call| &call.exchange.request).filter(|request| request.upstream == upstream)
        else {
            continue;
        };
        let Some(body) = request.body.as_ref().filter(|body| body.kind == BodyKind::Xml) else { continue };
        let (mut values, span) = (Vec::new(), body.value.span);
        let Ok(envelope) = xml::parse(&outline(&body.value, &mut values), span.file) else {
            causes.push(changed(
                span,
                "this body could not be compared, since its branches are not each whole XML".into(),
            ));
            continue;
        };
        let Some(sent) = envelope.first("Body").and_then(|body| body.children.first()) else { continue };
        let operation = match wsdl.operation_taking(&sent.name).map(|name| wsdl.operation(&name)) {
            Some(Ok(operation)) => operation,
            Some(Err(flaw)) => {
                causes.push(
                    flaw.span
                        .into_iter()
                        .fold(broken(span, flaw.message), |cause, at| cause.related(at, "in the WSDL")),
                );
                continue;
            }
            None => {
                let cause = broken(span, format!("no operation of the WSDL takes `{}`", sent.name));
                causes.push(cause.suggest(&sent.name, wsdl.operation_names().iter().map(String::as_str)));
                continue;
            }
        };
        causes.extend(action(request, &operation));
        let mut comparer = Comparer { spec, objects: &wsdl.objects, values, span, causes: &mut causes };
        operation.request.first().into_iter().for_each(|part| comparer.element(sent, part));
        let mut types = Types::default();
        let reply = operation
            .reply
            .map(|schema| ReplyTypes::default().declare(&mut types, &wsdl.objects, &schema, Format::Xml));
        causes.extend(against(
            spec,
            provenance,
            call,
            Evidence::Typed(&types, reply.unwrap_or(Type::Never.list().into())),
            "the WSDL",
        ));
    }
    causes
}

/// A template's text with each first branch taken and each loop run once. A value is a [`HOLE`] and its position.
fn outline<'a>(template: &'a Expr, values: &mut Vec<&'a Expr>) -> String {
    match &template.kind {
        ExprKind::Template(parts) => parts
            .iter()
            .map(|part| match part {
                Part::Text(text) => text.clone(),
                Part::Value(value) => outline(value, values),
            })
            .collect(),
        ExprKind::If(parts) if template.ty == Type::Sent => outline(&parts[1], values),
        ExprKind::Bind(_, _, inner) if template.ty == Type::Sent => outline(inner, values),
        ExprKind::Op(crate::ir::Op::Concatenate, operands, _) => outline(&operands[0], values),
        ExprKind::Each(each) if let Some(inner) = &each.value => outline(inner, values),
        _ => {
            values.push(template.carried_value());
            format!("{HOLE}{}", values.len() - 1)
        }
    }
}

fn action(request: &Request, operation: &SoapOperation) -> Option<Diagnostic> {
    let (_, header) = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("SOAPAction"))?;
    let sent = outline(header, &mut Vec::new());
    let is_same = sent.contains(HOLE) || sent.trim_matches('"') == operation.action || operation.action.is_empty();
    let cause = broken(header.span, format!("the action of `{}` is now `{}`", operation.name, operation.action));
    (!is_same).then(|| cause.related(operation.name.span, "in the WSDL"))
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
        let members: Vec<_> =
            elements().map(|property| Member { kind: String::new(), ..Member::of_property(property) }).collect();
        for child in &sent.children {
            if let Some(property) = elements().find(|property| property.name.text == child.name.text) {
                self.element(child, property);
            } else if object.others.is_none() {
                let gone = Member {
                    name: child.name.clone(),
                    kind: String::new(),
                    may_be_none: false,
                    description: String::new(),
                    codes: Vec::new(),
                };
                let likely = replacement(&gone, &members, |other| sent.first(&other.name).is_none());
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
