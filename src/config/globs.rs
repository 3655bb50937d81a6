//! Path patterns, which read like those of `.gitignore`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use globset::{Glob, GlobBuilder, GlobSet};

/// Sets of patterns, each with the directory that it is relative to.
#[derive(Clone, Debug, Default)]
pub struct Excludes(Vec<(PathBuf, GlobSet)>);

impl Excludes {
    pub fn add(&mut self, base: &Path, globs: Vec<Glob>) -> Result<()> {
        if !globs.is_empty() {
            self.0.push((base.to_owned(), GlobSet::new(globs)?));
        }
        Ok(())
    }

    pub fn patterns(&self) -> Vec<(PathBuf, GlobSet)> {
        self.0.clone()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern matches `path` itself.
    pub fn match_exactly(&self, path: &Path) -> bool {
        self.0.iter().any(|(base, globs)| globs.is_match(path.strip_prefix(base).unwrap_or(path)))
    }

    /// Whether a pattern matches `path` or a directory above it.
    pub fn cover(&self, path: &Path) -> bool {
        self.0.iter().any(|(base, globs)| {
            let relative = path.strip_prefix(base).unwrap_or(path);
            relative.ancestors().any(|part| !part.as_os_str().is_empty() && globs.is_match(part))
        })
    }
}

/// Matches the files and directories that `pattern` names.
pub fn entry(pattern: &str) -> Result<Glob> {
    compile(pattern, "")
}

/// Also matches all that is below them.
pub fn subtree(pattern: &str) -> Result<GlobSet> {
    Ok(GlobSet::new([compile(pattern, "")?, compile(pattern, "/**")?])?)
}

fn compile(pattern: &str, suffix: &str) -> Result<Glob> {
    ensure!(!pattern.starts_with('!'), "`{pattern}`: a pattern cannot be negated");
    let trimmed = pattern.trim_end_matches('/');
    let any_depth = if trimmed.contains('/') { "" } else { "**/" };
    let body = trimmed.trim_start_matches("./").trim_start_matches('/').trim_end_matches("/**");
    ensure!(!body.is_empty(), "the pattern `{pattern}` names no path");
    let glob = GlobBuilder::new(&format!("{any_depth}{body}{suffix}")).literal_separator(true).build();
    glob.map_err(|error| anyhow!("`{pattern}` is not a valid pattern: {}", error.kind()))
}
