//! A stored list of accepted findings, so that only new ones are reported.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::paths;
use crate::report::fingerprint::{Context, Essence, Identity};
use crate::report::{FileReport, Report};
use crate::source::Source;

const VERSION: u64 = 1;

/// By path from the root.
#[derive(Default)]
pub struct Baseline(BTreeMap<String, BTreeMap<Identity, Accepted>>);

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
            let mut groups = BTreeMap::<_, Accepted>::new();
            for finding in &file.findings {
                let accepted = groups.entry(essence.identity(finding)).or_default();
                accepted.count += 1;
                accepted.contexts.push(essence.context(finding));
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
        let subtract_file = |file: &mut FileReport| {
            self.0.get(&paths::portable(root, &file.source.path)).map_or(0, |groups| subtract(groups, file))
        };
        report.files.par_iter_mut().map(subtract_file).sum()
    }
}

fn subtract(groups: &BTreeMap<Identity, Accepted>, file: &mut FileReport) -> usize {
    let essence = Essence::new(&file.source);
    let mut present = FxHashMap::<Identity, Vec<usize>>::default();
    for (index, finding) in file.findings.iter().enumerate() {
        present.entry(essence.identity(finding)).or_default().push(index);
    }
    let mut is_new = vec![true; file.findings.len()];
    for (identity, indices) in present {
        let Some(accepted) = groups.get(&identity) else { continue };
        let contexts: Vec<_> = indices.iter().map(|&index| essence.context(&file.findings[index])).collect();
        for old in oldest_first(&contexts, &accepted.contexts).into_iter().take(accepted.count) {
            is_new[indices[old]] = false;
        }
    }
    let mut verdicts = is_new.iter();
    file.findings.retain(|_| verdicts.next() == Some(&true));
    is_new.len() - file.findings.len()
}

/// Indices into `present`: first those with an accepted finding's code on both sides, then on one, then the rest.
fn oldest_first(present: &[Context], accepted: &[Context]) -> Vec<usize> {
    let likenesses: [fn(Context) -> Context; 3] = [|both| both, |[before, _]| [before, 0], |[_, after]| [0, after]];
    let mut order = Vec::with_capacity(present.len());
    let mut unmatched: Vec<usize> = (0..present.len()).collect();
    let mut unclaimed = accepted.to_vec();
    for likeness in likenesses {
        let mut by_likeness = BTreeMap::<Context, Vec<Context>>::new();
        for context in unclaimed {
            by_likeness.entry(likeness(context)).or_default().push(context);
        }
        let mut claims =
            |index: &mut usize| by_likeness.get_mut(&likeness(present[*index])).and_then(Vec::pop).is_some();
        order.extend(unmatched.extract_if(.., &mut claims));
        unclaimed = by_likeness.into_values().flatten().collect();
    }
    order.extend(unmatched);
    order
}
