//! Random specs that are meant to be well typed, with awkward names and nested expressions.

mod expression;

use expression::{FIELDS, LEAVING, Names, PLAIN, Ty};
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Keywords, names of generated code's own, and names that differ only in case or script.
const NAMES: &[&str] = &[
    "type", "self_", "Self", "fn", "r", "cx", "rt", "answer", "reply", "request", "reads", "kept", "rows", "output",
    "run", "value", "item", "list", "facts", "Option", "Result", "Vec", "String", "Ok", "Some", "unitId", "unit_id",
    "UNIT_ID", "Имя", "名前", "é", "async", "gen", "super", "crate", "TOOL", "SPEC", "i64", "std", "_x", "x_", "write",
    "read", "judge", "present", "Input",
];

/// A spec with these tools, as JSON, which is YAML too.
pub fn spec(tools: &Map<String, Value>) -> String {
    let fields: Map<_, _> = FIELDS.iter().map(|(name, ty, _)| ((*name).to_owned(), json!(ty))).collect();
    let spec = json!({
        "facade": 1, "name": "random \"spec\"", "version": "1.0.0", "description": "*/ \"# \u{202e} ```\n    code",
        "caller": { "région": "string?", "level": { "type": "integer", "claim": "org.level", "min": 0 } },
        "upstreams": { "self": {
            "url": "{{ env.URL }}", "retries": 0,
            "headers": { "X-User": "{{ caller['région'] | or_omit }}", "X-Zone": "{{ env.ZONE | default('a') | shout }}" },
            "error_body": { "fields": { "error": "integer", "twin": { "fields": { "why": "string" } } } },
            "outcomes": [{ "when": "body.error == 17", "is": "rejected", "details": { "why": "body.twin.why" } }],
        } },
        "types": {
            "Thing": { "fields": fields },
            "Small": { "type": "integer", "min": -1000, "max": 1000 },
            "Code": { "type": "string", "pattern": "^\\w*$", "max_length": 40 },
            "Option": { "enum": { "A+": { "code": [10, "x"] }, "A-": { "code": 11, "description": "/* ``` */" }, "self": {}, "": { "otherwise": true } } },
            "Result": { "fields": { "self": "integer?", "unit_id": { "type": "string", "nullable": true }, "tags": "list<string>?" } },
        },
        "functions": {
            "shout": { "args": { "self": "string", "times": { "type": "integer", "default": 1 } }, "returns": "string" },
            "half": { "args": { "type": "number?" }, "returns": "number?" },
            "weigh": { "args": { "thing": "Result" }, "returns": "Result" },
        },
        "rust": "functions.rs",
        "tools": tools,
    });
    serde_json::to_string_pretty(&spec).unwrap()
}

/// The implementation of the functions of [`spec`].
pub const FUNCTIONS: &str = r#"use facade_runtime::FunctionError;

impl super::Functions for super::Implementation {
    fn shout(text: String, _: i64) -> Result<String, FunctionError> {
        Ok(text.to_uppercase())
    }
    fn half(number: Option<f64>) -> Result<Option<f64>, FunctionError> {
        Ok(number.map(|number| number / 2.0))
    }
    fn weigh(thing: super::Result2) -> Result<super::Result2, FunctionError> {
        Ok(thing)
    }
}
"#;

/// A tool and its name. The same seed gives the same tool.
pub fn tool(seed: u64) -> (String, Value) {
    let mut rng = Rng::with_seed(seed);
    let mut unused = NAMES.to_vec();
    rng.shuffle(&mut unused);
    let name = NAMES.get(seed as usize).map_or(format!("tool {seed}"), |name| (*name).to_owned());
    (name, Maker { rng, unused }.tool(seed))
}

struct Maker {
    rng: Rng,
    unused: Vec<&'static str>,
}

impl Maker {
    fn name(&mut self) -> String {
        self.unused.pop().map_or_else(|| format!("n{}", self.rng.u32(..)), str::to_owned)
    }

