//! XML is edited in place, so that what stays keeps its spelling and its namespaces.

use std::ops::Range;

use facade_spec::types::Type;

use super::{ADDED_FIELD, ReadFields, Unread};

type Edits = Vec<(Range<usize>, String)>;

impl<'a> ReadFields<'a> {
    pub(super) fn xml(&self, body: &str, types: &[&'a Type], unread: Unread, is_rpc: bool) -> Option<String> {
        let document = roxmltree::Document::parse(body).ok()?;
        let mut edits = Vec::new();
        // The declaration may name a charset that the text is no longer in.
        let declaration = body.find("?>").filter(|_| body.starts_with("<?xml") && unread == Unread::Dropped);
        edits.extend(declaration.map(|end| (0..end + 2, String::new())));
        match document.root_element() {
            root if is_rpc => self.rpc_edits(root, types, unread, &mut edits),
            root => self.xml_edits(root, types, unread, &mut edits),
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut rewritten, mut from) = (String::new(), 0);
        for (range, text) in edits {
            rewritten.extend([body.get(from..range.start)?, &text]);
            from = range.end;
        }
        Some(rewritten + &body[from..])
    }

    fn xml_edits(&self, element: roxmltree::Node, types: &[&'a Type], unread: Unread, edits: &mut Edits) {
        for attribute in element.attributes() {
            // `xsi:nil` says that there is no value.
            if attribute.name() != "nil" && self.inside(types, &format!("@{}", attribute.name())).is_empty() {
                edits.push(match unread {
                    Unread::Dropped => (attribute.range(), String::new()),
                    Unread::Marked(mark) => (attribute.range_value(), mark.to_owned()),
                });
            }
        }
        let children: Vec<_> = element.children().filter(roxmltree::Node::is_element).collect();
        for child in &children {
            let name = child.tag_name().name();
            match (&self.inside(types, name)[..], unread) {
                ([], Unread::Dropped) => edits.push((child.range(), String::new())),
                ([], Unread::Marked(mark)) => edits.push((child.range(), format!("<{name}>{mark}</{name}>"))),
                (inside, _) => self.xml_edits(*child, inside, unread, edits),
            }
        }
        if let Some((mark, last)) = self.added(types, unread).zip(children.last()) {
            edits.push((last.range().end..last.range().end, format!("<{ADDED_FIELD}>{mark}</{ADDED_FIELD}>")));
        }
    }

    fn rpc_edits(&self, element: roxmltree::Node, types: &[&'a Type], unread: Unread, edits: &mut Edits) {
        for child in element.children().filter(roxmltree::Node::is_element) {
            let key = match child.tag_name().name() {
                "member" => child.children().find(|part| part.has_tag_name("name")).and_then(|name| name.text()),
                // Its code is what makes it a fault, read or not.
                "fault" => continue,
                _ => None,
            };
            match (key.map(|key| self.inside(types, key)).as_deref(), unread) {
                (Some([]), Unread::Dropped) => edits.push((child.range(), String::new())),
                (Some([]), Unread::Marked(mark)) => {
                    let value = child.children().find(|part| part.has_tag_name("value"));
                    edits.extend(value.map(|value| (value.range(), format!("<value>{mark}</value>"))));
                }
                (inside, _) => self.rpc_edits(child, inside.unwrap_or(types), unread, edits),
            }
        }
    }
}
