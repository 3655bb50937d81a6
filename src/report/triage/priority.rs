//! Weighs a finding by its rule, by what the failure costs, and by whose code it is in.

use std::path::Path;

use super::Rank;
use crate::api::{Function, Role, words};
use crate::report::Finding;
use crate::rules;
use crate::settings::{Origin, Priority};

const LEAST_HIGH: i32 = 70;
const LEAST_NORMAL: i32 = 35;
/// For each level by which the settings raise or lower a rule.
const LEVEL_STEP: i32 = 20;
const INSTRUMENT_WORDS: [&str; 9] =
    ["timer", "timers", "timing", "stopwatch", "profiler", "profiling", "benchmark", "debug", "dump"];

/// Points, and the words that explain them.
type Weight = (i32, &'static str);

pub fn weigh(finding: &Finding, path: &Path, origin: Origin) -> Rank {
    let weights = [
        Some(of_rule(finding.rule)),
        of_cost(finding),
        of_purpose(finding, path),
        of_level(finding),
        of_origin(origin),
    ];
    let points = weights.iter().flatten().map(|(points, _)| points).sum();
    let priority = match points {
        LEAST_HIGH.. => Priority::High,
        LEAST_NORMAL.. => Priority::Normal,
        _ => Priority::Low,
    };
    let reasons: Vec<&str> = weights.iter().flatten().map(|&(_, reason)| reason).collect();
    Rank { origin, priority, points, reason: reasons.join("; ") }
}

fn of_rule(rule: &str) -> Weight {
    match rule {
        "double-free" | "use-after-free" | "mismatched-free" | "wrong-memory-space" => (92, "memory is misused"),
        "inverted-status" | "failure-returns-success" | "error-as-not-ready" => {
            (90, "a failure passes for something else")
        }
        "call-in-callback" | "call-during-capture" | "fork-after-init" | "handle-on-other-device" => {
            (90, "CUDA refuses the call")
        }
        "copy-in-flight" | "managed-access-before-sync" => (86, "the host races with the device"),
        "call-in-assert" => (86, "a release build drops the call"),
        "ineffective-check" => (88, "the test cannot see a failure"),
        "double-evaluation" => (82, "the call can run twice"),
        "throwing-cleanup" | "fatal-check-at-exit" => (80, "a failure ends the process in clean-up"),
        "unbalanced-pair" | "device-not-restored" => (74, "later calls run in the wrong state"),
        "missing-free" | "member-not-freed" => (72, "it leaks though nothing fails"),
        "status-mismatch" => (70, "a failure is misread"),
        "elapsed-before-sync" => (70, "the time may not be ready"),
        "ineffective-clear" => (66, "a clear was meant, and the error stays"),
        "unread-status" => (62, "a check was meant, and is missing"),
        "uncleared-error" => (60, "the program goes on with the error recorded"),
        "unchecked-launch" => (58, "a refused launch leaves its output unwritten"),
        "unchecked-call" => (48, "a failure is lost"),
        "unchecked-cleanup" => (46, "a failed release is lost"),
        "leak-on-failure" => (42, "it leaks only after a failure"),
        "uncleared-early-exit" => (38, "it matters if the caller recovers"),
        "unused-suppression" => (30, "only a comment is idle"),
        "pageable-copy-in-flight" => (26, "today's drivers wait for this copy"),
        "status-via-last-error" => (10, "a later check does see the failure"),
        _ => unreachable!("`{rule}` has no weight"),
    }
}

fn of_cost(finding: &Finding) -> Option<Weight> {
    let ends_program = &*finding.function == "main";
    match finding.rule {
        _ if finding.is_seen_later => Some((-40, "a later check does see the failure")),
        "missing-free" | "leak-on-failure" | "unchecked-cleanup" if ends_program => {
            Some((-40, "the program is about to end"))
        }
        "missing-free" | "member-not-freed" | "leak-on-failure" => {
            finding.called?.acquires?.memory.map(|_| (6, "it is memory"))
        }
        "uncleared-error" | "uncleared-early-exit" => {
            finding.called?.is(Role::Recoverable).then_some((16, "this call can fail in a healthy program"))
        }
        "unchecked-call" | "unread-status" | "status-via-last-error" => of_lost_status(finding.called?),
        _ => None,
    }
}

fn of_lost_status(called: &Function) -> Option<Weight> {
    let has_word = |list: &[&str]| words::lower_case(called.name).iter().any(|word| list.contains(&word.as_str()));
    match called.acquires {
        Some(resource) if resource.memory.is_some() => Some((22, "later code uses memory that was never allocated")),
        Some(_) => Some((6, "later code uses a handle that was never made")),
        None if called.is(Role::Advises) => Some((-34, "the call only affects speed")),
        None if called.is(Role::MeasuresTime) || has_word(&["profiler"]) => Some((-30, "the call only measures")),
        None if called.is(Role::Launches) => Some((16, "the kernel may not have run")),
        None if has_word(&["memcpy", "memset"]) => Some((14, "later code reads data that never arrived")),
        None if called.is(Role::Synchronizes) => Some((10, "a kernel's fault shows here")),
        None if has_word(&["get"]) && has_word(&["device", "version", "properties", "attribute", "stream"]) => {
            Some((-16, "the call is a query that rarely fails"))
        }
        None => None,
    }
}

fn of_purpose(finding: &Finding, path: &Path) -> Option<Weight> {
    let names = format!("{} {}", finding.function, path.file_stem()?.to_string_lossy());
    let is_instrument = words::lower_case(&names).iter().any(|word| INSTRUMENT_WORDS.contains(&word.as_str()));
    is_instrument.then_some((-24, "the code is for timing or debugging"))
}

fn of_level(finding: &Finding) -> Option<Weight> {
    match finding.level as i32 - rules::find(finding.rule)?.level as i32 {
        0 => None,
        steps @ 1.. => Some((steps * LEVEL_STEP, "the settings raise this rule")),
        steps => Some((steps * LEVEL_STEP, "the settings lower this rule")),
    }
}

fn of_origin(origin: Origin) -> Option<Weight> {
    match origin {
        Origin::Source => None,
        Origin::Test => Some((-45, "it is in a test")),
        Origin::Example => Some((-45, "it is in an example")),
        Origin::Vendored => Some((-60, "it is in vendored code")),
        Origin::Generated => Some((-60, "it is in generated code")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_a_weight() {
        assert!(crate::rules::RULES.iter().all(|rule| super::of_rule(rule.name).0 > 0));
    }
}
