//! Asks git which lines changed since a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::Report;
use crate::{paths, report::suppress, vfs};

/// The user's own git settings must not change what is parsed. Other markers keep content apart from headers.
const DIFF: &str = "diff --unified=0 --inter-hunk-context=0 --text --find-renames --no-color --no-ext-diff \
    --no-textconv --ignore-submodules --dst-prefix=b/ --output-indicator-new=> --output-indicator-old=<";
const ALL_LINES: Range<usize> = 1..usize::MAX;

/// `git --literal-pathspecs commit`, which Magit uses, hands such a variable to hooks.
const PATHSPEC_VARIABLES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];
/// A hook gets these too. They are wrong in any other directory than its own.
const REPOSITORY_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// By path without links.
#[derive(Default)]
pub struct Changes {
    /// Sorted ranges of lines.
    edited: FxHashMap<PathBuf, Vec<Range<usize>>>,
    /// Files, and repositories inside this one.
    untracked: FxHashSet<PathBuf>,
    /// Why more may count as changed than did.
    pub warnings: Vec<String>,
}

impl Changes {
    /// From the commit that `reference` and `HEAD` share to the working tree. `files` are the ones of interest.
    pub fn since(reference: &str, root: &Path, files: &[PathBuf]) -> Result<Self> {
        let top = path_from(git(root, ["rev-parse", "--show-toplevel"])?.trim_ascii_end()).canonicalize()?;
        let commit = resolve(&top, &format!("{reference}^{{commit}}"))
            .ok_or_else(|| anyhow!("git knows no commit `{reference}`; a shallow clone has to fetch it first"))?;
        let mut changes = Self::default();
        let base = match git(&top, ["merge-base", &commit, "HEAD"]) {
            Ok(shared) => String::from_utf8(shared)?.trim().to_owned(),
            Err(_) => {
                let is_shallow = git(&top, ["rev-parse", "--is-shallow-repository"])?.starts_with(b"true");
                let cure = if is_shallow { " in this shallow clone, which `git fetch --unshallow` mends" } else { "" };
                changes.warnings.push(format!(
                    "`{reference}` and HEAD have no merge base{cure}. Every line that differs from `{reference}` counts as changed"
                ));
                commit
            }
        };
        let files: Vec<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
        changes.add_repository(&top, &base, &files)?;
        Ok(changes)
    }

    fn add_repository(&mut self, top: &Path, base: &str, files: &[PathBuf]) -> Result<()> {
        let (mut own_files, mut inner) = (Vec::new(), BTreeMap::<&Path, Vec<PathBuf>>::new());
        let mut is_repository = FxHashMap::<&Path, bool>::default();
        for file in files.iter().filter(|file| file.starts_with(top)) {
            let directories = file.ancestors().skip(1).take_while(|directory| *directory != top);
            match directories.filter(|it| *is_repository.entry(it).or_insert_with(|| it.join(".git").exists())).last() {
                Some(repository) => inner.entry(repository).or_default().push(file.clone()),
                None => own_files.push(file.strip_prefix(top)?),
            }
        }
        let mut arguments: Vec<OsString> = DIFF.split(' ').chain([base, "--"]).map(Into::into).collect();
        arguments.extend(pathspecs(&own_files));
        self.edited.extend(edited_lines(&git(top, arguments)?, top)?);

        let others = git(top, ["ls-files", "--others", "--exclude-standard", "-z"])?;
        let names = others.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        self.untracked.extend(names.map(|name| top.join(path_from(name))));
        inner.into_iter().try_for_each(|(submodule, files)| self.add_submodule(top, base, submodule, &files))
    }

