//! A stored list of accepted findings, so that only new ones are reported.

mod matching;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::paths;
use crate::report::Report;
use crate::report::fingerprint::{Cause, Context, Essence, Identity};
use crate::source::Source;

const VERSION: u64 = 1;

/// By path from the root.
#[derive(Default)]
pub struct Baseline(BTreeMap<String, Entries>);

/// What is accepted in one file.
type Entries = BTreeMap<Identity, Accepted>;

#[derive(Default)]
struct Accepted {
    count: usize,
    contexts: Vec<Context>,
}

/// How one group of identical findings is stored.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    function: String,
    rule: String,
    code: String,
    count: usize,
    #[serde(default)]
    contexts: Vec<Context>,
}

impl Baseline {
    pub fn of(report: &Report, root: &Path) -> Self {
        let files = report.files.par_iter().map(|file| {
            let essence = Essence::new(&file.source);
            let mut groups = Entries::new();
            for cause in file.findings.iter().map(Cause::from) {
                let accepted = groups.entry(essence.identity(cause)).or_default();
                accepted.count += 1;
                accepted.contexts.push(essence.context(cause));
            }
            (paths::portable(root, &file.source.path), groups)
        });
        Self(files.collect())
    }

    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        #[derive(Deserialize)]
        struct Body {
            accepted: Vec<Entry>,
        }
        const NOT_A_BASELINE: &str = "is not a baseline written by `--write-baseline`";
        let text = Source::read(path).map_err(|error| anyhow::anyhow!("{error}"))?.text;
        let Header { version } = serde_json::from_str(&text).context(NOT_A_BASELINE)?;
        ensure!(version == VERSION, "is a baseline of version {version}, and this cudacheck reads version {VERSION}");
        let Body { accepted } = serde_json::from_str(&text).context(NOT_A_BASELINE)?;
        let mut baseline = Self::default();
        for Entry { path, function, rule, code, count, contexts } in accepted {
            let accepted = baseline.0.entry(path).or_default().entry(Identity { function, rule, code }).or_default();
            accepted.count = accepted.count.saturating_add(count);
            accepted.contexts.extend(contexts);
        }
        Ok(baseline)
    }

    /// Sorted and one group a line, so that it diffs and merges well.
    pub fn to_json(&self) -> String {
        let groups = self.0.iter().flat_map(|(path, groups)| groups.iter().map(move |group| (path, group)));
        let lines = groups.map(|(path, (identity, accepted))| {
            let Identity { function, rule, code } = identity.clone();
            let (count, contexts) = (accepted.count, accepted.contexts.clone());
            let entry = Entry { path: path.clone(), function, rule, code, count, contexts };
            format!("\n{}", serde_json::to_string(&entry).expect("an entry is strings and numbers"))
        });
        format!("{{\"version\":{VERSION},\"accepted\":[{}\n]}}\n", lines.collect::<Vec<_>>().join(","))
    }

    /// Removes the accepted findings from `report` and returns their number.
    pub fn subtract_from(&self, report: &mut Report, root: &Path) -> usize {
        report.files.par_iter_mut().map(|file| matching::subtract(self, file, root)).sum()
    }
}
