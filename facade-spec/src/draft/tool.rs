//! A tool on its way to being written.

use super::block::{Block, Value, bare};
use super::names::{Names, brief, capitalized, has_word, literal, snake, words};
use crate::ir::{Effect, Format, Method};

/// The longest name of a tool that all clients accept.
const LONGEST_NAME: usize = 64;

const DESTROYING: &str = "delete remove destroy purge prune kill erase wipe drop revoke";

pub struct Draft {
    pub name: String,
    pub description: String,
    pub effect: Effect,
    /// The name of its one call.
    pub reply: String,
    pub inputs: Block,
    /// The inputs that say what is acted on: those of the path, or else the required ones.
    pub subject: Vec<String>,
    pub inputs_left_out: Vec<String>,
    pub call: Block,
    pub outcomes: Vec<Value>,
    pub lets: Block,
    pub outputs: Block,
    /// Inputs, calls, `let`s and items.
    pub scope: Names,
    /// What it adds to the spec's `types`, and the names taken there.
    pub types: Block,
    pub type_names: Names,
    /// What it adds to its upstream's `headers`, and to the upstream itself.
    pub upstream_headers: Block,
    pub upstream_settings: Block,
}

/// What the author asks for, and what the spec has already.
pub struct Setting<'a> {
    pub name: Option<&'a str>,
    pub only_reads: bool,
    pub tool_names: Names,
    pub type_names: Names,
    /// Set if the spec has several.
    pub upstream: Option<&'a str>,
}

impl Draft {
    pub fn new(setting: &Setting, legacy_name: &str, method: Method, descriptions: [Option<&str>; 2]) -> Self {
        let mut name = snake(legacy_name);
        while name.len() > LONGEST_NAME - 3 {
            name.truncate(name.rfind('_').unwrap_or(LONGEST_NAME - 3));
        }
        let effect = match method {
            _ if setting.only_reads => Effect::Read,
            // In the middle of a read's name, such a word is a noun: `get_kill_switch`.
            Method::Get if !has_word(&outer_words(&name), DESTROYING) => Effect::Read,
            _ if method == Method::Delete || has_word(&name, DESTROYING) => Effect::Destructive,
            _ => Effect::Write,
        };
        let about = || format!("{}.", capitalized(&words(setting.name.unwrap_or(&name))));
        let mut scope = Names::for_expressions();
        let mut call = Block::default();
        if let Some(upstream) = setting.upstream {
            call.set("upstream", upstream);
        }
        Self {
            description: describe(descriptions).unwrap_or_else(about),
            name: setting.name.map_or_else(|| setting.tool_names.clone().take(&[&name]), str::to_owned),
            effect,
            reply: scope.take(&["reply"]),
            inputs: Block::default(),
            subject: Vec::new(),
            inputs_left_out: Vec::new(),
            call,
            outcomes: Vec::new(),
            lets: Block::default(),
            outputs: Block::default(),
            scope,
            types: Block::default(),
            type_names: setting.type_names.clone(),
            upstream_headers: Block::default(),
            upstream_settings: Block::default(),
        }
    }

    pub fn request_line(&mut self, method: Method, path: &str) {
        self.call.set(method.word(), path);
        let reads = self.effect == Effect::Read;
        if !reads && method == Method::Get {
            self.call.comment("Its name says that it changes something. If it does not, draft it with `--read`.");
        }
        if reads != (method == Method::Get) {
            self.call.set("safe", bare(reads));
        }
    }

    pub fn reply_format(&mut self, format: Format) {
        if format != Format::Json {
            self.call.set("format", format.word());
        }
    }

    pub fn outcome(&mut self, condition: Block, code: &str, message: &str) {
        self.outcomes.push(Value::Inline(condition.with("is", code).with("message", message)));
    }

    /// Such as ` (pet id: {{ pet_id }})`.
    pub fn named_subject(&self) -> String {
        let named: Vec<_> = self.subject.iter().map(|name| format!("{}: {{{{ {name} }}}}", words(name))).collect();
        if named.is_empty() { String::new() } else { format!(" ({})", named.join(", ")) }
    }

    /// The entry for the spec's `tools`.
    pub fn to_block(&self) -> Block {
        let mut tool = Block::of("description", &self.description).with("effect", self.effect.word());
        let mut inputs = self.inputs.clone();
        inputs.list("It also takes", &self.inputs_left_out);
        tool.nest("input", inputs);
        let mut call = self.call.clone();
        if !self.outcomes.is_empty() {
            call.set("outcomes", Value::List(self.outcomes.clone()));
        }
        tool.nest("calls", Block::of(&self.reply, Value::Block(call)));
        tool.nest("let", self.lets.clone());
        if self.effect == Effect::Destructive {
            tool.set("confirm", format!("{}{}?", literal(&capitalized(&words(&self.name))), self.named_subject()));
        }
        tool.nest("output", self.outputs.clone());
        Block::of(&self.name, Value::Block(tool))
    }
}

/// The first and the last word of a name, without what it is found by.
fn outer_words(name: &str) -> String {
    let words: Vec<_> = name.split('_').take_while(|word| *word != "by").collect();
    [words.first(), words.last()].into_iter().flatten().copied().collect::<Vec<_>>().join(" ")
}

/// A summary, and a description where it adds to that.
fn describe(descriptions: [Option<&str>; 2]) -> Option<String> {
    let sentence = |text: String| if text.ends_with(['.', '!', '?', '…']) { text } else { text + "." };
    let texts = descriptions.into_iter().flatten().map(|text| brief(text, 400)).filter(|text| !text.is_empty());
    texts.map(|text| sentence(capitalized(&text))).reduce(|summary, more| {
        let repeats = more.to_lowercase().contains(summary.to_lowercase().trim_end_matches('.'));
        if repeats { more } else { format!("{summary} {more}") }
    })
}
