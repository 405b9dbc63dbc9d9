//! Lowers minijinja's tree to ours. Its parser is outside semver, so only this file names it.

use minijinja::machinery::{self, Token, ast};
use minijinja::syntax::SyntaxConfig;

use super::{Form, Invocation, Loop, Operator, Piece, Positions, Syntax};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, Comparison};
use crate::source::{Sources, Span, Text};

const DEEPEST: usize = 48;
const MOST_TOKENS: usize = 4000;
const MOST_NODES: usize = 20_000;

type Lowered<T> = Result<T, Diagnostic>;

/// Parses a bare expression.
pub fn expression(sources: &Sources, text: &Text) -> Lowered<Syntax> {
    let mut lowering = Lowering::new(sources, text, true)?;
    if text.trim_start().starts_with("{{") {
        let fault = Diagnostic::new(Code::BadSyntax, text.span, "this is an expression, not a template");
        return Err(fault.hint("write it without `{{ }}`"));
    }
    let parsed = machinery::parse_expr(text).map_err(|error| lowering.fault(&error))?;
    lowering.expr(&parsed)
}

/// Parses a template.
pub fn template(sources: &Sources, text: &Text) -> Lowered<Vec<Piece>> {
    if !text.contains('{') {
        return Ok(Vec::from_iter((!text.is_empty()).then(|| Piece::Text(text.to_string()))));
    }
    let mut lowering = Lowering::new(sources, text, false)?;
    let parsed = machinery::parse(text, "template", config()).map_err(|error| lowering.fault(&error))?;
    lowering.pieces(std::slice::from_ref(&parsed))
}

fn config() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
}

struct Lowering<'a> {
    text: &'a Text,
    positions: Positions,
    /// Each pair of parentheses, in the order of their ends.
    groups: Vec<Span>,
    depth: usize,
    nodes: usize,
}

impl<'a> Lowering<'a> {
    /// Refuses what would overflow the stack in minijinja, which recurses over chains of any length.
    fn new(sources: &Sources, text: &'a Text, in_expression: bool) -> Lowered<Self> {
        let mut lowering =
            Self { text, positions: Positions::new(sources, text), groups: Vec::new(), depth: 0, nodes: 0 };
        let (mut tokens, mut open, mut branches) = (0, Vec::new(), 0);
        for (token, place) in machinery::tokenize(text, in_expression, config()).map_while(Result::ok) {
            tokens += 1;
            match token {
                Token::VariableStart | Token::BlockStart => tokens = 0,
                Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => open.push(place),
                Token::ParenClose => {
                    let group = open.pop().map(|start| lowering.span(start).to(lowering.span(place)));
                    lowering.groups.extend(group);
                }
                Token::BracketClose | Token::BraceClose => drop(open.pop()),
                Token::Ident("elif") => branches += 1,
                _ => {}
            }
            if tokens > MOST_TOKENS || open.len() > DEEPEST / 2 || branches > 4 * DEEPEST {
                return Err(too_complex(lowering.span(place)));
            }
        }
        Ok(lowering)
    }

    fn fault(&self, error: &minijinja::Error) -> Diagnostic {
        let span = error.range().map_or(self.text.span, |range| self.positions.span(range));
        let fault = Diagnostic::new(Code::BadSyntax, span, error.detail().unwrap_or("this does not parse"));
        let habits = [("&&", "and"), ("||", "or"), ("??", "| default(x)"), ("?.", ".")];
        match habits.iter().find(|(foreign, _)| self.text.contains(foreign)) {
            Some((foreign, ours)) => fault.hint(format!("write `{ours}` for `{foreign}`")),
            None => fault,
        }
    }

    fn span(&self, place: machinery::Span) -> Span {
        self.positions.span(place.start_offset as usize..place.end_offset as usize)
    }