    fn sometimes(&mut self) -> bool {
        self.rng.u8(..3) == 0
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn any(&mut self, names: &Names, types: &[Ty]) -> String {
        let (ty, depth) = (self.one_of(types), self.rng.u32(..4));
        names.expression(&mut self.rng, ty, depth)
    }

    fn condition(&mut self, names: &Names) -> String {
        names.certain(&mut self.rng, Ty::Boolean, 2)
    }

    fn tool(mut self, seed: u64) -> Value {
        let mut tool = json!({ "description": format!("Tool {seed}.\n\n    indented\n[link] <b>"), "effect": "read" });
        let mut names = Names::default();
        for _ in 0..self.rng.u32(1..5) {
            let (name, ty) = (self.name(), self.one_of(LEAVING));
            let spelled = format!("{}{}", ty.spelled(), self.one_of(&["", "?"]));
            tool["input"][&name] = json!({ "type": spelled, "nullable": self.sometimes() });
            names = names.with(&name, ty);
        }
        let (record, inputs) = (self.name(), names.clone());
        tool["input"][&record] = json!(self.one_of(&["Result", "Result?"]));
        names.0.push((format!("{record}.unit_id"), Ty::Text));
        for _ in 0..self.rng.u32(1..4) {
            names = self.read(&mut tool, &names, true);
            names = self.lets(&mut tool, &names);
        }
        tool["require"] = self.rules(&names, &inputs);
        if self.sometimes() {
            names = self.writes(&mut tool, names, &record, seed);
            tool["ensure"] = self.rules(&names, &inputs);
        } else if self.sometimes() {
            let name = self.name();
            tool["calls"][&name] = json!({ "get": "/maybe", "returns": "Thing", "on_failure": "partial" });
            names = self.read(&mut tool, &names.with(&name, Ty::Thing), false);
        }
        tool["output"] = self.fields(&names, 2, true);
        if self.sometimes() {
            tool["calls"]["paged"] = self.paged();
            tool["output"]["window"] = self.list(&names, "paged".into(), 1, true);
        }
        tool["output"]["echo"] = json!(record);
        tool["output"]["body"] = json!(self.any(&names, &[Ty::Text]));
        tool["summary"] = json!("{% if body is not none %}{{ body }}{% endif %} {}");
        tool
    }

    fn lets(&mut self, parent: &mut Value, names: &Names) -> Names {
        let (name, ty) =
            (self.name(), self.one_of(&[Ty::Thing, Ty::Things, Ty::Things, Ty::Text, Ty::Texts, Ty::Integer]));
        parent["let"][&name] = json!(self.any(names, &[ty]));
        names.with(&name, ty)
    }

    fn paged(&mut self) -> Value {
        let pages = match self.rng.u8(..3) {
            0 => json!({ "items": "body.children", "by": "offset", "param": "start", "total": "body.Self", "max": 2 }),
            1 => {
                json!({ "items": "body.others | reject('none')", "by": "token", "param": "after", "next": "body.unit_id" })
            }
            _ => json!({ "items": "body.twin.children", "by": "link" }),
        };
        let outcomes = if self.sometimes() { json!([{ "status": 404, "is": "absent" }]) } else { json!([]) };
        json!({ "get": "/pages", "returns": "Thing", "pages": pages, "outcomes": outcomes })
    }

    fn read(&mut self, parent: &mut Value, names: &Names, may_wait: bool) -> Names {
        let (name, mut ty) = (self.name(), self.one_of(&[Ty::Thing, Ty::Thing, Ty::Things]));
        let mut call = self.request("get", names, ty);
        match self.rng.u8(..8) {
            0 => (call, ty) = (self.paged(), Ty::Things),
            1 if may_wait => {
                call["poll"] =
                    json!({ "until": self.any(&names.with("body", ty), &[Ty::Boolean]), "every": "1ms", "for": "2ms" });
            }
            _ => {}
        }
        if self.sometimes() {
            call["when"] = json!(self.condition(names));
        }
        parent["calls"][&name] = call;
        let mut names = names.with(&name, ty);
        if self.sometimes() {
            names
                .0
                .extend([(format!("status({name})"), Ty::Integer), (format!("header({name}, 'X-Total')"), Ty::Text)]);
            names.0.push((format!("observed_at({name})"), Ty::Time));
        }
        names
    }

    fn request(&mut self, method: &str, names: &Names, ty: Ty) -> Value {
        let segment = self.any(names, PLAIN);
        let list = if ty == Ty::Things { "s" } else { "" };
        let mut call = json!({
            method: format!("/thing{list}/{{{{ {segment} | required | verbatim }}}}"),
            "returns": format!("{}{}", ty.spelled(), self.one_of(&["", "", "?"])),
        });
        if self.rng.bool() {
            call["query"] = json!({ "q": self.template(names), "list": self.template(names) });
            call["headers"] = json!({ "X-Value": self.template(names) });
        }
        if self.sometimes() && ty == Ty::Thing {
            let body = names.with("body.parent.tags", Ty::Texts).with("body.error", Ty::Integer);
            call["outcomes"] = json!([
                { "status": [404, 410], "is": "absent" },
                { "status": 409, "when": self.any(&body, &[Ty::Boolean]), "is": "conflict", "details": self.fields(&body, 1, false) },
            ]);
        }
        call
    }

    fn template(&mut self, names: &Names) -> String {
        let (value, test) = (self.any(names, PLAIN), self.condition(names));
        match self.rng.u8(..5) {
            0 => format!(
                "a {{{{ {value} | required | quote('odata') }}}} {{% if {test} %}}b{{% else %}}{{c}}{{% endif %}}"
            ),
            1 => format!(
                "{{% for x in {} | default([]) if x is not none %}}{{{{ loop.index }}}}{{{{ x | verbatim }}}}\
                 {{% if not loop.last %}},{{% endif %}}{{% else %}}-{{% endfor %}}",
                self.any(names, &[Ty::Texts, Ty::Integers])
            ),
            2 => format!(
                "{{% for k, v in {} | required | items %}}{{{{ k | verbatim }}}}{{{{ v | verbatim }}}}{{% endfor %}}",
                self.any(names, &[Ty::Table])
            ),
            3 => format!(
                "{{{{ {} | reject('none') | verbatim | or_omit }}}}",
                self.any(names, &[Ty::Texts, Ty::Integers])
            ),
            _ => format!("{{{{ {value} | verbatim | or_omit }}}}"),
        }
    }

    fn rules(&mut self, names: &Names, inputs: &Names) -> Value {
        let rules = (0..self.rng.u32(..3)).map(|_| {
            let that = match self.rng.bool() {
                true => format!("{} is not none", self.one_of(&names.0.iter().collect::<Vec<_>>()).0),
                false => self.any(names, &[Ty::Boolean]),
            };
            let message = format!("No {{{{ {} is none }}}} for {{{{ caller.level }}}}.", inputs.0[0].0);
            json!({ "that": that, "else": self.one_of(&["forbidden", "conflict"]), "message": message, "details": self.fields(names, 1, false) })
        });
        rules.collect()
    }

    fn writes(&mut self, tool: &mut Value, mut names: Names, record: &str, seed: u64) -> Names {
        let is_natural = self.sometimes();
        tool["effect"] = json!("write");
        tool["idempotency"] =
            if is_natural { json!("natural") } else { json!({ "status_tool": format!("status {seed}") }) };
        if self.rng.bool() {
            tool["confirm"] = json!(self.template(&names).replace(" | or_omit", " | required"));
        }
        for _ in 0..self.rng.u32(1..3) {
            let (name, mut call) = (self.name(), self.request("post", &names, Ty::Thing));
            let row = json!({ "$each": names.certain(&mut self.rng, Ty::Things, 1), "$as": "row", "$value": self.template(&names.with("row", Ty::Thing)) });
            let tree = json!({ "a": [1.10, null, true, self.template(&names)], "b": row, "record": format!("{{{{ {record} }}}}") });
            match self.rng.u8(..4) {
                0 => {
                    call["xml"] = json!(format!(
                        "<a>{}</a>",
                        self.template(&names)
                            .replace(" | or_omit", " | string | required")
                            .replace("reject('none')", "join")
                    ))
                }
                1 => call["xmlrpc"] = json!({ "method": "m", "params": [tree] }),
                _ => call["json"] = tree,
            }
            if !is_natural {
                call["headers"]["Key"] = json!("{{ intent }}");
                let found = "body | lookup('unitId', intent)";
                match self.rng.u8(..4) {
                    0 => call["deduplicated"] = json!("1h"),
                    1 => {
                        call["recover"] =
                            json!({ "get": "/thing/{{ intent }}", "outcomes": [{ "status": 404, "is": "absent" }] })
                    }
                    2 => {
                        call["recover"] =
                            json!({ "get": "/things/all", "returns": "list<Thing>", "found": found, "settle": "1s" })
                    }
                    _ => {}
                }
            }
            if self.sometimes() {
                call["when"] = json!(self.condition(&names));
            }
            tool["calls"][&name] = call;
            names = names.with(&name, Ty::Thing);
            if self.sometimes() {
                names = self.read(tool, &names, true);
            }
        }
        names
    }

    fn fields(&mut self, names: &Names, depth: u32, may_call: bool) -> Value {
        let fields = (0..self.rng.u32(1..4)).map(|_| {
            let key = self.one_of(&[NAMES, &["A+", "A-", "a b", "1"]].concat());
            let value = match self.rng.u8(..if depth == 0 { 4 } else { 7 }) {
                0 => json!(format!(
                    "'a' if {} else 'self' if {} else ''",
                    self.any(names, &[Ty::Boolean]),
                    self.condition(names)
                )),
                1..=3 => json!(self.any(names, LEAVING)),
                4 => json!({ "when": self.condition(names), "fields": self.fields(names, depth - 1, may_call) }),
                _ => {
                    let list = self.any(names, &[Ty::Things]);
                    self.list(names, format!("{list} | list"), depth - 1, may_call)
                }
            };
            (key.to_owned(), value)
        });
        Value::Object(fields.collect())
    }

    fn list(&mut self, names: &Names, source: String, depth: u32, may_call: bool) -> Value {
        let item = self.name();
        let mut list = json!({ "each": source, "as": item });
        let mut names = self.lets(&mut list, &names.with(&item, Ty::Thing));
        if self.rng.bool() {
            list["where"] = json!(self.condition(&names));
        }
        if self.sometimes() {
            list["sort"] = json!([self.any(&names, PLAIN), self.any(&names, PLAIN)]);
        }
        let may_call = may_call && self.rng.u8(..4) > 0;
        if may_call {
            list["limit"] = json!(2);
            for _ in 0..self.rng.u32(..3) {
                names = self.read(&mut list, &names, false);
            }
        }
        if self.sometimes() {
            list["value"] = json!(self.any(&names, LEAVING));
        } else {
            list["fields"] = self.fields(&names, depth, may_call);
        }
        list
    }
}
