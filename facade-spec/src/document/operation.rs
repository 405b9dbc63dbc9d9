//! One operation, in the same form for Swagger 2.0 and OpenAPI 3.

use super::{Kind, Media, Object, Property, Reader, Result, Route, Schema, entries, flag, items, text};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Format;
use crate::source::{Span, Text};
use crate::types::{LegacyCode, Type};
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Operation {
    pub route: Route,
    pub summary: Option<String>,
    pub description: Option<String>,
    pub deprecated: bool,
    pub parameters: Vec<Parameter>,
    /// The forms in which it takes a body, best first.
    pub bodies: Vec<Content>,
    pub needs_body: bool,
    /// By status: `200`, `2XX` or `default`. They are read only when asked for, since `returns` overrides them.
    responses: Vec<(Text, Node)>,
    produces: Vec<Text>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub location: Location,
    pub style: Style,
    pub property: Property,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Path,
    Query,
    /// The whole query, as one object.
    QueryString,
    Header,
    Cookie,
    Form,
}

/// How a list or an object is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A list repeats the key, and an object's keys stand by themselves.
    Exploded,
    Delimited(&'static str),
    /// `filter[name]=value`
    Deep,
    /// `.value`, in a path.
    Label,
    /// `;name=value`, in a path.
    Matrix,
}

/// A body or a reply in one media type.
#[derive(Clone, Debug)]
pub struct Content {
    pub media_type: Text,
    pub media: Media,
    pub schema: Schema,
}

impl Parameter {
    /// What its style puts before its value in a path.
    pub fn prefix(&self) -> String {
        match self.style {
            Style::Label => ".".into(),
            Style::Matrix => format!(";{}=", self.property.name),
            _ => String::new(),
        }
    }
}

impl Operation {
    pub fn parameters_in(&self, location: Location) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(move |parameter| parameter.location == location)
    }

    pub fn has_status(&self, status: u16) -> bool {
        self.responses.iter().any(|(key, _)| key.parse() == Ok(status))
    }

    fn require_fixed_query(&mut self) {
        let span = self.route.path.span;
        for (key, value) in self.route.fixed_query() {
            self.parameters.retain(|known| known.location != Location::Query || *known.property.name != *key);
            let codes = vec![LegacyCode::Text(value)];
            let schema = Schema { codes, ..Schema::new(Kind::Plain(Type::String), span) };
            let property = Property { name: Text::new(key, span), required: true, schema };
            self.parameters.push(Parameter { location: Location::Query, style: Style::Exploded, property });
        }
    }

    fn successes(&self) -> Vec<&Node> {
        let with =
            |test: fn(&str) -> bool| self.responses.iter().filter(move |(key, _)| test(key)).map(|(_, node)| node);
        let listed: Vec<_> = with(|status| status.starts_with('2')).collect();
        if listed.is_empty() { with(|status| status == "default").collect() } else { listed }
    }

    /// A name for what has none in the document.
    fn place(&self, suffix: &str) -> String {
        format!("{} {suffix}", self.route.id().map_or_else(|| self.route.to_string(), str::to_owned))
    }
}

