//! Resolves written types. A record is one type as a reply and another as an input, since the two are read by
//! different rules.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Attempt, Checker, prose, values};
use crate::ast::{TypeMapping, TypeSyntax};
use crate::diagnostic::{Code, Diagnostic};
use crate::section::{Named, TextOr, items};
use crate::source::{Span, Text};
use crate::syntax::Positions;
use crate::types::{Declared, Field, Record, RecordId, RecordKind, Type};

const DEEPEST: usize = 32;
/// Schemas spell out each use of a named type.
const MOST_FIELDS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Reply,
    /// As a reply, and with the key `claim`.
    Claim,
    /// An input, a pinned output, or what a function takes or returns.
    Plain,
}

#[derive(Default)]
pub struct Resolved<'a> {
    named: HashMap<(Arc<str>, Usage), Declared>,
    open: Vec<(Arc<str>, Usage)>,
    used: HashSet<Arc<str>>,
    /// By their place, so that an alias of a type is the same type. An enum is the same in every usage.
    written: HashMap<(Span, Usage), Type>,
    /// Reply records get their fields later, so that they can hold themselves.
    unfilled: Vec<(RecordId, &'a Named<TypeSyntax>)>,
    sizes: HashMap<RecordId, usize>,
    depth: usize,
    sharing: bool,
}

impl<'a> Checker<'a> {
    /// `name` is given to a record or an enum that is declared in place.
    pub(super) fn declared_type(&mut self, syntax: Option<&'a TypeSyntax>, name: &str, usage: Usage) -> Declared {
        let declared = self.resolve(syntax, name, usage);
        while let Some((id, fields)) = self.resolved.unfilled.pop() {
            self.spec.types[id].fields = self.fields(fields, Usage::Reply);
        }
        declared
    }

    /// A type that an expression names, as in `to(Status)`.
    pub(super) fn named_type(&mut self, name: &Text, usage: Usage) -> Declared {
        let declared = self.spelled(name, name, &Positions::new(self.sources, name), 0, usage);
        self.declared_type(None, name, usage);
        declared
    }

