//! Reads `[[forbid]]`.

use anyhow::Result;
use serde::Deserialize;

use super::{At, Reader, Text, globs, name_pattern};
use crate::settings::Ban;

/// Calls that the project does not allow. Each is a `forbidden-call` finding.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Forbid {
    /// Functions or macros, such as "cudaMalloc*" or "Pool::grow".
    #[serde(default)]
    pub calls: Vec<Text>,
    /// Forbids launches and calls on the default stream.
    #[serde(default)]
    default_stream: bool,
    /// Where it applies, as in `exclude`. Left out, everywhere.
    pub paths: Option<Vec<Text>>,
    /// Shown with each finding.
    message: Option<String>,
}

impl Reader<'_> {
    pub(super) fn ban(&self, entry: &At<Forbid>) -> Result<Ban> {
        let Forbid { calls, default_stream, paths, message } = entry.get_ref();
        if calls.is_empty() && !default_stream {
            return Err(self.error(entry.span().start, "`[[forbid]]` needs `calls`, or `default-stream = true`"));
        }
        if paths.as_ref().is_some_and(Vec::is_empty) {
            return Err(self.error(entry.span().start, "`paths` names no path; leave it out to cover them all"));
        }
        let on_one_line = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Ban {
            calls: calls.iter().map(|it| self.parse(it, name_pattern)).collect::<Result<_>>()?,
            default_stream: *default_stream,
            paths: paths.iter().flatten().map(|it| self.parse(it, globs::subtree)).collect::<Result<_>>()?,
            message: message.as_ref().map(on_one_line).filter(|text| !text.is_empty()),
        })
    }
}
