//! Does what a page says, from top to bottom, in a folder of its own.
//!
//! A page asks for it by starting with `<!-- tested from: FOLDER -->`, or `nothing`. A block with a `title` writes that
//! file, or edits it if it is a `diff`. In a `console` block, each `$` line is run and its output compared: `...`
//! stands for any text, and a command that should fail ends with `# exit status 1`.

use std::path::PathBuf;
use std::process::Command;

use facade_tests::{Project, facade, root, run};

use super::{Block, Page, pages};

#[test]
fn every_page_that_shows_commands_at_work_is_true() {
    let pages = pages();
    let start = |page: &Page| Some(page.text.strip_prefix("<!-- tested from: ")?.split_once(" -->")?.0.to_owned());
    let walks: Vec<_> = pages.iter().filter_map(|page| Some((page, start(page)?))).collect();
    assert!(!walks.is_empty());
    std::thread::scope(|threads| {
        for (page, start) in walks {
            threads.spawn(move || walk(page, &start));
        }
    });
}

fn walk(page: &Page, start: &str) {
    let project = if start == "nothing" { Project::empty() } else { Project::copy(start) };
    if project.path().join("facade.yaml").exists() {
        project.commit();
    }
    let mut folder = PathBuf::new();
    for Block { language, title, text } in page.blocks() {
        let file = title.map(|title| folder.join(title).display().to_string());
        match (language, file) {
            ("diff", Some(file)) => project.edit(&file, &side(text, '-'), &side(text, '+')),
            (_, Some(file)) => project.write(&file, format!("{text}\n")),
            ("console", None) => {
                for exchange in format!("\n{text}").split("\n$ ").skip(1) {
                    let (command, wanted) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    match command.strip_prefix("cd ") {
                        Some(inner) => folder.push(inner),
                        None => expect(page, shell(command).current_dir(project.path().join(&folder)), command, wanted),
                    }
                }
            }
            _ => {}
        }
    }
}

/// The text before or after a `diff` block's change.
fn side(diff: &str, sign: char) -> String {
    let lines = diff.lines().filter_map(|line| line.strip_prefix([' ', sign]).or(line.is_empty().then_some("")));
    lines.collect::<Vec<_>>().join("\n")
}

/// `$FACADE` is the repository, for pages that copy a file from it.
fn shell(line: &str) -> Command {
    let (facade, mut shell) = (facade(), Command::new("sh"));
    shell.arg("-c").arg(format!("facade() {{ \"$0\" \"$@\"; }}; exec 2>&1; {line}")).arg(facade.get_program());
    shell.envs(facade.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("FACADE", root());
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
    shell
}

fn expect(page: &Page, shell: &mut Command, command: &str, wanted: &str) {
    let ran = run(shell);
    let status = command.rsplit_once("# exit status ").map_or(0, |(_, status)| status.parse().unwrap());
    assert!(
        ran.status == status && fits(ran.stdout.trim(), wanted.trim()),
        "{}: `{command}` should say\n{wanted}\nbut ended with {} and said\n{}",
        page.path.display(),
        ran.status,
        ran.stdout
    );
}

/// `...` stands for any text; on a line of its own, for no lines too.
fn fits(said: &str, wanted: &str) -> bool {
    let pieces: Vec<_> = wanted.split("...").map(|piece| piece.trim_matches('\n')).collect();
    let [first, middle @ .., last] = &pieces[..] else { return said == wanted };
    let rest = said
        .strip_prefix(first)
        .and_then(|rest| middle.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
    rest.is_some_and(|rest| rest.ends_with(last))
}
