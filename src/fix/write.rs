//! Writes a plan, so that at any moment each file is either as it was or fully fixed.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::{Change, Plan};
use crate::report::Failure;

/// Makes other runs that fix this project wait until the result is dropped, since they may extend the same header.
/// Where the file system has no locks, a file that changed since it was read is still left alone.
pub fn lock(root: &Path) -> Option<fs::File> {
    lockable(root).ok().filter(|file| file.lock().is_ok())
}

#[cfg(unix)]
fn lockable(root: &Path) -> io::Result<fs::File> {
    fs::File::open(root)
}

/// Windows locks no directory, so an empty file stands for it. It lies outside the project, which must not gain files.
#[cfg(not(unix))]
fn lockable(root: &Path) -> io::Result<fs::File> {
    let key = crate::ir::name_key(root.canonicalize()?.as_os_str().as_encoded_bytes());
    let path = std::env::temp_dir().join(format!("cudacheck-{key:016x}.lock"));
    fs::File::options().write(true).create(true).truncate(false).open(path)
}

impl Plan {
    /// Returns the changes that were written, and why the others were not.
    pub fn write(&self) -> (Vec<&Change>, Vec<Failure>) {
        let (mut written, mut failures) = (Vec::new(), Vec::<Failure>::new());
        for change in &self.changes {
            let result = match change.needs.iter().any(|header| failures.iter().any(|failure| failure.path == *header))
            {
                true => Err(io::Error::other("the header that its fixes need could not be written")),
                false => change.write(),
            };
            match result {
                Ok(()) => written.push(change),
                Err(error) => failures.push(Failure {
                    path: change.after.path.clone(),
                    line: None,
                    message: format!("was not written: {error}"),
                }),
            }
        }
        (written, failures)
    }
}

impl Change {
    pub fn write(&self) -> io::Result<()> {
        let bytes = self.after.bytes();
        if self.before.as_ref().is_some_and(|before| before.bytes() == bytes) {
            return Ok(());
        }
        let Some(before) = &self.before else {
            self.after.path.parent().map(fs::create_dir_all).transpose()?;
            return Ok(_ = staged(&self.after.path, bytes)?.persist_noclobber(&self.after.path)?);
        };
        replace_file(&self.after.path, bytes, Some(before.bytes()))
    }
}

/// Like `fs::write`, but a failure leaves the old file as it was.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(_) if path.is_file() => replace_file(path, bytes, None),
        // A pipe or a device has no old content to keep.
        Ok(_) => fs::write(path, bytes),
        Err(_) => Ok(_ = staged(path, bytes)?.persist(path)?),
    }
}

/// Leaves the file whole if anything fails, or if it no longer holds what is `expected`.
fn replace_file(path: &Path, bytes: &[u8], expected: Option<&[u8]>) -> io::Result<()> {
    // Renaming over a symbolic link would replace the link.
    let path = fs::canonicalize(path)?;
    let metadata = fs::metadata(&path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let replacement = staged(&path, bytes)?;
    keep_owner(replacement.as_file(), &metadata);
    replacement.as_file().set_permissions(metadata.permissions())?;
    if expected.is_some_and(|expected| fs::read(&path).ok().as_deref() != Some(expected)) {
        return Err(io::Error::other("it changed since it was read"));
    }
    // Unlike `persist`, this can replace a file that a reader has open on Windows, if the reader allows it.
    fs::rename(replacement.into_temp_path(), &path).map_err(|error| match error {
        // Windows says no more than that access is denied.
        error if cfg!(windows) => io::Error::other(format!("another program may have it open: {error}")),
        error => error,
    })
}

/// A file beside `path`, since a rename is atomic only within one file system.
fn staged(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cudacheck-").suffix(".tmp");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    Ok(file)
}

/// Only root can give a file away, and for anyone else a new owner is the price of an atomic write.
#[cfg(unix)]
fn keep_owner(file: &fs::File, original: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, Some(original.uid()), Some(original.gid())).or_else(|_| fchown(file, None, Some(original.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &fs::Metadata) {}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::source::Source;

    #[test]
    fn a_project_has_one_lock_at_a_time() {
        let [one, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let is_free = |root: &Path| lockable(root).unwrap().try_lock().is_ok();
        let held = lock(one.path()).unwrap();
        assert!(!is_free(&one.path().join(".")) && is_free(other.path()));
        drop(held);
        assert!(is_free(one.path()));
    }

    #[test]
    fn a_file_that_changed_since_it_was_read_is_named_and_left_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cu");
        fs::write(&path, "old").unwrap();
        let before = Arc::new(Source::read(&path).unwrap());
        let change = Change {
            after: Source::new(path.clone(), "fixed".into()),
            before: Some(before),
            fixed: 1,
            defines_macro: false,
            needs: Default::default(),
        };
        fs::write(&path, "edited meanwhile").unwrap();

        let plan = Plan { changes: vec![change], failures: Vec::new() };
        let (written, failures) = plan.write();

        assert!(written.is_empty());
        assert_eq!(
            (&failures[0].path, failures[0].message.as_str()),
            (&path, "was not written: it changed since it was read")
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), "edited meanwhile");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
