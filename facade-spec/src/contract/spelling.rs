//! Checked expressions as text for a reviewer.
//!
//! The text comes from the checked form and not from the file, so it does not change with quotes, line ends or
//! anchors. What the checker has made explicit, such as the spreading of none, is left out again.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::ir::{
    Ambient, Builtin, Comparison, Each, Expr, ExprKind, Fact, Literal, Op, Part, Spec, VariableId, VariableKind,
};
use crate::provenance::{member, quoted};
use crate::types::{RecordKind, Type};

/// A value that is bound once and named twice is spelled twice, which nesting would multiply.
const LONGEST_BOUND_VALUE: usize = 400;

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grip {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Power,
    Filter,
    Atom,
}

/// How an operation is written.
pub(super) enum Notation {
    /// The checker has put it in: it reads as its operand.
    Hidden,
    Infix(&'static str, Grip),
    Prefix(&'static str, Grip),
    Test(&'static str),
    Index,
    Slice,
    /// `first | name(rest)`, with an argument of its own in front of the rest.
    Filter(Cow<'static, str>, Option<String>),
}

pub(super) fn notation(spec: &Spec, op: &Op, ty: &Type) -> Notation {
    let filter = |name: &'static str| Notation::Filter(name.into(), None);
    let filter_of = |name: &'static str, argument| Notation::Filter(name.into(), Some(argument));
    match op {
        Op::Present | Op::Say | Op::Send | Op::Argument(_) | Op::Position | Op::Concatenate => Notation::Hidden,
        Op::IsNone => Notation::Test("is none"),
        Op::IsNull => Notation::Test("is null"),
        Op::Default => filter("default"),
        Op::Required => filter("required"),
        Op::Not => Notation::Prefix("not ", Grip::Not),
        Op::And => Notation::Infix("and", Grip::And),
        Op::Or => Notation::Infix("or", Grip::Or),
        Op::Compare(comparison) => Notation::Infix(sign(*comparison), Grip::Comparison),
        Op::In => Notation::Infix("in", Grip::Comparison),
        Op::Convert if matches!(ty, Type::Enum(_)) => filter_of("to", spec.types.show(ty)),
        Op::Convert => Notation::Filter(spec.types.show(ty).into(), None),
        Op::Code => filter("code"),
        Op::Length => filter("length"),
        Op::Index => Notation::Index,
        Op::Slice => Notation::Slice,
        Op::Append => Notation::Infix("+", Grip::Sum),
        Op::FromJson => filter_of("from_json", spec.types.show(ty)),
        Op::Match(pattern) => filter_of("match", quoted(&pattern.written)),
        Op::Within(limits) => filter_of("within", super::values::describe_limits(limits).join(", ")),
        Op::Verbatim => filter("verbatim"),
        Op::Delimited(separator) => filter_of("join", quoted(separator)),
        Op::Builtin(builtin) => builtin_notation(*builtin),
    }
}

fn builtin_notation(builtin: Builtin) -> Notation {
    let quote = |language| Notation::Filter("quote".into(), Some(quoted(language)));
    let name = match builtin {
        Builtin::Add => return Notation::Infix("+", Grip::Sum),
        Builtin::Subtract => return Notation::Infix("-", Grip::Sum),
        Builtin::Multiply => return Notation::Infix("*", Grip::Product),
        Builtin::Divide => return Notation::Infix("/", Grip::Product),
        Builtin::FloorDivide => return Notation::Infix("//", Grip::Product),
        Builtin::Remainder => return Notation::Infix("%", Grip::Product),
        Builtin::Power => return Notation::Infix("**", Grip::Power),
        Builtin::Negate => return Notation::Prefix("-", Grip::Power),
        Builtin::AllPresent => return Notation::Hidden,
        Builtin::QuoteOdata => return quote("odata"),
        Builtin::QuoteSql => return quote("sql"),
        Builtin::QuoteJson => return quote("json"),
        Builtin::QuoteLucene => return quote("lucene"),
        Builtin::Abs => "abs",
        Builtin::Round => "round",
        Builtin::Date => "date",
        Builtin::Datetime | Builtin::StartOfDay => "datetime",
        Builtin::FormatDate | Builtin::FormatDatetime => "format_date",
        Builtin::DaysUntil | Builtin::DaysUntilTime => "days_until",
        Builtin::PlusDays | Builtin::Plus => "plus",
        Builtin::LocalDate => "local_date",
        Builtin::ToLowercase => "lower",
        Builtin::ToUppercase => "upper",
        Builtin::Trim | Builtin::TrimCharacters => "trim",
        Builtin::StartsWith => "startswith",
        Builtin::EndsWith => "endswith",
        Builtin::Capitalize => "capitalize",
        Builtin::Title => "title",
        Builtin::Split | Builtin::SplitAtMost => "split",
        Builtin::Replace | Builtin::ReplaceAtMost => "replace",
        Builtin::Excerpt => "excerpt",
        Builtin::Tail => "tail",
        Builtin::FromBase64 => "from_base64",
        Builtin::ToBase64 => "to_base64",
        Builtin::Join => "join",
        Builtin::Items => "items",
        Builtin::Reversed => "reverse",
        Builtin::Sum => "sum",
        Builtin::Min => "min",
        Builtin::Max => "max",
    };
    Notation::Filter(name.into(), None)
}

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}

/// Whether it is the `fields` of an output, each of which has a row of its own.
pub(super) fn is_output_object(spec: &Spec, expr: &Expr) -> bool {
    matches!((&expr.kind, expr.ty.present()), (ExprKind::Object(_), Type::Record(id)) if spec.types[*id].kind == RecordKind::Output)
}

#[derive(Clone)]
struct Spelled(String, Grip);

pub(super) struct Speller<'a> {
    spec: &'a Spec,
    /// Values that the checker has given a variable, which are spelled in its place.
    bound: HashMap<VariableId, Spelled>,
}

impl<'a> Speller<'a> {
    pub fn new(spec: &'a Spec, call_names: &HashMap<VariableId, String>) -> Self {
        Self { spec, bound: call_names.iter().map(|(id, name)| (*id, Spelled(name.clone(), Grip::Atom))).collect() }
    }

    pub fn expression(&mut self, expr: &Expr) -> String {
        self.spell(expr).0
    }

    pub fn template(&mut self, expr: &Expr) -> String {
        let expr = expr.carried_value();
        match &expr.kind {
            ExprKind::Literal(Literal::Text(text)) => text.clone(),
            ExprKind::Literal(_) | ExprKind::List(_) | ExprKind::Object(_) => self.expression(expr),
            ExprKind::Template(parts) => parts
                .iter()
                .map(|part| match part {
                    Part::Text(text) => text.clone(),
                    Part::Value(value) => self.template(value),
                })
                .collect(),
            _ => format!("{{{{ {} }}}}", self.expression(expr)),
        }
    }

    /// In brackets unless it holds together as tightly as `grip`.
    fn operand(&mut self, expr: &Expr, grip: Grip) -> String {
        let Spelled(text, own) = self.spell(expr);
        if own < grip { format!("({text})") } else { text }
    }

    fn arguments<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Vec<String> {
        values.into_iter().map(|value| self.expression(value)).collect()
    }

    fn variable(&self, id: VariableId) -> Spelled {
        let variable = &self.spec[id];
        let name = || match variable.kind {
            VariableKind::Claim(_) => member("caller", &variable.name),
            _ => variable.name.to_string(),
        };
        self.bound.get(&id).cloned().unwrap_or_else(|| Spelled(name(), Grip::Atom))
    }

    fn bind(&mut self, id: VariableId, value: &Expr) {
        let Spelled(text, grip) = self.spell(value);
        let cut = text.floor_char_boundary(LONGEST_BOUND_VALUE);
        let spelled =
            if cut < text.len() { Spelled(format!("({}…)", &text[..cut]), Grip::Atom) } else { Spelled(text, grip) };
        self.bound.insert(id, spelled);
    }

    fn spell(&mut self, expr: &Expr) -> Spelled {
        let atom = match &expr.kind {
            ExprKind::Literal(literal) => literal_text(literal),
            ExprKind::Variable(id) => return self.variable(*id),
            ExprKind::Ambient(ambient) => ambient_text(ambient),
            ExprKind::Fact(call, Fact::Status) => format!("status({})", self.variable(*call).0),
            ExprKind::Fact(call, Fact::Header(name)) => format!("header({}, {})", self.variable(*call).0, quoted(name)),
            ExprKind::Fact(call, Fact::ObservedAt) => format!("observed_at({})", self.variable(*call).0),
            ExprKind::Field(record, name) => member(&self.operand(record, Grip::Atom), name),
            ExprKind::Spread(values, body) => {
                values.iter().for_each(|(id, value)| self.bind(*id, value));
                return self.spell(body);
            }
            ExprKind::Bind(id, value, body) => {
                self.bind(*id, value);
                return self.spell(body);
            }
            ExprKind::If(parts) => {
                let [condition, yes] = [&parts[0], &parts[1]].map(|part| self.operand(part, Grip::Or));
                return Spelled(format!("{yes} if {condition} else {}", self.expression(&parts[2])), Grip::Conditional);
            }
            // The checker has put it in after a test for none, so it has no place of its own in the file.
            ExprKind::Op(Op::Required, operands, _) if operands[0].span == expr.span => {
                return self.spell(&operands[0]);
            }
            ExprKind::Op(op, operands, _) => return self.op(op, &expr.ty, operands),
            ExprKind::Function(at, values) => {
                format!("{}({})", self.spec.functions[*at].name, self.arguments(values).join(", "))
            }
            ExprKind::Each(each) => return self.each(each),
            ExprKind::Find(list, _, test) => return self.filter(list, "find", test),
            ExprKind::Unique(list, _, key) => return self.filter(list, "unique", key),
            ExprKind::List(items) => format!("[{}]", self.arguments(items).join(", ")),
            ExprKind::Object(_) if is_output_object(self.spec, expr) => "{…}".into(),
            ExprKind::Object(fields) => {
                let fields = fields.iter().map(|(name, value)| format!("{}: {}", quoted(name), self.expression(value)));
                format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
            }
            ExprKind::Template(parts) => return self.joined(parts),
        };
        Spelled(atom, Grip::Atom)
    }

    fn joined(&mut self, parts: &[Part]) -> Spelled {
        match parts {
            [] => Spelled(quoted(""), Grip::Atom),
            [Part::Text(text)] => Spelled(quoted(text), Grip::Atom),
            [Part::Value(value)] => self.spell(value),
            _ => {
                let pieces = parts.iter().map(|part| match part {
                    Part::Text(text) => quoted(text),
                    Part::Value(value) => self.operand(value, Grip::Product),
                });
                Spelled(pieces.collect::<Vec<_>>().join(" ~ "), Grip::Sum)
            }
        }
    }

    fn filter(&mut self, list: &Expr, name: &str, argument: &Expr) -> Spelled {
        Spelled(format!("{} | {name}({})", self.operand(list, Grip::Filter), self.expression(argument)), Grip::Filter)
    }

    fn each(&mut self, each: &Each) -> Spelled {
        let Each { source, item: _, keep, sort, descending, limit, calls: _, counters: _, value } = each;
        let mut text = self.operand(source, Grip::Filter);
        let mut order = self.arguments(sort);
        order.extend(descending.then(|| "descending".to_owned()));
        let value = value.iter().filter(|value| !is_output_object(self.spec, value));
        let steps = [self.arguments(keep), order, self.arguments(limit), self.arguments(value)];
        for (name, arguments) in ["where", "sort", "limit", "map"].into_iter().zip(steps) {
            if !arguments.is_empty() {
                text += &format!(" | {name}({})", arguments.join(", "));
            }
        }
        Spelled(text, Grip::Filter)
    }

    fn op(&mut self, op: &Op, ty: &Type, operands: &[Expr]) -> Spelled {
        let Some((first, rest)) = operands.split_first() else { return Spelled(String::new(), Grip::Atom) };
        let is_given = |operand: &&Expr| !matches!(operand.kind, ExprKind::Literal(Literal::None));
        match notation(self.spec, op, ty) {
            Notation::Hidden => self.spell(first),
            Notation::Infix(sign, grip) => {
                let left = self.operand(first, if grip == Grip::Comparison { Grip::Sum } else { grip });
                let right = rest.iter().map(|operand| match self.spell(operand) {
                    Spelled(text, own) if own <= grip => format!("({text})"),
                    Spelled(text, _) => text,
                });
                Spelled(format!("{left} {sign} {}", right.collect::<String>()), grip)
            }
            Notation::Prefix(sign, grip) => match &first.kind {
                ExprKind::Op(Op::IsNone, tested, _) if *op == Op::Not => {
                    Spelled(format!("{} is not none", self.operand(&tested[0], Grip::Filter)), Grip::Comparison)
                }
                _ => Spelled(format!("{sign}{}", self.operand(first, Grip::Filter)), grip),
            },
            Notation::Test(test) => Spelled(format!("{} {test}", self.operand(first, Grip::Filter)), Grip::Comparison),
            Notation::Index
                if matches!(first.kind, ExprKind::Each(_))
                    && let Some(end) = end_of_list(rest) =>
            {
                Spelled(format!("{} | {end}", self.operand(first, Grip::Filter)), Grip::Filter)
            }
            Notation::Index | Notation::Slice => {
                let whole = self.operand(first, Grip::Atom);
                let bounds = rest.iter().map(|bound| self.arguments([bound].into_iter().filter(is_given)).concat());
                Spelled(format!("{whole}[{}]", bounds.collect::<Vec<_>>().join(":")), Grip::Atom)
            }
            Notation::Filter(name, own) => {
                let value = self.operand(first, Grip::Filter);
                let given = rest.iter().rposition(|operand| is_given(&operand)).map_or(0, |last| last + 1);
                let arguments: Vec<_> = own.into_iter().chain(self.arguments(&rest[..given])).collect();
                let arguments =
                    if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
                Spelled(format!("{value} | {name}{arguments}"), Grip::Filter)
            }
        }
    }
}

fn end_of_list(index: &[Expr]) -> Option<&'static str> {
    match &index.first()?.kind {
        ExprKind::Literal(Literal::Numeral(digits)) if digits == "0" => Some("first"),
        ExprKind::Literal(Literal::Numeral(digits)) if digits == "-1" => Some("last"),
        _ => None,
    }
}

pub(super) fn literal_text(literal: &Literal) -> String {
    match literal {
        Literal::Text(text) => quoted(text),
        Literal::Numeral(digits) | Literal::Digits(digits) => digits.clone(),
        Literal::Boolean(boolean) => boolean.to_string(),
        Literal::None => "none".into(),
        Literal::Null => "null".into(),
    }
}

pub(super) fn ambient_text(ambient: &Ambient) -> String {
    match ambient {
        Ambient::CallerId => "caller.id".into(),
        Ambient::CallerScopes => "caller.scopes".into(),
        Ambient::Now => "now".into(),
        Ambient::Today => "today".into(),
        Ambient::Intent => "intent".into(),
        Ambient::Env(name) => member("env", name),
    }
}
