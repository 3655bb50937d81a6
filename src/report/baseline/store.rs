//! The file that a baseline is kept in.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Baseline;
use crate::report::fingerprint::{Context, Identity};
use crate::source::{ReadError, Source};

const VERSION: u64 = 1;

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

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("{0}")]
    Unreadable(ReadError),
    #[error(
        "has an unresolved merge conflict at line {0}. Resolve it, or write the baseline anew for the whole \
         project with `--write-baseline`"
    )]
    Conflict(usize),
    #[error("is not a baseline written by `--write-baseline`: {0}")]
    Malformed(serde_json::Error),
    #[error("is a baseline of version {0}, and this cudacheck reads version {VERSION}")]
    Version(u64),
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Unusable> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        #[derive(Deserialize)]
        struct Body {
            accepted: Vec<Entry>,
        }
        let text = Source::read(path).map_err(Unusable::Unreadable)?.text;
        let is_marker = |line: &str| ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker));
        if let Some(index) = text.lines().position(is_marker) {
            return Err(Unusable::Conflict(index + 1));
        }
        let Header { version } = serde_json::from_str(&text).map_err(Unusable::Malformed)?;
        if version != VERSION {
            return Err(Unusable::Version(version));
        }
        let Body { accepted } = serde_json::from_str(&text).map_err(Unusable::Malformed)?;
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
        let lines = groups.filter(|(_, (_, accepted))| accepted.count > 0).map(|(path, (identity, accepted))| {
            let Identity { function, rule, code } = identity.clone();
            let (count, contexts) = (accepted.count, accepted.contexts.clone());
            let entry = Entry { path: path.clone(), function, rule, code, count, contexts };
            format!("\n{}", serde_json::to_string(&entry).expect("an entry is strings and numbers"))
        });
        format!("{{\"version\":{VERSION},\"accepted\":[{}\n]}}\n", lines.collect::<Vec<_>>().join(","))
    }
}
