//! Whether a check compiles at a site, and whether what it does about a failure is right there.

use super::candidates::Candidate;
use super::checks::{Check, Habit, Wanted};
use super::site::Site;
use super::{Fixer, Refusal};
use crate::analysis::Reaction;
use crate::ir::Name;
use crate::lang::cpp::edit::{self, Checked, Parallel};
use crate::lang::cpp::syntax::is_upper_case;
use crate::source::Span;

pub const HIDES_FAILURE: Refusal = "the project's check would hide the failure from a later read of the last error";

fn refuse_if(is_so: bool, reason: Refusal) -> Result<(), Refusal> {
    if is_so { Err(reason) } else { Ok(()) }
}

impl Fixer<'_> {
    pub(super) fn fits(&self, check: &Check, site: &Site) -> bool {
        let verdict = self.require_in_scope(check, site).and_then(|()| self.require_usable(check, site, true));
        verdict.inspect_err(|&reason| site.unfit.set(site.unfit.get().or(Some(reason)))).is_ok()
    }

    /// Whether the check's own use in this function shows what it may do at the site.
    fn is_used_here(&self, check: &Check, site: &Site) -> bool {
        let witness = check.model.map(|used| self.survey().around(used.path.start));
        witness.is_some_and(|it| it.callable == site.around.callable && it.parallel == site.around.parallel)
    }

    /// All that the check names must be declared at the site, and its `return` or `goto` valid.
    pub(super) fn require_in_scope(&self, check: &Check, site: &Site) -> Result<(), Refusal> {
        let (Check { name, reaction, model, .. }, survey) = (check, self.survey());
        let (at, around, is_here) = (site.code.start, &site.around, self.is_used_here(check, site));
        let (needs, witness) = (self.needs(*name, at), model.map(|used| survey.around(used.path.start)));
        let given = model.map_or(Vec::new(), |used| edit::names(&self.source.text, used.rest));
        let given = given.into_iter().filter(|word| !is_upper_case(word) && !word.starts_with("__"));
        let words: Vec<&str> = given.chain(needs.variables.iter().chain(&needs.labels).map(|it| it.text())).collect();
        let is_in_scope = |word: &&str| match witness.zip(*model) {
            _ if around.has_label_after(word, at) => is_here && model.is_some_and(|used| used.path.start < at),
            Some((there, used)) if there.has_variable(word, used.path.start) || there.has_label_after(word, 0) => {
                is_here && around.has_variable(word, at) && !around.has_label_after(word, 0)
            }
            _ => is_here || witness.is_some_and(|it| it.scope == around.scope && !around.is_macro),
        };
        let is_in_namespace = |namespace: &Name| {
            is_here
                || around.scope == namespace.text()
                || witness.is_some_and(|it| it.scope == around.scope && !it.scope.is_empty())
                || survey.is_in_namespace(namespace.text(), at)
        };
        let is_declared = needs.namespaces.iter().all(is_in_namespace)
            && words.iter().all(is_in_scope)
            && (is_here || (needs.members.is_empty() && needs.declared_from <= at && !needs.may_be_undefined))
            && (!needs.needs_witness || model.is_some_and(|used| survey.shares_namespaces(used.path.start, at)));
        refuse_if(!is_declared, "the project's check uses a name that may not be declared here")?;
        let may_return = reaction.may_return || needs.has_unread_macro;
        refuse_if(
            may_return && (witness.is_none_or(|it| it.result != around.result) || around.is_coroutine()),
            "the `return` in the project's check may not compile in this function",
        )?;
        refuse_if(
            reaction.may_jump && !words.iter().any(|word| around.has_label_after(word, at)),
            "the project's check jumps to a label that does not follow here",
        )?;
        let may_wait_here = || {
            let only_in_some_builds = self.scope.macros(name.text(), at).len() > 1;
            (model.is_some() || only_in_some_builds) && !self.source.text.contains("BeginCapture")
        };
        refuse_if(reaction.waits && !is_here && !may_wait_here(), "the project's check would add a synchronize")?;
        let may_leave = may_return || reaction.may_leave();
        refuse_if(
            !is_here
                && (around.parallel == Parallel::ListsVariables || (around.parallel == Parallel::Region && may_leave)),
            "the project's check may not be allowed in an OpenMP region",
        )
    }

    /// What holds even for a check that the settings vouch for. `minds_callers` also keeps an exception from those.
    pub(super) fn require_usable(&self, check: &Check, site: &Site, minds_callers: bool) -> Result<(), Refusal> {
        let (Check { name, reaction, model, .. }, at, around) = (check, site.code.start, &site.around);
        let (needs, is_here) = (self.needs(*name, at), self.is_used_here(check, site));
        refuse_if(needs.is_for_device, "the project's check is for device code")?;
        refuse_if(needs.needs_cpp && !is_here && self.is_c(), "the project's check is C++, and this file is C")?;
        let is_local = |word: &&str| needs.locals.iter().any(|local| local.text() == *word);
        refuse_if(
            !needs.locals.is_empty() && edit::names(&self.source.text, site.code).iter().any(is_local),
            "the project's check declares a name that the call uses",
        )?;
        let holder = self.scope.file.outline().holding(at).map(|holder| Name::of(self.source.slice(holder.name)));
        refuse_if(
            holder.is_some_and(|holder| holder == *name || needs.called.contains(&holder)),
            "this code is a part of the project's check",
        )?;
        // A label may be there to give the lock back.
        let jumps_alike = || is_here && model.is_some_and(|used| around.holds_lock(used.path.start));
        let leaves = reaction.may_return || reaction.may_throw || needs.has_unread_macro;
        refuse_if(
            (leaves || (reaction.may_jump && !jumps_alike())) && around.holds_lock(at),
            "the project's check would leave the function while it holds a lock",
        )?;
        let is_called_where_none_may =
            || minds_callers && !is_here && (around.is_for_c || self.is_under(site, |it| it.within.must_not_throw));
        refuse_if(
            reaction.may_throw && (self.must_not_throw(site) || is_called_where_none_may()),
            "the project's check throws, and no exception may leave this function",
        )?;
        refuse_if(
            reaction.may_throw && model.is_none() && self.is_built_without_exceptions(),
            "the project's check throws, and the build turns exceptions off",
        )
    }

    /// Whether a failure that a later check in sight stopped on still stops the program.
    pub(super) fn keeps_stops(&self, check: &Check, wanted: Wanted, site: &Site) -> bool {
        // An assertion stops nothing in a release build.
        let stops = check.reaction.stops && !self.needs(check.name, site.code.start).has_assertion;
        let reaction = Reaction { stops, ..check.reaction };
        let is_used_here = check.model.is_some_and(|used| site.around.callable.contains(used.path));
        // Where the project's check of the last error throws too, the failure would have reached the same handler.
        let reads_by_throwing = || {
            let throws = |it: &Candidate| !it.takes_status && it.reaction.stops && it.reaction.may_throw;
            self.reached(site.code.start).any(|reached| self.candidates(reached.file).iter().any(throws))
        };
        let is_caught_above = || !is_used_here && !reads_by_throwing() && self.is_under(site, |it| it.is_caught);
        let may_be_caught = || reaction.may_throw && (site.setting.is_caught || is_caught_above());
        let clears_by_reading = matches!(wanted, Wanted::LaunchCheck(_)) && !reaction.stops;
        let reads_with_it = |habit: &Habit| {
            matches!(habit[0].checked, Checked::LastError(_))
                && self.source.slice(habit[0].name) == check.name.text()
                && habit.iter().any(|used| Span { start: site.code.end, ..site.around.callable }.contains(used.path))
        };
        // One that clears and carries on hides the failure from a reader out of sight too.
        let swallows = (reaction.may_clear || clears_by_reading) && !check.reaction.stops && !reaction.may_leave();
        let keeps = matches!(wanted, Wanted::Warning(_))
            || (wanted.family().last_error.is_none() && !swallows)
            || (reaction.hides_nothing() && !clears_by_reading && !may_be_caught())
            || (site.setting.is_always_read && self.habits().iter().any(reads_with_it))
            || !((swallows && wanted.takes_status()) || self.is_read_later(site, false));
        site.unfit.set(site.unfit.get().or((!keeps).then_some(HIDES_FAILURE)));
        keeps
    }
}
