//! A value at build time: not what it is, but where each of its parts comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::origin::{Behind, Origin, Root, Step};

/// Conditionals over a recursive type can double the places of a value at each step. Past this many, its fields
/// are put down to the places as a whole.
const MOST_PLACES: usize = 256;

#[derive(Clone, Debug, Default)]
pub(super) struct Flow {
    /// Of the value as a whole. A part of what is `copied` is a longer path; a part of what is `computed` is not.
    pub own: Behind,
    /// Of a list that the spec builds: the lists that give it its length.
    pub length: BTreeSet<Origin>,
    /// Of a record that the spec builds.
    pub fields: BTreeMap<Arc<str>, Flow>,
    /// Of a list or a map that the spec builds.
    pub item: Option<Box<Flow>>,
}

impl From<Root> for Flow {
    fn from(root: Root) -> Self {
        Behind { copied: [root.into()].into(), ..Behind::default() }.into()
    }
}

impl From<Behind> for Flow {
    fn from(own: Behind) -> Self {
        Self { own, ..Self::default() }
    }
}

impl Flow {
    pub fn list_of(item: Self) -> Self {
        Self { item: Some(Box::new(item)), ..Self::default() }
    }

    /// A value that is worked out from all of `operands`.
    pub fn computed(operands: impl IntoIterator<Item = Behind>) -> Self {
        let mut own = Behind::default();
        for Behind { copied, computed, deciding } in operands {
            own.computed.extend(copied.into_iter().chain(computed));
            own.deciding.extend(deciding);
        }
        own.into()
    }

    /// A value that is this or `other`.
    pub fn or(mut self, other: Self) -> Self {
        self.own.add(&other.own);
        if self.own.copied.len() > MOST_PLACES {
            self.own.computed.append(&mut self.own.copied);
        }
        self.length.extend(other.length);
        for (name, field) in other.fields {
            let merged = self.fields.remove(&name).unwrap_or_default().or(field);
            self.fields.insert(name, merged);
        }
        if let Some(item) = other.item {
            self.item = Some(Box::new(self.item.unwrap_or_default().or(*item)));
        }
        self
    }

    pub fn decided_by(mut self, condition: &Self) -> Self {
        self.own.deciding.extend(condition.whole().all().cloned());
        self
    }

    /// One part, without what decides the value around it.
    pub fn part(&self, step: &Step) -> Self {
        let built = match step {
            Step::Field(name) => self.fields.get(name).or(self.item.as_deref()),
            Step::Item => self.item.as_deref(),
            Step::Key | Step::Packed => None,
        };
        let mut part = built.cloned().unwrap_or_default();
        part.own.copied.extend(self.own.copied.iter().map(|origin| origin.then(step.clone())));
        part.own.computed.extend(self.own.computed.iter().cloned());
        part
    }

    /// One part, taken out of the value.
    pub fn pick(&self, step: &Step) -> Self {
        let mut part = self.part(step);
        part.own.deciding.extend(self.own.deciding.iter().cloned());
        part
    }

    /// What `from_json` makes of it. Its fields are told apart even if the text was decoded first.
    pub fn unpacked(&self) -> Self {
        let copied = self.own.content().map(|origin| origin.then(Step::Packed)).collect();
        Behind { copied, computed: BTreeSet::new(), deciding: self.own.deciding.clone() }.into()
    }

    /// What is behind its being there, and its length.
    pub fn outline(&self) -> Behind {
        let mut outline = self.own.clone();
        outline.computed.extend(self.length.iter().cloned());
        outline
    }

    /// What is behind it and all of its parts.
    pub fn whole(&self) -> Behind {
        let mut whole = self.own.clone();
        for part in self.fields.values().chain(self.item.as_deref()) {
            whole.add(&part.whole());
        }
        let unnamed: Vec<_> = self.length.iter().filter(|list| !whole.all().any(|origin| list.holds(origin))).collect();
        whole.computed.extend(unnamed.into_iter().cloned());
        whole
    }
}
