//! Asks git which lines changed since a commit.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::Report;
use crate::{report::suppress, vfs};

/// The user's own git settings must not change what is parsed. Other markers keep content apart from headers.
const DIFF: &str = "diff --unified=0 --inter-hunk-context=0 --text --find-renames --no-color --no-ext-diff \
    --no-textconv --ignore-submodules --dst-prefix=b/ --output-indicator-new=> --output-indicator-old=<";
const ALL_LINES: Range<usize> = 1..usize::MAX;

/// By path without links.
pub struct Changes {
    /// Sorted ranges of lines.
    edited: FxHashMap<PathBuf, Vec<Range<usize>>>,
    /// Files, and repositories inside this one.
    untracked: FxHashSet<PathBuf>,
}

impl Changes {
    /// From the commit that `reference` and `HEAD` share to the working tree. `files` are the ones of interest.
    pub fn since(reference: &str, root: &Path, files: &[PathBuf]) -> Result<Self> {
        let top = path_from(git(root, ["rev-parse", "--show-toplevel"])?.trim_ascii_end());
        let commit = git(&top, ["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")])
            .map_err(|_| anyhow!("git knows no commit `{reference}`; a shallow clone has to fetch it first"))?;
        let commit = String::from_utf8(commit)?;
        let base = match git(&top, ["merge-base", commit.trim(), "HEAD"]) {
            Ok(shared) => String::from_utf8(shared)?,
            Err(_) => commit,
        };
        let real_top = top.canonicalize()?;

        let mut arguments: Vec<OsString> = DIFF.split(' ').chain([base.trim(), "--"]).map(Into::into).collect();
        arguments.extend(vfs::EXTENSIONS.map(|extension| format!(":(icase)*.{extension}").into()));
        let other_files = files.iter().filter(|file| !vfs::is_source(file));
        arguments.extend(other_files.filter_map(|file| {
            let mut pathspec = OsString::from(":(literal)");
            pathspec.push(file.canonicalize().ok()?.strip_prefix(&real_top).ok()?);
            Some(pathspec)
        }));
        let edited = edited_lines(&git(&top, arguments)?, &real_top)?;

        let others = git(&top, ["ls-files", "--others", "--exclude-standard", "-z"])?;
        let names = others.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(Self { edited, untracked: names.map(|name| real_top.join(path_from(name))).collect() })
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

fn git(directory: &Path, arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.current_dir(directory).args(arguments).env_remove("GIT_DIFF_OPTS").stdin(Stdio::null());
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
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).replace('/', std::path::MAIN_SEPARATOR_STR).into()
}
