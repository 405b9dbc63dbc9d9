use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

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
use crate::report::printable;
use crate::trace::Trace;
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
const READ_TRACE_EVERY: Duration = Duration::from_millis(50);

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
    let arguments = Value::from(arguments);

    loaded.spec = compile::around_tool(loaded.spec, index);
    let launch = Launch::new(&mut loaded, &args.launch)?;
    let mut server = launch.command();
    server.env_remove("FACADE_HTTP").env("FACADE_LOG_FORMAT", "text").env("FACADE_NO_AUDIT", "true");
    let mut trace = Trace::new(args.trace)?;
    server.envs((args.trace || args.record).then(|| ("FACADE_TRACE", trace.path())));
    let (answer, confirmed) = converse(server, name, &arguments, args.yes, &mut trace)?;

    show(&answer, launch.caller.is_some(), out)?;
    if args.record {
        let (spec, caller, attempts) = (&loaded.spec, launch.caller.as_deref(), &trace.attempts);
        let tool = &spec.tools[find_tool(spec, Some(name))?];
        let recording = Recording { spec, tool, arguments: &arguments, caller, confirmed, attempts, answer: &answer };
        let path = recording.save(loaded.folder())?;
        anstream::eprintln!("Saved {}. It holds real data: read it before you commit it.", path.display());
    }
    Ok(Status::findings_if(answer.is_error()))
}

/// What the server does during a call. One thread shows all of it, so that it comes in order.
enum Event {
    Asks(String, mpsc::Sender<bool>),
    Tells(String),
    Answers(Result<Answer>),
}

/// Makes the call. Gives its answer, and the person's last one if they were asked.
fn converse(
    server: Command,
    tool: &str,
    arguments: &Value,
    yes: bool,
    trace: &mut Trace,
) -> Result<(Answer, Option<bool>)> {
    let (answers, events) = mpsc::channel();
    let (asks, tells) = (answers.clone(), answers.clone());
    let hooks = Hooks {
        ask: Some(Box::new(move |question| {
            let (decide, decision) = mpsc::channel();
            asks.send(Event::Asks(question.to_owned(), decide)).is_ok() && decision.recv() == Ok(true)
        })),
        progress: Some(Box::new(move |message| drop(tells.send(Event::Tells(message.to_owned()))))),
    };
    let client = Arc::new(Client::start_with(server, hooks)?);
    let (caller, tool, arguments) = (client.clone(), tool.to_owned(), arguments.clone());
    thread::spawn(move || drop(answers.send(Event::Answers(caller.call(&tool, arguments)))));

    let mut confirmed = None;
    let answer = loop {
        let event = events.recv_timeout(READ_TRACE_EVERY);
        trace.catch_up()?;
        match event {
            Ok(Event::Asks(question, decide)) => decide.send(*confirmed.insert(ask(&question, yes)))?,
            Ok(Event::Tells(message)) => anstream::eprintln!("{}", printable(&message)),
            Ok(Event::Answers(answer)) => break answer?,
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => bail!("the server ended"),
        }
    };
    let log = client.close();
    trace.catch_up()?;
    // The log has the cause of an error or a partial answer, which the caller is not told.
    anstream::eprint!("{}", printable(&log));
    Ok((answer, confirmed))
}

fn show(answer: &Answer, has_caller: bool, out: &mut dyn Write) -> io::Result<()> {
    if !answer.is_error() {
        answer.summary().iter().for_each(|summary| anstream::eprintln!("{}", printable(summary)));
        return writeln!(out, "{:#}", answer.result());
    }
    if answer.error()["code"] == "unauthenticated" && !has_caller {
        anstream::eprintln!(r#"Name a caller, as in --caller '{{"sub": "me", "scope": "..."}}'"#);
    }
    writeln!(out, "{:#}", json!({ "error": answer.error() }))
}

/// The spec may be left out, so the first word is either a spec or a tool.
fn split_off_spec(words: &[String]) -> (PathBuf, &[String]) {
    let has_spec = |word: &str| spec_file(&Disk, Path::new(word)).is_file();
    let is_path = |word: &str| word.contains(['/', '\\']) || word.ends_with(".yaml") || word.ends_with(".yml");
    let is_spec = match words {
        [first, ..] if first.contains('=') => false,
        [first, second, ..] if !second.contains('=') => is_path(first) || has_spec(first) || !has_spec("."),
        [first] => is_path(first) || has_spec(first),
        // A tool may have the name of a folder.
        [first, ..] => is_path(first) || has_spec(first) && !has_spec("."),
        [] => false,
    };
    if is_spec { (words[0].as_str().into(), &words[1..]) } else { (".".into(), words) }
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
        let (name, text) = word.split_once('=').with_context(|| {
            let names: Vec<_> = input.fields.iter().map(|field| field.name.as_str()).collect();
            format!("write `{word}` as name=value; the tool's inputs are [{}]", names.join(", "))
        })?;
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
    anstream::eprint!("{} [y/N] ", printable(question));
    if yes {
        anstream::eprintln!("y");
        return true;
    }
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer).unwrap_or(0) == 0 {
        anstream::eprintln!("\nNo answer came; --yes accepts without asking.");
    } else if !io::stdin().is_terminal() {
        anstream::eprintln!("{}", printable(answer.trim()));
    }
    ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}
