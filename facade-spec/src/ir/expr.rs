//! Typed expressions. Templates, request bodies and the output tree are expressions too.
//!
//! The checker makes every rule of the language explicit. An operand is never optional unless its operation says
//! so: `order.customer.name | upper` over an optional `customer` is a [`Spread`](ExprKind::Spread), and an integer
//! added to a decimal is first a [`Convert`](Op::Convert).

use super::VariableId;
use crate::source::{Span, Text};
use crate::types::{Limits, Pattern, Type};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    Variable(VariableId),
    Ambient(Ambient),
    /// A fact about the reply of a call, or about the one that a `body` is of.
    Fact(VariableId, Fact),
    Field(Box<Expr>, Text),
    /// None if any of the optional values is none; else the body, with each variable bound to its value.
    Spread(Vec<(VariableId, Expr)>, Box<Expr>),
    /// The body, with the variable bound to the value.
    Bind(VariableId, Box<Expr>, Box<Expr>),
    /// A `boolean`, and the two branches.
    If(Box<[Expr; 3]>),
    /// It can fail exactly if it has a blame.
    Op(Op, Vec<Expr>, Option<Blame>),
    /// The function with this index.
    Function(usize, Vec<Expr>),
    /// `each`, `{% for %}`, `$each`, and the filters `map`, `select` and `sort` with their kin.
    Each(Box<Each>),
    /// The first item of a list for which a test of the variable holds.
    Find(Box<Expr>, VariableId, Box<Expr>),
    /// The first item of a list for each key of the variable.
    Unique(Box<Expr>, VariableId, Box<Expr>),
    /// A list, or a [`Type::Sent`] list whose items differ in type.
    List(Vec<Expr>),
    /// A record, a map, or a [`Type::Sent`] object.
    Object(Vec<(Text, Expr)>),
    /// A [`Type::Sent`].
    Template(Vec<Part>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// A `string`; or, by the expression's type, a `date`, a `datetime` or an enum's name.
    Text(String),
    /// The spelling of an `integer`, a `number` or a `decimal`.
    Numeral(String),
    /// A number in a JSON body, which is sent as it is spelled. A [`Type::Sent`].
    Digits(String),
    Boolean(bool),
    None,
    /// JSON's null in a request. A [`Type::Sent`].
    Null,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ambient {
    CallerId,
    CallerScopes,
    Now,
    Today,
    Intent,
    /// A `string`, or a `string?` under `default` and tests for none.
    Env(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Status,
    Header(String),
    ObservedAt,
}

#[derive(Clone, Debug)]
pub enum Part {
    /// The author's own text, which is not escaped.
    Text(String),
    Value(Expr),
}

/// Whose fault it is when an operation fails.
#[derive(Clone, Debug, PartialEq)]
pub enum Blame {
    /// These arguments alone decide it: `invalid_input`.
    Input(String),
    /// The expression as written, which reads a reply: `upstream_error`.
    Reply(String),
    /// The expression as written: `internal`.
    Spec(String),
}

#[derive(Clone, Debug)]
pub struct Each {
    /// A list. If it is optional, so is the result.
    pub source: Expr,
    pub item: VariableId,
    /// A `boolean`.
    pub keep: Option<Expr>,
    /// Empty for the order of the source.
    pub sort: Vec<Expr>,
    pub descending: bool,
    /// An `integer`. With it the result is a `Limited` record, or a `Window` if the source is a paged call.
    pub limit: Option<Expr>,
    /// Reads for each item kept.
    pub calls: Vec<VariableId>,
    /// As `value` sees them: the item's position from 0, and the number of items.
    pub counters: Option<[VariableId; 2]>,
    /// `None` for the item itself.
    pub value: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A `T` as a `T?`.
    Present,
    /// Of an optional value.
    IsNone,
    /// Of a `nullable` input, or such a field of one: it was given as null.
    IsNull,
    /// An optional value, or else the second operand.
    Default,
    /// An optional value, or else a failure: `| required`, and a value that a test has narrowed.
    Required,
    Not,
    /// Of two `boolean`s or two `boolean?`s.
    And,
    Or,
    /// Of two values of one type.
    Compare(Comparison),
    /// Whether the first operand is an item of a list, a key of a map, or a part of a text.
    In,
    /// To the expression's type: a number, a boolean, or an enum by its codes.
    Convert,
    /// Any plain value or template, as text for people.
    Say,
    /// An enum's first code, as text.
    Code,
    /// An enum's position among its names, as it sorts.
    Position,
    /// The number of characters, items or keys.
    Length,
    /// Of a list by position, a text by position, or a map by key; optional.
    Index,
    /// Of a list or a text, between two `integer?`s.
    Slice,
    /// Two lists as one.
    Append,
    /// Reads a text as the expression's type.
    FromJson,
    /// The first match, or its first group; optional.
    Match(Pattern),
    /// The operand itself, or a failure if it is outside the limits that its type declares.
    Within(Limits),
    /// `| verbatim`: the operand itself.
    Verbatim,
    /// Any value as a [`Type::Sent`].
    Send,
    /// A list of [`Type::Sent`] as one text.
    Concatenate,
    /// A list as one sent value, with this separator.
    Delimited(String),
    /// A sent value that is made from these arguments, which are named if its place cannot carry it.
    Argument(String),
    Builtin(Builtin),
}

/// Operations that are one function of the runtime, or one method of a text, with the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    Negate,
    Abs,
    Round,
    Date,
    Datetime,
    FormatDate,
    FormatDatetime,
    DaysUntil,
    DaysUntilTime,
    PlusDays,
    Plus,
    LocalDate,
    StartOfDay,
    ToLowercase,
    ToUppercase,
    Trim,
    TrimCharacters,
    StartsWith,
    EndsWith,
    Capitalize,
    Title,
    Split,
    SplitAtMost,
    Replace,
    ReplaceAtMost,
    Excerpt,
    Tail,
    FromBase64,
    ToBase64,
    QuoteOdata,
    QuoteSql,
    QuoteJson,
    QuoteLucene,
    Join,
    Items,
    Reversed,
    Sum,
    Min,
    Max,
    /// A list of `T?` as a `list<T>?`.
    AllPresent,
}

impl Builtin {
    pub fn can_fail(self) -> bool {
        use Builtin::*;
        let arithmetic = matches!(self, Add | Subtract | Multiply | Divide | FloorDivide | Remainder | Power | Sum);
        let time = matches!(self, Date | Datetime | FormatDate | FormatDatetime | PlusDays | Plus | LocalDate);
        arithmetic
            || time
            || matches!(self, Negate | Abs | Round | StartOfDay | Replace | ReplaceAtMost | FromBase64 | QuoteSql)
    }
}

impl Expr {
    /// The value that a sent value carries, without the marks that say how it is sent.
    pub fn carried_value(&self) -> &Expr {
        match &self.kind {
            ExprKind::Op(Op::Argument(_) | Op::Send, operands, _) => operands[0].carried_value(),
            ExprKind::If(parts) if matches!(parts[1].kind, ExprKind::Literal(Literal::Null)) => {
                parts[2].carried_value()
            }
            _ => self,
        }
    }

    /// The expressions directly inside it. Those of the `let`s and calls that it reads are in their variables.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Variable(_) | ExprKind::Ambient(_) | ExprKind::Fact(..) => Vec::new(),
            ExprKind::Field(record, _) => vec![record],
            ExprKind::Spread(values, body) => values.iter().map(|(_, value)| value).chain([&**body]).collect(),
            ExprKind::Bind(_, first, second)
            | ExprKind::Find(first, _, second)
            | ExprKind::Unique(first, _, second) => {
                vec![first, second]
            }
            ExprKind::If(parts) => parts.iter().collect(),
            ExprKind::Op(_, operands, _) | ExprKind::Function(_, operands) | ExprKind::List(operands) => {
                operands.iter().collect()
            }
            ExprKind::Each(each) => [&each.source]
                .into_iter()
                .chain(&each.keep)
                .chain(&each.sort)
                .chain(&each.limit)
                .chain(&each.value)
                .collect(),
            ExprKind::Object(fields) => fields.iter().map(|(_, value)| value).collect(),
            ExprKind::Template(parts) => parts.iter().filter_map(Part::value).collect(),
        }
    }

    /// Calls `visitor` on it and on everything inside it, outermost first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        for child in self.children() {
            child.visit(visitor);
        }
    }

    /// Whether `test` holds of it, or of anything inside it.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }
}

impl Part {
    pub fn value(&self) -> Option<&Expr> {
        match self {
            Self::Value(value) => Some(value),
            Self::Text(_) => None,
        }
    }
}
