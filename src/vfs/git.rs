//! Asks git about a repository. Nothing here writes to it.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use crate::{limits, paths};

/// A hook is given these. They are wrong for any other repository than its own, such as a submodule.
const REPOSITORY_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

pub struct Git {
    directory: PathBuf,
    blobs: Mutex<Option<BlobReader>>,
}

impl Git {
    pub fn at(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), blobs: Mutex::default() }
    }

    /// At the top of the work tree that holds `directory`, which it knows by its path without links.
    pub fn holding(directory: &Path) -> Result<Self> {
        let top = Self::at(directory).run(&["rev-parse", "--show-toplevel"])?;
        Ok(Self::at(&path_from(top.strip_suffix(b"\n").unwrap_or(&top)).canonicalize()?))
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.command().args(arguments).stdin(Stdio::null()).output().context("cannot run git")?;
        ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim().to_owned())
    }

    /// The id of the commit that `revision` names, if this clone has it.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    /// The files in the index that lie under the directory, with those of submodules.
    pub fn tracked(&self) -> Result<Vec<PathBuf>> {
        self.listed(&["ls-files", "-z", "--cached", "--recurse-submodules"])
    }

    /// The files that are neither tracked nor ignored. A repository among them is given as its directory.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        self.listed(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// The paths that a command prints, each ended by a NUL.
    pub fn listed(&self, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        let names = self.run(arguments)?;
        Ok(names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(|name| self.path(name)).collect())
    }

    /// `name` is as git prints it.
    pub fn path(&self, name: &[u8]) -> PathBuf {
        self.directory.join(path_from(name.strip_suffix(b"/").unwrap_or(name)))
    }

    /// Of a blob that is too large to read, just enough to show that.
    pub fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut reader = self.blobs.lock().expect("no code panics under this lock");
        match &mut *reader {
            Some(reader) => reader.read(id),
            None => reader.insert(BlobReader::start(self.command())?).read(id),
        }
    }

    fn command(&self) -> Command {
        let (mut command, directory) = (Command::new("git"), paths::absolute(&self.directory, &self.directory));
        // A monitor is a program that the repository's own settings name, and a lint runs none.
        command.current_dir(&directory).args(["-c", "core.fsmonitor=false"]).env("GIT_OPTIONAL_LOCKS", "0");
        let Some(top) = paths::git_root(&directory) else { return command };
        REPOSITORY_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        // `git commit --all` stages in an index of its own.
        if let (Some(index), Ok(here)) = (std::env::var_os("GIT_INDEX_FILE"), paths::real(".".as_ref()))
            && paths::git_root(&here) == Some(top)
        {
            command.env("GIT_INDEX_FILE", top.join(index));
        }
        command
    }
}

/// One `git cat-file` serves all the blobs of a run.
struct BlobReader {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl BlobReader {
    fn start(mut git: Command) -> io::Result<Self> {
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = git.spawn()?;
        Ok(Self { output: BufReader::new(process.stdout.take().expect("it is piped")), process })
    }

    fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        self.process.stdin.as_mut().expect("it is piped").write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size = header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other(format!("git lacks the object {id}")))?;
        let mut bytes = Vec::new();
        let kept = (&mut self.output).take(size.min(limits::READ_BYTES as u64 + 1)).read_to_end(&mut bytes)?;
        // A line end follows the content.
        io::copy(&mut (&mut self.output).take(size + 1 - kept as u64), &mut io::sink())?;
        Ok(bytes)
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.process.wait();
    }
}

#[cfg(unix)]
pub fn path_from(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::new(&String::from_utf8_lossy(bytes).replace('/', std::path::MAIN_SEPARATOR_STR)).into()
}
