//! Arithmetic on paths.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf, Prefix, PrefixComponent};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

/// Whether the system's usual file system takes `a.h` and `A.h` for one file.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `path` from the absolute `base`, without `.` or `..`. Links stay, unless a `..` steps out of one.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::Prefix(prefix) => result.push(plain(prefix)),
            Component::CurDir => {}
            Component::ParentDir => {
                if result.is_symlink() {
                    result = real(&result).unwrap_or(result);
                }
                result.pop();
            }
            name => result.push(name),
        }
    }
    result
}

/// One spelling for each drive and share of Windows. Editors write `c:`, and `canonicalize` writes `\\?\C:`.
fn plain(prefix: PrefixComponent) -> OsString {
    match prefix.kind() {
        Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)).into(),
        Prefix::UNC(host, share) | Prefix::VerbatimUNC(host, share) => {
            format!(r"\\{}\{}", host.display(), share.display()).into()
        }
        _ => prefix.as_os_str().to_owned(),
    }
}

/// `path` without links, spelled as [`absolute`] does.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(|real| absolute(&real, &real))
}

/// What is equal for the paths that the system does not tell apart.
pub fn folded(path: &Path) -> Cow<'_, Path> {
    if IGNORES_CASE { PathBuf::from(path.to_string_lossy().to_lowercase()).into() } else { path.into() }
}

/// The top of the git working tree that holds `directory`.
pub fn git_root(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|candidate| candidate.join(".git").exists())
}

/// `path` as seen from `base`. Both are absolute. On another drive it stays as it is.
pub fn relative(base: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(base) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) if path.components().next() != base.components().next() => path.to_owned(),
        Err(_) => pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned()),
    }
}

/// [`relative`], with `/` on every system.
pub fn portable(base: &Path, path: &Path) -> String {
    relative(base, path).to_string_lossy().replace(MAIN_SEPARATOR_STR, "/")
}

/// A `file:` URI for an absolute path, and a relative reference for any other.
pub fn file_uri(path: &Path) -> String {
    let escaped = |name: &OsStr| percent_encode(name.as_encoded_bytes(), ESCAPED_IN_URI).to_string();
    let segment = |component| match component {
        Component::Prefix(prefix) => Some(match prefix.kind() {
            Prefix::Disk(letter) => format!("file:///{}:", char::from(letter)),
            Prefix::UNC(host, share) => format!("file://{}/{}", escaped(host), escaped(share)),
            _ => format!("file:///{}", escaped(prefix.as_os_str())),
        }),
        Component::RootDir => (!cfg!(windows)).then(|| "file://".into()),
        name => Some(escaped(name.as_os_str())),
    };
    path.components().filter_map(segment).collect::<Vec<_>>().join("/")
}

/// Whether the directory is a submodule, or is named as other people's code usually is.
pub fn is_vendored(directory: &Path) -> bool {
    const NAMES: &str = "3rdparty 3rd_party 3rd-party deps _deps extern external externals third-party third_party thirdparty vendor vendored";
    let name = directory.file_name().unwrap_or_default();
    NAMES.split(' ').any(|known| name.eq_ignore_ascii_case(known)) || directory.join(".git").is_file()
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_path_on_another_drive_stays_absolute() {
        let shown = |path: &str| portable(Path::new(r"C:\work\app"), Path::new(path));
        assert_eq!(shown(r"c:\work\lib\a.h"), "../lib/a.h");
        assert_eq!(shown(r"D:\work\a.h"), "D:/work/a.h");
        assert_eq!(shown(r"\\server\share\a.h"), "//server/share/a.h");
    }
}
