//! What one run did, judged from its call trace, output and exit status. No fixture names its own symptoms.

use std::collections::BTreeSet;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::Output;

use serde::Deserialize;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    /// A call gave an error that standard error never names.
    UnreportedFailure,
    /// The check of a later, valid launch reports an error, in a healthy context.
    StaleError,
    Leak,
    WrongResult,
    Crash,
    /// Polls kept failing in the same way until the tracer ended the program.
    Hang,
}

impl Symptom {
    pub fn words(self) -> &'static str {
        match self {
            Symptom::UnreportedFailure => "unreported failure",
            Symptom::StaleError => "stale error",
            Symptom::Leak => "leak",
            Symptom::WrongResult => "wrong result",
            Symptom::Crash => "crash",
            Symptom::Hang => "hang",
        }
    }
}

/// The exit code of the fixtures' fatal checks.
const FAILED_CHECK: i32 = 3;

/// The functions that acquire one kind of resource, and those that release it.
const RESOURCES: [(&[&str], &[&str]); 7] = [
    (&["cudaMalloc", "cudaMallocManaged", "cuMemAlloc_v2"], &["cudaFree", "cuMemFree_v2"]),
    (&["cudaMallocHost", "cudaHostAlloc"], &["cudaFreeHost"]),
    (&["cudaHostRegister"], &["cudaHostUnregister"]),
    (&["cudaIpcOpenMemHandle"], &["cudaIpcCloseMemHandle"]),
    (&["cudaStreamCreate", "cudaStreamCreateWithFlags"], &["cudaStreamDestroy"]),
    (&["cudaEventCreate"], &["cudaEventDestroy"]),
    (&["cudaStreamEndCapture"], &["cudaGraphDestroy"]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub function: String,
    pub status: String,
}

impl Call {
    fn failed(&self) -> bool {
        !matches!(self.status.as_str(), "cudaSuccess" | "CUDA_SUCCESS")
    }

    pub fn is_release(&self) -> bool {
        RESOURCES.iter().any(|(_, releases)| releases.contains(&self.function.as_str()))
    }

    pub fn reads_last_error(&self) -> bool {
        matches!(self.function.as_str(), "cudaGetLastError" | "cudaPeekAtLastError")
    }
}

/// A line `FILE:LINE: CALL failed: NAME (NUMBER)` of a warn-only macro.
#[derive(Debug, PartialEq, Eq)]
pub struct Warning<'a> {
    pub file: &'a str,
    pub line: usize,
    pub call: &'a str,
    pub error: &'a str,
}

impl<'a> Warning<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (place, rest) = text.split_once(": ")?;
        let (file, line) = place.rsplit_once(':')?;
        let (call, error) = rest.rsplit_once(" failed: ")?;
        Some(Self { file, line: line.parse().ok()?, call, error: error.split_once(" (")?.0 })
    }
}

pub struct Outcome {
    pub calls: Vec<Call>,
    pub crashed: bool,
    /// A fatal check ended it.
    pub exited: bool,
    stdout: String,
    stderr: String,
}

/// CUDA 12 has a code of its own for the refused launch that CUDA 13 calls an invalid value.
fn in_cuda_13_terms(text: &str) -> String {
    text.replace("cudaErrorInvalidConfiguration", "cudaErrorInvalidValue")
}

impl Outcome {
    pub fn new(output: &Output, trace: &str) -> Result<Self> {
        let call = |(function, status): (&str, &str)| Call { function: function.into(), status: status.into() };
        let outcome = Self {
            calls: in_cuda_13_terms(trace).lines().filter_map(|line| line.split_once(' ')).map(call).collect(),
            crashed: output.status.signal().is_some(),
            exited: output.status.code() == Some(FAILED_CHECK),
            stdout: in_cuda_13_terms(&String::from_utf8_lossy(&output.stdout)),
            stderr: in_cuda_13_terms(&String::from_utf8_lossy(&output.stderr)),
        };
        let reached_its_end = output.status.success() && outcome.measured("launch check").is_some();
        if !reached_its_end && !outcome.has_stopped() {
            return Err(format!("the program stopped early with {}\n{outcome}", output.status).into());
        }
        Ok(outcome)
    }

    pub fn has_stopped(&self) -> bool {
        self.crashed || self.exited
    }

    fn measured(&self, key: &str) -> Option<&str> {
        self.stdout.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    /// Whether calls still fail after a clear.
    pub fn lost_context(&self) -> bool {
        self.measured("after a clear").is_some_and(|status| status != "cudaSuccess")
    }

    pub fn has_right_result(&self) -> bool {
        self.measured("result") == Some("right")
    }

    fn successes(&self, functions: &[&str]) -> usize {
        self.calls.iter().filter(|call| !call.failed() && functions.contains(&call.function.as_str())).count()
    }

    pub fn symptoms(&self) -> BTreeSet<Symptom> {
        // After a stop or a lost context, no program could have cleaned up.
        let healthy = !self.has_stopped() && !self.lost_context();
        let unreported = self.calls.iter().any(|call| call.failed() && !self.stderr.contains(&call.status));
        let unbalanced = RESOURCES.iter().any(|(acquire, release)| self.successes(acquire) > self.successes(release));
        [
            (Symptom::UnreportedFailure, unreported),
            (Symptom::StaleError, healthy && self.measured("launch check") != Some("cudaSuccess")),
            (Symptom::Leak, healthy && unbalanced),
            (Symptom::WrongResult, self.measured("result") == Some("wrong")),
            (Symptom::Crash, self.crashed),
            (Symptom::Hang, self.measured("stuck on").is_some()),
        ]
        .into_iter()
        .filter_map(|(symptom, present)| present.then_some(symptom))
        .collect()
    }

    pub fn warnings(&self) -> Vec<Warning<'_>> {
        self.stderr.lines().filter_map(Warning::parse).collect()
    }

    /// The C library's last words in a crash are left out: they depend on where the runtime put its memory.
    pub fn same_as(&self, other: &Outcome) -> bool {
        (&self.calls, self.crashed, &self.stdout) == (&other.calls, other.crashed, &other.stdout)
            && self.warnings() == other.warnings()
    }

    pub fn summary(&self) -> String {
        let mut parts: Vec<_> = self.symptoms().into_iter().map(Symptom::words).collect();
        if parts.is_empty() {
            parts.push(if self.calls.iter().any(Call::failed) { "failure reported" } else { "no failure" });
        }
        if self.exited {
            parts.push("program stopped");
        }
        if self.lost_context() {
            parts.push("context lost");
        }
        parts.join(", ")
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for call in &self.calls {
            writeln!(f, "  call   | {} -> {}", call.function, call.status)?;
        }
        self.stdout.lines().try_for_each(|line| writeln!(f, "  stdout | {line}"))?;
        self.stderr.lines().try_for_each(|line| writeln!(f, "  stderr | {line}"))
    }
}
