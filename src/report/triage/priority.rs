//! Weighs a finding by its rule, by what the failure costs, by what the code around it does, and by whose code that is.

use std::borrow::Cow;
use std::path::Path;

use super::Rank;
use super::habits::Habits;
use crate::api::{Function, Role, words};
use crate::report::Finding;
use crate::rules::{self, Clue, Subject};
use crate::settings::{Origin, Priority};

const LEAST_HIGH: i32 = 70;
const LEAST_NORMAL: i32 = 35;
/// For each level by which the settings raise or lower a rule.
const LEVEL_STEP: i32 = 20;
const NEGLECT_POINTS: i32 = -26;
const CARE_POINTS: i32 = 12;
const INSTRUMENT_WORDS: &str =
    "timer timers timing stopwatch profiler profiling benchmark perf debug dump trace tracing diagnose";
/// In the name of a directory.
const SIDELINE_WORDS: &str =
    "experimental deprecated legacy contrib tools scripts scratch sandbox playground perf docs";

/// Points, and the words that explain them.
type Weight = (i32, &'static str);

const CLUES: [(Clue, Weight); 11] = [
    (Clue::AmongChecked, (22, "its neighbours are checked")),
    (Clue::OutputIsUsed, (10, "its output is then used")),
    (Clue::WaitIsChecked, (12, "the checked synchronize after it cannot see that")),
    (Clue::SizesSharedMemory, (8, "its shared memory depends on the input")),
    (Clue::ThrowsInPassing, (-18, "the check that throws is not around a free")),
    (Clue::OnEarlyReturn, (-10, "only an early return loses it")),
    (Clue::OnlyAsksSize, (-24, "the call only asks for a size")),
    (Clue::FixedSize, (-24, "its grid and block are constants")),
    (Clue::AfterFailure, (-30, "something has already failed")),
    (Clue::MeantToBeFatal, (-46, "the check is meant to be fatal")),
    (Clue::InUnusedMacro, (-50, "nothing uses this macro")),
];

/// What the findings of one file share.
pub struct Place {
    is_instrument: bool,
    /// For the project's own code that is not at its core.
    sideline: Option<Weight>,
}

impl Place {
    pub fn of(path: &Path, root: &Path, habits: &Habits) -> Self {
        let directory = path.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
        let sidelines = [
            (habits.borrowed.contains(path), (-40, "its copyright shows a copy from another project")),
            (habits.programs.contains(path), (-26, "it is in a stand-alone program")),
            (has_word(&directory.to_string_lossy(), SIDELINE_WORDS), (-16, "it is in a tool or an experiment")),
        ];
        Self {
            is_instrument: has_word(&path.file_stem().unwrap_or_default().to_string_lossy(), INSTRUMENT_WORDS),
            sideline: sidelines.into_iter().find_map(|(holds, weight)| holds.then_some(weight)),
        }
    }
}

/// `finding` already has its origin.
pub fn weigh(finding: &Finding, place: &Place, habits: &Habits) -> Rank {
    let (origin, evidence) = (finding.rank.origin, finding.evidence);
    let is_instrument = place.is_instrument
        || [&finding.function, finding.class.text()].iter().any(|name| has_word(name, INSTRUMENT_WORDS));
    let purpose = (is_instrument && finding.root.is_none()).then_some((-24, "the code is for timing or debugging"));
    let circumstances = [of_cost(finding), purpose, of_origin(origin).or(place.sideline)];
    let clues = CLUES.into_iter().filter(|&(clue, _)| evidence.has(clue)).map(|(_, weight)| weight);
    let (aggravating, mitigating): (Vec<_>, Vec<_>) = clues.partition(|&(points, _)| points > 0);
    // What matters little is no worse for standing among checked calls.
    let matters = circumstances.iter().flatten().chain(&mitigating).all(|&(points, _)| points >= 0);
    let weights = [of_rule(finding.rule)].into_iter().chain(circumstances.into_iter().flatten());
    let weights = weights.chain(if matters { aggravating } else { mitigating }).chain(of_level(finding));
    let mut weights: Vec<(i32, Cow<str>)> = weights.map(|(points, reason)| (points, reason.into())).collect();

    // A macro at fault, or checked neighbours, say more than the project as a whole.
    let is_on_its_own = origin == Origin::Source && finding.root.is_none() && !evidence.has(Clue::AmongChecked);
    let subject = evidence.unchecked.filter(|_| is_on_its_own);
    let neglect = subject.and_then(|it| habits.of_neglect(it));
    let care = subject.filter(|_| matters).and_then(|it| habits.of_care(it));
    let habit = neglect.map(|it| (NEGLECT_POINTS, it)).or(care.map(|it| (CARE_POINTS, it)));
    weights.extend(habit.map(|(points, habit)| (points, habit.describe().into())));

    let points = weights.iter().map(|(points, _)| points).sum();
    let priority = match points {
        LEAST_HIGH.. => Priority::High,
        LEAST_NORMAL.. => Priority::Normal,
        _ => Priority::Low,
    };
    let reason = weights.iter().map(|(_, reason)| &**reason).collect::<Vec<_>>().join("; ");
    let drawback = weights.into_iter().min_by_key(|&(points, _)| points).unwrap_or_default().1;
    Rank { origin, priority, points, reason, drawback, neglect }
}

fn has_word(name: &str, list: &str) -> bool {
    words::lower_case(name).iter().any(|word| list.split(' ').any(|listed| listed == word))
}

fn of_rule(rule: &str) -> Weight {
    match rule {
        "double-free" | "use-after-free" | "mismatched-free" | "wrong-memory-space" => (92, "memory is misused"),
        "inverted-status" | "failure-returns-success" | "error-as-not-ready" => {
            (90, "a failure is mistaken for success or for \"not ready\"")
        }
        "call-in-callback" | "call-during-capture" | "fork-after-init" | "handle-on-other-device" => {
            (90, "CUDA refuses the call")
        }
        "copy-in-flight" | "managed-access-before-sync" => (86, "the host races with the device"),
        "never-created" => (90, "the handle may not exist"),
        "copied-owner" => (90, "it is freed twice"),
        "wrong-size" | "wrong-argument" => (90, "an argument is wrong"),
        "invalid-launch" => (86, "the kernel does not run as meant"),
        "stream-race" | "wrong-stream" => (84, "the result can be wrong though every call succeeds"),
        "missing-device-guard" | "once-for-all-devices" => (72, "it goes wrong on a second device"),
        "arch-in-host-code" => (76, "the wrong code is chosen for every GPU"),
        "overwritten-resource" => (80, "it leaks at each repeated call"),
        "call-in-assert" => (86, "a release build drops the call"),
        "ineffective-check" => (88, "the test cannot see a failure"),
        "double-evaluation" => (88, "the call can run twice"),
        "throwing-cleanup" | "fatal-check-at-exit" => (80, "a failure ends the process in clean-up"),
        "unbalanced-pair" | "device-not-restored" => (74, "later calls run in the wrong state"),
        "missing-free" | "member-not-freed" => (82, "it leaks even when every call succeeds"),
        "forbidden-call" => (80, "the project forbids it"),
        "status-mismatch" => (76, "a failure is misread"),
        "elapsed-before-sync" => (70, "the time may not be ready"),
        "ineffective-clear" => (66, "a clear was meant, and the error stays"),
        "unread-status" => (66, "a check was meant, and is missing"),
        "uncleared-error" => (54, "the program goes on with the error recorded"),
        "unchecked-launch" => (58, "a refused launch leaves its output unwritten"),
        "unchecked-call" => (48, "a failure goes unnoticed"),
        "unchecked-cleanup" => (38, "a failed free goes unnoticed"),
        "leak-on-failure" => (26, "it leaks only after a failure"),
        "uncleared-early-exit" => (30, "it matters if the caller recovers"),
        "unused-suppression" => (30, "it is only an unused comment"),
        "pageable-copy-in-flight" => (26, "today's drivers wait for this copy"),
        "status-via-last-error" => (10, "a later check does see the failure"),
        _ => unreachable!("`{rule}` has no weight"),
    }
}

fn of_cost(finding: &Finding) -> Option<Weight> {
    let ends_program = &*finding.function == "main";
    match finding.rule {
        // A function of the project may have cleared the failure that it returns.
        _ if finding.is_seen_later && finding.called.is_some() => Some((-40, "a later check does see the failure")),
        "missing-free" | "leak-on-failure" | "unchecked-cleanup" if ends_program => {
            Some((-40, "the program is about to end"))
        }
        "missing-free" | "member-not-freed" | "leak-on-failure" => {
            finding.called?.acquires?.memory.map(|_| (6, "what leaks is memory"))
        }
        "uncleared-error" if finding.called?.name.ends_with("GetDeviceCount") => {
            Some((-24, "without a device no CUDA work follows"))
        }
        "uncleared-error" | "uncleared-early-exit" => {
            finding.called?.is(Role::Recoverable).then_some((18, "this call can fail in a healthy program"))
        }
        "unchecked-call" if matches!(finding.evidence.unchecked, Some(Subject::Own(_))) => {
            Some((-8, "the function is the project's own"))
        }
        "unchecked-call" | "unread-status" | "status-via-last-error" => of_lost_status(finding.called?),
        _ => None,
    }
}

fn of_lost_status(called: &Function) -> Option<Weight> {
    let is_named = |list| has_word(called.name, list);
    match called.acquires {
        Some(resource) if resource.memory.is_some() => Some((22, "later code uses memory that was never allocated")),
        Some(_) => Some((6, "later code uses a handle that was never made")),
        None if called.is(Role::Advises) => Some((-34, "the call only affects speed")),
        None if called.is(Role::MeasuresTime) || is_named("profiler") => Some((-30, "the call only measures")),
        None if called.is(Role::Launches) => Some((16, "the kernel may not have run")),
        None if is_named("memcpy") => Some((14, "later code reads data that never arrived")),
        None if is_named("memset") => Some((4, "later code reads data that was never set")),
        None if called.is(Role::Synchronizes) => Some((10, "a kernel's fault shows here")),
        None if (is_named("get") && is_named("device properties attribute"))
            || (is_named("get set") && is_named("stream mode"))
            || is_named("version") =>
        {
            Some((-16, "the call rarely fails"))
        }
        None if matches!(called.name, "cuInit" | "hipInit") => Some((-16, "the next call fails too")),
        None => None,
    }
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
        Origin::Test => Some((-55, "it is in a test")),
        Origin::Example => Some((-55, "it is in an example")),
        Origin::Vendored => Some((-70, "it is in vendored code")),
        Origin::Generated => Some((-70, "it is in generated code")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_a_weight() {
        assert!(crate::rules::RULES.iter().all(|rule| super::of_rule(rule.name).0 > 0));
    }
}