    /// Runs `inside` so that the types that it declares belong to all tools.
    pub(super) fn sharing<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.resolved.sharing, true);
        let result = inside(self);
        self.resolved.sharing = before;
        result
    }

    /// Checks the types that nothing uses, and the names of all.
    pub(super) fn remaining_types(&mut self) {
        let unused =
            self.declared.types.values().map(|(name, _)| name).filter(|name| !self.resolved.used.contains(&name.text));
        self.spec.unused_types = unused.cloned().collect();
        let shared = self.spec.shared_types.len();
        for (name, syntax) in self.declared.types.values() {
            if ["list", "map"].contains(&name.as_str())
                || Type::SCALARS.iter().any(|(scalar, _)| *scalar == name.as_str())
            {
                self.report(Diagnostic::new(Code::ReservedName, name.span, format!("the type `{name}` is built in")));
            } else if !self.resolved.used.contains(&name.text) {
                self.declared_type(syntax.as_ref(), name, Usage::Reply);
            }
        }
        self.spec.shared_types.truncate(shared);
    }

    fn resolve(&mut self, syntax: Option<&'a TypeSyntax>, name: &str, usage: Usage) -> Declared {
        match syntax {
            None => Declared::default(),
            Some(TextOr::Text(text)) => {
                let usage = if usage == Usage::Claim { Usage::Reply } else { usage };
                self.spelled(text, text, &Positions::new(self.sources, text), 0, usage)
            }
            Some(TextOr::Mapping(mapping)) => self.deeper(mapping.span, |this| this.mapping(mapping, name, usage)),
        }
    }

    fn deeper(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> Declared) -> Declared {
        if self.resolved.depth >= DEEPEST {
            self.report(Diagnostic::new(Code::OverLimit, span, format!("a type may be nested {DEEPEST} levels deep")));
            return Declared::default();
        }
        self.resolved.depth += 1;
        let declared = inside(self);
        self.resolved.depth -= 1;
        declared
    }

    /// The type that `part` spells, which starts at `offset` in `whole`.
    fn spelled(&mut self, part: &str, whole: &Text, positions: &Positions, offset: usize, usage: Usage) -> Declared {
        let offset = offset + part.len() - part.trim_start().len();
        let part = part.trim();
        let span = positions.span(offset..offset + part.len());
        let inside =
            |opening: &str| part.strip_prefix(opening)?.strip_suffix('>').map(|inner| (inner, offset + opening.len()));
        if self.declared.types.contains_key(part) && !Type::SCALARS.iter().any(|(name, _)| *name == part) {
            self.named(&Text::new(part, span), usage)
        } else if let Some(inner) = part.strip_suffix('?') {
            let declared = self.spelled(inner.trim_end_matches('?'), whole, positions, offset, usage);
            Declared { ty: declared.ty.clone().optional(), ..declared }
        } else if let Some((inner, offset)) = inside("list<").or_else(|| inside("map<")) {
            let item = self.deeper(whole.span, |this| this.spelled(inner, whole, positions, offset, usage));
            let item = Declared { default: None, nullable: false, ..item };
            let ty =
                if part.starts_with("list") { item.ty.clone().list() } else { Type::Map(Box::new(item.ty.clone())) };
            Declared { ty, dialect: item.dialect.clone(), item: Some(Box::new(item)), ..Declared::default() }
        } else if let Some((_, scalar)) = Type::SCALARS.iter().find(|(name, _)| *name == part) {
            scalar.clone().into()
        } else {
            self.offer_types(part, span);
            let fault = Diagnostic::new(Code::UnknownType, span, format!("unknown type `{part}`"));
            let usual = match part {
                "int" | "long" => "integer",
                "float" | "double" => "number",
                "bool" => "boolean",
                "str" | "text" => "string",
                "array" | "list" => "list<string>",
                "map" | "object" => "map<string>",
                other => other,
            };
            let known =
                Type::SCALARS.map(|(name, _)| name).into_iter().chain(self.declared.types.keys().map(|name| &**name));
            self.report_undeclared(if usual == part {
                fault.suggest(part, known)
            } else {
                fault.hint(format!("write `{usual}`"))
            });
            Declared::default()
        }
    }

    fn named(&mut self, name: &Text, usage: Usage) -> Declared {
        let key = (name.text.clone(), usage);
        self.resolved.used.insert(name.text.clone());
        if let Some(known) = self.resolved.named.get(&key) {
            return known.clone();
        }
        if self.resolved.open.contains(&key) {
            let fault = Diagnostic::new(Code::Cycle, name.span, format!("the type `{name}` holds itself"));
            self.report(fault.hint("only a record of a reply may: clients cannot read a schema that does"));
            return Declared::default();
        }
        self.resolved.open.push(key.clone());
        let syntax = self.declared.types[&name.text].1.as_ref();
        let mut declared = self.deeper(name.span, |this| this.sharing(|this| this.resolve(syntax, name, usage)));
        self.resolved.open.pop();
        // The default of a type that inputs share would be an invented fact in a reply.
        if usage == Usage::Reply && declared.default.take().is_some() {
            declared.ty = self.written_type(syntax, declared.ty);
        }
        self.resolved.named.insert(key, declared.clone());
        declared
    }

    /// A reply type without the `?` that its `default` added.
    fn written_type(&self, syntax: Option<&TypeSyntax>, ty: Type) -> Type {
        match syntax {
            Some(TextOr::Mapping(mapping)) if mapping.nullable != Some(true) && mapping.ty.is_some() => {
                self.written_type(mapping.ty.as_ref(), ty)
            }
            Some(TextOr::Text(text)) if !text.trim_end().ends_with('?') => ty.present().clone(),
            _ => ty,
        }
    }

    fn mapping(&mut self, mapping: &'a TypeMapping, name: &str, usage: Usage) -> Declared {
        if let Some(claim) = mapping.claim.as_ref().filter(|_| usage != Usage::Claim) {
            self.report(Diagnostic::new(Code::MisplacedKey, claim.span, "`claim` belongs under `caller`"));
        }
        let usage = if usage == Usage::Claim { Usage::Reply } else { usage };
        let mut declared = match (&mapping.ty, &mapping.fields, &mapping.names) {
            (Some(ty), None, None) => self.resolve(Some(ty), name, usage),
            (None, Some(fields), None) => {
                self.once(mapping.span, usage, |this| this.record(fields, name, usage, mapping.span)).into()
            }
            (base, None, Some(names))
                if base.as_ref().is_none_or(|base| matches!(base, TextOr::Text(text) if text.as_str() == "string")) =>
            {
                self.once(names.span, Usage::Plain, |this| Type::Enum(this.declared_enum(names, name))).into()
            }
            _ => {
                if mapping.unread.is_empty() {
                    self.report(Diagnostic::new(
                        Code::BadType,
                        mapping.span,
                        "a type needs exactly one of `type`, `fields` and `enum`",
                    ));
                }
                return Declared::default();
            }
        };
        declared.description = prose(&mapping.description).or(declared.description);
        if let Some(nullable) = mapping.nullable {
            declared.nullable = nullable && usage == Usage::Plain;
            declared.ty = if nullable { declared.ty.optional() } else { declared.ty };
        }
        if let Some(dialect) = &mapping.dialect {
            if let Some(charset) = &dialect.charset {
                self.report(Diagnostic::new(
                    Code::MisplacedKey,
                    charset.span,
                    "a charset holds for a whole upstream, not for a field",
                ));
            }
            if usage == Usage::Plain && !self.resolved.sharing {
                self.report(Diagnostic::new(
                    Code::MisplacedKey,
                    dialect.span,
                    "`dialect` belongs on a field of a reply",
                ));
            }
            declared.dialect = Some(Box::new(self.dialect(dialect)));
        }
        if !declared.ty.is_invalid() {
            let limits = self.limits(mapping, &mut declared);
            self.reported(limits);
            self.sample_values(mapping, &mut declared, usage);
        }
        declared
    }

    /// Declares the record or enum that is written at a place, unless that has been done.
    fn once(&mut self, span: Span, usage: Usage, declare: impl FnOnce(&mut Self) -> Type) -> Type {
        let ty = self.resolved.written.get(&(span, usage)).cloned().unwrap_or_else(|| declare(self));
        self.resolved.written.insert((span, usage), ty.clone());
        if self.resolved.sharing && usage == Usage::Plain && !self.spec.shared_types.contains(&ty) {
            self.spec.shared_types.push(ty.clone());
        }
        ty
    }

    fn record(&mut self, fields: &'a Named<TypeSyntax>, name: &str, usage: Usage, span: Span) -> Type {
        let name = name.to_owned();
        if usage == Usage::Reply {
            let id = self.spec.types.add_record(Record { name, kind: RecordKind::Reply, fields: Vec::new() });
            self.resolved.unfilled.push((id, fields));
            return Type::Record(id);
        }
        let fields = self.fields(fields, usage);
        let size = |field: &Field| match field.declared.ty.innermost() {
            Type::Record(id) => self.resolved.sizes.get(id).copied().unwrap_or(1),
            _ => 1,
        };
        let size = fields.iter().map(size).sum::<usize>() + 1;
        if size > MOST_FIELDS {
            self.report(Diagnostic::new(
                Code::OverLimit,
                span,
                format!("this type has more than {MOST_FIELDS} fields at all depths"),
            ));
            return Type::Invalid;
        }
        let id = self.spec.types.add_record(Record { name, kind: RecordKind::Plain, fields });
        self.resolved.sizes.insert(id, size);
        Type::Record(id)
    }

    fn fields(&mut self, fields: &'a Named<TypeSyntax>, usage: Usage) -> Vec<Field> {
        fields
            .0
            .iter()
            .map(|(name, ty)| Field { name: name.clone(), declared: self.resolve(ty.as_ref(), name, usage) })
            .collect()
    }

    fn limits(&self, mapping: &TypeMapping, declared: &mut Declared) -> Attempt<()> {
        let (ty, limits) = (declared.ty.present(), &mut declared.limits);
        let only = |fits: bool, key: &str, kinds: &str, span: Span| {
            let message = || format!("`{key}` is for {kinds}, but this is {}", self.show(ty));
            if fits { Ok(()) } else { Err(Diagnostic::new(Code::MisplacedKey, span, message())) }
        };
        if let Some(pattern) = &mapping.pattern {
            only(*ty == Type::String, "pattern", "a string", pattern.span)?;
            let unfit = |why| Diagnostic::new(Code::BadPattern, pattern.span, why);
            limits.pattern = Some(crate::pattern::translate(pattern).map_err(unfit)?);
        }
        for (key, written, slot) in [
            ("min_length", mapping.min_length, &mut limits.min_length),
            ("max_length", mapping.max_length, &mut limits.max_length),
        ] {
            if let Some(length) = written {
                only(*ty == Type::String, key, "a string", length.span)?;
                *slot = Some(*length);
            }
        }
        for (key, written, slot) in [("min", &mapping.min, &mut limits.min), ("max", &mapping.max, &mut limits.max)] {
            if let Some(bound) = written {
                only(
                    ty.is_numeric() || matches!(ty, Type::Date | Type::DateTime),
                    key,
                    "numbers, dates and times",
                    bound.span,
                )?;
                *slot = Some(values::spelling(&self.spec.types, bound, ty)?);
            }
        }
        if let Some(count) = mapping.max_items {
            only(matches!(ty, Type::List(_) | Type::Map(_)), "max_items", "a list or a map", count.span)?;
            limits.max_items = Some(*count);
        }
        let no_value = limits.min.as_ref().zip(limits.max.as_ref()).is_some_and(|(min, max)| values::is_less(max, min));
        if no_value || limits.min_length.zip(limits.max_length).is_some_and(|(min, max)| max < min) {
            return Err(Diagnostic::new(
                Code::BadType,
                mapping.span,
                "no value lies between this least and this greatest",
            ));
        }
        Ok(())
    }

    fn sample_values(&mut self, mapping: &TypeMapping, declared: &mut Declared, usage: Usage) {
        if usage == Usage::Reply && matches!(declared.ty.innermost(), Type::Record(_)) {
            let empty = |node: &crate::yaml::Node| node.as_list().is_some_and(<[_]>::is_empty);
            match &mapping.default {
                Some(default) if !empty(default) && !self.resolved.sharing => {
                    return self.report(Diagnostic::new(
                        Code::MisplacedKey,
                        default.span,
                        "a record of a reply takes no `default`",
                    ));
                }
                Some(default) if empty(default) => {}
                _ => return,
            }
        } else if mapping.examples.is_some() {
            let examples = items(&mapping.examples).iter();
            declared.examples =
                examples.filter_map(|node| self.reported(values::argument(&self.spec.types, node, declared))).collect();
        }
        if let Some(node) = &mapping.default {
            declared.default =
                self.reported(values::argument(&self.spec.types, node, declared)).filter(|value| !value.is_null());
        }
        if declared.default.is_some() && !declared.nullable {
            // An input with a default is never none. A reply field is read as optional, and then given the default.
            declared.ty =
                if usage == Usage::Plain { declared.ty.present().clone() } else { declared.ty.clone().optional() };
        }
    }
}
