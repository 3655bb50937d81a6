//! Splits the input among the settings files that apply to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashMap;

use super::input::Input;
use crate::cli::args::Lint;
use crate::cli::terminal;
use crate::cli::workspace::Workspace;
use crate::config::{self, Config, FILE_NAME};
use crate::discover::Discovered;
use crate::report::baseline::Baseline;

const MOST_NOTICES: usize = 5;

/// Files that share their settings, and are analysed as one project.
pub struct Part<'a> {
    pub workspace: Workspace<'a>,
    pub input: Input,
    /// The one that nested settings name. The outermost baseline is the gate's, and applies to every part.
    pub nested_baseline: Option<Baseline>,
}

impl<'a> Part<'a> {
    fn new(arguments: &Lint, mut workspace: Workspace<'a>, input: Input) -> Result<Self> {
        let rules = |patterns: &[String]| -> Result<BTreeSet<_>> {
            let each: Result<Vec<_>> = patterns.iter().map(|pattern| config::rules_matching(pattern.trim())).collect();
            Ok(each?.into_iter().flatten().collect())
        };
        if !arguments.select.is_empty() {
            workspace.config.select(&rules(&arguments.select).context("--select")?);
        }
        workspace.config.settings.disabled_rules.extend(rules(&arguments.ignore).context("--ignore")?);
        workspace.config.fail_on = arguments.fail_on.unwrap_or(workspace.config.fail_on);
        workspace.config.min_priority = arguments.min_priority.or(workspace.config.min_priority);
        Ok(Self { workspace, input, nested_baseline: None })
    }

    /// Whether the run covers all that its settings apply to.
    pub fn is_whole(&self) -> bool {
        !self.input.is_narrowed() && self.workspace.paths.iter().any(|path| self.workspace.root().starts_with(path))
    }

    fn nested(arguments: &Lint, workspace: Workspace<'a>, mut input: Input) -> Result<Self> {
        let is_named = |file: &Path| !arguments.scope.force_exclude && workspace.paths.iter().any(|path| path == file);
        input.retain(|file| is_named(file) || !workspace.config.excludes.cover(file));
        let path = workspace.config.baseline.as_ref().filter(|_| !arguments.no_baseline);
        let nested_baseline = path.map(|path| read_baseline(&workspace, path)).transpose()?;
        Ok(Self { nested_baseline, ..Self::new(arguments, workspace, input)? })
    }
}

/// The outermost part comes first, even if it has no file.
pub fn split<'a>(arguments: &Lint, outer: Workspace<'a>, stdin_path: Option<&PathBuf>) -> Result<Vec<Part<'a>>> {
    let mut input = match stdin_path {
        Some(_) => Input::none(),
        None => Input::files(&outer),
    };
    let reads_settings = arguments.scope.config.is_none() && !arguments.scope.no_config;
    let mut nested = match outer.config.nested_settings {
        None | Some(true) if reads_settings => {
            by_nested_root(outer.root(), if stdin_path.is_some() { &outer.paths } else { input.paths() })
        }
        _ => BTreeMap::new(),
    };
    if outer.config.nested_settings.is_none() {
        tell_of_unused(&outer, std::mem::take(&mut nested).into_keys().collect());
    }

    let stdin = |workspace: &Workspace, path| Input::stdin(workspace, path, arguments.scope.force_exclude);
    let mut parts = Vec::new();
    for (root, files) in nested {
        let workspace = outer.nested(&root)?;
        input.retain(|file| !file.starts_with(&root));
        let own = match stdin_path {
            Some(path) => stdin(&workspace, path)?,
            None => Input::Files(Discovered { files, ..Discovered::default() }),
        };
        parts.push(Part::nested(arguments, workspace, own)?);
    }
    if let Some(path) = stdin_path.filter(|_| parts.is_empty()) {
        input = stdin(&outer, path)?;
    }
    parts.insert(0, Part::new(arguments, outer, input)?);
    Ok(parts)
}

/// The settings that apply to `file`. A nested part comes after those around it.
pub fn config_of<'a>(parts: &'a [Part], file: &Path) -> &'a Config {
    &parts.iter().rfind(|part| file.starts_with(part.workspace.root())).unwrap_or(&parts[0]).workspace.config
}

/// The files whose nearest settings are below `root`, by the directory of those.
fn by_nested_root(root: &Path, files: &[PathBuf]) -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let mut has_settings = FxHashMap::<&Path, bool>::default();
    let mut groups = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for file in files.iter().filter(|file| file.starts_with(root)) {
        let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != root);
        let nearest = directories.find(|it| *has_settings.entry(it).or_insert_with(|| it.join(FILE_NAME).exists()));
        if let Some(directory) = nearest {
            groups.entry(directory.to_owned()).or_default().push(file.clone());
        }
    }
    groups
}

fn tell_of_unused(outer: &Workspace, directories: Vec<PathBuf>) {
    if directories.is_empty() {
        return;
    }
    let named = directories.iter().take(MOST_NOTICES).map(|directory| outer.shown(&directory.join(FILE_NAME)));
    let mut names = named.collect::<Vec<_>>().join(", ");
    if directories.len() > MOST_NOTICES {
        names += &format!(" and {} more", directories.len() - MOST_NOTICES);
    }
    let settings = outer.shown(&outer.root().join(FILE_NAME));
    terminal::inform(&format!(
        "note: not read: {names}. In {settings}, `nested-settings = true` applies such files, and `false` ends this note."
    ));
}

pub fn read_baseline(workspace: &Workspace, path: &Path) -> Result<Baseline> {
    let hint = if path.exists() { "" } else { ". `--write-baseline` writes one" };
    Baseline::read(path).map_err(|error| anyhow!("{}: {error}{hint}", workspace.shown(path)))
}
