//! Shows that findings are real: exactly the flagged programs misbehave, and fixes cure them.
//! See docs/gpu-validation.md.

// The fixtures fork, and the call trace needs the GNU linker's `--wrap`.
#![cfg(target_os = "linux")]

mod case;
mod outcome;
mod process;
mod promise;
mod runtime;
mod validate;
mod workspace;

use std::collections::BTreeSet;
use std::fs;

use rayon::prelude::*;

use case::{Case, FixKind};
use runtime::Runtime;
use validate::Runs;
use workspace::Workspace;

/// Failures are values, so that one bad fixture does not hide the others.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn or_fail<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

/// Checks the cases in parallel, and prints the table of docs/gpu-validation.md.
fn check_each(cases: &[Case], check: impl Fn(&Case) -> Result<Runs> + Sync) {
    let results: Vec<_> = cases.par_iter().map(&check).collect();
    let mut failures = Vec::new();
    println!("| Fixture | Rules | Faulty program | After the fix | Correct twin |\n|---|---|---|---|---|");
    for (case, result) in cases.iter().zip(results) {
        match result {
            Ok(runs) => println!("{}", runs.table_row(case)),
            Err(error) => failures.push(format!("{}: {error}", case.name)),
        }
    }
    assert!(failures.is_empty(), "{} of {} fixtures failed\n\n{}", failures.len(), cases.len(), failures.join("\n\n"));
}

#[test]
fn every_rule_has_a_fixture() {
    let covered: BTreeSet<String> = or_fail(case::load_all()).iter().flat_map(Case::rules).collect();
    let mut documented: BTreeSet<String> = fs::read_dir(workspace::tree().join("rules"))
        .unwrap()
        .filter_map(|entry| Some(entry.unwrap().file_name().to_str()?.strip_suffix(".md")?.to_owned()))
        .collect();
    // These are about a project's own policy and about comments, so no run can show them.
    documented.remove("forbidden-call");
    documented.remove("unused-suppression");
    assert_eq!(covered, documented);
}

#[test]
fn findings_hold_on_the_stand_in() {
    let stand_in = or_fail(Runtime::stand_in());
    let mut cases = or_fail(case::load_all());
    cases.retain(|case| !case.python);
    check_each(&cases, |case| validate::prepare(case)?.run_on(&stand_in));
}

#[test]
fn the_python_fixtures_draw_their_findings_and_fixes() {
    let mut cases = or_fail(case::load_all());
    cases.retain(|case| case.python);
    assert!(!cases.is_empty());
    for case in &cases {
        validate::prepare(case).unwrap_or_else(|error| panic!("{}: {error}", case.name));
    }
}

#[test]
fn a_failure_that_stopped_a_program_still_stops_it() {
    let (stand_in, relied_on) = (or_fail(Runtime::stand_in()), or_fail(case::relied_on_files()));
    let fixable = or_fail(case::load_all()).into_iter().filter(|case| case.fix.is_some() && !case.python);
    let mut programs: Vec<_> = fixable.map(|case| (case.faulty_file(), case.stand_in)).collect();
    programs.extend(relied_on.iter().map(|file| (file.clone(), Default::default())));
    let count = |(file, machine): &(String, _)| {
        let kept_stops =
            promise::count_kept_stops(&stand_in, file, machine).unwrap_or_else(|error| panic!("{file}: {error}"));
        // One of them is the checked allocation.
        assert!(kept_stops > 1 || !relied_on.contains(file), "no discarded failure stops {file}");
        kept_stops
    };
    let kept_stops: usize = programs.par_iter().map(count).sum();
    assert!(!relied_on.is_empty());
    println!("{kept_stops} stops are kept in {} programs", programs.len());
}

#[test]
#[ignore = "needs an NVIDIA GPU, nvcc, PyTorch and cuda.bindings"]
fn findings_hold_on_a_gpu() {
    let (gpu, device) = or_fail(Runtime::gpu());
    let stand_in = or_fail(Runtime::stand_in());
    println!("{device}\n");
    let mut cases = or_fail(case::load_all());
    cases.retain(|case| case.stand_in.is_empty());
    check_each(&cases, |case| {
        let programs = validate::prepare(case)?;
        let real = programs.run_on(&gpu)?;
        if !case.python {
            real.must_match_stand_in(&programs.run_on(&stand_in)?)?;
        }
        Ok(real)
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU, nvcc, PyTorch and cuda.bindings"]
fn a_failure_that_raised_in_pytorch_still_raises_after_a_safe_fix() {
    let kept = [
        "discards_a_copy",
        "discards_in_a_macro",
        "discards_before_a_free",
        "logs_through_a_macro",
        "returns_early",
        "launches_too_many_threads",
    ];
    // To clear a tolerated failure and a failed free is the point of their fixes.
    let all = [&kept[..], &["falls_back", "frees_a_bad_pointer"]].concat();
    let ((gpu, _), library) = (or_fail(Runtime::gpu()), or_fail(Workspace::new("support/operators.cu".into())));
    assert_eq!(or_fail(gpu.raising_in_pytorch(&library, &all)), all);

    assert!(or_fail(library.fix(FixKind::Safe)));
    let fixed = or_fail(library.source());
    assert_eq!(or_fail(gpu.raising_in_pytorch(&library, &all)), kept, "{fixed}");
    assert_eq!(fixed.matches("CUDA_CHECK_LOG(cudaMem").count(), 3, "{fixed}");
}

/// The extension before and after its fixes. It is not in `testdata/cross`, where every file compiles without PyTorch.
fn faulty_and_fixed_extension() -> [Workspace; 2] {
    let folder = workspace::tree().join("tests/cross_validation");
    let [faulty, fixed] = [(); 2].map(|()| or_fail(Workspace::copied_from(&folder, "extension.cu".into())));
    let rules: BTreeSet<String> = or_fail(faulty.lint()).into_iter().map(|(_, rule)| rule).collect();
    assert_eq!(Vec::from_iter(rules), ["missing-device-guard", "wrong-stream"]);
    assert!(!or_fail(fixed.fix(FixKind::Safe)));
    assert!(or_fail(fixed.fix(FixKind::Unsafe)));
    assert_eq!(or_fail(fixed.lint()), [], "{}", or_fail(fixed.source()));
    [faulty, fixed]
}

#[test]
fn the_pytorch_extension_draws_its_findings_and_fixes() {
    let [_, fixed] = faulty_and_fixed_extension();
    let source = or_fail(fixed.source());
    assert!(source.contains("<<<blocks, 256, 0, c10::cuda::getCurrentCUDAStream()>>>"), "{source}");
}

#[test]
#[ignore = "needs an NVIDIA GPU, nvcc, PyTorch and ninja"]
fn an_operator_on_the_default_stream_is_wrong_in_pytorch_until_it_is_fixed() {
    let [faulty, fixed] = faulty_and_fixed_extension();
    let results = |extension| or_fail(runtime::results_in_pytorch(extension));
    assert_eq!(results(&faulty), ["default stream: right", "side stream: wrong", "replayed graph: wrong"]);
    assert_eq!(results(&fixed), ["default stream: right", "side stream: right", "replayed graph: right"]);
}
