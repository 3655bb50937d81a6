//! The steps of the GitHub action, with stand-ins for the tools that download and build.
#![cfg(unix)]

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use support::cases::repository;
use support::{FAULTY, Outcome, Tree};

/// All that a bare container has. Neither cargo nor git is among them.
const TOOLS: &str = "bash sh cat chmod cp cut find ln mkdir mktemp sed sha256sum shasum sort uname wc";

/// A job whose workspace has one finding.
struct Job(Tree);

impl Job {
    fn new() -> Self {
        let sources = ["Cargo.lock", "build.rs", "src/main.rs", "rules/a.toml"].map(|it| format!("action/{it}"));
        let tree = Tree::new(&sources.each_ref().map(|path| (path.as_str(), "")));
        tree.write("action/Cargo.toml", "rust-version = \"1.95\"\n");
        tree.write("action/scripts/action.sh", fs::read(repository("scripts/action.sh")).unwrap());
        tree.write("workspace/a.cu", FAULTY);
        tree.write("temp/.keep", "");
        let job = Self(tree);
        job.tool("bin/cc", "");
        let directories: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
        for name in TOOLS.split(' ') {
            if let Some(real) = directories.iter().map(|it| it.join(name)).find(|it| it.exists()) {
                symlink(real, job.0.path("bin").join(name)).unwrap();
            }
        }
        let install = format!("mkdir -p \"$6/bin\"; ln -s '{}' \"$6/bin/cudacheck\"", env!("CARGO_BIN_EXE_cudacheck"));
        job.tool("new-cargo", &format!("if [ $1 = --version ]; then echo cargo 1.100.0; else {install}; fi"));
        let installer =
            format!("mkdir -p $CARGO_HOME/bin; cp {} $CARGO_HOME/bin/cargo", job.0.path("new-cargo").display());
        job.tool("bin/curl", &format!("echo '{installer}'"));
        job
    }

    fn tool(&self, path: &str, script: &str) {
        self.0.write(path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.0.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn run(&self, step: &str) -> Outcome {
        self.0.write("output", "");
        let mut command = Command::new(self.0.path("bin/bash"));
        command.arg(self.0.path("action/scripts/action.sh")).arg(step).current_dir(self.0.path("workspace"));
        let paths =
            [("PATH", "bin"), ("GITHUB_ACTION_PATH", "action"), ("RUNNER_TEMP", "temp"), ("GITHUB_OUTPUT", "output")];
        command.env_clear().envs(paths.map(|(name, path)| (name, self.0.path(path))));
        Outcome::of(command.env("CUDACHECK_PATHS", ".").env("CUDACHECK_ARGS", ""))
    }

    #[track_caller]
    fn outputs(&self, step: &str, code: i32) -> BTreeMap<String, String> {
        self.run(step).exits(code);
        let text = self.0.read("output");
        text.lines().filter_map(|line| line.split_once('=')).map(|(name, value)| (name.into(), value.into())).collect()
    }
}

#[test]
fn it_builds_without_cargo_and_runs_twice_in_one_job() {
    let job = Job::new();
    assert_eq!(job.outputs("hash", 0).get("built"), None);
    job.run("build").exits(0);
    let first = job.outputs("lint", 1);
    assert_eq!(job.outputs("hash", 0)["built"], "true");
    let second = job.outputs("lint", 1);
    assert_eq!([&first["category"], &second["category"]], ["cudacheck", "cudacheck-2"]);
    assert_ne!(first["sarif-file"], second["sarif-file"]);
    assert!(fs::read_to_string(&first["sarif-file"]).unwrap().contains(r#""uri":"a.cu""#));
}

#[test]
fn only_a_cargo_that_is_too_old_is_passed_over() {
    for (version, downloads) in [("1.80.1", true), ("1.100.0", false)] {
        let job = Job::new();
        job.tool("bin/cargo", &job.0.read("new-cargo").replace("1.100.0", version));
        job.run("build").exits(0);
        assert_eq!(job.0.path("temp/cudacheck-cargo").exists(), downloads);
        assert!(Path::new(&job.outputs("hash", 0)["directory"]).join("bin/cudacheck").exists());
    }
}

#[test]
fn a_missing_compiler_is_named() {
    let job = Job::new();
    fs::remove_file(job.0.path("bin/cc")).unwrap();
    job.run("build").exits(1).prints("::error::building cudacheck needs `cc`");
}

#[test]
fn the_cache_key_covers_the_sources_and_the_system() {
    let job = Job::new();
    let mut keys = vec![job.outputs("hash", 0)["hash"].clone()];
    assert_eq!(job.outputs("hash", 0)["hash"], keys[0]);
    for changed in
        ["action/build.rs", "action/Cargo.lock", "action/rules/a.toml", "action/src/new.rs", "bin/ldd", "bin/cargo"]
    {
        job.tool(changed, "echo 2");
        let key = job.outputs("hash", 0)["hash"].clone();
        assert!(!keys.contains(&key), "{changed}");
        keys.push(key);
    }
}
