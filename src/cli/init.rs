//! `cudacheck init`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::args::Scope;
use super::terminal;
use super::workspace::Workspace;
use crate::discover::Discovered;
use crate::output::text::inert;
use crate::report::WrapperReport;
use crate::{api, config, paths};

const MOST_UNKNOWN_WRAPPERS: usize = 8;

pub fn run() -> Result<()> {
    let scope = Scope { no_config: true, ..Scope::default() };
    let mut workspace = Workspace::open(&[], &scope)?;
    let root = workspace.root().to_owned();
    let path = root.join(config::FILE_NAME);
    let shown = workspace.shown(&path);
    ensure!(path.symlink_metadata().is_err(), "{shown} exists already");

    workspace.paths = vec![root.clone()];
    let Discovered { mut files, mut failures, .. } = workspace.files();
    let vendored = vendored_directories(&root, &files);
    files.retain(|file| !vendored.iter().any(|directory| file.starts_with(directory)));
    let (wrappers, more_failures) = workspace.in_pool(|| Ok(workspace.project().wrappers(&files)))?;
    failures.extend(more_failures);
    failures.iter().for_each(|failure| terminal::warning(&workspace.describe(failure)));

    let excluded = vendored.iter().map(|directory| format!("/{}", globset::escape(&paths::portable(&root, directory))));
    let text = settings(excluded.collect(), &wrappers);
    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("{shown}: cannot be written"))?;
    terminal::inform(&format!("Wrote {shown}. Next, run `cudacheck lint`."));
    Ok(())
}

/// The outermost directories with sources that hold other people's code.
fn vendored_directories(root: &Path, files: &[PathBuf]) -> BTreeSet<PathBuf> {
    let directories: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let outermost = |directory: &Path| {
        directory
            .ancestors()
            .take_while(|&ancestor| ancestor != root)
            .filter(|it| paths::is_vendored(it))
            .last()
            .map(Path::to_owned)
    };
    directories.into_iter().filter_map(outermost).collect()
}

fn settings(excluded: Vec<String>, wrappers: &[WrapperReport]) -> String {
    let mut text = format!(
        "# Settings for cudacheck. Paths are relative to this file.\n\n\
         # Files and directories to skip, besides those in .gitignore.\n\
         exclude = {}\n\n\
         # Rules to turn off. `cudacheck rules` lists them.\n\
         ignore = []\n",
        toml::Value::from(excluded)
    );
    text += &proposed_fixes(wrappers);
    let unknown = wrappers.iter().filter(|wrapper| wrapper.origin == "unknown");
    let unknown: BTreeSet<&str> = unknown.map(|wrapper| wrapper.name.as_str()).collect();
    if !unknown.is_empty() {
        text += "\n# The definitions of these were not found, so they are assumed to check their status.\n";
        text += "# Add their header's directory to include-dirs, or say here what they do.\n";
    }
    for name in unknown.into_iter().take(MOST_UNKNOWN_WRAPPERS) {
        let table = if name.contains(char::is_lowercase) { "functions" } else { "macros" };
        text += &format!("\n# [{table}.{}]\n# on-failure = \"abort\"  # or throw, return, continue\n", inert(name));
    }
    text
}

/// For each family, the check and the warn-only macro that most files use.
fn proposed_fixes(wrappers: &[WrapperReport]) -> String {
    let mut text = String::new();
    for family in api::get().families() {
        let most_used = |key: &str| {
            let fitting = wrappers.iter().filter(|it| it.family == Some(family.name) && it.fix_key == Some(key));
            let best = fitting.max_by_key(|it| (it.files, std::cmp::Reverse(&it.name)))?;
            let value = if key == "launch-check" { format!("{}()", best.name) } else { best.name.clone() };
            Some(format!("# {key} = {}\n", inert(&toml::Value::from(value).to_string())))
        };
        let lines: String = ["check-macro", "warn-macro", "launch-check"].into_iter().filter_map(most_used).collect();
        if !lines.is_empty() {
            text += &format!("\n# [fix.{}]\n{lines}", family.name);
        }
    }
    if text.is_empty() {
        return text;
    }
    format!(
        "\n# The project's own macros. Once a check is named here, `--fix` puts it around discarded calls.\n{}",
        &text[1..]
    )
}
