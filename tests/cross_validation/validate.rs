//! The claims that each fixture must bear out.

use std::collections::BTreeSet;

use crate::Result;
use crate::case::{Case, FixKind, expected_findings};
use crate::outcome::{Call, Outcome, Symptom};
use crate::runtime::Runtime;
use crate::workspace::Workspace;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+).into());
        }
    };
}

/// The versions of one case, each linted with the expected result.
pub struct Programs<'a> {
    case: &'a Case,
    faulty: Workspace,
    correct: Workspace,
    fixed: Option<Workspace>,
}

pub struct Runs {
    faulty: Outcome,
    correct: Outcome,
    fixed: Option<Outcome>,
}

pub fn prepare(case: &Case) -> Result<Programs<'_>> {
    let faulty = Workspace::new(case.faulty_file())?;
    let found = faulty.lint()?;
    ensure!(found == case.findings, "the faulty program draws {found:?}, not {:?}", case.findings);
    let correct = Workspace::new(case.correct_file())?;
    let found = correct.lint()?;
    ensure!(found.is_empty(), "the correct twin draws {found:?}");
    Ok(Programs { case, faulty, correct, fixed: fix(case)? })
}

fn fix(case: &Case) -> Result<Option<Workspace>> {
    let program = Workspace::new(case.faulty_file())?;
    let mut applied = None;
    for kind in [FixKind::Safe, FixKind::Unsafe] {
        if program.fix(kind)? {
            applied = Some(kind);
        }
    }
    let source = program.source()?;
    ensure!(applied == case.fix, "the fix is {applied:?}, not {:?}\n{source}", case.fix);
    if applied.is_none() {
        return Ok(None);
    }
    let found = program.lint()?;
    ensure!(found.is_empty(), "the fixed program draws {found:?}\n{source}");
    ensure!(!program.fix(FixKind::Unsafe)?, "a second fix changes the program again\n{source}");
    Ok(Some(program))
}

impl Programs<'_> {
    pub fn run_on(&self, runtime: &Runtime) -> Result<Runs> {
        self.run_all(runtime).map_err(|error| format!("on {}, {error}", runtime.name()).into())
    }

    fn run_all(&self, runtime: &Runtime) -> Result<Runs> {
        let case = self.case;
        let run = |version: &str, program: &Workspace, expected: &BTreeSet<Symptom>| -> Result<Outcome> {
            let outcome = runtime.build(program)?.run(&case.stand_in)?;
            let stops = case.stops && version == "fixed";
            ensure!(outcome.exited == stops, "the {version} program has stops = {}\n{outcome}", outcome.exited);
            let (shown, lost) = (outcome.symptoms(), outcome.lost_context());
            ensure!(shown == *expected, "the {version} program shows {shown:?}, not {expected:?}\n{outcome}");
            ensure!(stops || lost == case.loses_context, "the {version} program has loses-context = {lost}\n{outcome}");
            Ok(outcome)
        };
        let faulty = run("faulty", &self.faulty, &case.symptoms)?;
        ensure!(!case.latent || faulty.has_right_result(), "a latent fault must record a right result\n{faulty}");
        let correct = run("correct", &self.correct, &BTreeSet::new())?;
        let mut fixed = None;
        if let Some(program) = &self.fixed {
            let left = BTreeSet::from_iter(case.stays_recorded.then_some(Symptom::StaleError));
            let outcome = run("fixed", program, &left)?;
            check_warnings(case, program, &outcome)?;
            check_same_calls(case, &faulty, &outcome)?;
            fixed = Some(outcome);
        }
        Ok(Runs { faulty, correct, fixed })
    }
}

/// Each warning names the fixed file, and the flagged line that holds its call.
fn check_warnings(case: &Case, program: &Workspace, fixed: &Outcome) -> Result<()> {
    let warnings = fixed.warnings();
    let errors: Vec<_> = warnings.iter().map(|warning| warning.error).collect();
    ensure!(errors == case.warnings, "the fixed program warns of {errors:?}, not {:?}\n{fixed}", case.warnings);

    // The `expect:` comments move with their lines.
    let source = program.source()?;
    let flagged = expected_findings(&source);
    for warning in warnings {
        let holds_call =
            source.lines().zip(1..).any(|(text, line)| line == warning.line && text.contains(warning.call));
        let is_flagged = flagged.iter().any(|(line, rule)| {
            // A launch's check is a statement of its own.
            warning.line == *line || (rule == "unchecked-launch" && warning.line == line + 1)
        });
        ensure!(warning.file == program.file && holds_call && is_flagged, "misplaced {warning:?}\n{source}");
    }
    Ok(())
}

/// A fix adds only reads of the last error. Every other call keeps its place and its status.
fn check_same_calls(case: &Case, faulty: &Outcome, fixed: &Outcome) -> Result<()> {
    let work = |outcome: &Outcome| -> Vec<Call> {
        outcome.calls.iter().filter(|call| !call.reads_last_error()).cloned().collect()
    };
    let (mut before, mut after) = (work(faulty), work(fixed));
    if let Some((wrong, right)) = &case.swaps {
        for call in before.iter_mut().filter(|call| call.function == *wrong) {
            *call = Call { function: right.clone(), status: "cudaSuccess".into() };
        }
    }
    if faulty.crashed {
        after.truncate(before.len());
    }
    if fixed.exited {
        before.truncate(after.len());
    }
    ensure!(
        (before != after) == case.changes_calls,
        "the calls do not bear out `changes-calls`\nbefore:\n{faulty}after:\n{fixed}"
    );
    Ok(())
}

impl Runs {
    fn versions(&self) -> impl Iterator<Item = (&'static str, &Outcome)> {
        let fixed = self.fixed.as_ref().map(|outcome| ("fixed", outcome));
        [("faulty", &self.faulty), ("correct", &self.correct)].into_iter().chain(fixed)
    }

    pub fn must_match_stand_in(&self, stand_in: &Runs) -> Result<()> {
        for ((version, real), (_, modelled)) in self.versions().zip(stand_in.versions()) {
            ensure!(real.same_as(modelled), "the {version} program differs\nGPU:\n{real}stand-in:\n{modelled}");
        }
        Ok(())
    }

    pub fn table_row(&self, case: &Case) -> String {
        let rules: Vec<_> = case.rules().iter().map(|rule| format!("`{rule}`")).collect();
        let fixed = match (&self.fixed, case.fix) {
            (Some(outcome), Some(FixKind::Unsafe)) => format!("{} (unsafe fix)", outcome.summary()),
            (Some(outcome), _) => outcome.summary(),
            (None, _) => "no fix".to_owned(),
        };
        let (faulty, correct) = (self.faulty.summary(), self.correct.summary());
        format!("| `{}` | {} | {faulty} | {fixed} | {correct} |", case.name, rules.join(", "))
    }
}
