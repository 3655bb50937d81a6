//! Runs the binary in a scratch directory.

// Each test binary uses its own part of this.
#![allow(dead_code)]

pub mod cases;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// One `unchecked-cleanup`, at line 2, column 3.
pub const FAULTY: &str = "void release(void* p) {\n  cudaFree(p);\n}\n";
pub const CLEAN: &str = "cudaError_t release(void* p) {\n  return cudaFree(p);\n}\n";

pub struct Tree {
    root: PathBuf,
    _directory: TempDir,
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        // Windows adds a prefix that no user types.
        let root = directory.path().canonicalize().unwrap().to_str().unwrap().trim_start_matches(r"\\?\").into();
        let tree = Self { root, _directory: directory };
        for (path, text) in files {
            tree.write(path, text);
        }
        tree
    }

    /// A git repository with `files` in its one commit, on the branch `main`.
    pub fn committed(files: &[(&str, &str)]) -> Self {
        let tree = Self::new(files);
        tree.git("init --initial-branch main");
        tree.commit();
        tree
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// The same file through the share that Windows has for each drive.
    #[cfg(windows)]
    pub fn shared_path(&self, relative: &str) -> PathBuf {
        let path = self.path(relative).display().to_string();
        format!(r"\\localhost\{}${}", path[..1].to_lowercase(), &path[2..]).into()
    }

    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// `arguments` are split at spaces, here and below.
    pub fn git(&self, arguments: &str) {
        self.try_git(arguments).exits(0);
    }

    pub fn try_git(&self, arguments: &str) -> Outcome {
        let mut command = self.isolated("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
        Outcome::of(&mut command)
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --allow-empty --message change");
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_cudacheck"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.run_in(".", arguments)
    }

    pub fn run_in(&self, directory: &str, arguments: &str) -> Outcome {
        Outcome::of(self.command(arguments).current_dir(self.path(directory)))
    }

    pub fn pipe(&self, input: &str, arguments: &str) -> Outcome {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A run that refuses its flags ends before it reads.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap().into()
    }

    /// `path:line rule` for each finding of `cudacheck lint ARGUMENTS`.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        self.run(&format!("lint --format json {arguments}")).findings()
    }

    /// The tests may themselves run in a git hook, or where colour is forced.
    fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["GIT_", "CLICOLOR", "NO_COLOR"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.env("GIT_CONFIG_GLOBAL", self.path("no-such-file")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir(&self.root);
        command
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// On standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// `path:line rule` for each finding in the JSON.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let row =
            |finding: &Value| format!("{}:{} {}", text(&finding["path"]), finding["line"], text(&finding["rule"]));
        self.json()["findings"].as_array().unwrap().iter().map(row).collect()
    }
}

/// As Notepad and PowerShell save text: CRLF and a byte order mark, in UTF-8 and in UTF-16.
pub fn windows_encodings(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
}

pub fn seeded() -> fastrand::Rng {
    fastrand::Rng::with_seed(std::env::var("CUDACHECK_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()))
}
