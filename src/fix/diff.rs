//! A change as a patch for `git apply`, in the file's own bytes.

use std::ffi::OsStr;
use std::path::Path;

use gix_quote::ansi_c::quote;
use similar::{Algorithm, ChangeTag};

use super::Change;
use crate::source::Source;

impl Change {
    /// `path` is relative to the repository.
    pub fn diff(&self, path: &Path) -> Vec<u8> {
        let (before, after) = (self.before.as_deref().map_or(&[][..], Source::bytes), self.after.bytes());
        if before == after {
            return Vec::new();
        }
        let [old, new] = [before, after].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        let name = path.iter().map(OsStr::as_encoded_bytes).collect::<Vec<_>>().join(&b'/');
        let [from, to] = [b"a/", b"b/"].map(|side| quote([side, &name[..]].concat().as_slice().into()).to_string());
        // As in git's own patches, a tab shows where a name with a space ends.
        let tab = if name.contains(&b' ') { "\t" } else { "" };
        let header = match self.before {
            Some(_) => format!("diff --git {from} {to}\n--- {from}{tab}\n+++ {to}{tab}\n"),
            None => format!("diff --git {from} {to}\nnew file mode 100644\n--- /dev/null\n+++ {to}{tab}\n"),
        };
        let mut patch = header.into_bytes();
        for hunk in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), 3) {
            let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
            let range = |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
            let (removed, added) = (
                range(first.old_range().start, last.old_range().end),
                range(first.new_range().start, last.new_range().end),
            );
            patch.extend(format!("@@ -{removed} +{added} @@\n").bytes());
            for line in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
                patch.push(match line.tag() {
                    ChangeTag::Equal => b' ',
                    ChangeTag::Delete => b'-',
                    ChangeTag::Insert => b'+',
                });
                patch.extend(line.value());
                if !line.value().ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
        patch
    }
}
