//! A scratch copy of one program with its headers, for cudacheck to lint and fix.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;
use tempfile::TempDir;

use crate::Result;
use crate::case::FixKind;
use crate::process::stdout_of;

fn path_from(variable: &str, default: &str) -> PathBuf {
    let path = env::var_os(variable).map_or_else(|| default.into(), PathBuf::from);
    std::path::absolute(&path).unwrap_or(path)
}

pub fn tree() -> PathBuf {
    path_from("CUDACHECK_TREE", env!("CARGO_MANIFEST_DIR"))
}

pub fn fixtures() -> PathBuf {
    tree().join("testdata/cross")
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
    summary: Summary,
}

#[derive(Deserialize)]
struct Finding {
    rule: String,
    path: String,
    line: usize,
}

#[derive(Deserialize)]
struct Summary {
    sites_not_analysed: usize,
}

pub struct Workspace {
    directory: TempDir,
    pub file: String,
}

impl Workspace {
    pub fn new(file: String) -> Result<Self> {
        Self::copied_from(&fixtures(), file)
    }

    pub fn copied_from(folder: &Path, file: String) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let root = directory.path();
        // Makes this the root, wherever the temporary directory lies.
        fs::write(root.join("cudacheck.toml"), "")?;
        fs::create_dir(root.join("support"))?;
        fs::copy(folder.join(&file), root.join(&file))?;
        for entry in fs::read_dir(fixtures().join("support"))? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "h") {
                fs::copy(entry.path(), root.join("support").join(entry.file_name()))?;
            }
        }
        Ok(Self { directory, file })
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn source(&self) -> Result<String> {
        Ok(fs::read_to_string(self.root().join(&self.file))?)
    }

    fn cudacheck(&self, flags: &[&str]) -> Result<String> {
        let mut command = Command::new(path_from("CUDACHECK_BIN", env!("CARGO_BIN_EXE_cudacheck")));
        stdout_of(command.current_dir(self.root()).args(["lint", "--format", "json"]).args(flags), &[0, 1])
    }

    /// The line and rule of each finding in the program. The headers, a generated one too, must have none.
    pub fn lint(&self) -> Result<Vec<(usize, String)>> {
        let report: Report = serde_json::from_str(&self.cudacheck(&[])?)?;
        if report.summary.sites_not_analysed > 0 {
            return Err(format!("{} or a header has calls that were not analysed", self.file).into());
        }
        if let Some(stray) = report.findings.iter().find(|finding| finding.path != self.file) {
            return Err(format!("unexpected {} at {}:{}", stray.rule, stray.path, stray.line).into());
        }
        Ok(report.findings.into_iter().map(|finding| (finding.line, finding.rule)).collect())
    }

    /// Applies the fixes up to `kind`, and says whether the program changed.
    pub fn fix(&self, kind: FixKind) -> Result<bool> {
        let before = self.source()?;
        self.cudacheck(match kind {
            FixKind::Safe => &["--fix"],
            FixKind::Unsafe => &["--fix", "--unsafe-fixes"],
        })?;
        Ok(self.source()? != before)
    }
}
