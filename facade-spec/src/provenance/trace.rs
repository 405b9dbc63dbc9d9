//! Runs expressions on [`Flow`]s in place of values.

use std::collections::HashMap;

use super::Read;
use super::flow::Flow;
use super::origin::{ReplyPart, Root, Step};
use crate::ir::{
    Ambient, Builtin, Call, Each, Expr, ExprKind, Fact, Literal, Mode, Op, Spec, VariableId, VariableKind,
};
use crate::source::Text;
use crate::types::Type;

pub(super) struct Tracer<'a> {
    spec: &'a Spec,
    /// No binding is ever dropped, so any expression inside one that was traced can be traced again alone.
    known: HashMap<VariableId, Flow>,
    call_of_body: HashMap<VariableId, VariableId>,
    pub reads: Vec<Read<'a>>,
    /// Every call met.
    pub calls: Vec<VariableId>,
}

/// The `let`s and calls to work out, in order, so that `id` is known without deep recursion.
/// Those inside an `each` wait until its item is known.
pub(crate) fn prerequisites(spec: &Spec, id: VariableId, is_known: impl Fn(VariableId) -> bool) -> Vec<VariableId> {
    let root = Expr { kind: ExprKind::Variable(id), ty: Type::Invalid, span: spec[id].name.span };
    let mut order = spec.needs([&root], |other| !is_known(other));
    order.retain(|&other| {
        let is_defined = matches!(spec[other].kind, VariableKind::Let(_) | VariableKind::Call(_));
        is_defined && !is_known(other) && spec[other].owner.is_none_or(&is_known)
    });
    order
}

