//! A failure that stopped a program before its fixes still stops it after them.

use std::collections::BTreeMap;

use crate::Result;
use crate::case::FixKind;
use crate::outcome::{Call, Outcome};
use crate::runtime::Runtime;
use crate::workspace::Workspace;

/// `cudaErrorUnknown`, which no fixture tolerates.
const INJECTED_CODE: u32 = 999;
const INJECTED_NAME: &str = "cudaErrorUnknown";

/// Makes each call of `file` fail in turn. Returns how many of those failures stop it.
pub fn count_kept_stops(stand_in: &Runtime, file: &str, machine: &BTreeMap<String, String>) -> Result<usize> {
    let program = Workspace::new(file.to_owned())?;
    let original = stand_in.build(&program)?;
    let mut fixed_versions = Vec::new();
    for kind in [FixKind::Safe, FixKind::Unsafe] {
        if program.fix(kind)? {
            fixed_versions.push((stand_in.build(&program)?, program.source()?));
        }
    }
    let mut environment = machine.clone();
    environment.remove("STAND_IN_FAIL");
    let undisturbed = original.run(&environment)?;
    let mut kept_stops = 0;
    for (function, occurrence) in calls_to_fail(&undisturbed) {
        environment.insert("STAND_IN_FAIL".into(), format!("{function}={INJECTED_CODE}@{occurrence}"));
        let before = original.run(&environment)?;
        // Some fixtures crash whatever fails.
        let stops_anyway = undisturbed.has_stopped() && before.calls.len() >= undisturbed.calls.len();
        if !before.has_stopped() || stops_anyway {
            continue;
        }
        for (fixed, source) in &fixed_versions {
            let after = fixed.run(&environment)?;
            // The fix of a double evaluation leaves no second call to fail.
            let has_failed = after.calls.contains(&Call { function: function.into(), status: INJECTED_NAME.into() });
            if has_failed && !after.has_stopped() {
                let what = format!("a failure of call {occurrence} of {function} no longer stops the program");
                return Err(format!("{what}\n{source}\nbefore:\n{before}after:\n{after}").into());
            }
            kept_stops += usize::from(has_failed);
        }
    }
    Ok(kept_stops)
}

/// Each runtime call with its number among those of its function. To clear a failed release is the point of a fix.
fn calls_to_fail(outcome: &Outcome) -> Vec<(&str, usize)> {
    let can_fail = |call: &&Call| call.function.starts_with("cuda") && !call.reads_last_error() && !call.is_release();
    let mut counts = BTreeMap::<&str, usize>::new();
    let functions = outcome.calls.iter().filter(can_fail).map(|call| call.function.as_str());
    functions.map(|function| (function, *counts.entry(function).and_modify(|count| *count += 1).or_insert(1))).collect()
}
