//! Describes the names that may stand at an editor's cursor. See [`crate::editor`].

use super::{Checker, Signature, prose};
use crate::editor::{self, CURSOR, Choice, Kind};
use crate::section::TextOr;
use crate::source::{Span, Text};
use crate::types::{Declared, RecordId, Type};

use super::filters::FUNCTIONS;
use super::scope::Place;

impl Checker<'_> {
    pub(super) fn offer_names(&mut self, written: &Text) {
        if written.as_str() != CURSOR {
            return;
        }
        let mut choices = Vec::new();
        for (name, id) in self.visible_names() {
            let declared = id.map(|id| self.declarations.get(&id).cloned().unwrap_or(self.spec[id].ty.clone().into()));
            choices.push(self.described(Kind::Variable, &name, &declared.unwrap_or_default()));
        }
        let place = self.scope.view.place;
        let in_call = matches!(place, Place::Tool | Place::Setting);
        let body = self.scope.view.body.filter(|_| place != Place::Message).map(|body| self.spec[body].ty.clone());
        let ambient = [
            (body.is_some(), "body", body, "The reply."),
            (in_call || place == Place::Message, "caller", None, "Who is calling: `id`, `scopes` and the claims."),
            (in_call, "now", Some(Type::DateTime), "The time, which is the same throughout the call."),
            (in_call, "today", Some(Type::Date), "The date in UTC."),
            (place == Place::Tool && self.tool.has_intent, "intent", Some(Type::String), "A stable id of this write."),
            (matches!(place, Place::Setting | Place::FixedSetting), "env", None, "The server's variables."),
        ];
        for (_, name, ty, about) in ambient.into_iter().filter(|(seen, ..)| *seen) {
            choices.push(built_in(Kind::Variable, name, ty.map(|ty| self.spec.types.show(&ty)), Some(about)));
        }
        self.report(editor::offer(written.span, choices.into_iter().chain(self.function_choices(FUNCTIONS, true))));
    }

    pub(super) fn offer_claims(&mut self, written: &Text) {
        if written.as_str() != CURSOR {
            return;
        }
        let always = [("id", "string", "The token's `sub`."), ("scopes", "list<string>", "The token's scopes.")];
        let always = always.map(|(name, ty, about)| built_in(Kind::Field, name, Some(ty.to_owned()), Some(about)));
        let claims =
            self.claims.values().map(|id| self.described(Kind::Field, &self.spec[*id].name, &self.declarations[id]));
        self.report(editor::offer(written.span, claims.chain(always)));
    }

    pub(super) fn offer_fields(&mut self, written: &Text, record: RecordId) {
        if written.as_str() == CURSOR {
            let fields = self.spec.types[record].fields.iter();
            let choices = fields.map(|field| self.described(Kind::Field, &field.name, &field.declared));
            self.report(editor::offer(written.span, choices));
        }
    }

    pub(super) fn offer_functions(&mut self, written: &Text, built_in: &[Signature], with_own: bool) {
        if written.as_str() == CURSOR {
            self.report(editor::offer(written.span, self.function_choices(built_in, with_own)));
        }
    }

    pub(super) fn offer_types(&mut self, written: &str, span: Span) {
        if written != CURSOR {
            return;
        }
        let own = self.declared.types.values().map(|(name, syntax)| {
            let (detail, description) = match syntax {
                Some(TextOr::Text(ty)) => (Some(ty.to_string()), None),
                Some(TextOr::Mapping(mapping)) => (None, prose(&mapping.description)),
                None => (None, None),
            };
            Choice { detail, description, ..declared(Kind::Type, name) }
        });
        let names = Type::SCALARS.map(|(name, _)| name).into_iter().chain(["list", "map"]);
        self.report(editor::offer(span, own.chain(names.map(|name| built_in(Kind::Type, name, None, None)))));
    }

    pub(super) fn offer_upstreams(&mut self, written: &Text) {
        if written.as_str() == CURSOR {
            let upstreams = self.declared.upstreams.values().map(|(name, _)| declared(Kind::Variable, name));
            self.report(editor::offer(written.span, upstreams));
        }
    }

    fn function_choices(&self, signatures: &[Signature], with_own: bool) -> Vec<Choice> {
        let show = |declared: &Declared| self.spec.types.show(&declared.ty);
        let own = self.spec.functions.iter().filter(|_| with_own).map(|function| {
            let args: Vec<_> =
                function.args.iter().map(|arg| format!("{}: {}", arg.name, show(&arg.declared))).collect();
            let detail = Some(format!("({}) -> {}", args.join(", "), show(&function.returns)));
            Choice { detail, description: function.description.clone(), ..declared(Kind::Function, &function.name) }
        });
        let known = signatures.iter().map(|known| {
            built_in(Kind::Function, known.name, Some(format!("({})", known.parameters.join(", "))), Some(known.about))
        });
        own.chain(known).collect()
    }

    fn described(&self, kind: Kind, name: &Text, value: &Declared) -> Choice {
        let detail = (!value.ty.is_invalid()).then(|| self.spec.types.show(&value.ty));
        Choice { detail, description: value.description.clone(), ..declared(kind, name) }
    }
}

fn declared(kind: Kind, name: &Text) -> Choice {
    Choice { name: name.to_string(), kind, declared_at: Some(name.span), ..Choice::default() }
}

fn built_in(kind: Kind, name: &str, detail: Option<String>, about: Option<&str>) -> Choice {
    Choice { name: name.to_owned(), kind, detail, description: about.map(str::to_owned), declared_at: None }
}
