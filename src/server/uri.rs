//! `file:` URIs.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::paths;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// `None` for a buffer that is no file.
pub fn path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let rest = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
    let decoded = percent_decode_str(rest).decode_utf8_lossy();
    let path = Path::new(if cfg!(windows) { decoded.trim_start_matches('/') } else { &decoded });
    path.is_absolute().then(|| paths::absolute(path, path))
}

pub fn of(path: &Path) -> Uri {
    let portable = path.to_string_lossy().replace(MAIN_SEPARATOR_STR, "/");
    let encoded = utf8_percent_encode(portable.trim_start_matches('/'), ESCAPED);
    format!("file:///{encoded}").parse().expect("all that a URI forbids is escaped")
}
