//! Builds a program for the stand-in or the real runtime, and runs it in a process of its own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::Result;
use crate::outcome::Outcome;
use crate::process::{output_of, stdout_of};
use crate::workspace::{Workspace, fixtures, tree};

const RUN_LIMIT_SECONDS: &str = "120";
const PRINT_PACKAGE_VERSIONS: &str =
    "import torch, cuda.bindings; print(f'PyTorch {torch.__version__}, cuda.bindings {cuda.bindings.__version__}')";

fn python() -> OsString {
    env::var_os("PYTHON").unwrap_or_else(|| "python3".into())
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    StandIn,
    Gpu,
}

pub struct Runtime {
    kind: Kind,
    /// The objects and flags that every program is linked with.
    link_arguments: Vec<OsString>,
    scratch: TempDir,
}

impl Runtime {
    pub fn stand_in() -> Result<Self> {
        let mut runtime = Self::new(Kind::StandIn)?;
        for entry in fs::read_dir(tree().join("testdata/stand-in"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "cpp") {
                runtime.link_with(path)?;
            }
        }
        runtime.link_with_support()?;
        Ok(runtime)
    }

    /// The real runtime, and a description of the device.
    pub fn gpu() -> Result<(Self, String)> {
        let mut runtime = Self::new(Kind::Gpu)?;
        stdout_of(runtime.compiler().arg("--version"), &[0])
            .map_err(|error| format!("the GPU test needs nvcc, on the PATH or named by NVCC: {error}"))?;
        let describe = runtime.scratch.path().join("describe_device");
        stdout_of(
            runtime.compiler().arg(fixtures().join("support/describe_device.cu")).arg("-o").arg(&describe),
            &[0],
        )?;
        let device = stdout_of(&mut Command::new(describe), &[0])
            .map_err(|error| format!("the GPU test needs an NVIDIA GPU and its driver: {error}"))?;
        let packages = stdout_of(Command::new(python()).args(["-c", PRINT_PACKAGE_VERSIONS]), &[0])
            .map_err(|error| format!("the GPU test needs Python with PyTorch and cuda.bindings: {error}"))?;
        runtime.link_with_support()?;
        runtime.link_arguments.push("-lcuda".into());
        Ok((runtime, format!("{}\n{}", device.trim(), packages.trim())))
    }

