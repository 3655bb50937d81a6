//! `file:` URIs.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::paths;

const FORBIDDEN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// `None` for a buffer that is no file of this machine.
pub fn path(uri: &str) -> Option<PathBuf> {
    let decoded = percent_decode_str(uri.strip_prefix("file:")?).decode_utf8_lossy();
    let (host, path) = match decoded.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", &*decoded),
    };
    let path = PathBuf::from(match (host, path.as_bytes()) {
        (_, [b'/', _, b':', ..]) if cfg!(windows) => path[1..].to_owned(),
        // A share, which is also how Windows reaches the files of WSL.
        _ if cfg!(windows) && !host.is_empty() => format!("//{host}{path}"),
        ("" | "localhost", _) => path.to_owned(),
        _ => return None,
    });
    path.is_absolute().then(|| paths::absolute(&path, &path))
}

pub fn of(path: &Path) -> Uri {
    paths::file_uri(path).parse().expect("all that a URI forbids is escaped")
}

/// Helix leaves brackets as they are, for which `Uri` would refuse the whole message.
pub fn escape_in(parameters: &mut Value) {
    if let Some(Value::String(uri)) = parameters.pointer_mut("/textDocument/uri") {
        *uri = utf8_percent_encode(uri, FORBIDDEN).to_string();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As an editor may send it, the path, and as the server writes it.
    #[cfg(unix)]
    const ADDRESSES: &[(&str, &str, &str)] = &[
        ("file:///a%20b/[1]/%C3%A9.cu", "/a b/[1]/é.cu", "file:///a%20b/%5B1%5D/%C3%A9.cu"),
        ("file://localhost/src/../a.cu", "/a.cu", "file:///a.cu"),
        ("file:/c:/a.cu", "/c:/a.cu", "file:///c%3A/a.cu"),
    ];
    #[cfg(windows)]
    const ADDRESSES: &[(&str, &str, &str)] = &[
        ("file:///c%3A/a%20b/x.cu", r"C:\a b\x.cu", "file:///C:/a%20b/x.cu"),
        ("file://localhost/D:/x.cu", r"D:\x.cu", "file:///D:/x.cu"),
        ("file://server/share/x.cu", r"\\server\share\x.cu", "file://server/share/x.cu"),
        ("file:////server/share/x.cu", r"\\server\share\x.cu", "file://server/share/x.cu"),
        ("file://localhost/c%24/x.cu", r"\\localhost\c$\x.cu", "file://localhost/c%24/x.cu"),
        ("file://wsl.localhost/Ubuntu/x.cu", r"\\wsl.localhost\Ubuntu\x.cu", "file://wsl.localhost/Ubuntu/x.cu"),
        ("file://wsl%24/Ubuntu/x.cu", r"\\wsl$\Ubuntu\x.cu", "file://wsl%24/Ubuntu/x.cu"),
    ];

    #[test]
    fn addresses_and_paths_turn_into_each_other() {
        for &(sent, file, written) in ADDRESSES {
            assert_eq!(path(sent).unwrap().as_os_str(), file);
            assert_eq!(of(Path::new(file)).as_str(), written);
        }
        assert_eq!(path("untitled:Untitled-1"), None);
    }
}