impl<'a> Tracer<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, known: HashMap::new(), call_of_body: HashMap::new(), reads: Vec::new(), calls: Vec::new() }
    }

    pub fn variable(&mut self, id: VariableId) -> Flow {
        let spec = self.spec;
        match &spec[id].kind {
            VariableKind::Input => return Root::Input(spec[id].name.text.clone()).into(),
            VariableKind::Claim(_) => return Root::Caller(spec[id].name.text.clone()).into(),
            VariableKind::Let(_) | VariableKind::Call(_) if !self.known.contains_key(&id) => {
                for next in prerequisites(spec, id, |other| self.known.contains_key(&other)) {
                    self.define(next);
                }
            }
            // What `summary` reads has left already.
            VariableKind::Let(_) | VariableKind::Call(_) | VariableKind::Local | VariableKind::Output => {}
        }
        self.known.get(&id).cloned().unwrap_or_default()
    }

    fn define(&mut self, id: VariableId) {
        if self.known.contains_key(&id) {
            return;
        }
        // A session's credentials and a write's recovery can name the call that they belong to.
        self.known.insert(id, Flow::default());
        let flow = match &self.spec[id].kind {
            VariableKind::Let(value) => self.trace(value),
            VariableKind::Call(call) => self.call(id, call),
            _ => Flow::default(),
        };
        self.known.insert(id, flow);
    }

    fn call(&mut self, id: VariableId, call: &'a Call) -> Flow {
        let reply = |part| Flow::from(Root::Legacy(id, part));
        for exchange in call.exchanges() {
            self.known.insert(exchange.body, reply(ReplyPart::Body));
            self.known.extend(exchange.lenient_bodies.iter().map(|body| (*body, reply(ReplyPart::OutcomeBody))));
            self.call_of_body.extend(exchange.lenient_bodies.iter().chain([&exchange.body]).map(|body| (*body, id)));
        }
        let found = call.recover().and_then(|recover| Some((recover.exchange.body, recover.found.as_ref()?)));
        if let Some((body, _)) = found {
            self.known.insert(body, reply(ReplyPart::RecoveryBody));
        }
        for expr in call.expressions() {
            self.trace(expr);
        }
        self.calls.push(id);
        match (&call.mode, found) {
            (Mode::Pages(pages), _) => self.trace(&pages.items),
            (Mode::Write(_), Some((_, found))) => reply(ReplyPart::Body).or(self.trace(found)),
            (Mode::Read | Mode::Poll(_) | Mode::Write(_), _) => reply(ReplyPart::Body),
        }
    }

    pub fn trace(&mut self, expr: &'a Expr) -> Flow {
        match &expr.kind {
            ExprKind::Literal(_) => Flow::default(),
            ExprKind::Variable(id) => self.variable(*id),
            ExprKind::Ambient(ambient) => ambient_root(ambient).into(),
            ExprKind::Fact(of, fact) => Root::Legacy(*self.call_of_body.get(of).unwrap_or(of), reply_part(fact)).into(),
            ExprKind::Field(record, name) => self.field(record, name),
            ExprKind::Spread(values, body) => {
                for (id, value) in values {
                    self.bind(*id, value);
                }
                self.trace(body)
            }
            ExprKind::Bind(id, value, body) => {
                self.bind(*id, value);
                self.trace(body)
            }
            ExprKind::If(parts) => {
                let [condition, yes, no] = parts.each_ref().map(|part| self.trace(part));
                yes.or(no).decided_by(&condition)
            }
            ExprKind::Op(op, operands, _) => self.op(op, operands),
            ExprKind::Function(_, arguments) => Flow::computed(arguments.iter().map(|value| self.trace(value).whole())),
            ExprKind::Each(each) => self.each(each),
            ExprKind::Find(list, item, test) => self.narrowed(list, *item, test).pick(&Step::Item),
            ExprKind::Unique(list, item, key) => self.narrowed(list, *item, key),
            ExprKind::List(items) => self.list(items.iter()),
            ExprKind::Object(fields) if matches!(expr.ty.present(), Type::Record(_)) => {
                let fields = fields.iter().map(|(name, value)| (name.text.clone(), self.trace(value)));
                Flow { fields: fields.collect(), ..Flow::default() }
            }
            ExprKind::Object(entries) => self.list(entries.iter().map(|(_, value)| value)),
            ExprKind::Template(_) => Flow::computed(expr.children().into_iter().map(|value| self.trace(value).whole())),
        }
    }

    fn bind(&mut self, id: VariableId, value: &'a Expr) {
        let flow = self.trace(value);
        self.known.insert(id, flow);
    }

    fn list(&mut self, items: impl Iterator<Item = &'a Expr>) -> Flow {
        Flow::list_of(items.fold(Flow::default(), |all, item| all.or(self.trace(item))))
    }

    fn field(&mut self, record: &'a Expr, name: &'a Text) -> Flow {
        let (whole, step) = (self.trace(record), Step::Field(name.text.clone()));
        if let Type::Record(id) = *record.ty.present()
            && let Some(field) = self.spec.types[id].field(name)
        {
            let places = whole.own.copied.iter().filter(|origin| origin.call().is_some());
            self.reads.extend(places.map(|place| Read {
                origin: place.then(step.clone()),
                record: id,
                field,
                span: name.span,
            }));
        }
        whole.pick(&step)
    }

    /// A list, of which `test` decides the items that count.
    fn narrowed(&mut self, list: &'a Expr, item: VariableId, test: &'a Expr) -> Flow {
        let list = self.trace(list);
        self.known.insert(item, list.part(&Step::Item));
        list.decided_by(&self.trace(test))
    }

    fn each(&mut self, each: &'a Each) -> Flow {
        let Each { source, item, keep, sort, descending: _, limit, calls, counters, value } = each;
        let source = self.trace(source);
        self.known.insert(*item, source.part(&Step::Item));
        self.known.extend(counters.iter().flatten().map(|id| (*id, Flow::computed([source.outline()]))));
        for call in calls {
            self.variable(*call);
        }
        let items = Flow::list_of(match value {
            Some(value) => self.trace(value),
            None => self.variable(*item),
        });
        let mut list = match limit {
            Some(_) => Flow { fields: [("items".into(), items)].into(), ..Flow::default() },
            None => items,
        };
        list.length = source.outline().content().cloned().collect();
        list.own.deciding = source.own.deciding;
        keep.iter().chain(sort).chain(limit).fold(list, |list, choice| list.decided_by(&self.trace(choice)))
    }

    fn op(&mut self, op: &Op, operands: &'a [Expr]) -> Flow {
        let is_text = operands.first().is_some_and(|first| *first.ty.present() == Type::String);
        let mut flows: Vec<_> = operands.iter().map(|operand| self.trace(operand)).collect();
        let first = if flows.is_empty() { Flow::default() } else { flows.remove(0) };
        match op {
            Op::Present | Op::Required | Op::Verbatim | Op::Send | Op::Argument(_) | Op::Default | Op::Append => {
                flows.into_iter().fold(first, Flow::or)
            }
            Op::Within(_) | Op::Builtin(Builtin::Reversed | Builtin::AllPresent) => first,
            Op::IsNone | Op::IsNull | Op::Length => Flow::computed([first.outline()]),
            Op::Slice if !is_text => flows.iter().fold(first, Flow::decided_by),
            Op::Index if !is_text => {
                let step = match operands.get(1).map(|key| &key.kind) {
                    Some(ExprKind::Literal(Literal::Text(key))) => Step::Field(key.as_str().into()),
                    _ => Step::Item,
                };
                flows.iter().fold(first.pick(&step), Flow::decided_by)
            }
            Op::Builtin(Builtin::Items) => {
                let fields = [("key".into(), first.part(&Step::Key)), ("value".into(), first.part(&Step::Item))];
                let mut entries = Flow::list_of(Flow { fields: fields.into(), ..Flow::default() });
                entries.length = first.outline().content().cloned().collect();
                entries.own.deciding = first.own.deciding;
                entries
            }
            Op::FromJson => first.unpacked(),
            Op::Not
            | Op::And
            | Op::Or
            | Op::Compare(_)
            | Op::In
            | Op::Convert
            | Op::Say
            | Op::Code
            | Op::Position
            | Op::Index
            | Op::Slice
            | Op::Match(_)
            | Op::Concatenate
            | Op::Delimited(_)
            | Op::Builtin(_) => Flow::computed([&first].into_iter().chain(&flows).map(Flow::whole)),
        }
    }
}

fn ambient_root(ambient: &Ambient) -> Root {
    match ambient {
        Ambient::CallerId => Root::Caller("id".into()),
        Ambient::CallerScopes => Root::Caller("scopes".into()),
        Ambient::Now => Root::Now,
        Ambient::Today => Root::Today,
        Ambient::Intent => Root::Intent,
        Ambient::Env(name) => Root::Env(name.as_str().into()),
    }
}

fn reply_part(fact: &Fact) -> ReplyPart {
    match fact {
        Fact::Status => ReplyPart::Status,
        Fact::Header(name) => ReplyPart::Header(name.as_str().into()),
        Fact::ObservedAt => ReplyPart::ObservedAt,
    }
}
