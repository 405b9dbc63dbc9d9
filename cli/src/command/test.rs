use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anstyle::AnsiColor;
use anyhow::{Context, ensure};
use facade_spec::ir::Spec;
use facade_spec::scenario::{self, Coverage, Suite};
use facade_spec::{Code, Disk, Sources};
use serde_json::json;

use crate::compile::{self, Profile};
use crate::git::Commit;
use crate::load::{self, Loaded, SpecPath};
use crate::mock::Wiring;
use crate::play::junit::{self, Case};
use crate::play::{Script, Stage, Taken, faults};
use crate::report::{self, Finding, Format, FormatOption, Level, Report, count, paint};
use crate::{Reported, Result, Status, parallel, watch};

const EXAMPLES: &str = "\
Examples:
  facade test                            Run scenarios.yaml and scenarios/*.yaml
  facade test shop --name 'not found' --watch
  facade test --faults --junit report.xml
  facade test --against origin/main      Do the old scenarios still pass?

Every request goes to the built-in mock, and none to a real system.";

/// Servers mostly wait, for delays and between retries.
const JOBS_FOR_EACH_CORE: usize = 2;
const OPEN_FILES: u64 = 8192;

/// Run a spec's scenarios against its compiled server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecPath,
    /// Only the scenarios whose names have this text, in any case
    #[arg(long, short, visible_alias = "filter", value_name = "TEXT")]
    name: Option<String>,
    /// Replay each scenario with each request failing in each way, and check Facade's promises
    #[arg(long)]
    faults: bool,
    /// Run the scenarios as they were at this commit
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List the tools, outcomes and rules that no passing scenario covers
    #[arg(long)]
    uncovered: bool,
    /// Run again whenever the spec or a scenario changes
    #[arg(long)]
    watch: bool,
    /// Test this binary, made from the spec by build.rs, the macro or `facade build`, and compile nothing
    #[arg(long, value_name = "FILE")]
    server: Option<PathBuf>,
    /// Scenarios at once [default: two for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    report: FormatOption,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<Status> {
    if !args.watch {
        return test(&args, out);
    }
    watch::forever(&load::locate(&Disk, &args.spec.path)?, || match test(&args, out) {
        Err(error) if !error.is::<Reported>() => report::complain(&error),
        _ => {}
    })
}

fn test(args: &Args, out: &mut dyn Write) -> Result<Status> {
    let format = args.report.format;
    let mut loaded = load::valid(&Disk, &args.spec.path, format, out)?;
    let suites = read_suites(args, &mut loaded, out)?;
    let scripts = choose(&suites, args.name.as_deref())?;
    if scripts.is_empty() {
        let missing = "put some in scenarios.yaml beside the spec, or save one with `facade call --record`";
        let commit = args.against.as_ref().with_context(|| format!("there are no scenarios; {missing}"))?;
        Report::new(Vec::new(), format!("The spec had no scenarios at {commit}.")).write(format, out)?;
        return Ok(Status::Fine);
    }
    let (stage, sources) = set_up(args, loaded)?;
    // macOS starts a process with too few for its servers' pipes.
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
    let jobs = args.jobs.map_or(parallel::cores() * JOBS_FOR_EACH_CORE, usize::from);

    let played = parallel::map(&scripts, jobs, |script| play(&stage, *script, format));
    let (mut cases, mut passed) = (Vec::new(), Vec::new());
    for (script, (case, truth)) in scripts.iter().zip(played) {
        cases.push(case);
        passed.extend(truth.map(|truth| (*script, truth)));
    }
    let failed = scripts.len() - passed.len();
    let mut report = Report::new(Vec::new(), format!("{} passed, {failed} failed", count(passed.len(), "scenario")));
    report.data.extend([("passed".to_owned(), json!(passed.len())), ("failed".to_owned(), json!(failed))]);
    if args.faults {
        cases.extend(faults::replay(&stage, &passed, jobs, &mut report));
    }
    let failures: Vec<_> = cases.iter().flat_map(|case| &case.failures).collect();
    report.findings.extend(failures.iter().map(|failure| Finding::of(failure, &sources)));
    add_coverage(&stage.spec, &passed, args.uncovered.then_some(&sources), &mut report);

    if let Some(path) = &args.junit {
        let document = junit::document(&stage.spec.name, &cases, &sources);
        path.parent().map(std::fs::create_dir_all);
        std::fs::write(path, document).with_context(|| format!("cannot write {}", path.display()))?;
    }
    report.write(format, out)?;
    Ok(Status::findings_if(!failures.is_empty()))
}

fn read_suites(args: &Args, loaded: &mut Loaded, out: &mut dyn Write) -> Result<Vec<Suite>> {
    let commit = args.against.as_ref().map(|reference| Commit::open(&loaded.file, reference)).transpose()?;
    let files: &dyn facade_spec::Files = commit.as_ref().map_or(&Disk, |commit| commit);
    let mut diagnostics = Vec::new();
    let suites = scenario::load(files, &loaded.file, &mut loaded.sources, &loaded.spec, &mut diagnostics);
    if let Some(reference) = args.against.as_ref().filter(|_| !suites.is_empty()) {
        anstream::eprintln!("The scenarios, and the lines shown of them, are those of {reference}.");
        // A tool or a field that has gone since then fails its own scenarios, and the others still run.
        diagnostics.retain(|fault| !matches!(fault.code, Code::UnknownName | Code::UnknownField));
    }
    load::refuse_errors(&diagnostics, &loaded.sources, args.report.format, out)?;
    Ok(suites)
}

fn choose<'a>(suites: &'a [Suite], name: Option<&str>) -> Result<Vec<Script<'a>>> {
    let all = suites.iter().flat_map(|suite| suite.scenarios().iter().map(move |scenario| Script { suite, scenario }));
    let Some(name) = name else { return Ok(all.collect()) };
    let chosen: Vec<_> = all.filter(|it| it.scenario.name.to_lowercase().contains(&name.to_lowercase())).collect();
    ensure!(!chosen.is_empty(), "no scenario has `{name}` in its name");
    Ok(chosen)
}

fn set_up(args: &Args, loaded: Loaded) -> Result<(Stage, Sources)> {
    let Loaded { mut spec, file, sources, .. } = loaded;
    let wiring = Wiring::new(&mut spec);
    let binary = match &args.server {
        Some(binary) => {
            let why = "each upstream's `url` and `token_url` must start with a variable";
            ensure!(!wiring.rewired, "--server could reach a real system: {why}");
            binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?
        }
        None => compile::server(&spec, &file, Profile::Instant)?,
    };
    Ok((Stage { spec: Arc::new(spec), binary, wiring }, sources))
}

/// What a scenario's steps did is kept if it passes.
fn play<'a>(stage: &Stage, script: Script<'a>, format: Format) -> (Case<'a>, Option<Vec<Taken>>) {
    let (began, scenario) = (Instant::now(), &script.scenario.name);
    let played = stage.play(script);
    if format == Format::Text {
        let word = if played.is_ok() { paint(AnsiColor::Green, "ok  ") } else { paint(AnsiColor::Red, "FAIL") };
        anstream::eprintln!("{word} {scenario}");
    }
    let failures = played.as_ref().err().map(|failure| (**failure).clone()).into_iter().collect();
    (Case { scenario, kind: "scenarios", took: began.elapsed(), failures }, played.ok())
}

/// With `sources`, each gap is a finding too.
fn add_coverage(spec: &Spec, passed: &[(Script<'_>, Vec<Taken>)], sources: Option<&Sources>, report: &mut Report) {
    let coverage = Coverage::of(spec, passed.iter().map(|(script, _)| (script.suite, script.scenario)));
    let ([tools, outcomes, rules], gaps) = coverage.summary(spec);
    let [of_tools, of_outcomes, of_rules] = [tools, outcomes, rules].map(|it| format!("{}/{}", it.covered, it.total));
    report.summary += &format!("\ncoverage: {of_tools} tools, {of_outcomes} outcomes, {of_rules} rules");
    report.data.insert("coverage".to_owned(), json!({ "tools": tools, "outcomes": outcomes, "rules": rules }));
    if let Some(sources) = sources {
        let finding = |what| Finding::new(Level::Notice, "uncovered", format!("no scenario covers {what}"));
        report.findings.extend(gaps.into_iter().map(|gap| finding(gap.what).at(sources, gap.span)));
    } else if !gaps.is_empty() {
        report.summary += " (--uncovered lists the rest)";
    }
}