    fn new(kind: Kind) -> Result<Self> {
        Ok(Self { kind, link_arguments: Vec::new(), scratch: tempfile::tempdir()? })
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::StandIn => "the stand-in",
            Kind::Gpu => "the GPU",
        }
    }

    fn compiler(&self) -> Command {
        let named = |variable, default: &str| Command::new(env::var_os(variable).unwrap_or_else(|| default.into()));
        let mut command = match self.kind {
            Kind::StandIn => named("CXX", "c++"),
            Kind::Gpu => named("NVCC", "nvcc"),
        };
        if self.kind == Kind::StandIn {
            command.arg("-I").arg(tree().join("testdata/stand-in"));
        }
        // A release build, where `assert` drops its argument.
        command.args(["-std=c++17", "-DNDEBUG"]);
        command
    }

    fn compile(&self, source: &Path) -> Command {
        let mut command = self.compiler();
        match self.kind {
            Kind::StandIn => command.args(["-x", "c++"]).arg(source).args(["-x", "none"]),
            Kind::Gpu => command.arg("-arch=native").arg(source),
        };
        command
    }

    fn link_with(&mut self, source: PathBuf) -> Result<()> {
        let copy = self.scratch.path().join(source.file_name().unwrap_or_default());
        fs::write(&copy, self.translate(fs::read_to_string(&source)?))?;
        let object = copy.with_extension("o");
        stdout_of(self.compile(&copy).arg("-c").arg("-o").arg(&object), &[0])?;
        self.link_arguments.push(object.into());
        Ok(())
    }

    fn link_with_support(&mut self) -> Result<()> {
        self.link_with(fixtures().join("support/later_code.cu"))?;
        let tracer = fixtures().join("support/trace.cpp");
        for line in fs::read_to_string(&tracer)?.lines() {
            if let Some((function, _)) = line.strip_prefix("TRACE(").and_then(|rest| rest.split_once(',')) {
                self.link_arguments.extend(["-Xlinker".into(), format!("--wrap={function}").into()]);
            }
        }
        self.link_with(tracer)
    }

    pub fn build(&self, program: &Workspace) -> Result<Executable> {
        let directory = tempfile::tempdir_in(self.scratch.path())?;
        let build = directory.path();
        for entry in walkdir::WalkDir::new(program.root()).min_depth(1) {
            let entry = entry?;
            let copy = build.join(entry.path().strip_prefix(program.root())?);
            if entry.file_type().is_dir() {
                fs::create_dir(copy)?;
            } else {
                fs::write(copy, self.translate(fs::read_to_string(entry.path())?))?;
            }
        }

        if program.file.ends_with(".py") {
            let runner = tree().join("tests/cross_validation/run_fixture.py");
            return Ok(Executable { directory, command: vec![python(), runner.into(), program.file.clone().into()] });
        }
        let mut compile = self.compile(Path::new(&program.file));
        stdout_of(compile.current_dir(build).args(&self.link_arguments).args(["-o", "program"]), &[0])?;
        Ok(Executable { directory, command: vec!["./program".into()] })
    }

    /// Builds the file as a shared library, and gives those of its `operators` after which PyTorch raises.
    pub fn raising_in_pytorch(&self, library: &Workspace, operators: &[&str]) -> Result<Vec<String>> {
        let built = tempfile::tempdir_in(self.scratch.path())?;
        let path = built.path().join("operators.so");
        let mut compile = self.compile(&library.root().join(&library.file));
        stdout_of(compile.args(["-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-o"]).arg(&path), &[0])?;
        let runner = tree().join("tests/cross_validation/call_operators.py");
        let raising = stdout_of(Command::new(python()).arg(runner).arg(path).args(operators), &[0])?;
        Ok(raising.lines().map(str::to_owned).collect())
    }

    /// Turns launches into the C++ that the stand-in's `cuda_runtime.h` describes.
    fn translate(&self, source: String) -> String {
        match self.kind {
            Kind::StandIn => source.replace("<<<", " * stand_in::Launch(").replace(">>>", ")"),
            Kind::Gpu => source,
        }
    }
}

/// Builds the file as a PyTorch extension, and says for each way to run its operator whether the result is right.
pub fn results_in_pytorch(extension: &Workspace) -> Result<Vec<String>> {
    let built = tempfile::tempdir()?;
    let mut run = Command::new(python());
    run.arg(tree().join("tests/cross_validation/run_on_streams.py"));
    run.arg(extension.root().join(&extension.file)).arg(built.path()).env_remove("CUDA_LAUNCH_BLOCKING");
    Ok(stdout_of(&mut run, &[0])?.lines().map(str::to_owned).collect())
}

pub struct Executable {
    directory: TempDir,
    command: Vec<OsString>,
}

impl Executable {
    pub fn run(&self, environment: &BTreeMap<String, String>) -> Result<Outcome> {
        let build = self.directory.path();
        let trace = build.join("trace");
        fs::write(&trace, "")?;
        // Some fixtures crash on purpose, and a core dump of a CUDA process is huge.
        let script = format!("ulimit -c 0 && exec timeout {RUN_LIMIT_SECONDS} \"$@\"");
        let mut run = Command::new("sh");
        run.args(["-c", &script, "sh"]).args(&self.command);
        run.current_dir(build).env("CROSS_TRACE", &trace).envs(environment);
        let output = output_of(run.env_remove("CUDA_LAUNCH_BLOCKING"))?;
        Outcome::new(&output, &fs::read_to_string(trace)?)
    }
}
