//! What calling a function does.

use std::sync::Arc;

use super::arguments::Switch;
use super::codes::Codes;
use crate::api::Roles;
use crate::ir::{BuildFlags, Call, Callee, Lookup, Wrapper};
use crate::vfs::Location;

/// `Maybe` never makes a finding, and never makes a fix safe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    #[default]
    No,
    Maybe,
    Yes,
}

/// Where an answer comes from, the surest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The definition.
    #[default]
    Read,
    /// The settings, the built-in table, or an attribute.
    Declared,
    /// The name, or a limit that was reached.
    Guessed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effect {
    pub answer: Answer,
    pub basis: Basis,
}

impl Effect {
    pub const NO: Self = Self { answer: Answer::No, basis: Basis::Read };
    pub const YES: Self = Self { answer: Answer::Yes, basis: Basis::Read };
    pub const MAYBE: Self = Self { answer: Answer::Maybe, basis: Basis::Read };
    pub const DECLARED: Self = Self { answer: Answer::Yes, basis: Basis::Declared };
    pub const GUESSED: Self = Self { answer: Answer::Maybe, basis: Basis::Guessed };

    /// This effect if `holds`, else none.
    pub fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::NO }
    }

    pub fn is_certain(self) -> bool {
        self.answer == Answer::Yes
    }

    pub fn is_possible(self) -> bool {
        self.answer != Answer::No
    }

    pub fn is_guessed(self) -> bool {
        self.basis == Basis::Guessed
    }

    pub fn at_most_maybe(self) -> Self {
        Self { answer: self.answer.min(Answer::Maybe), ..self }
    }

    /// For two things that both run: the stronger answer, and then the surer basis. `NO` is neutral.
    pub fn and_also(self, other: Self) -> Self {
        if (other.answer, self.basis) > (self.answer, other.basis) { other } else { self }
    }

    /// For two things of which one runs. Like `and_also`, it does not depend on their order.
    pub fn or_else(self, other: Self) -> Self {
        if self.answer == other.answer { self.and_also(other) } else { self.and_also(other).at_most_maybe() }
    }
}

/// Unless a field says otherwise, it is about the paths on which the function's own CUDA calls succeed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// It looks at an error that was recorded before the call.
    pub checks_last_error: Effect,
    /// The flags without which a build lacks that check.
    pub check_needs: BuildFlags,
    /// All that it does with that error is to return it, so it is a check only where its result is used.
    pub only_returns_last_error: bool,
    pub clears_last_error: Effect,
    pub launches: Effect,
    pub waits: Effect,
    /// The flags without which a build lacks that wait.
    pub wait_needs: BuildFlags,
    /// Those of every API function that it may come to call.
    pub roles: Roles,
    /// It may call something whose body was not found.
    pub runs_unread_code: bool,
    /// It may run Thrust or CUB, which fail on any error that is recorded.
    pub runs_checking_library: bool,
    pub sets_device: Effect,
    pub releases_all: Effect,
    /// It does not return.
    pub stops: Effect,
    /// It stops with an exception, rather than by ending the process.
    pub stops_by_throwing: bool,
    /// A check that certainly throws out of it when a CUDA call fails.
    pub throwing_check: Option<Location>,
    /// A call whose failure it certainly returns with the error still recorded, and for which codes.
    pub returned_uncleared: Option<(Location, Codes)>,
    /// It reports the last error and then yields it.
    pub only_reports: bool,
    pub handles_failure_if: Option<Switch>,
}

impl Summary {
    /// For a function that is past a limit.
    pub fn anything() -> Self {
        Self { roles: Roles::ALL, runs_unread_code: true, ..Self::default() }
            .combine(Self::default(), |_, _| Effect::GUESSED)
    }

    /// For a call that reaches one of two definitions.
    pub fn or_else(self, other: Self) -> Self {
        Self {
            stops_by_throwing: self.stops_by_throwing || other.stops_by_throwing,
            throwing_check: other.throwing_check.and(self.throwing_check),
            returned_uncleared: other.returned_uncleared.and(self.returned_uncleared),
            only_reports: self.only_reports || other.only_reports,
            handles_failure_if: self.handles_failure_if.or(other.handles_failure_if),
            ..self.combine(other, Effect::or_else)
        }
    }

    /// Whether the status that `call` returns may be no news, because the function has dealt with it.
    pub fn may_have_handled(&self, call: &Call) -> bool {
        self.only_reports || self.handles_failure_if.is_some_and(|switch| switch.may_be_on(call))
    }

