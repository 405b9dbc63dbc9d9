//! Enums: declared ones with their legacy codes, and those that a conditional between text literals implies.

use std::collections::HashMap;

use super::typed::Typed;
use super::{Attempt, Checker, prose};
use crate::ast::EnumNames;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, ExprKind, Literal, Op};
use crate::section::{At, items};
use crate::source::{Span, Text};
use crate::types::{Enum, EnumId, EnumName, LegacyCode, Type};
use crate::yaml::Node;

impl Checker<'_> {
    pub(super) fn declared_enum(&mut self, syntax: &At<EnumNames>, name: &str) -> EnumId {
        let mut names: Vec<EnumName> = Vec::new();
        let (mut seen_names, mut seen_codes) = (HashMap::new(), HashMap::new());
        for (name, details) in &syntax.0 {
            if let Some(first) = seen_names.insert(name.text.clone(), name.span) {
                let fault = Diagnostic::new(Code::RepeatedName, name.span, format!("the name `{name}` is given twice"));
                self.report(fault.related(first, "first given here"));
                continue;
            }
            let otherwise = details.as_ref().is_some_and(|details| details.otherwise == Some(true));
            let written = details.as_ref().map_or(&[][..], |details| items(&details.code));
            let mut codes: Vec<_> =
                written.iter().filter_map(|node| Some((self.reported(legacy_code(node))?, node.span))).collect();
            if otherwise && (!written.is_empty() || names.iter().any(|earlier| earlier.otherwise)) {
                let message = "`otherwise` marks one name of an enum, which has no code of its own";
                self.report(Diagnostic::new(Code::MisplacedKey, name.span, message));
            } else if !otherwise && written.is_empty() {
                codes.push((LegacyCode::Text(name.to_string()), name.span));
            }
            for (code, span) in &codes {
                if let Some((other, first)) = seen_codes.insert(code.to_string(), (name, *span)) {
                    let message = format!("the code `{code}` stands for both `{other}` and `{name}`");
                    self.report(Diagnostic::new(Code::RepeatedName, *span, message).related(first, "first given here"));
                }
            }
            let description = details.as_ref().and_then(|details| prose(&details.description));
            names.push(EnumName {
                name: name.clone(),
                description,
                codes: codes.into_iter().map(|(code, _)| code).collect(),
                otherwise,
            });
        }
        if names.iter().all(|name| name.otherwise) {
            self.report(Diagnostic::new(Code::BadType, syntax.span, "an enum needs a name beside `otherwise`"));
        }
        self.spec.types.add_enum(Enum { name: name.to_owned(), span: syntax.span, inferred: false, names })
    }

    /// Makes a conditional between text literals an enum. Any other value stays as it is.
    pub(super) fn infer_enum(&mut self, value: Typed, name: &Text) -> Typed {
        let mut names = Vec::new();
        let is_choice = !matches!(value.expr.kind, ExprKind::Literal(_)) && *value.ty().present() == Type::String;
        if !is_choice || !literal_names(&value.expr, &mut names) || names.is_empty() {
            return value;
        }
        let key: Vec<_> = names.iter().map(|name| name.text.clone()).collect();
        let id = *self.tool.inferred.entry(key).or_insert_with(|| {
            let named = |name: Text| EnumName {
                codes: vec![LegacyCode::Text(name.to_string())],
                name,
                description: None,
                otherwise: false,
            };
            let names = names.into_iter().map(named).collect();
            self.spec.types.add_enum(Enum { name: name.to_string(), span: value.span(), inferred: true, names })
        });
        self.coerce_present(value.clone(), &Type::Enum(id)).unwrap_or(value)
    }

    /// `| to(Enum)`.
    pub(super) fn name_of_code(&mut self, code: Typed, id: EnumId, span: Span) -> Attempt {
        self.spread_one(code, span, |this, code| {
            let unmatched = this.spec.types[id].names.iter().find_map(|name| {
                let fits = |known: &LegacyCode| match (code.ty(), known.to_string()) {
                    (Type::Integer, spelled) => {
                        spelled.parse::<i64>().is_ok_and(|number| number.to_string() == spelled)
                    }
                    (Type::Boolean, spelled) => spelled.parse::<bool>().is_ok(),
                    _ => true,
                };
                name.codes
                    .first()
                    .filter(|_| !name.codes.iter().any(fits))
                    .map(|code| (name.name.clone(), code.clone()))
            });
            match (code.ty(), unmatched) {
                (Type::Enum(same), _) if *same == id => Ok(code),
                (_, Some((name, known))) => {
                    let message = format!("{} can never be `{known}`, the code of `{name}`", this.show(code.ty()));
                    Err(Diagnostic::new(Code::TypeMismatch, span, message)
                        .related(name.span, "declared here")
                        .hint("codes are matched by their spelling: correct the code, or read the field as a `string`"))
                }
                (Type::String | Type::Integer | Type::Boolean | Type::Enum(_) | Type::Number | Type::Decimal, None) => {
                    Ok(this.fallible(Op::Convert, vec![code], Type::Enum(id), span))
                }
                _ => Err(this.mismatch(&code, "a legacy code")),
            }
        })
    }
}

fn legacy_code(node: &Node) -> Attempt<LegacyCode> {
    let text = node
        .as_str()
        .ok_or_else(|| Diagnostic::new(Code::BadValue, node.span, format!("{} cannot be a code", node.describe())))?;
    let integer =
        node.as_number().and_then(|digits| digits.parse::<i64>().ok()).filter(|number| number.to_string() == text);
    let boolean = node.as_bool().filter(|boolean| boolean.to_string() == text);
    Ok(integer
        .map(LegacyCode::Integer)
        .or(boolean.map(LegacyCode::Boolean))
        .unwrap_or_else(|| LegacyCode::Text(text.to_owned())))
}

/// Whether every value that the expression can have is a literal, which is then added to `names`.
fn literal_names(expr: &Expr, names: &mut Vec<Text>) -> bool {
    match &expr.kind {
        ExprKind::Literal(Literal::Text(text)) => {
            if !names.iter().any(|known| known.as_str() == text) {
                names.push(Text::new(text.as_str(), expr.span));
            }
            true
        }
        ExprKind::Literal(Literal::None) => true,
        ExprKind::If(parts) => parts[1..].iter().all(|branch| literal_names(branch, names)),
        ExprKind::Spread(_, body) => literal_names(body, names),
        ExprKind::Op(Op::Present | Op::Default, operands, _) => {
            operands.iter().all(|operand| literal_names(operand, names))
        }
        _ => false,
    }
}
