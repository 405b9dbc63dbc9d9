use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use facade_spec::Disk;
use facade_spec::diagnostic::nearest;
use facade_spec::files::spec_file;
use facade_spec::ir::{Spec, ToolBody};
use facade_spec::types::{Record, Type};
use serde_json::{Map, Value, json};

use crate::launch::{self, Launch};
use crate::load::SpecPath;
use crate::mcp::{Answer, Client, Hooks};
use crate::record::Recording;
use crate::trace::{self, printable};
use crate::{Result, Status, compile};

const EXAMPLES: &str = "\
Examples:
  facade call examples/orders get_order_summary order_id=O-7 --mock
  facade call search text='two words' tags=red tags=blue     The spec in this folder; a list
  facade call update id=7 'address={\"city\": \"Oslo\"}' note:=null
  facade call get_order id=7 --trace --record                See the legacy calls, and keep them as a scenario

A value is read as its input's type; after `:=` it is JSON. The result goes to stdout, as JSON.
The exit status is 1 if the tool answers with an error. Variables come from the environment, then from
the .env beside the spec.";

const KEY: &str = "idempotency_key";

/// Call one tool, and print its answer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "facade call [OPTIONS] [SPEC] <TOOL> [NAME=VALUE]...")]
pub struct Args {
    /// The spec's file or folder (by default this folder), the tool, and its arguments
    #[arg(value_name = "WORDS", value_hint = clap::ValueHint::AnyPath)]
    words: Vec<String>,
    #[command(flatten)]
    launch: launch::Options,
    /// Show each legacy request and reply, with its timing; credentials are hidden
    #[arg(long)]
    trace: bool,
    /// Save the call as a scenario in scenarios/, with only the fields that the spec reads
    #[arg(long)]
    record: bool,
    /// Accept the tool's confirmation without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let (path, words) = split_off_spec(&args.words);
    let mut loaded = SpecPath { path }.load()?;
    let index = find_tool(&loaded.spec, words.first())?;
    let (name, tool) = (&words[0], &loaded.spec.tools[index]);
    let input = &loaded.spec.types[tool.input];
    let mut arguments = arguments(&words[1..], input)?;
    if matches!(tool.body, ToolBody::Handler(_)) && input.field(KEY).is_some() && !arguments.contains_key(KEY) {
        let key: String = std::iter::repeat_with(fastrand::alphanumeric).take(20).collect();
        anstream::eprintln!("To repeat this call without repeating its effect, add {KEY}={key}");
        arguments.insert(KEY.to_owned(), key.into());
    }

    loaded.spec = compile::around_tool(loaded.spec, index);
    let launch = Launch::new(&mut loaded, &args.launch)?;
    let mut server = launch.command();
    server.env_remove("FACADE_HTTP").env("FACADE_LOG_FORMAT", "text").env("FACADE_NO_AUDIT", "true");
    let trace_file = (args.trace || args.record).then(tempfile::NamedTempFile::new).transpose()?;
    server.envs(trace_file.iter().map(|file| ("FACADE_TRACE", file.path())));
    let (decided, decisions) = std::sync::mpsc::channel();
    let hooks = Hooks {
        ask: Some(Box::new(move |question| {
            let yes = ask(question, args.yes);
            decided.send(yes).is_ok() && yes
        })),
        progress: Some(Box::new(|message| anstream::eprintln!("{}", printable(message)))),
    };
    let client = Client::start_with(server, hooks)?;
    let arguments = Value::from(arguments);
    let answer = client.call(name, arguments.clone())?;
    let log = client.close();

