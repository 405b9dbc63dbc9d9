//! The `.env` file of a project.

use std::path::Path;

use anyhow::{anyhow, bail};
use facade_spec::{Disk, Sources};

use crate::Result;

const LARGEST: usize = 1 << 20;

/// The variables of a folder's `.env` that the environment lacks. An empty one counts as lacking, since that is how
/// an MCP client's settings leave a variable that is not filled in.
pub fn additions(folder: &Path) -> Result<Vec<(String, String)>> {
    let mut variables = read(folder)?;
    variables.retain(|(name, _)| std::env::var_os(name).is_none_or(|value| value.is_empty()));
    Ok(variables)
}

/// Of a name that stands twice, the last counts.
pub fn value(variables: &[(String, String)], wanted: &str) -> Option<String> {
    variables.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value.clone())
}

/// The variables of a folder's `.env`, but for empty ones.
pub fn read(folder: &Path) -> Result<Vec<(String, String)>> {
    let path = folder.join(".env");
    // A Python environment is often a folder of this name.
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let mut sources = Sources::default();
    // No message shows a line of this file: it holds secrets.
    let file = sources.read(&Disk, &path, LARGEST, None);
    let file = file.map_err(|fault| anyhow!("{}: {}", path.display(), fault.message))?;
    // Only `${NAME}` stands for a variable. The library would also expand a password's `$word`, to nothing.
    const DOLLAR: &str = "\u{E000}";
    let text = sources[file].text.replace("\r\n", "\n").replace('$', DOLLAR).replace(&format!("{DOLLAR}{{"), "${");
    let unclear = |line: &str| {
        let number = text[..text.find(line.trim()).unwrap_or(0)].matches('\n').count() + 1;
        let advice = "write NAME=value, with a value that has spaces, quotes or `\\` in single quotes";
        anyhow!("{}:{number}: {advice}", path.display())
    };
    let mut variables = Vec::new();
    for entry in dotenvy::from_read_iter(text.as_bytes()) {
        match entry {
            Ok((_, value)) if value.is_empty() => {}
            Ok((name, value)) => match text.lines().find(|line| has_bare_quoting(line, &name)) {
                Some(line) => return Err(unclear(line)),
                None => variables.push((name, value.replace(DOLLAR, "$"))),
            },
            Err(dotenvy::Error::LineParse(line, _)) => return Err(unclear(&line)),
            Err(error) => bail!("{}: {error}", path.display()),
        }
    }
    Ok(variables)
}

/// A shell drops the quotes of `NAME={"a":1}`, and Docker keeps them, so what the author meant is not known.
fn has_bare_quoting(line: &str, name: &str) -> bool {
    let Some((key, value)) = line.split_once('=') else { return false };
    let value = value.split_whitespace().next().unwrap_or_default();
    key.split_whitespace().last() == Some(name)
        && !key.contains('#')
        && !value.starts_with(['"', '\''])
        && value.contains(['"', '\'', '\\'])
}
