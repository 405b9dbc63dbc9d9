//! WSDL 1.1 services in the document/literal style.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use super::xml::{self, Element};
use super::xsd::{Declaration, Declarations, Xsd, documentation};
use super::{Kind, Object, Objects, Property, Result, Schema};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Files, beside};
use crate::source::{Sources, Text};

const SOAP_1_1: &str = "http://schemas.xmlsoap.org/wsdl/soap/";
const SOAP_1_2: &str = "http://schemas.xmlsoap.org/wsdl/soap12/";

pub const ENVELOPE_1_1: &str = "http://schemas.xmlsoap.org/soap/envelope/";
pub const ENVELOPE_1_2: &str = "http://www.w3.org/2003/05/soap-envelope";

pub struct Wsdl {
    pub objects: Objects,
    declarations: Declarations,
    /// SOAP 1.1 before 1.2.
    bindings: Vec<Rc<Element>>,
    ports: Vec<Rc<Element>>,
}

pub struct SoapOperation {
    pub name: Text,
    pub description: Option<Text>,
    pub action: String,
    pub is_soap_1_2: bool,
    /// The service's whole URL, if the WSDL gives one.
    pub address: Option<String>,
    /// The elements inside the request's `Body`.
    pub request: Vec<Property>,
    /// The names of the elements that the request's `Header` takes.
    pub headers: Vec<String>,
    /// The reply's envelope; `None` for a one-way operation.
    pub reply: Option<Schema>,
}

impl Wsdl {
    /// Reads a WSDL, and the files that it imports.
    pub fn open(files: &dyn Files, sources: &mut Sources, path: &Path) -> Result<Self> {
        let root = read(files, sources, path, None)?;
        if !root.is("definitions") {
            let message = format!("this is not a WSDL 1.1 file: its root is `{}`, and not `definitions`", root.name);
            return Err(Diagnostic::new(Code::BadDocument, root.name.span, message));
        }
        let (objects, declarations) = Default::default();
        let mut wsdl = Self { objects, declarations, bindings: Vec::new(), ports: Vec::new() };
        let mut seen = HashSet::from([path.to_owned()]);
        let mut waiting = vec![(root, Rc::<str>::from(""))];
        while let Some((parent, inherited)) = waiting.pop() {
            let target = parent.attribute("targetNamespace").map_or(inherited, Rc::from);
            let qualified = parent.attribute("elementFormDefault") == Some("qualified");
            for element in &parent.children {
                if let Some(location) = element.attribute("schemaLocation").or(element.attribute("location")) {
                    let path = beside(&sources[element.name.span.file].path, location);
                    let imported = match location.contains("://") {
                        _ if !seen.insert(path.clone()) => continue,
                        true => Err(remote(element, location)),
                        false => read(files, sources, &path, Some(element)),
                    };
                    match imported {
                        Ok(root) => waiting.push((root, if element.is("import") { "".into() } else { target.clone() })),
                        Err(unread) => wsdl.declarations.unread.push(unread),
                    }
                }
                match &*element.name {
                    "types" => waiting.extend(element.all("schema").map(|schema| (schema.clone(), "".into()))),
                    "service" => wsdl.ports.extend(element.all("port").cloned()),
                    "binding" if soap(element, "binding").is_some() => wsdl.bindings.push(element.clone()),
                    _ => wsdl.declarations.add(Declaration {
                        element: element.clone(),
                        target: target.clone(),
                        qualified,
                    }),
                }
            }
        }
        wsdl.bindings.sort_by_key(|binding| is_soap_1_2(binding));
        Ok(wsdl)
    }

