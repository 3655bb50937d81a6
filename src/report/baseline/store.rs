//! The file that a baseline is kept in.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Baseline;
use crate::report::comparison::{Record, Traits};
use crate::report::fingerprint::{Context, Identity};
use crate::source::{ReadError, Source};

const VERSION: u64 = 1;

/// One finding. The first release wrote one entry for identical findings, with a context for each and no traits.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    function: String,
    rule: String,
    code: String,
    count: usize,
    #[serde(default)]
    contexts: Vec<Context>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    traits: Option<Traits>,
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
        let mut records = Vec::new();
        for Entry { path, function, rule, code, count, mut contexts, traits } in accepted {
            let record = Record { path, identity: Identity { function, rule, code }, context: None, traits, count: 1 };
            contexts.truncate(count);
            records.extend(contexts.iter().map(|&context| Record { context: Some(context), ..record.clone() }));
            records.extend((count > contexts.len()).then(|| Record { count: count - contexts.len(), ..record }));
        }
        Ok(Self(records))
    }

    /// Sorted and one finding a line, so that it diffs and merges well.
    pub fn to_json(&self) -> String {
        let mut records: Vec<&Record> = self.0.iter().filter(|record| record.count > 0).collect();
        records.sort_by_key(|record| (&record.path, &record.identity));
        let lines = records.into_iter().cloned().map(|Record { path, identity, context, traits, count }| {
            let Identity { function, rule, code } = identity;
            let entry = Entry { path, function, rule, code, count, contexts: Vec::from_iter(context), traits };
            format!("\n{}", serde_json::to_string(&entry).expect("an entry is strings and numbers"))
        });
        format!("{{\"version\":{VERSION},\"accepted\":[{}\n]}}\n", lines.collect::<Vec<_>>().join(","))
    }
}