    let attempts = trace_file.map(|file| trace::read(file.path())).transpose()?.unwrap_or_default();
    attempts.iter().filter(|_| args.trace).try_for_each(|attempt| attempt.show(&mut io::stderr()))?;
    show(&answer, &log, launch.caller.is_some(), out)?;
    if args.record {
        let (spec, caller, confirmed) = (&loaded.spec, launch.caller.as_deref(), decisions.try_iter().last());
        let tool = &spec.tools[find_tool(spec, Some(name))?];
        let recording =
            Recording { spec, tool, arguments: &arguments, caller, confirmed, attempts: &attempts, answer: &answer };
        let path = recording.save(loaded.folder())?;
        anstream::eprintln!("Saved {}. It holds real data: read it before you commit it.", path.display());
    }
    Ok(Status::findings_if(answer.is_error()))
}

fn show(answer: &Answer, log: &str, has_caller: bool, out: &mut dyn Write) -> io::Result<()> {
    if !answer.is_error() {
        answer.summary().iter().for_each(|summary| anstream::eprintln!("{}", printable(summary)));
        return writeln!(out, "{:#}", answer.result());
    }
    // The log has the cause, which the caller is not told.
    anstream::eprint!("{}", printable(log));
    if answer.error()["code"] == "unauthenticated" && !has_caller {
        anstream::eprintln!(r#"Name a caller, as in --caller '{{"sub": "me", "scope": "..."}}'"#);
    }
    writeln!(out, "{:#}", json!({ "error": answer.error() }))
}

/// The first word is the spec if a tool's name follows it, or if it can only be a path.
fn split_off_spec(words: &[String]) -> (PathBuf, &[String]) {
    let is_spec = |word: &str| word.contains(['/', '\\']) || spec_file(&Disk, Path::new(word)).is_file();
    match words {
        [first, second, ..] if !second.contains('=') && !first.contains('=') => (first.into(), &words[1..]),
        [first, ..] if is_spec(first) && !first.contains('=') => (first.into(), &words[1..]),
        _ => (".".into(), words),
    }
}

fn find_tool(spec: &Spec, name: Option<&String>) -> Result<usize> {
    const SHOWN: usize = 40;
    let names = || spec.tools.iter().map(|tool| tool.name.as_str());
    let more = if spec.tools.len() > SHOWN { ", ..." } else { "" };
    let choices = || format!("the tools are {}{more}", names().take(SHOWN).collect::<Vec<_>>().join(", "));
    let name = name.with_context(|| format!("name a tool; {}", choices()))?;
    names().position(|known| known == name).with_context(|| {
        let hint = nearest(name, names()).map_or_else(choices, |near| format!("did you mean `{near}`?"));
        format!("the spec has no tool `{name}`; {hint}")
    })
}

/// An unknown name or an unfit value goes to the server as it is, which says what is allowed.
fn arguments(words: &[String], input: &Record) -> Result<Map<String, Value>> {
    let mut arguments = Map::new();
    for word in words {
        let (name, text) = word.split_once('=').with_context(|| format!("write `{word}` as name=value"))?;
        let (name, is_json) = name.strip_suffix(':').map_or((name, false), |name| (name, true));
        let ty = input.field(name).map_or(&Type::String, |field| field.declared.ty.present());
        let value = match ty {
            _ if is_json => serde_json::from_str(text).with_context(|| format!("the value of `{name}` is not JSON"))?,
            Type::List(item) if !serde_json::from_str::<Value>(text).is_ok_and(|value| value.is_array()) => {
                if let Value::Array(items) = arguments.entry(name).or_insert(json!([])) {
                    items.push(typed(text, item.present()));
                    continue;
                }
                Value::Null
            }
            _ => typed(text, ty),
        };
        if arguments.insert(name.to_owned(), value).is_some() {
            bail!("`{name}` is given twice");
        }
    }
    Ok(arguments)
}

fn typed(text: &str, ty: &Type) -> Value {
    match ty {
        Type::String | Type::Decimal | Type::Date | Type::DateTime | Type::Enum(_) => text.into(),
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    }
}

/// With nothing to read, the answer is no.
fn ask(question: &str, yes: bool) -> bool {
    anstream::eprint!("{} [y/N] {}", printable(question), if yes { "y\n" } else { "" });
    let mut answer = String::new();
    yes || io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}