    /// Its changes count from the commit that `base` recorded for it.
    fn add_submodule(&mut self, top: &Path, base: &str, submodule: &Path, files: &[PathBuf]) -> Result<()> {
        let name = paths::portable(top, submodule);
        let recorded = resolve(top, &format!("{base}:{name}"));
        match recorded.as_ref().and_then(|commit| resolve(submodule, &format!("{commit}^{{commit}}"))) {
            Some(commit) => return self.add_repository(submodule, &commit, files),
            None if recorded.is_some() => self
                .warnings
                .push(format!("the submodule {name} lacks its earlier commit, so all of it counts as changed")),
            None => {}
        }
        self.untracked.insert(submodule.to_owned());
        Ok(())
    }

    pub fn touch(&self, file: &Path) -> bool {
        !self.lines(file).is_empty()
    }

    /// Keeps the findings whose statement has a changed line.
    pub fn filter(&self, report: &mut Report) {
        for file in &mut report.files {
            let (source, changed) = (&file.source, self.lines(&file.source.path));
            file.findings.retain(|finding| {
                let lines = suppress::statement_lines(source, finding);
                let candidate = changed.partition_point(|range| range.end <= *lines.start());
                changed.get(candidate).is_some_and(|range| range.start <= *lines.end())
            });
        }
    }

    fn lines(&self, file: &Path) -> &[Range<usize>] {
        match file.canonicalize() {
            Ok(real) if !real.ancestors().any(|path| self.untracked.contains(path)) => {
                self.edited.get(&real).map_or(&[], Vec::as_slice)
            }
            _ => std::slice::from_ref(&ALL_LINES),
        }
    }
}

/// They match `files`, and the names that those are likely to have had before a rename.
fn pathspecs(files: &[&Path]) -> BTreeSet<OsString> {
    let by_extension = |extension: &str| OsString::from(format!(":(icase)*.{extension}"));
    let is_plain = |extension: &&str| extension.chars().all(|it| it.is_ascii_alphanumeric() || it == '+');
    let of_file = |file: &&Path| match file.extension().and_then(OsStr::to_str).filter(is_plain) {
        Some(extension) => by_extension(extension),
        None => [":(literal)".as_ref(), file.as_os_str()].join(OsStr::new("")),
    };
    vfs::extensions().map(by_extension).chain(files.iter().map(of_file)).collect()
}

fn resolve(repository: &Path, revision: &str) -> Option<String> {
    let id = git(repository, ["rev-parse", "--verify", "--end-of-options", revision]).ok()?;
    Some(String::from_utf8_lossy(&id).trim().to_owned())
}

fn git(directory: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.current_dir(directory).args(arguments).env_remove("GIT_DIFF_OPTS").stdin(Stdio::null());
    let can_find_repository = paths::git_root(directory).is_some();
    for name in PATHSPEC_VARIABLES.iter().chain(REPOSITORY_VARIABLES.iter().filter(|_| can_find_repository)) {
        command.env_remove(name);
    }
    let output = command.output().context("cannot run git")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

fn edited_lines(diff: &[u8], top: &Path) -> Result<FxHashMap<PathBuf, Vec<Range<usize>>>> {
    let mut files: Vec<(PathBuf, Vec<Range<usize>>)> = Vec::new();
    for line in diff.split(|&byte| byte == b'\n') {
        if let Some(name) = line.strip_prefix(b"+++ ") {
            let name = name.strip_suffix(b"\t").unwrap_or(name);
            let (name, _) = gix_quote::ansi_c::undo(name.into()).map_err(|error| anyhow!("git's diff: {error}"))?;
            files.push((top.join(path_from(name.strip_prefix(b"b/").unwrap_or(&name))), Vec::new()));
        } else if let (Some(header), Some((_, ranges))) = (line.strip_prefix(b"@@ "), files.last_mut()) {
            ranges.extend(added_lines(&String::from_utf8_lossy(header)));
        }
    }
    Ok(files.into_iter().collect())
}

/// `header` is like `-3,0 +4,2 @@`.
fn added_lines(header: &str) -> Option<Range<usize>> {
    let added = header.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = added.split_once(',').unwrap_or((added, "1"));
    let (first, count): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
    (count > 0).then_some(first..first + count)
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).replace('/', std::path::MAIN_SEPARATOR_STR).into()
}
