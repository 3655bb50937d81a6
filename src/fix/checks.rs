//! Chooses the project's own check for a site: the one that the function uses, then the file, then its includes.

use rustc_hash::FxHashMap;

use super::Fixer;
use super::site::Site;
use crate::analysis::Reaction;
use crate::api::FamilyId;
use crate::index::built_in;
use crate::ir::Name;
use crate::lang::cpp::edit::{self, CheckUse, Checked, Fit, Parallel};
use crate::lang::cpp::syntax::{UnitKind, is_upper_case};
use crate::settings::Role;
use crate::source::Span;

/// On each side of a site, only so many uses of one check are looked at.
const NEAREST_USES: usize = 8;

/// The uses of one check that are spelled alike, in the order of the source.
pub type Habit = Vec<CheckUse>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Check(FamilyId),
    /// One that stops, and whose definition shows that it is for this family.
    Exact(FamilyId),
    Warning(FamilyId),
    /// A statement that checks the last error and is given no status.
    LastErrorCheck(FamilyId),
    /// The same, or a check that is given the last error.
    LaunchCheck(FamilyId),
}

pub struct Check {
    pub name: Name,
    pub fit: Fit,
    pub reaction: Reaction,
    /// The use to copy. Without one, the check takes nothing but its status.
    pub model: Option<CheckUse>,
}

