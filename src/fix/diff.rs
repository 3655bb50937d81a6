//! A change as a patch for `git apply`, in the file's own bytes.

use similar::{Algorithm, ChangeTag};

use super::Change;

impl Change {
    pub fn diff(&self, display_path: &str) -> Vec<u8> {
        let before = self.before.as_ref().and_then(|source| source.encode()).unwrap_or_default();
        let after = self.after.encode().unwrap_or_default();
        let [old, new] =
            [&before, &after].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        let (from, to) = (quoted("a/", display_path), quoted("b/", display_path));
        let header = match self.before {
            Some(_) => format!("diff --git {from} {to}\n--- {from}\n+++ {to}\n"),
            None => format!("diff --git {from} {to}\nnew file mode 100644\n--- /dev/null\n+++ {to}\n"),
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

/// As git writes a path that is more than plain letters.
fn quoted(prefix: &str, path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    let escaped: String = path
        .bytes()
        .map(|byte| if is_plain(byte) || byte == b' ' { char::from(byte).to_string() } else { format!("\\{byte:03o}") })
        .collect();
    if path.bytes().all(is_plain) { format!("{prefix}{path}") } else { format!("\"{prefix}{escaped}\"") }
}
