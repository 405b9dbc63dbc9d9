//! Expressions and templates, parsed but not yet typed.

mod jinja;
mod positions;

pub use jinja::{expression, template};
pub(crate) use positions::Positions;

use crate::ir::{Builtin, Comparison};
use crate::source::{Span, Text};

#[derive(Clone, Debug)]
pub struct Syntax {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Name(Text),
    Text(String),
    Integer(i64),
    /// As it is spelled, since it may become a `decimal`.
    Fraction(String),
    Boolean(bool),
    None,
    List(Vec<Syntax>),
    Map(Vec<(Syntax, Syntax)>),
    /// `a.b`, and `a['b']`.
    Field(Box<Syntax>, Text),
    Index(Box<Syntax>, Box<Syntax>),
    Slice(Box<Syntax>, [Option<Box<Syntax>>; 2]),
    Not(Box<Syntax>),
    Negate(Box<Syntax>),
    Binary(Operator, Box<Syntax>, Box<Syntax>),
    /// The test and the two branches.
    If(Box<[Syntax; 3]>),
    Filter(Box<Syntax>, Invocation),
    Test(Box<Syntax>, Invocation),
    Call(Invocation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Compare(Comparison),
    In,
    Concatenate,
    Arithmetic(Builtin),
}

/// A filter, a test or a function, with its arguments.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub name: Text,
    pub positional: Vec<Syntax>,
    pub named: Vec<(Text, Syntax)>,
}

/// A part of a template.
#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Value(Syntax),
    If(Syntax, Vec<Piece>, Vec<Piece>),
    For(Box<Loop>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// The item, or the key and the value of an entry.
    pub names: Vec<Text>,
    pub list: Syntax,
    pub keep: Option<Syntax>,
    pub body: Vec<Piece>,
    /// For an empty list.
    pub otherwise: Vec<Piece>,
}

impl Syntax {
    /// The text of a literal, with its place.
    pub fn as_text(&self) -> Option<Text> {
        match &self.form {
            Form::Text(text) => Some(Text::new(text.as_str(), self.span)),
            _ => None,
        }
    }
}
