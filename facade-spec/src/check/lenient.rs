//! The type of `body` in outcomes: the error bodies merged with the reply's type, with everything optional.

use indexmap::IndexMap;

use super::Checker;
use crate::types::{Declared, Field, Record, RecordId, RecordKind, Type};

impl Checker<'_> {
    /// Where the types differ in kind, the first one counts.
    pub(super) fn lenient(&mut self, types: &[&Type]) -> Type {
        let mut unfilled = Vec::new();
        let merged = self.merged(types, &mut unfilled);
        while let Some((id, parts)) = unfilled.pop() {
            let mut by_name = IndexMap::<_, Vec<Field>>::new();
            for field in parts.iter().flat_map(|part| &self.spec.types[*part].fields) {
                by_name.entry(field.name.text.clone()).or_default().push(field.clone());
            }
            for same in by_name.into_values() {
                let ty = self
                    .merged(&same.iter().map(|field| &field.declared.ty).collect::<Vec<_>>(), &mut unfilled)
                    .optional();
                let Field { name, declared: Declared { description, dialect, .. } } = same[0].clone();
                self.spec.types[id]
                    .fields
                    .push(Field { name, declared: Declared { description, dialect, ..ty.into() } });
            }
        }
        merged.optional()
    }

    fn merged(&mut self, types: &[&Type], unfilled: &mut Vec<(RecordId, Vec<RecordId>)>) -> Type {
        let typed: Vec<_> = types.iter().map(|ty| ty.present()).filter(|ty| **ty != Type::Opaque).collect();
        if typed.iter().any(|ty| ty.is_invalid()) {
            return Type::Invalid;
        }
        let Some(first) = typed.first() else { return Type::Opaque };
        let alike = typed.iter().filter(|ty| std::mem::discriminant(**ty) == std::mem::discriminant(*first));
        match first {
            Type::Record(first) => {
                let mut parts: Vec<_> =
                    alike.filter_map(|ty| if let Type::Record(id) = ty { Some(*id) } else { None }).collect();
                parts.dedup();
                Type::Record(*self.resolved.lenient.entry(parts.clone()).or_insert_with(|| {
                    let name = format!("{} in an outcome", self.spec.types[*first].name);
                    let id = self.spec.types.add_record(Record { name, kind: RecordKind::Lenient, fields: Vec::new() });
                    unfilled.push((id, parts));
                    id
                }))
            }
            Type::List(item) | Type::Map(item) => {
                let items: Vec<_> = alike
                    .filter_map(|ty| if let Type::List(item) | Type::Map(item) = ty { Some(&**item) } else { None })
                    .collect();
                let merged = self.merged(&items, unfilled);
                let merged = Box::new(if item.is_optional() { merged.optional() } else { merged });
                if matches!(first, Type::List(_)) { Type::List(merged) } else { Type::Map(merged) }
            }
            plain => (*plain).clone(),
        }
    }
}
