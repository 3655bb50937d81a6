//! Arithmetic on paths.

use std::fs;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

/// `path` from the absolute `base`, without `.` or `..`. Links stay, unless a `..` steps out of one.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                if result.is_symlink() {
                    result = fs::canonicalize(&result).unwrap_or(result);
                }
                result.pop();
            }
            name => result.push(name),
        }
    }
    result
}

/// The top of the git working tree that holds `directory`.
pub fn git_root(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|candidate| candidate.join(".git").exists())
}

/// `path` as seen from `base`. Both are absolute.
pub fn relative(base: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(base) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) => pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned()),
    }
}

/// [`relative`], with `/` on every system.
pub fn portable(base: &Path, path: &Path) -> String {
    relative(base, path).to_string_lossy().replace(MAIN_SEPARATOR_STR, "/")
}

/// Whether the directory is a submodule, or is named as other people's code usually is.
pub fn is_vendored(directory: &Path) -> bool {
    const NAMES: &str = "3rdparty 3rd_party 3rd-party deps _deps extern external externals third-party third_party thirdparty vendor vendored";
    let name = directory.file_name().unwrap_or_default();
    NAMES.split(' ').any(|known| name.eq_ignore_ascii_case(known)) || directory.join(".git").is_file()
}
