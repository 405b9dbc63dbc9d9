//! Flattens `$ref`, `allOf`, `oneOf` and `anyOf` to one form: a value fits any of some alternatives, and it fits an
//! alternative if it fits the plain keywords of all of its nodes.
//!
//! `allOf: [A, { oneOf: [B, C] }]` becomes `[[A, B], [A, C]]`, with the nodes that wrap them.

use super::reference::{LONGEST_CHAIN, endless, reference};
use super::{Reader, Result, items};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::yaml::Node;

/// Outermost first, which is the order in which descriptions count.
pub(super) type Alternative = Vec<Node>;

/// The most nodes that may be visited or combined for one reply, body or parameter.
const MOST_STEPS: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Flattener {
    steps: usize,
    /// The nodes being flattened, and whether each is at one of its choices.
    open: Vec<(Span, bool)>,
}

impl Flattener {
    pub fn spend(&mut self, steps: usize, at: Span) -> Result<()> {
        self.steps += steps;
        if self.steps <= MOST_STEPS {
            return Ok(());
        }
        let message = format!("the schema's compositions come to more than {MOST_STEPS} parts");
        Err(Diagnostic::new(Code::OverLimit, at, message))
    }

    /// The alternatives of a value that fits all of `nodes`.
    pub fn all_of(&mut self, reader: &mut Reader, nodes: &[Node]) -> Result<Vec<Alternative>> {
        let mut product = vec![Vec::new()];
        for node in nodes {
            let more = self.flatten(reader, node)?;
            product = self.combine(product, &more, node.span)?;
        }
        Ok(product)
    }

    fn flatten(&mut self, reader: &mut Reader, node: &Node) -> Result<Vec<Alternative>> {
        self.spend(1, node.span)?;
        if self.open.len() > LONGEST_CHAIN {
            let message = format!("more than {LONGEST_CHAIN} references and compositions lead to one another");
            return Err(Diagnostic::new(Code::OverLimit, node.span, message));
        }
        let depth = self.open.len();
        self.open.push((node.span, false));
        let mut product = vec![vec![node.clone()]];
        if let Some(reference) = reference(node) {
            let target = reader.target(&reference)?;
            match self.open.iter().position(|(span, _)| *span == target.span) {
                // A choice of `Pet` that extends `Pet` has its keywords already.
                Some(at) if self.open[at..].iter().any(|(_, choosing)| *choosing) => {}
                Some(_) => return Err(endless(&reference)),
                None => {
                    let more = self.flatten(reader, &target)?;
                    product = self.combine(product, &more, node.span)?;
                }
            }
        }
        if let Some(parts) = node.get("allOf").and_then(Node::as_list) {
            let more = self.all_of(reader, parts)?;
            product = self.combine(product, &more, node.span)?;
        }
        self.open[depth].1 = true;
        // Swagger 2.0 has no unions, and some documents spell them as a list of `items` with no `type`.
        let untyped_items = node.get("items").filter(|_| node.get("type").is_none());
        for choices in [node.get("oneOf"), node.get("anyOf"), untyped_items].map(items) {
            if let Some(more) = self.any_of(reader, choices)? {
                product = self.combine(product, &more, node.span)?;
            }
        }
        let subtypes = reader.subtypes(node);
        if let Some(mut more) = self.any_of(reader, &subtypes)? {
            // The base may be a kind of its own.
            more.insert(0, Vec::new());
            product = self.combine(product, &more, node.span)?;
        }
        self.open.pop();
        Ok(product)
    }

    /// `None` if there is nothing to choose, as when `Cat` extends `Pet`, which is one of `Cat` and `Dog`.
    fn any_of(&mut self, reader: &mut Reader, choices: &[Node]) -> Result<Option<Vec<Alternative>>> {
        for choice in choices {
            let target = reader.follow(choice)?.span;
            if self.open.iter().any(|(span, _)| *span == target) {
                return Ok(None);
            }
        }
        let mut all = Vec::new();
        for choice in choices {
            all.extend(self.flatten(reader, choice)?);
        }
        Ok((!all.is_empty()).then_some(all))
    }

    fn combine(&mut self, left: Vec<Alternative>, right: &[Alternative], at: Span) -> Result<Vec<Alternative>> {
        let mut product = Vec::new();
        for first in &left {
            for second in right {
                self.spend(first.len() + second.len(), at)?;
                product.push([&first[..], second].concat());
            }
        }
        Ok(product)
    }
}
