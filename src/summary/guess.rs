//! What cannot be ruled out about a function with no definition in reach.
//!
//! A name is never grounds for a finding. It only decides whether a rule stays silent.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::flow::Effects;
use crate::syntax::is_upper_case;

#[derive(Clone, Copy)]
pub enum Hint {
    Logs,
    Fatal,
    Errors,
    Checks,
    ChecksErrors,
    Gpu,
    Waits,
    Devices,
    Describes,
}

#[rustfmt::skip]
const WORDS: &[(Hint, &[&str])] = &[
    (Hint::Logs, &["log", "print", "warn", "info", "debug", "trace", "report", "message"]),
    (Hint::Fatal, &["fatal", "abort", "die", "exit", "panic", "throw", "terminate", "raise", "quit", "unreachable"]),
    (Hint::Errors, &["err", "fail", "check", "assert", "verify", "safe"]),
    (Hint::Checks, &["check", "safe"]),
    (Hint::ChecksErrors, &["checkerr", "check_err", "clearerr", "clear_err", "reseterr", "reset_err"]),
    (Hint::Gpu, &["cuda", "gpu", "hip", "kernel", "launch", "last", "device"]),
    (Hint::Waits, &["sync", "wait", "finish", "barrier"]),
    (Hint::Devices, &["device", "gpu", "restore"]),
    (Hint::Describes, &["errorstr", "error_str", "errorname", "errorenum", "errstr", "strerror", "tostring", "to_str", "statusstring"]),
];

#[derive(Clone, Copy, Default)]
pub struct Hints(u16);

impl Hints {
    pub fn of(name: &str) -> Self {
        static FINDER: LazyLock<(AhoCorasick, Vec<Hint>)> = LazyLock::new(|| {
            let (hints, words): (Vec<Hint>, Vec<&str>) =
                WORDS.iter().flat_map(|&(hint, words)| words.iter().map(move |&word| (hint, word))).unzip();
            let finder = AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .prefilter(false)
                .kind(Some(AhoCorasickKind::DFA))
                .build(words);
            (finder.expect("a few short patterns"), hints)
        });
        let (finder, hints) = &*FINDER;
        Self(
            finder
                .find_overlapping_iter(name)
                .fold(0, |bits, found| bits | 1 << hints[found.pattern().as_usize()] as u8),
        )
    }

    pub fn has(self, hint: Hint) -> bool {
        self.0 & 1 << hint as u8 != 0
    }
}

pub fn guess(name: &str, is_declared: bool, is_member: bool) -> Effects {
    let hints = Hints::of(name);
    if hints.has(Hint::Describes) {
        return Effects { is_guess: true, ..Effects::default() };
    }
    let (logs, is_about_errors, is_about_gpu) = (hints.has(Hint::Logs), hints.has(Hint::Errors), hints.has(Hint::Gpu));
    let is_macro = !is_declared && is_upper_case(name);
    let checks = hints.has(Hint::ChecksErrors)
        || (is_about_errors && is_about_gpu)
        || (is_macro && (hints.has(Hint::Checks) || (is_about_gpu && !logs)));
    Effects {
        checks_last_error: checks,
        clears_last_error: checks,
        synchronizes: checks || hints.has(Hint::Waits),
        sets_device: hints.has(Hint::Devices),
        may_stop: hints.has(Hint::Fatal) || (!logs && (is_about_errors || !(is_declared || is_member))),
        is_guess: true,
        ..Effects::default()
    }
}