impl Reader<'_> {
    pub fn operation(&mut self, route: Route) -> Result<Operation> {
        let node = self.follow(&route.node)?;
        let responses = node.get("responses").map(|responses| self.follow(responses)).transpose()?;
        let mut operation = Operation {
            summary: text(&node, "summary").or(text(&route.item, "summary")).map(str::to_owned),
            description: text(&node, "description").map(str::to_owned),
            deprecated: flag(&node, "deprecated"),
            parameters: Vec::new(),
            bodies: Vec::new(),
            needs_body: false,
            responses: entries(responses.as_ref()).to_vec(),
            produces: self.media_types(&node, "produces"),
            route: route.clone(),
        };
        let mut seen = std::collections::HashSet::new();
        for declared in items(node.get("parameters")).iter().chain(items(route.item.get("parameters"))) {
            let declared = self.follow(declared)?;
            let (Some(name), Some(location)) = (declared.get("name").and_then(Node::as_text), text(&declared, "in"))
            else {
                return Err(Diagnostic::new(Code::BadDocument, declared.span, "a parameter needs `name` and `in`"));
            };
            // The operation's own go before those of its path.
            if !seen.insert((name.text.clone(), location.to_owned())) {
                continue;
            }
            let location = match location {
                "path" => Location::Path,
                "query" => Location::Query,
                "querystring" => Location::QueryString,
                "header" => Location::Header,
                "formData" => Location::Form,
                "body" => {
                    let schema = self.schema(declared.get("schema").cloned().as_slice(), &operation.place("body"))?;
                    operation.bodies = swagger_contents(self.media_types(&node, "consumes"), &schema, name.span);
                    operation.needs_body = flag(&declared, "required");
                    continue;
                }
                _ => Location::Cookie,
            };
            operation.parameters.push(self.parameter(name, location, &declared)?);
        }
        operation.require_fixed_query();
        self.form_body(&mut operation, &node);
        if let Some(body) = node.get("requestBody") {
            self.request_body(&mut operation, body)?;
        }
        operation.bodies.sort_by_key(|content| content.media);
        Ok(operation)
    }

    /// Swagger's `consumes` or `produces`.
    fn media_types(&self, operation: &Node, key: &str) -> Vec<Text> {
        items(operation.get(key).or(self.document.root.get(key))).iter().filter_map(Node::as_text).collect()
    }

    fn parameter(&mut self, name: Text, location: Location, node: &Node) -> Result<Parameter> {
        let mut schema = match entries(node.get("content")).first() {
            Some((_, content)) if location == Location::QueryString => {
                self.schema(content.get("schema").cloned().as_slice(), &name)?
            }
            // Such as JSON inside a query: the author writes it as text.
            Some(_) => Schema::new(Kind::Plain(Type::String), node.span),
            None => self.schema(std::slice::from_ref(node.get("schema").unwrap_or(node)), &name)?,
        };
        schema.description = node.get("description").and_then(Node::as_text).or(schema.description);
        schema.example = node.get("example").and_then(Node::as_text).or(schema.example);
        schema.deprecated |= flag(node, "deprecated");
        schema.read_only = false;
        let required = flag(node, "required") || location == Location::Path;
        Ok(Parameter { location, style: self.style(node, location), property: Property { name, required, schema } })
    }

    fn style(&self, node: &Node, location: Location) -> Style {
        let default = match location {
            _ if self.document.is_swagger => "csv",
            Location::Path | Location::Header => "simple",
            _ => "form",
        };
        let style = text(node, "style").or(text(node, "collectionFormat")).unwrap_or(default);
        let explode = node.get("explode").and_then(Node::as_bool).unwrap_or(style == "form" || style == "multi");
        match style {
            "deepObject" => Style::Deep,
            "label" => Style::Label,
            "matrix" => Style::Matrix,
            _ if explode && style != "simple" => Style::Exploded,
            "spaceDelimited" | "ssv" => Style::Delimited(" "),
            "pipeDelimited" | "pipes" => Style::Delimited("|"),
            "tsv" => Style::Delimited("\t"),
            _ => Style::Delimited(","),
        }
    }

    /// Makes a body of Swagger's `formData` parameters, which stay as parameters for their styles.
    fn form_body(&mut self, operation: &mut Operation, node: &Node) {
        let properties: Vec<_> = operation.parameters_in(Location::Form).map(|found| found.property.clone()).collect();
        let Some(span) = properties.first().map(|first| first.name.span) else { return };
        operation.needs_body = properties.iter().any(|property| property.required);
        let needs_file =
            properties.iter().any(|property| property.required && matches!(property.schema.kind, Kind::Binary));
        let mut media_types = self.media_types(node, "consumes");
        if needs_file {
            media_types = vec![Text::new("multipart/form-data", span)];
        } else if !media_types.iter().any(|name| matches!(Media::of(name), Media::Form | Media::Multipart)) {
            media_types = vec![Text::new("application/x-www-form-urlencoded", span)];
        }
        let object = self.document.objects.add(Object { name: "Form".into(), properties, others: None });
        let schema = Schema::new(Kind::Object(object), span);
        operation.bodies = media_types.into_iter().map(|name| Content::new(name, schema.clone())).collect();
    }

    fn request_body(&mut self, operation: &mut Operation, body: &Node) -> Result<()> {
        let body = self.follow(body)?;
        operation.needs_body = flag(&body, "required");
        for (media_type, content) in entries(body.get("content")) {
            let content = self.follow(content)?;
            let schema = self.schema(content.get("schema").cloned().as_slice(), &operation.place("body"))?;
            for (name, encoding) in entries(content.get("encoding")) {
                let property = Property { name: name.clone(), required: false, schema: Schema::default() };
                let style = self.style(encoding, Location::Form);
                operation.parameters.push(Parameter { location: Location::Form, style, property });
            }
            operation.bodies.push(Content::new(media_type.clone(), schema));
        }
        operation.needs_body &= !operation.bodies.is_empty();
        Ok(())
    }

    /// The forms of a successful reply, best first. The schemas of several statuses are merged.
    pub fn replies(&mut self, operation: &Operation) -> Result<Vec<Content>> {
        self.contents(operation, &operation.successes(), "reply")
    }

    /// The schema of the replies in `format` that are not successes.
    pub fn failure(&mut self, operation: &Operation, format: Format) -> Result<Option<Schema>> {
        let failures = operation.responses.iter().filter(|(status, _)| status.starts_with(['4', '5', 'd']));
        let contents = self.contents(operation, &failures.map(|(_, node)| node).collect::<Vec<_>>(), "error")?;
        Ok(contents.into_iter().find(|content| content.media.format() == Some(format)).map(|content| content.schema))
    }

    /// Whether a successful reply is said to have this header.
    pub fn replies_with_header(&mut self, operation: &Operation, header: &str) -> bool {
        let mut responses = operation.successes().into_iter().filter_map(|response| self.follow(response).ok());
        responses
            .any(|response| entries(response.get("headers")).iter().any(|(name, _)| name.eq_ignore_ascii_case(header)))
    }

    fn contents(&mut self, operation: &Operation, responses: &[&Node], suffix: &str) -> Result<Vec<Content>> {
        let place = operation.place(suffix);
        let responses = responses.iter().map(|response| self.follow(response)).collect::<Result<Vec<_>>>()?;
        let mut contents = Vec::new();
        if self.document.is_swagger {
            let nodes: Vec<_> = responses.iter().filter_map(|response| response.get("schema")).cloned().collect();
            let schema = self.schema(&nodes, &place)?;
            contents = swagger_contents(operation.produces.clone(), &schema, operation.route.method.span);
            // `produces` is often inherited by operations that answer with no body.
            let has_body = operation.has_status(200) && contents.iter().all(|content| content.media > Media::Any);
            contents.retain(|_| has_body || !nodes.is_empty());
        } else {
            let mut by_media: indexmap::IndexMap<_, (Text, Vec<Node>)> = indexmap::IndexMap::new();
            for (media_type, content) in responses.iter().flat_map(|response| entries(response.get("content"))) {
                let (_, nodes) = by_media.entry(Media::of(media_type)).or_insert((media_type.clone(), Vec::new()));
                nodes.extend(self.follow(content)?.get("schema").cloned());
            }
            for (media_type, nodes) in by_media.into_values() {
                contents.push(Content::new(media_type, self.schema(&nodes, &place)?));
            }
        }
        contents.sort_by_key(|content| content.media);
        Ok(contents)
    }
}

impl Content {
    fn new(media_type: Text, schema: Schema) -> Self {
        let media = match Media::of(&media_type) {
            Media::Json | Media::Any if matches!(schema.kind, Kind::Binary) => Media::Binary,
            media => media,
        };
        Self { media_type, media, schema }
    }
}

fn swagger_contents(mut media_types: Vec<Text>, schema: &Schema, span: Span) -> Vec<Content> {
    // A schema with fields says more than a list of media types that a whole document shares.
    let structured = matches!(schema.kind, Kind::Object(_) | Kind::List(_) | Kind::Map(_));
    if media_types.is_empty() || (structured && media_types.iter().all(|name| Media::of(name) == Media::Text)) {
        media_types.push(Text::new("application/json", span));
    }
    let mut contents: Vec<_> = media_types.into_iter().map(|name| Content::new(name, schema.clone())).collect();
    if matches!(schema.kind, Kind::Binary) {
        contents.iter_mut().for_each(|content| content.media = Media::Binary);
    }
    contents
}
