//! Chooses the project's own check for a site: the one that the function uses, then the file, then its includes.

use rustc_hash::FxHashMap;

use super::Fixer;
use super::site::Site;
use crate::analysis::Reaction;
use crate::api::FamilyId;
use crate::ir::Name;
use crate::lang::cpp::edit::{self, CheckUse, Checked, Fit};
use crate::lang::cpp::syntax::{UnitKind, is_upper_case};
use crate::limits;
use crate::report::Edit;
use crate::report::GeneratedMacro;
use std::sync::Arc;

/// A check, and what must be added for it to be defined.
pub struct Choice {
    pub check: Check,
    pub include: Option<Edit>,
    pub needs: Option<Arc<GeneratedMacro>>,
}

impl From<Check> for Choice {
    fn from(check: Check) -> Self {
        Self { check, include: None, needs: None }
    }
}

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

    /// A check that only logs is taken where the function uses it, or where none that stops or returns fits.
    pub(super) fn own_check(&self, wanted: Wanted, site: &Site) -> Option<Choice> {
        let is_first_choice = |Check { reaction, model, .. }: &Check| {
            matches!(wanted, Wanted::Warning(_))
                || reaction.stops
                || reaction.may_leave()
                || model.is_some_and(|used| site.around.callable.contains(used.path))
        };
        let mut logging = None;
        let included = std::iter::once(()).flat_map(|()| self.included_checks(wanted, site));
        for check in self.used_checks(wanted, site).chain(included) {
            if is_first_choice(&check) {
                return Some(check.into());
            }
            logging = logging.or(Some(check));
        }
        self.library_check(wanted, site).or(logging.map(Choice::from))
    }

    fn used_checks(&self, wanted: Wanted, site: &Site) -> impl Iterator<Item = Check> {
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
            habit[position.saturating_sub(limits::FIX_USES)..habit.len().min(position + limits::FIX_USES)].to_vec()
        };
        let middle = self.habits().partition_point(|habit| habit[0].path.start < at);
        let habits = &self.habits()
            [middle.saturating_sub(limits::FIX_HABITS)..self.habits().len().min(middle + limits::FIX_HABITS)];
        let mut uses: Vec<CheckUse> = habits.iter().filter(is_wanted).flat_map(nearest).collect();
        uses.sort_unstable_by_key(|used| {
            (!site.around.callable.contains(used.path), used.path.start.abs_diff(at), used.path)
        });
        uses.into_iter()
            .filter(|used| self.is_witness(used, site))
            .filter_map(move |used| self.if_it_fits(Name::of(self.source.slice(used.name)), Some(used), wanted, site))
    }

    fn included_checks(&self, wanted: Wanted, site: &Site) -> impl Iterator<Item = Check> {
        let (at, takes_status) = (site.code.start, wanted.takes_status());
        self.reached(at).flat_map(move |reached| {
            let mut found = self.candidates(reached.file).to_vec();
            found.retain(|it| {
                it.takes_status == takes_status && !it.is_generated && it.reaction.family == Some(wanted.family())
            });
            found.sort_by_key(|candidate| !candidate.reaction.stops);
            let defined =
                found.into_iter().filter(move |candidate| self.is_defined_by(reached.file, candidate.name, at));
            defined.filter_map(move |candidate| self.if_it_fits(candidate.name, None, wanted, site))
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
        let takes_status = model.map_or(wanted.takes_status(), |it| it.checked != Checked::Nothing);
        let arguments = model.map_or(u32::from(takes_status), |used| used.arguments);
        let reaction = self.reaction(name, site.code.start, arguments, takes_status.then_some(wanted.family()))?;
        let is_of_family =
            reaction.family.is_none_or(|family| family == wanted.family()) || (takes_status && model.is_some());
        let is_right = match wanted {
            // A library's failure is not recorded, so a clear after it could only hide another.
            Wanted::Warning(family) => {
                reaction.only_warns
                    && (family.last_error.is_some() || !reaction.may_clear)
                    && self.only_logs(name, site.code.start, 0)
            }
            Wanted::Exact(family) => reaction.stops && !reaction.pastes && reaction.family == Some(family),
            Wanted::Check(_) => !reaction.only_warns && !self.is_generated(name, site.code.start),
            _ => !(takes_status && reaction.only_warns),
        };
        let check = Check { name, fit: self.needs(name, site.code.start).fit, reaction, model };
        (is_right && is_of_family && self.fits(&check, site) && self.keeps_stops(&check, wanted, site)).then_some(check)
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
    pub fn takes_status(self) -> bool {
        matches!(self, Self::Check(_) | Self::Exact(_) | Self::Warning(_))
    }

    pub fn family(self) -> FamilyId {
        let (Self::Check(family)
        | Self::Exact(family)
        | Self::Warning(family)
        | Self::LastErrorCheck(family)
        | Self::LaunchCheck(family)) = self;
        family
    }
}