    /// Names are slices of the source, so they know their own place.
    fn name(&self, name: &str, near: Span) -> Text {
        let start = name.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        Text::new(name, if start < self.text.len() { self.positions.span(start..start + name.len()) } else { near })
    }

    fn nested<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.nodes += 1;
        if self.depth >= DEEPEST || self.nodes > MOST_NODES {
            return Err(too_complex(span));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    fn pieces(&mut self, statements: &[ast::Stmt<'_>]) -> Lowered<Vec<Piece>> {
        let mut pieces = Vec::new();
        for statement in statements {
            match statement {
                ast::Stmt::Template(template) => pieces.extend(self.pieces(&template.children)?),
                ast::Stmt::EmitRaw(raw) if raw.raw.is_empty() => {}
                ast::Stmt::EmitRaw(raw) => pieces.push(Piece::Text(raw.raw.to_owned())),
                ast::Stmt::EmitExpr(emit) => pieces.push(Piece::Value(self.expr(&emit.expr)?)),
                ast::Stmt::IfCond(branch) => pieces.push(self.nested(self.span(branch.span()), |this| {
                    Ok(Piece::If(
                        this.expr(&branch.expr)?,
                        this.pieces(&branch.true_body)?,
                        this.pieces(&branch.false_body)?,
                    ))
                })?),
                ast::Stmt::ForLoop(each) if !each.recursive => {
                    pieces.push(self.nested(self.span(each.span()), |this| this.each(each))?);
                }
                _ => return Err(unsupported(self.text.span, "a template has no statements but `if` and `for`")),
            }
        }
        Ok(pieces)
    }

    fn each(&mut self, each: &ast::ForLoop<'_>) -> Lowered<Piece> {
        let target = self.expr(&each.target)?;
        let targets = match target.form {
            Form::List(pair) if pair.len() == 2 => pair,
            _ => vec![target],
        };
        let names = targets.into_iter().map(|target| match target.form {
            Form::Name(name) => Ok(name),
            _ => Err(unsupported(target.span, "a loop names its item, or the key and the value of `| items`")),
        });
        Ok(Piece::For(Box::new(Loop {
            names: names.collect::<Lowered<_>>()?,
            list: self.expr(&each.iter)?,
            keep: each.filter_expr.as_ref().map(|keep| self.expr(keep)).transpose()?,
            body: self.pieces(&each.body)?,
            otherwise: self.pieces(&each.else_body)?,
        })))
    }

    fn expr(&mut self, expr: &ast::Expr<'_>) -> Lowered<Syntax> {
        let own = self.span(expr.span());
        let form = self.nested(own, |this| this.form(expr, own))?;
        // minijinja's spans end where the node does, but some start at its operator, or before it.
        let first = match &form {
            Form::Field(first, _) | Form::Index(first, _) | Form::Slice(first, _) => first.span,
            Form::Binary(_, first, _) | Form::Filter(first, _) | Form::Test(first, _) => first.span,
            Form::Not(inner) if matches!(inner.form, Form::Binary(..) | Form::Test(..)) => inner.span,
            Form::If(parts) => parts[1].span,
            Form::Call(call) => call.name.span,
            _ => own,
        };
        // They also leave out parentheses, which `(a | first).id` begins with.
        let later = &self.groups[self.groups.partition_point(|group| group.end <= first.end)..];
        let around = later.iter().take_while(|group| group.start < first.start && group.end <= own.end);
        Ok(Syntax { form, span: Span { start: around.last().unwrap_or(&first).start.min(own.end), ..own } })
    }

    fn boxed(&mut self, expr: &ast::Expr<'_>) -> Lowered<Box<Syntax>> {
        self.expr(expr).map(Box::new)
    }

    fn all(&mut self, exprs: &[ast::Expr<'_>]) -> Lowered<Vec<Syntax>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn form(&mut self, expr: &ast::Expr<'_>, span: Span) -> Lowered<Form> {
        Ok(match expr {
            ast::Expr::Var(variable) => Form::Name(self.name(variable.id, span)),
            ast::Expr::Const(constant) => self.constant(constant, span)?,
            ast::Expr::List(list) => Form::List(self.all(&list.items)?),
            ast::Expr::Tuple(tuple) => Form::List(self.all(&tuple.items)?),
            ast::Expr::Map(map) => Form::Map(self.all(&map.keys)?.into_iter().zip(self.all(&map.values)?).collect()),
            ast::Expr::GetAttr(get) => Form::Field(self.boxed(&get.expr)?, self.name(get.name, span)),
            ast::Expr::GetItem(get) => {
                let (base, index) = (self.boxed(&get.expr)?, self.boxed(&get.subscript_expr)?);
                match index.as_text() {
                    Some(name) => Form::Field(base, name),
                    None => Form::Index(base, index),
                }
            }
            ast::Expr::Slice(slice) if slice.step.is_some() => return Err(unsupported(span, "a slice takes no step")),
            ast::Expr::Slice(slice) => {
                let [start, stop] = [&slice.start, &slice.stop].map(|end| end.as_ref().map(|end| self.boxed(end)));
                Form::Slice(self.boxed(&slice.expr)?, [start.transpose()?, stop.transpose()?])
            }
            ast::Expr::UnaryOp(unary) => match (&unary.op, self.boxed(&unary.expr)?) {
                (ast::UnaryOpKind::Not, operand) => Form::Not(operand),
                (ast::UnaryOpKind::Neg, operand) => match &operand.form {
                    Form::Integer(integer) => Form::Integer(-integer),
                    Form::Fraction(digits) if !digits.starts_with('-') => Form::Fraction(format!("-{digits}")),
                    _ => Form::Negate(operand),
                },
            },
            ast::Expr::BinOp(binary) => {
                Form::Binary(operator(&binary.op), self.boxed(&binary.left)?, self.boxed(&binary.right)?)
            }
            ast::Expr::Compare(chain) => self.chain(&chain.expr, &chain.ops, span)?,
            ast::Expr::IfExpr(branch) => {
                let otherwise =
                    branch.false_expr.as_ref().map_or(Ok(Syntax { form: Form::None, span }), |expr| self.expr(expr));
                Form::If(Box::new([self.expr(&branch.test_expr)?, self.expr(&branch.true_expr)?, otherwise?]))
            }
            ast::Expr::Filter(filter) => {
                let subject = filter.expr.as_ref().ok_or_else(|| unsupported(span, "a filter needs a value"))?;
                Form::Filter(self.boxed(subject)?, self.invocation(filter.name, &filter.args, span)?)
            }
            ast::Expr::Test(test) => Form::Test(self.boxed(&test.expr)?, self.invocation(test.name, &test.args, span)?),
            ast::Expr::Call(call) => match &call.expr {
                ast::Expr::Var(function) => Form::Call(self.invocation(function.id, &call.args, span)?),
                _ => {
                    let fault = unsupported(span, "values have no methods");
                    return Err(
                        fault.hint("use a filter or a test, such as `name | lower` or `name is startingwith('a')`")
                    );
                }
            },
        })
    }

    /// `a < b < c` is `a < b and b < c`.
    fn chain(&mut self, first: &ast::Expr<'_>, links: &[ast::CompareOp<'_>], span: Span) -> Lowered<Form> {
        use ast::CompareOpKind as Kind;
        let [link, rest @ ..] = links else { return Ok(self.expr(first)?.form) };
        let (left, right) = (self.boxed(first)?, self.boxed(&link.expr)?);
        let place = left.span.to(right.span);
        let operator = match link.op {
            Kind::Eq => Operator::Compare(Comparison::Equal),
            Kind::Ne => Operator::Compare(Comparison::NotEqual),
            Kind::Lt => Operator::Compare(Comparison::Less),
            Kind::Lte => Operator::Compare(Comparison::LessOrEqual),
            Kind::Gt => Operator::Compare(Comparison::Greater),
            Kind::Gte => Operator::Compare(Comparison::GreaterOrEqual),
            Kind::In | Kind::NotIn => Operator::In,
        };
        let at = |form| Box::new(Syntax { form, span: place });
        let compared = Form::Binary(operator, left, right);
        let compared = if matches!(link.op, Kind::NotIn) { Form::Not(at(compared)) } else { compared };
        if rest.is_empty() {
            return Ok(compared);
        }
        let rest = self.nested(span, |this| this.chain(&link.expr, rest, span))?;
        Ok(Form::Binary(Operator::And, at(compared), Box::new(Syntax { form: rest, span })))
    }

    fn constant(&self, constant: &ast::Spanned<ast::Const>, span: Span) -> Lowered<Form> {
        use minijinja::value::ValueKind;
        let value = &constant.value;
        let too_large = || unsupported(span, "this number is too large");
        Ok(match value.kind() {
            ValueKind::Bool => Form::Boolean(value.is_true()),
            ValueKind::Number if value.is_integer() => Form::Integer(value.as_i64().ok_or_else(too_large)?),
            ValueKind::Number => {
                let place = constant.span();
                let written = self.text.get(place.start_offset as usize..place.end_offset as usize).unwrap_or_default();
                let digits = written.replace('_', "");
                digits.parse::<f64>().ok().filter(|number| number.is_finite()).ok_or_else(too_large)?;
                Form::Fraction(digits)
            }
            _ => value.as_str().map_or(Form::None, |text| Form::Text(text.to_owned())),
        })
    }

    fn invocation(&mut self, name: &str, arguments: &[ast::CallArg<'_>], span: Span) -> Lowered<Invocation> {
        let mut invocation = Invocation { name: self.name(name, span), positional: Vec::new(), named: Vec::new() };
        for argument in arguments {
            match argument {
                ast::CallArg::Pos(value) => invocation.positional.push(self.expr(value)?),
                ast::CallArg::Kwarg(key, value) => invocation.named.push((self.name(key, span), self.expr(value)?)),
                _ => return Err(unsupported(span, "arguments cannot be spread with `*`")),
            }
        }
        Ok(invocation)
    }
}

fn operator(kind: &ast::BinOpKind) -> Operator {
    use ast::BinOpKind as Kind;
    match kind {
        Kind::Eq => Operator::Compare(Comparison::Equal),
        Kind::Ne => Operator::Compare(Comparison::NotEqual),
        Kind::Lt => Operator::Compare(Comparison::Less),
        Kind::Lte => Operator::Compare(Comparison::LessOrEqual),
        Kind::Gt => Operator::Compare(Comparison::Greater),
        Kind::Gte => Operator::Compare(Comparison::GreaterOrEqual),
        Kind::ScAnd => Operator::And,
        Kind::ScOr => Operator::Or,
        Kind::In => Operator::In,
        Kind::Concat => Operator::Concatenate,
        Kind::Add => Operator::Arithmetic(Builtin::Add),
        Kind::Sub => Operator::Arithmetic(Builtin::Subtract),
        Kind::Mul => Operator::Arithmetic(Builtin::Multiply),
        Kind::Div => Operator::Arithmetic(Builtin::Divide),
        Kind::FloorDiv => Operator::Arithmetic(Builtin::FloorDivide),
        Kind::Rem => Operator::Arithmetic(Builtin::Remainder),
        Kind::Pow => Operator::Arithmetic(Builtin::Power),
    }
}

fn unsupported(span: Span, message: &str) -> Diagnostic {
    Diagnostic::new(Code::BadSyntax, span, message)
}

fn too_complex(span: Span) -> Diagnostic {
    let message = format!("an expression may be {DEEPEST} operations deep, and {MOST_TOKENS} tokens long");
    Diagnostic::new(Code::OverLimit, span, message).hint("name its parts with `let`")
}