    /// For a function that may not be the one that runs.
    pub fn unsure(self, basis: Basis) -> Self {
        let weaken = |effect: Effect, _| {
            Effect { basis: basis.max(effect.basis), ..effect.at_most_maybe() }.only_if(effect.is_possible())
        };
        Self { throwing_check: None, returned_uncleared: None, ..self.combine(self, weaken) }
    }

    /// For a call, given what each function does. It may run the functions that it is handed.
    pub fn of_call(call: &Call, summary_of: impl Fn(&Callee) -> Self) -> Self {
        let Some(callee) = call.callee() else { return Self::default() };
        let handed = call.may_run.iter().map(|other| {
            let summary = summary_of(other).unsure(Basis::Read);
            Self { stops: summary.stops.only_if(callee.lookup == Lookup::Pointer), ..summary }
        });
        handed.fold(summary_of(&callee), |all, other| all.combine(other, Effect::and_also))
    }

    fn wait_flags(&self) -> Option<BuildFlags> {
        self.waits.is_possible().then_some(self.wait_needs)
    }

    fn combine(self, other: Self, join: impl Fn(Effect, Effect) -> Effect) -> Self {
        let check_needs = match (self.checks_last_error.is_possible(), other.checks_last_error.is_possible()) {
            (true, true) => self.check_needs.shared_with(other.check_needs),
            (true, false) => self.check_needs,
            (false, _) => other.check_needs,
        };
        Self {
            checks_last_error: join(self.checks_last_error, other.checks_last_error),
            check_needs,
            only_returns_last_error: [self, other]
                .iter()
                .all(|it| it.only_returns_last_error || !it.checks_last_error.is_possible())
                && (self.only_returns_last_error || other.only_returns_last_error),
            clears_last_error: join(self.clears_last_error, other.clears_last_error),
            launches: join(self.launches, other.launches),
            waits: join(self.waits, other.waits),
            wait_needs: self
                .wait_flags()
                .into_iter()
                .chain(other.wait_flags())
                .reduce(BuildFlags::shared_with)
                .unwrap_or_default(),
            roles: self.roles.and(other.roles),
            runs_unread_code: self.runs_unread_code || other.runs_unread_code,
            runs_checking_library: self.runs_checking_library || other.runs_checking_library,
            sets_device: join(self.sets_device, other.sets_device),
            releases_all: join(self.releases_all, other.releases_all),
            stops: join(self.stops, other.stops),
            ..self
        }
    }

    /// The effects that are not `No`, for `cudacheck dump`.
    pub fn lines(&self) -> Vec<String> {
        let effects = [
            ("checks the last error", self.checks_last_error),
            ("checks only with a build flag", Effect::YES.only_if(self.check_needs != BuildFlags::NONE)),
            ("clears the last error", self.clears_last_error),
            ("launches", self.launches),
            ("waits", self.waits),
            ("sets the device", self.sets_device),
            ("releases everything", self.releases_all),
            (if self.stops_by_throwing { "throws" } else { "stops" }, self.stops),
            ("throws on failure", Effect::YES.only_if(self.throwing_check.is_some())),
            ("returns an uncleared failure", Effect::YES.only_if(self.returned_uncleared.is_some())),
        ];
        let line = |(what, Effect { answer, basis })| format!("{what}: {answer:?} ({basis:?})").to_lowercase();
        effects.into_iter().filter(|(_, effect)| effect.is_possible()).map(line).collect()
    }
}

/// What a wrapper does with the status in one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusHandling {
    /// It decides what a failure leads to, and so takes the blame.
    Checks,
    /// It yields the status again.
    Yields,
    /// It is a predicate, runs another argument on failure, or does not test the status: each use is judged.
    CallerDecides,
}

/// What the analysis of one function asks about the rest of the project.
pub trait Callees {
    fn summary(&self, call: &Call) -> Summary;
    fn handling(&self, wrapper: &Arc<Wrapper>, position: u32) -> StatusHandling;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_effects_does_not_matter() {
        let all = [Effect::NO, Effect::YES, Effect::MAYBE, Effect::DECLARED, Effect::GUESSED];
        for join in [Effect::and_also, Effect::or_else] {
            for (one, other) in all.into_iter().flat_map(|one| all.map(|other| (one, other))) {
                assert_eq!(join(one, other), join(other, one));
                assert_eq!(join(one, one), one);
            }
        }
        assert_eq!(Effect::YES.or_else(Effect::NO), Effect::MAYBE);
        assert_eq!(Effect::YES.and_also(Effect::NO), Effect::YES);
    }
}
