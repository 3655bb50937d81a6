//! The table of rules.

mod arch_in_host_code;
mod call_during_capture;
mod call_in_assert;
mod call_in_callback;
mod check_remedy;
mod clear_remedy;
mod clues;
mod context;
mod copied_owner;
mod copy_in_flight;
mod device_not_restored;
mod discarded;
mod double_evaluation;
mod double_free;
mod draft;
mod elapsed_before_sync;
mod error_as_not_ready;
mod evidence;
mod failure_returns_success;
mod fatal_check_at_exit;
mod forbidden_call;
mod fork_after_init;
mod handle_on_other_device;
mod helper_remedy;
mod ineffective_check;
mod ineffective_clear;
mod invalid_launch;
mod inverted_status;
mod leaks;
mod managed_access;
mod member_not_freed;
mod mismatched_free;
mod missing_device_guard;
mod never_created;
mod once_for_all_devices;
mod overwritten_resource;
mod ran;
mod remedy;
mod rewrite;
mod root;
mod rule;
mod status_mismatch;
mod story;
mod stream_race;
mod throwing_cleanup;
mod tolerance;
mod unbalanced_pair;
mod unchecked_launch;
mod uncleared;
mod unreachable_fallback;
mod unread_status;
mod use_after_free;
mod wrong_argument;
mod wrong_memory_space;
mod wrong_size;
mod wrong_stream;

pub use context::Context;
pub use draft::{Draft, Moved};
pub use evidence::{Clue, Evidence, Subject, Usage};
pub use ran::FileRun;
pub use remedy::{Called, CheckLaunch, Clear, GENERATED_MARK, Intent, Remedy, Setting, Wrap};
pub use rewrite::{ArgumentEdit, Guard, Rewrite, StreamSlot};
pub use root::Root;
pub use rule::{Arms, Check, Rule};

use crate::settings::Level;

/// The rule whose findings can move to another file.
pub const UNCHECKED_LAUNCH: &str = "unchecked-launch";
pub const FORBIDDEN_CALL: &str = "forbidden-call";

macro_rules! rule {
    ($name:literal, $level:ident, $arms:ident, $graph:ident, $check:expr) => {
        Rule {
            name: $name,
            level: Level::$level,
            page: include_str!(concat!("../../rules/", $name, ".md")),
            arms: Arms::$arms,
            check: Check::$graph($check),
        }
    };
}

pub const RULES: &[Rule] = &[
    rule!("unchecked-cleanup", Warning, Any, Statuses, discarded::unchecked_cleanup),
    rule!("unchecked-call", Warning, Any, Statuses, discarded::unchecked_call),
    rule!("status-via-last-error", Note, All, Statuses, discarded::status_via_last_error),
    rule!("unread-status", Warning, All, Statuses, unread_status::check),
    rule!("uncleared-error", Warning, Any, Statuses, uncleared::uncleared_error),
    rule!("uncleared-early-exit", Note, Any, Statuses, uncleared::uncleared_early_exit),
    rule!("unchecked-launch", Warning, All, Statuses, unchecked_launch::check),
    rule!("throwing-cleanup", Error, Any, Statuses, throwing_cleanup::check),
    rule!("call-in-assert", Error, Any, Statuses, call_in_assert::check),
    rule!("double-evaluation", Error, Any, Statuses, double_evaluation::check),
    rule!("status-mismatch", Warning, All, Statuses, status_mismatch::check),
    rule!("mismatched-free", Error, All, Values, mismatched_free::check),
    rule!("missing-free", Warning, All, Values, leaks::missing_free),
    rule!("managed-access-before-sync", Warning, All, Values, managed_access::check),
    rule!("device-not-restored", Warning, All, Statuses, device_not_restored::check),
    rule!("member-not-freed", Warning, All, Values, member_not_freed::check),
    rule!("leak-on-failure", Note, All, Values, leaks::leak_on_failure),
    rule!("double-free", Error, All, Values, double_free::check),
    rule!("use-after-free", Error, All, Values, use_after_free::check),
    rule!("copy-in-flight", Warning, All, Values, copy_in_flight::pinned),
    rule!("pageable-copy-in-flight", Note, All, Values, copy_in_flight::pageable),
    rule!("wrong-memory-space", Warning, All, Values, wrong_memory_space::check),
    rule!("call-in-callback", Error, All, Values, call_in_callback::check),
    rule!("call-during-capture", Error, All, Values, call_during_capture::check),
    rule!("unbalanced-pair", Warning, All, Values, unbalanced_pair::check),
    rule!("fatal-check-at-exit", Warning, All, File, fatal_check_at_exit::check),
    rule!("error-as-not-ready", Warning, All, Statuses, error_as_not_ready::check),
    rule!("inverted-status", Error, All, Statuses, inverted_status::check),
    rule!("fork-after-init", Error, All, Values, fork_after_init::check),
    rule!("elapsed-before-sync", Warning, All, Values, elapsed_before_sync::check),
    rule!("failure-returns-success", Warning, All, Statuses, failure_returns_success::check),
    rule!("handle-on-other-device", Warning, All, Values, handle_on_other_device::check),
    rule!("ineffective-check", Error, Any, Statuses, ineffective_check::check),
    rule!("ineffective-clear", Warning, Any, Statuses, ineffective_clear::check),
    rule!("wrong-stream", Warning, All, Values, wrong_stream::check),
    rule!("stream-race", Note, All, Values, stream_race::check),
    rule!("missing-device-guard", Warning, All, Values, missing_device_guard::check),
    rule!("once-for-all-devices", Note, All, Values, once_for_all_devices::check),
    rule!("overwritten-resource", Note, All, File, overwritten_resource::check),
    rule!("never-created", Note, All, Values, never_created::check),
    rule!("copied-owner", Note, All, File, copied_owner::check),
    rule!("wrong-size", Note, All, Values, wrong_size::check),
    rule!("wrong-argument", Note, All, Values, wrong_argument::check),
    rule!("invalid-launch", Note, All, Values, invalid_launch::check),
    rule!("arch-in-host-code", Note, All, File, arch_in_host_code::check),
    rule!("forbidden-call", Warning, Any, Statuses, forbidden_call::check),
    // `suppress` reports this one, after the others have run.
    rule!("unused-suppression", Note, Any, Statuses, |_, _, _| {}),
];

pub fn find(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}
