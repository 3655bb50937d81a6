//! The fixtures of `testdata/cross` and what is expected of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::Deserialize;

use crate::Result;
use crate::outcome::Symptom;
use crate::workspace::fixtures;

const RELIED: &str = ".relied.cu";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FixKind {
    Safe,
    Unsafe,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    /// The line and rule of each `expect:` comment in the faulty program.
    #[serde(skip)]
    pub findings: Vec<(usize, String)>,
    /// The programs are in Python. They run on a GPU only.
    #[serde(default)]
    pub python: bool,
    pub symptoms: BTreeSet<Symptom>,
    /// The driver hides the fault: the faulty program has no symptom and computes the right result.
    #[serde(default)]
    pub latent: bool,
    #[serde(default)]
    pub loses_context: bool,
    pub fix: Option<FixKind>,
    /// The fix is the program's own fatal check, so the fixed program names the failure and exits.
    #[serde(default)]
    pub stops: bool,
    /// The fix only logs, so the error stays recorded for a later check.
    #[serde(default)]
    pub stays_recorded: bool,
    /// The fault is in which calls are made, so the fix makes others.
    #[serde(default)]
    pub changes_calls: bool,
    /// The errors that the fixed program warns of, in order.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// A function that the fix replaces, and its replacement.
    pub swaps: Option<(String, String)>,
    /// The stand-in's environment, for a case that one healthy GPU cannot show.
    #[serde(default)]
    pub stand_in: BTreeMap<String, String>,
}

impl Case {
    fn extension(&self) -> &'static str {
        if self.python { "py" } else { "cu" }
    }

    pub fn faulty_file(&self) -> String {
        format!("{}.faulty.{}", self.name, self.extension())
    }

    pub fn correct_file(&self) -> String {
        format!("{}.correct.{}", self.name, self.extension())
    }

    pub fn rules(&self) -> BTreeSet<String> {
        self.findings.iter().map(|(_, rule)| rule.clone()).collect()
    }
}

pub fn expected_findings(source: &str) -> Vec<(usize, String)> {
    let rule_on = |line: &str| Some(line.split_once("expect: ")?.1.split_whitespace().next()?.to_owned());
    source.lines().enumerate().filter_map(|(index, line)| Some((index + 1, rule_on(line)?))).collect()
}

fn read_fixture(name: &str) -> Result<String> {
    let path = fixtures().join(name);
    fs::read_to_string(&path)
        .map_err(|error| format!("{}: {error} (CUDACHECK_TREE names the source tree)", path.display()).into())
}

pub fn load_all() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (name, mut case) in toml::from_str::<BTreeMap<String, Case>>(&read_fixture("cases.toml")?)? {
        case.name = name;
        case.findings = expected_findings(&read_fixture(&case.faulty_file())?);
        if case.findings.is_empty() {
            return Err(format!("{} needs an `expect:` comment", case.faulty_file()).into());
        }
        if case.symptoms.is_empty() != case.latent {
            return Err(format!("{} needs either a symptom or `latent = true`", case.name).into());
        }
        cases.push(case);
    }
    for entry in fs::read_dir(fixtures())? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let is_listed = cases.iter().any(|case| file == case.faulty_file() || file == case.correct_file());
        if (file.ends_with(".cu") || file.ends_with(".py")) && !file.ends_with(RELIED) && !is_listed {
            return Err(format!("{file} is missing from cases.toml").into());
        }
    }
    Ok(cases)
}

/// The programs in which a later read of the last error is all that checks some call.
pub fn relied_on_files() -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(fixtures())? {
        files.push(entry?.file_name().to_string_lossy().into_owned());
    }
    files.retain(|file| file.ends_with(RELIED));
    Ok(files)
}
