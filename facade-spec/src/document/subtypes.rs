//! The schemas that a `discriminator` chooses between, where no `oneOf` lists them.

use std::collections::{HashMap, HashSet};

use super::reference::reference;
use super::{Reader, entries, items};
use crate::source::Span;
use crate::yaml::Node;

impl Reader<'_> {
    /// Those that its `mapping` refers to, and the named ones that extend it with `allOf`, at any remove.
    pub(super) fn subtypes(&mut self, base: &Node) -> Vec<Node> {
        let is_listed = base.get("oneOf").or(base.get("anyOf")).is_some();
        let Some(discriminator) = base.get("discriminator").filter(|_| !is_listed) else { return Vec::new() };
        let mapped = entries(discriminator.get("mapping")).iter().filter_map(|(_, target)| target.as_text());
        // A mapping may also give a bare name. That schema is found among the extensions.
        let mut waiting: Vec<_> = mapped.filter_map(|target| self.target(&target).ok()).collect();
        waiting.push(base.clone());
        let extensions = self.document.extensions.take().unwrap_or_else(|| self.extensions());
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(node) = waiting.pop() {
            if seen.insert(node.span) {
                waiting.extend(extensions.get(&node.span).into_iter().flatten().cloned());
                found.push(node);
            }
        }
        self.document.extensions = Some(extensions);
        found.retain(|node| node.span != base.span);
        found.sort_by_key(|node| node.span);
        found
    }

    fn extensions(&mut self) -> HashMap<Span, Vec<Node>> {
        let root = self.document.root.clone();
        let named = root.get("components").and_then(|components| components.get("schemas")).or(root.get("definitions"));
        let mut extensions = HashMap::<_, Vec<_>>::new();
        for (_, schema) in entries(named) {
            for part in items(schema.get("allOf")).iter().filter(|part| reference(part).is_some()) {
                if let Ok(base) = self.follow(part) {
                    extensions.entry(base.span).or_default().push(schema.clone());
                }
            }
        }
        extensions
    }
}