impl Fixer<'_> {
    pub(super) fn habits(&self) -> &[Habit] {
        self.known.habits.get_or_init(|| {
            let mut habits: FxHashMap<_, Habit> = FxHashMap::default();
            for used in edit::check_uses(&self.source.text, self.parsed) {
                let rest: String = self.source.slice(used.rest).split_whitespace().collect();
                habits.entry((self.source.slice(used.path), rest, used.checked)).or_default().push(used);
            }
            let mut habits: Vec<Habit> = habits.into_values().collect();
            habits.sort_unstable_by_key(|habit| habit[0]);
            habits
        })
    }

    pub(super) fn own_check(&self, wanted: Wanted, site: &Site) -> Option<Check> {
        self.used_check(wanted, site).or_else(|| self.included_check(wanted, site)).or_else(|| {
            let is_launch_check = |name: &Name| built_in(name.text()).is_some_and(|it| it.role == Role::LaunchCheck);
            let wants_launch_check = matches!(wanted, Wanted::LaunchCheck(_) | Wanted::LastErrorCheck(_));
            let names = self.library_checks(site.code.start);
            names
                .iter()
                .filter(|name| is_launch_check(name) == wants_launch_check)
                .find_map(|&name| self.if_it_fits(name, None, wanted, site))
        })
    }

    pub(super) fn used_check(&self, wanted: Wanted, site: &Site) -> Option<Check> {
        let at = site.code.start;
        let is_wanted = |habit: &&Habit| match (wanted, habit[0].checked) {
            (
                Wanted::Check(family) | Wanted::Exact(family) | Wanted::Warning(family),
                Checked::Status(own) | Checked::LastError(own),
            ) => family == own,
            (Wanted::Check(family), Checked::OwnCall) => {
                let name = Name::of(self.source.slice(habit[0].name));
                self.reaction(name, at, habit[0].arguments, Some(family)).is_some_and(|it| it.family == Some(family))
            }
            (Wanted::LaunchCheck(family), Checked::LastError(own)) => family == own,
            (Wanted::LaunchCheck(_) | Wanted::LastErrorCheck(_), checked) => checked == Checked::Nothing,
            _ => false,
        };
        let nearest = |habit: &'_ Habit| {
            let position = habit.partition_point(|used| used.path.start < at);
            habit[position.saturating_sub(NEAREST_USES)..habit.len().min(position + NEAREST_USES)].to_vec()
        };
        let mut uses: Vec<CheckUse> = self.habits().iter().filter(is_wanted).flat_map(nearest).collect();
        uses.sort_unstable_by_key(|used| {
            (!site.around.callable.contains(used.path), used.path.start.abs_diff(at), used.path)
        });
        uses.into_iter()
            .filter(|used| self.is_witness(used, site))
            .find_map(|used| self.if_it_fits(Name::of(self.source.slice(used.name)), Some(used), wanted, site))
    }

    fn included_check(&self, wanted: Wanted, site: &Site) -> Option<Check> {
        let (at, takes_status) =
            (site.code.start, matches!(wanted, Wanted::Check(_) | Wanted::Exact(_) | Wanted::Warning(_)));
        self.reached(at).find_map(|reached| {
            let mut found = self.candidates(reached.file).to_vec();
            found.retain(|it| {
                it.takes_status == takes_status && !it.is_generated && it.reaction.family == Some(wanted.family())
            });
            found.sort_by_key(|candidate| !candidate.reaction.stops);
            let mut defined =
                found.into_iter().filter(|candidate| self.is_defined_by(reached.file, candidate.name, at));
            defined.find_map(|candidate| self.if_it_fits(candidate.name, None, wanted, site))
        })
    }

    /// Whether `used` shows that its check is declared at the site, in each build that has the site.
    fn is_witness(&self, used: &CheckUse, site: &Site) -> bool {
        let (conditionals, at, there) = (&self.parsed.conditionals, site.code.start, used.path.start);
        let name = Name::of(self.source.slice(used.name));
        let lines =
            &conditionals.directives[conditionals.directives.partition_point(|(line, _)| line.span.start < at)..];
        let comes_later = || {
            let mut between = lines.iter().take_while(|(line, _)| line.span.start < there);
            between.any(|(line, _)| line.included(&self.source.text).is_some()) && !site.around.is_macro
        };
        let is_out_of_scope = || {
            let (found, other) = (self.scope.visible(name.text()), self.survey().around(there));
            let is_macro = found.iter().any(|(_, it)| it.kind == UnitKind::Macro)
                || (found.is_empty() && is_upper_case(name.text()));
            let is_method = found.iter().any(|(_, it)| it.is_member && !it.is_static)
                || (found.is_empty() && other.scope != site.around.scope && used.path == used.name);
            let is_other_class = found.iter().any(|(_, it)| it.is_member) && other.scope != site.around.scope;
            other.callable != site.around.callable
                && !is_macro
                && (is_method
                    || is_other_class
                    || site.around.is_macro
                    || !self.survey().shares_namespaces(there, at)
                    || other.may_redefine(name.text())
                    || site.around.may_redefine(name.text()))
        };
        self.holds_at(conditionals.requirements(self.arm_at(there)), at)
            && self.definition_key(name, at) == self.definition_key(name, there)
            && !comes_later()
            && !is_out_of_scope()
    }

    pub(super) fn if_it_fits(&self, name: Name, model: Option<CheckUse>, wanted: Wanted, site: &Site) -> Option<Check> {
        let takes_status = model
            .map_or(matches!(wanted, Wanted::Check(_) | Wanted::Exact(_) | Wanted::Warning(_)), |it| {
                it.checked != Checked::Nothing
            });
        let arguments = model.map_or(u32::from(takes_status), |used| used.arguments);
        let reaction = self.reaction(name, site.code.start, arguments, takes_status.then_some(wanted.family()))?;
        let is_of_family =
            reaction.family.is_none_or(|family| family == wanted.family()) || (takes_status && model.is_some());
        let is_right = match wanted {
            Wanted::Warning(_) => reaction.only_warns,
            Wanted::Exact(family) => reaction.stops && !reaction.pastes && reaction.family == Some(family),
            Wanted::Check(_) => !reaction.only_warns && !self.is_generated(name, site.code.start),
            _ => !(takes_status && reaction.only_warns),
        };
        let check = Check { name, fit: self.needs(name, site.code.start).fit, reaction, model };
        (is_right && is_of_family && self.fits(&check, site) && self.keeps_stops(&check, wanted, site)).then_some(check)
    }

    /// Whether all that the check names is in scope, its `return` or `goto` is valid, and it may throw here.
    pub(super) fn fits(&self, Check { name, reaction, model, .. }: &Check, site: &Site) -> bool {
        let (text, at, around) = (&self.source.text, site.code.start, &site.around);
        let (needs, witness) = (self.needs(*name, at), model.map(|used| self.survey().around(used.path.start)));
        if needs.is_for_device {
            return false;
        }
        let is_here = witness.is_some_and(|it| it.callable == around.callable && it.parallel == around.parallel);
        let given = model.map_or(Vec::new(), |used| edit::names(text, used.rest));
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
                || witness.is_some_and(|it| it.scope == around.scope)
                || self.survey().is_in_namespace(namespace.text(), at)
        };
        let is_declared = needs.namespaces.iter().all(is_in_namespace)
            && words.iter().all(is_in_scope)
            && (is_here || needs.members.is_empty())
            && (is_here || needs.declared_from <= at)
            && (model.is_some() || !needs.needs_witness)
            && (is_here || !needs.needs_cpp || !self.is_c());
        let captures = !needs.locals.is_empty()
            && edit::names(text, site.code).iter().any(|word| needs.locals.iter().any(|local| local.text() == *word));
        let holder = self.scope.file.outline().holding(at).map(|holder| Name::of(self.source.slice(holder.name)));
        let is_part_of_it = holder.is_some_and(|holder| holder == *name || needs.called.contains(&holder));
        let may_wait_here = || {
            let only_in_some_builds = self.scope.macros(name.text(), at).len() > 1;
            (model.is_some() || only_in_some_builds) && !text.contains("BeginCapture")
        };
        let may_return = reaction.may_return || needs.has_unread_macro;
        let may_leave = may_return || reaction.may_jump || reaction.may_throw;
        let may_throw_here = || {
            !self.must_not_throw(site)
                && (is_here || !(around.is_for_c || self.is_under(site, |caller| caller.within.must_not_throw)))
        };
        is_declared
            && !captures
            && !is_part_of_it
            && (is_here || around.parallel == Parallel::No || (around.parallel == Parallel::Region && !may_leave))
            && (!may_return || witness.is_some_and(|it| it.result == around.result))
            && (!reaction.may_jump || words.iter().any(|word| around.has_label_after(word, at)))
            && (!reaction.may_throw || may_throw_here())
            && (!reaction.waits || is_here || may_wait_here())
    }

    /// Whether a failure that a later check stopped on still stops the program.
    pub(super) fn keeps_stops(&self, check: &Check, wanted: Wanted, site: &Site) -> bool {
        // An assertion stops nothing in a release build.
        let stops = check.reaction.stops && !self.needs(check.name, site.code.start).has_assertion;
        let reaction = Reaction { stops, ..check.reaction };
        let is_used_here = check.model.is_some_and(|used| site.around.callable.contains(used.path));
        let may_be_caught = || {
            reaction.may_throw
                && (site.setting.is_caught || (!is_used_here && self.is_under(site, |caller| caller.is_caught)))
        };
        let clears_by_reading = matches!(wanted, Wanted::LaunchCheck(_)) && !reaction.stops;
        let reads_with_it = |habit: &Habit| {
            matches!(habit[0].checked, Checked::LastError(_))
                && self.source.slice(habit[0].name) == check.name.text()
                && habit.iter().any(|used| Span { start: site.code.end, ..site.around.callable }.contains(used.path))
        };
        matches!(wanted, Wanted::Warning(_))
            || (reaction.hides_nothing() && !clears_by_reading && !may_be_caught())
            || (site.setting.later.is_some_and(|later| later.is_always_read) && self.habits().iter().any(reads_with_it))
            || !self.may_be_read(site)
    }

    /// The text before and after the status that `check` is given.
    pub(super) fn brackets(&self, check: &Check) -> (String, String) {
        match check.model {
            Some(used) => {
                let rest: Vec<&str> = self.source.slice(used.rest).split_whitespace().collect();
                (format!("{}(", self.source.slice(used.path)), format!("{})", rest.join(" ")))
            }
            None => (format!("{}(", check.name), ")".into()),
        }
    }
}

impl Wanted {
    fn family(self) -> FamilyId {
        let (Self::Check(family)
        | Self::Exact(family)
        | Self::Warning(family)
        | Self::LastErrorCheck(family)
        | Self::LaunchCheck(family)) = self;
        family
    }
}
