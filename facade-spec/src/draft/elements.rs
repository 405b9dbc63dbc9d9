//! XML bodies: one template, with an input for each plain element.

use quick_xml::escape::escape;

use super::inputs::{Wanted, is_flat, is_plain, simplest};
use super::names::literal;
use super::tool::Draft;
use crate::document::{Kind, Objects, Property, Schema};

const DEEPEST: usize = 12;

pub struct Elements<'a> {
    draft: &'a mut Draft,
    objects: &'a Objects,
    pub lines: Vec<String>,
    /// The namespaces in use. The prefix of each is `n` and its position.
    namespaces: Vec<String>,
}

impl<'a> Elements<'a> {
    pub fn new(draft: &'a mut Draft, objects: &'a Objects) -> Self {
        Self { draft, objects, lines: Vec::new(), namespaces: Vec::new() }
    }

    /// The attributes that declare the prefixes, for the root.
    pub fn declarations(&self) -> String {
        let declare =
            |(at, namespace): (usize, &String)| format!(" xmlns:n{}=\"{}\"", at + 1, literal(&escape(namespace)));
        self.namespaces.iter().enumerate().map(declare).collect()
    }

    /// Adds an element that is `depth` levels inside the message, and `margin` more inside the body.
    pub fn element(&mut self, property: &Property, parent: &str, depth: usize, margin: usize) {
        let indent = "  ".repeat(depth + margin);
        let (schema, tag) = (simplest(&property.schema), self.tag(property));
        match &schema.kind {
            Kind::List(item) if schema.xml.wrapped => {
                let mut bare = property.clone();
                bare.schema.xml = item.xml.clone();
                self.lines.push(format!("{indent}<{tag}>"));
                self.element(&bare, parent, depth + 1, margin);
                self.lines.push(format!("{indent}</{tag}>"));
            }
            Kind::List(_) if is_flat(schema) => {
                let input = self.draft.input(Wanted::of(property, parent));
                let item = self.draft.scope.clone().take(&["item"]);
                let list =
                    format!("{}{}{}", input.name, input.filter, if property.required { "" } else { " | default([])" });
                self.lines
                    .push(format!("{indent}{{% for {item} in {list} %}}<{tag}>{{{{ {item} }}}}</{tag}>{{% endfor %}}"));
            }
            Kind::List(item) => {
                let one =
                    Property { schema: Schema { xml: schema.xml.clone(), ..(**item).clone() }, ..property.clone() };
                self.element(&one, parent, depth, margin);
            }
            Kind::Object(id) if depth < DEEPEST => {
                let mut members = self.draft.choose_members(self.objects, *id, depth);
                if depth == 0 {
                    // Libraries mark every argument that may be null as optional, records too.
                    let all = &self.objects[*id].properties;
                    let chosen = |member: &Property| members.iter().any(|known| std::ptr::eq(*known, member));
                    members = all
                        .iter()
                        .filter(|member| chosen(member) || !(is_flat(&member.schema) || member.schema.read_only))
                        .collect();
                    self.draft.inputs_left_out.retain(|name| members.iter().all(|member| member.name.as_str() != name));
                }
                let (attributes, children): (Vec<_>, Vec<_>) =
                    members.into_iter().partition(|member| member.schema.xml.attribute);
                let attributes: String = attributes.iter().map(|found| self.attribute(found, &property.name)).collect();
                if let Some(text) = self.objects[*id].property("#text") {
                    let input = self.draft.input(Wanted {
                        schema: &text.schema,
                        required: true,
                        ..Wanted::of(property, parent)
                    });
                    return self.lines.push(format!("{indent}<{tag}{attributes}>{}</{tag}>", input.template()));
                }
                self.lines.push(format!("{indent}<{tag}{attributes}>"));
                children.iter().for_each(|child| self.element(child, &property.name, depth + 1, margin));
                self.lines.push(format!("{indent}</{tag}>"));
            }
            _ if is_plain(schema) => {
                let element = self.value(property, parent, &format!("<{tag}>"), &format!("</{tag}>"));
                self.lines.push(indent + &element);
            }
            _ => self.lines.push(format!("{indent}<{tag}/>")),
        }
    }

    fn attribute(&mut self, property: &Property, parent: &str) -> String {
        let name = self.tag(property);
        if is_plain(&property.schema) {
            self.value(property, parent, &format!(" {name}=\""), "\"")
        } else {
            String::new()
        }
    }

    fn value(&mut self, property: &Property, parent: &str, before: &str, after: &str) -> String {
        let input = self.draft.input(Wanted::of(property, parent));
        let text = format!("{before}{}{after}", input.template());
        if property.required { text } else { format!("{{% if {} is not none %}}{text}{{% endif %}}", input.name) }
    }

    fn tag(&mut self, property: &Property) -> String {
        let xml = &property.schema.xml;
        let name = xml
            .name
            .as_ref()
            .unwrap_or(&property.name)
            .replace(|c: char| !c.is_alphanumeric() && !"_-.".contains(c), "_");
        let Some(namespace) = xml.namespace.as_deref().filter(|namespace| !namespace.is_empty()) else { return name };
        let at = self.namespaces.iter().position(|known| known == namespace).unwrap_or_else(|| {
            self.namespaces.push(namespace.to_owned());
            self.namespaces.len() - 1
        });
        format!("n{}:{name}", at + 1)
    }
}
