//! The summary of a function whose body is not read: from what is declared of it, or else from its name.

use super::summary::{Effect, Summary};
use crate::api::{Hint, Hints};
use crate::ir::Name;
use crate::settings::{Declared, Role};

pub fn declared(declared: &Declared) -> Summary {
    let is = |roles: &[Role]| Effect::DECLARED.only_if(roles.contains(&declared.role));
    Summary {
        checks_last_error: is(&[Role::LaunchCheck]),
        clears_last_error: is(&[Role::LaunchCheck, Role::Clear]),
        waits: is(&[Role::Synchronize]),
        stops: is(&[Role::Abort, Role::Throw]),
        stops_by_throwing: declared.role == Role::Throw,
        ..Summary::default()
    }
}

/// How much a name must suggest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Evidence {
    /// For a statement of the function that is being judged.
    Slight,
    /// For an operand, and inside a callee, where a guess would silence every caller above it.
    Strong,
}

/// What cannot be ruled out. `may_be_macro` is true for a name that nothing in sight declares.
pub fn guess(name: Name, may_be_macro: bool, evidence: Evidence) -> Summary {
    let hints = Hints::of(name.text());
    if hints.describes() {
        return Summary::default();
    }
    let is_slight = evidence == Evidence::Slight;
    let is_macro = may_be_macro && !name.text().bytes().any(|byte| byte.is_ascii_lowercase());
    let (logs, is_about_gpu) = (hints.has(Hint::Logs), hints.has(Hint::Gpu));
    let checks = (hints.has(Hint::Error) && (hints.has(Hint::Check) || hints.has(Hint::Clear)))
        || (hints.is_about_errors() && is_about_gpu)
        || (is_slight && is_macro && (hints.has(Hint::Check) || (is_about_gpu && !logs)));
    let is_macro_of_checks = is_macro && hints.is_about_errors();
    Summary {
        checks_last_error: Effect::GUESSED.only_if(checks),
        clears_last_error: Effect::GUESSED.only_if(checks),
        waits: Effect::GUESSED.only_if(checks || hints.has(Hint::Waits)),
        sets_device: Effect::GUESSED.only_if(is_slight && hints.has(Hint::Device)),
        runs_unread_code: !hints.only_logs() && !hints.is_fatal() && !is_macro_of_checks,
        stops: Effect::GUESSED.only_if(hints.is_fatal() || (is_slight && !logs && hints.is_about_errors())),
        ..Summary::default()
    }
}
