//! Follows `$ref`, within a file and between files.

use percent_encoding::percent_decode_str;

use super::{Reader, Result, cache};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::beside;
use crate::source::Text;
use crate::yaml::Node;

/// The most references and compositions that may lead to one another without a property between them.
pub(super) const LONGEST_CHAIN: usize = 64;

/// The `$ref` of a node that has one.
pub(super) fn reference(node: &Node) -> Option<Text> {
    node.get("$ref")?.as_text()
}

pub(super) fn endless(reference: &Text) -> Diagnostic {
    Diagnostic::new(Code::BadDocument, reference.span, format!("the reference `{reference}` leads back to itself"))
}

impl Reader<'_> {
    /// The node itself, or the one at the end of its references.
    pub fn follow(&mut self, node: &Node) -> Result<Node> {
        let mut passed = vec![node.span];
        let mut node = node.clone();
        while let Some(reference) = reference(&node) {
            node = self.target(&reference)?;
            if passed.contains(&node.span) {
                return Err(endless(&reference));
            }
            passed.push(node.span);
            if passed.len() > LONGEST_CHAIN {
                let message = format!("more than {LONGEST_CHAIN} references lead to one another");
                return Err(Diagnostic::new(Code::OverLimit, reference.span, message));
            }
        }
        Ok(node)
    }

    pub(super) fn target(&mut self, reference: &Text) -> Result<Node> {
        let refuse = |message| Diagnostic::new(Code::BadDocument, reference.span, message);
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        if file.contains("://") || file.starts_with("//") {
            return Err(refuse(format!("the reference `{reference}` is remote, and a build never uses the network"))
                .hint("save the file beside the document, and refer to it by its relative path"));
        }
        let file = percent_decode_str(file).decode_utf8_lossy();
        let mut node = self.tree(&file, reference)?;
        let mut name = file.rsplit('/').next().and_then(|name| name.rsplit_once('.')).unwrap_or_default().0.to_owned();
        for step in percent_decode_str(pointer).decode_utf8_lossy().split('/').skip_while(|step| step.is_empty()) {
            name = step.replace("~1", "/").replace("~0", "~");
            node = self.child(&node, &name).ok_or_else(|| {
                let keys = super::entries(Some(&node)).iter().map(|(key, _)| key.as_str());
                refuse(format!("the reference `{reference}` leads nowhere: there is no `{name}`")).suggest(&name, keys)
            })?;
        }
        self.document.names.entry(node.span).or_insert(name);
        Ok(node)
    }

    fn tree(&mut self, file: &str, reference: &Text) -> Result<Node> {
        let here = reference.span.file;
        if let Some(tree) = self.document.trees.get(&here).filter(|_| file.is_empty()) {
            return Ok(tree.clone());
        }
        let path = beside(&self.sources[here].path, file);
        if let Some(tree) = self.sources.find(&path).and_then(|file| self.document.trees.get(&file)) {
            return Ok(tree.clone());
        }
        let tree = cache::parse(self.files, self.sources, &path, Some(reference.span))?;
        self.document.trees.insert(tree.span.file, tree.clone());
        Ok(tree)
    }

    fn child(&mut self, parent: &Node, key: &str) -> Option<Node> {
        const WORTH_AN_INDEX: usize = 32;
        match parent.as_map() {
            Some(entries) if entries.len() >= WORTH_AN_INDEX => {
                let index = || entries.iter().enumerate().map(|(at, (key, _))| (key.text.clone(), at)).collect();
                let at = self.document.indexes.entry(parent.span).or_insert_with(index).get(key)?;
                Some(entries[*at].1.clone())
            }
            Some(_) => parent.get(key).cloned(),
            None => parent.as_list()?.get(key.parse::<usize>().ok()?).cloned(),
        }
    }
}
