use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use facade_spec::document::{Caching, Document};
use facade_spec::draft::{self, Start};
use facade_spec::files::{Overlay, beside};
use facade_spec::{Checked, Disk, Sources};

use super::add::{refuse, save};
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  facade new shop                           With a made-up tool to start from
  facade new shop --openapi erp.yaml        With a first tool from the API's own document
  facade new shop --rust --git URL          As a crate of your own, compiled by build.rs

It needs no compiler.";

const SCHEMA: &str = "facade.schema.json";

const MAIN: &str = r#"include!(concat!(env!("OUT_DIR"), "/facade.rs"));

#[global_allocator]
static ALLOCATOR: facade_runtime::Allocator = facade_runtime::Allocator;

fn main() -> std::process::ExitCode {
    facade_runtime::main(&SPEC)
}
"#;

/// Start a project: a spec with one tool, and its scenarios
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The project's folder, which also names it
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// The API's document: Swagger 2.0 or OpenAPI 3. If it is one file, it is copied into the project
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
    /// Also write a crate that compiles the spec in its build.rs
    #[arg(long)]
    rust: bool,
    /// The repository of Facade that the crate depends on [default: the source that this was built from]
    #[arg(long, value_name = "URL", requires = "rust")]
    git: Option<String>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    let spec = beside(&args.folder.join("_"), "facade.yaml");
    let folder = whole(&args.folder)?;
    let name = folder.file_name().context("the folder has no name")?.to_string_lossy();
    let (disk, mut files) = (Caching::new(Disk), Vec::new());
    let mut document = None;
    if let Some(given) = &args.openapi {
        let mut sources = Sources::default();
        let opened = match Document::open(&disk, &mut sources, given, None) {
            Ok(opened) => opened,
            Err(fault) => return refuse(&Checked { sources, diagnostics: vec![fault], ..Checked::default() }, out),
        };
        let mut path = relative(&folder, &whole(given)?);
        if (path.is_absolute() || path.starts_with("..")) && opened.is_one_file() {
            path = Path::new("openapi").with_extension(given.extension().unwrap_or_default());
            files.push((beside(&spec, &path), std::fs::read(given)?));
        }
        document = Some(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    }
    let start = Start { spec: &spec, name: &name, document: document.as_deref(), schema: SCHEMA };
    let drafted = match draft::project(&Overlay { over: &files, under: &disk }, start) {
        Ok(drafted) => drafted,
        Err(checked) => return refuse(&checked, out),
    };
    files.extend(drafted.files);
    let mut texts = vec![(SCHEMA, format!("{:#}\n", facade_spec::ast::json_schema()))];
    if args.rust {
        texts.push(("Cargo.toml", manifest(&drafted.checked.spec.name, args.git.as_deref())?));
        texts.push(("build.rs", "fn main() {\n    facade_codegen::build(\"facade.yaml\");\n}\n".into()));
        texts.push(("src/main.rs", MAIN.into()));
    }
    files.extend(texts.into_iter().map(|(name, text)| (beside(&spec, name), text.into_bytes())));
    for path in files.iter().map(|(path, _)| path).chain([&beside(&spec, "facade.yml")]) {
        ensure!(!path.exists(), "{} is there already; `facade add` drafts a tool into a spec", path.display());
    }
    let (env, ignore) = (beside(&spec, ".env"), beside(&spec, ".gitignore"));
    if !env.exists() {
        let blanks: String = drafted.checked.spec.env.iter().map(|variable| format!("{}=\n", variable.name)).collect();
        files.push((env, format!("# The facade command reads this file. Git ignores it.\n{blanks}").into_bytes()));
    }
    let patterns: &[_] = if args.rust { &[".env", "/target"] } else { &[".env"] };
    files.push((ignore.clone(), with_lines(&ignore, patterns)?));
    save(&files)?;

    let with_tool = if drafted.tool.is_empty() { String::new() } else { format!(", with the tool {}", drafted.tool) };
    let shown = args.folder.to_string_lossy();
    let shown = if shown.contains(' ') { format!("\"{shown}\"") } else { shown.into_owned() };
    writeln!(out, "Wrote {}{with_tool}. Next:", spec.display())?;
    writeln!(out, "  facade test {shown}\n  facade add {shown} 'GET /path/{{id}}'")?;
    Ok(Status::Fine)
}

/// What a file holds, if it exists, and then those of `lines` that it lacks.
fn with_lines(file: &Path, lines: &[&str]) -> Result<Vec<u8>> {
    let mut content = if file.exists() { std::fs::read(file)? } else { Vec::new() };
    let old = String::from_utf8_lossy(&content).into_owned();
    if !old.is_empty() && !old.ends_with('\n') {
        content.push(b'\n');
    }
    for line in lines.iter().filter(|line| old.lines().all(|had| had != **line)) {
        writeln!(content, "{line}")?;
    }
    Ok(content)
}

/// An absolute path without `..`.
fn whole(path: &Path) -> Result<PathBuf> {
    Ok(beside(Path::new(""), std::path::absolute(path)?))
}

/// The way from a folder to a file. It stays absolute if they are on different drives.
fn relative(folder: &Path, file: &Path) -> PathBuf {
    let common = folder.ancestors().enumerate().find_map(|(up, shared)| Some((up, file.strip_prefix(shared).ok()?)));
    common.map_or(file.to_owned(), |(up, rest)| std::iter::repeat_n(Path::new(".."), up).chain([rest]).collect())
}

fn manifest(name: &str, git: Option<&str>) -> Result<String> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let source = |folder: &str| -> Result<String> {
        let version = env!("CARGO_PKG_VERSION");
        if let Some(url) = git {
            return Ok(format!("{{ git = {}, version = \"={version}\" }}", quoted(url)));
        }
        let path = beside(Path::new(env!("CARGO_MANIFEST_DIR")), folder);
        ensure!(
            path.join("Cargo.toml").exists(),
            "the source that this was built from is gone: name Facade's repository with --git URL"
        );
        Ok(format!("{{ path = {}, version = \"={version}\" }}", quoted(&path.to_string_lossy())))
    };
    Ok(format!(
        "[package]\nname = \"{name}-server\"\nversion = \"0.1.0\"\nedition = \"2024\"\npublish = false\n\n\
         [dependencies]\nfacade-runtime = {}\n\n[build-dependencies]\nfacade-codegen = {}\n\n[workspace]\n",
        source("runtime")?,
        source("codegen")?,
    ))
}