    /// The names of its operations, each once.
    pub fn operation_names(&self) -> Vec<String> {
        let names = self
            .bindings
            .iter()
            .flat_map(|binding| binding.all("operation"))
            .filter_map(|found| found.attribute("name"));
        names.map(str::to_owned).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    pub fn speaks(&self, soap_1_2: bool) -> bool {
        self.bindings.iter().any(|binding| is_soap_1_2(binding) == soap_1_2)
    }

    /// The URLs of its SOAP ports.
    pub fn addresses(&self) -> Vec<Text> {
        self.ports.iter().filter_map(|port| soap(port, "address")?.located("location")).collect()
    }

    /// The name of the operation whose request starts with this element.
    pub fn operation_taking(&self, element: &str) -> Option<String> {
        self.operation_names().into_iter().find(|name| {
            let parts = self.find(name).and_then(|(_, bound, declared)| self.parts(&bound, &declared, "input"));
            parts.is_ok_and(|parts| {
                parts.first().and_then(|part| part.reference("element")).is_some_and(|found| found.1 == element)
            })
        })
    }

    pub fn operation(&mut self, name: &str) -> Result<SoapOperation> {
        let (binding, bound, declared) = self.find(name)?;
        let style = [soap(&bound, "operation"), soap(&binding, "binding")]
            .into_iter()
            .flatten()
            .find_map(|soap| soap.attribute("style"));
        let usage = bound.first("input").and_then(|input| soap(input, "body")?.attribute("use"));
        if style == Some("rpc") || usage == Some("encoded") {
            let style = format!("{}/{}", style.unwrap_or("document"), usage.unwrap_or("literal"));
            let message = format!("`{name}` is in the {style} style, and only document/literal is read");
            return Err(Diagnostic::new(Code::BadDocument, bound.name.span, message)
                .hint("write its envelope by hand, and draft its reply's types with `--sample`"));
        }
        let request = self.message(&bound, &declared, "input")?;
        let reply = self.message(&bound, &declared, "output")?;
        let span = declared.name.span;
        let mut wrap = |name: String, properties| {
            Schema::new(Kind::Object(self.objects.add(Object { name, properties, others: None })), span)
        };
        let reply = declared.first("output").map(|_| {
            let schema = wrap(format!("{name}Body"), reply);
            wrap(format!("{name}Envelope"), vec![Property { name: Text::new("Body", span), required: true, schema }])
        });
        let is_its_port =
            |port: &&Rc<Element>| port.reference("binding").map(|found| found.1) == binding.attribute("name");
        let address =
            self.ports.iter().filter(is_its_port).find_map(|port| soap(port, "address")?.attribute("location"));
        let headers =
            bound.all("input").flat_map(|input| input.all("header")).filter_map(|header| header.attribute("part"));
        Ok(SoapOperation {
            name: Text::new(name, span),
            description: documentation(&declared).or(documentation(&bound)),
            action: soap(&bound, "operation").and_then(|soap| soap.attribute("soapAction")).unwrap_or_default().into(),
            is_soap_1_2: is_soap_1_2(&binding),
            address: address.map(str::to_owned),
            headers: headers.map(str::to_owned).collect(),
            request,
            reply,
        })
    }

    /// The binding, the operation in it, and the operation in its port type.
    fn find(&self, name: &str) -> Result<(Rc<Element>, Rc<Element>, Rc<Element>)> {
        let named =
            |parent: &Element| parent.all("operation").find(|found| found.attribute("name") == Some(name)).cloned();
        let unknown =
            |span| Diagnostic::new(Code::UnknownOperation, span, format!("the WSDL has no SOAP operation `{name}`"));
        let Some((binding, bound)) = self.bindings.iter().find_map(|binding| Some((binding.clone(), named(binding)?)))
        else {
            let unread = self.declarations.unread.first().filter(|_| self.bindings.is_empty()).cloned();
            return Err(unread
                .unwrap_or_else(|| unknown(None).suggest(name, self.operation_names().iter().map(String::as_str))));
        };
        let port_type = self.declarations.find(&["portType"], &binding, "type")?.element;
        let declared = named(&port_type).ok_or_else(|| unknown(Some(port_type.name.span)))?;
        Ok((binding, bound, declared))
    }

    /// The parts of the `input` or the `output` that go into the body.
    fn parts(&self, bound: &Element, declared: &Element, direction: &str) -> Result<Vec<Rc<Element>>> {
        let Some(used) = declared.first(direction) else { return Ok(Vec::new()) };
        let message = self.declarations.find(&["message"], used, "message")?.element;
        let chosen = bound.first(direction).and_then(|bound| soap(bound, "body")?.attribute("parts"));
        let headers = || bound.all(direction).flat_map(|bound| bound.all("header"));
        let in_body = |part: &&Rc<Element>| match chosen {
            Some(chosen) => chosen.split_whitespace().any(|name| part.attribute("name") == Some(name)),
            None => !headers().any(|header| {
                header.attribute("part") == part.attribute("name")
                    && header.reference("message") == used.reference("message")
            }),
        };
        Ok(message.all("part").filter(in_body).cloned().collect())
    }

    fn message(&mut self, bound: &Element, declared: &Element, direction: &str) -> Result<Vec<Property>> {
        let parts = self.parts(bound, declared, direction)?;
        let mut xsd = Xsd::new(&self.declarations, &mut self.objects);
        parts.iter().map(|part| xsd.root(&self.declarations.find(&["element"], part, "element")?)).collect()
    }
}

fn read(files: &dyn Files, sources: &mut Sources, path: &Path, named_by: Option<&Element>) -> Result<Rc<Element>> {
    let file = xml::read_text(files, sources, path, None, named_by.map(|element| element.name.span))?;
    xml::parse(&sources[file].text, file)
}

fn remote(import: &Element, location: &str) -> Diagnostic {
    let message = format!("the import `{location}` is remote, and Facade reads only files");
    Diagnostic::new(Code::BadDocument, import.name.span, message)
        .hint("save the file beside the WSDL, and refer to it by its relative path")
}

fn is_soap_1_2(binding: &Element) -> bool {
    soap(binding, "binding").is_some_and(|soap| soap.namespace == SOAP_1_2)
}

/// A child in the namespace of either SOAP binding.
fn soap<'a>(parent: &'a Element, name: &'a str) -> Option<&'a Rc<Element>> {
    parent.all(name).find(|child| [SOAP_1_1, SOAP_1_2].contains(&child.namespace.as_str()))
}
