//! What the project's own code, as far as it is linted, usually does.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::{self, Origins};
use super::ownership;
use crate::report::FileReport;
use crate::rules::{Subject, Usage};
use crate::settings::Origin;
use crate::source::Source;

/// Fewer calls or launches show no habit.
const LEAST_FOR_HABIT: u32 = 8;
/// A habit of checking allows one exception in so many.
const CARE_ONE_IN: u32 = 4;
/// A habit of not checking allows more, since a later check often covers a launch by accident.
const NEGLECT_ONE_IN: u32 = 3;
/// Whoever holds the copyright of more than one file in so many is one of the project's authors.
const AUTHOR_ONE_IN: usize = 3;

/// What is kept of each file that uses CUDA, since its text is not.
#[derive(Clone, Debug)]
pub struct Profile {
    path: PathBuf,
    has_generated_mark: bool,
    has_main: bool,
    holders: Vec<String>,
    usage: Usage,
}

impl Profile {
    pub fn of(source: &Source, usage: Usage, has_main: bool) -> Option<Self> {
        (!usage.counts.is_empty()).then(|| Self {
            path: source.path.clone(),
            has_generated_mark: origin::has_generated_mark(source),
            has_main,
            holders: ownership::holders(&source.text),
            usage,
        })
    }
}

/// How often the project checks one subject.
#[derive(Clone, Copy, Debug)]
pub struct Habit {
    pub subject: Subject,
    checked: u32,
    all: u32,
}

impl Habit {
    /// Such as "calls of `cudaMemset`".
    pub fn name(&self) -> String {
        match self.subject {
            Subject::Launches => "launches".into(),
            Subject::Own(name) => format!("calls of `{name}`"),
            Subject::Calls { function: Some(name), .. } => format!("calls of `{name}`"),
            Subject::Calls { family, is_release: true, .. } => format!("{} frees and destroys", family.title),
            Subject::Calls { family, .. } => format!("{} calls", family.title),
        }
    }

    pub fn describe(&self) -> String {
        let checked = if self.checked == 0 { "none".into() } else { self.checked.to_string() };
        format!("the linted code checks {checked} of its {} {}", self.all, self.name())
    }
}

#[derive(Default)]
pub struct Habits {
    by_subject: FxHashMap<Subject, Habit>,
    /// The files with a `main` of their own, if there are others.
    pub programs: FxHashSet<PathBuf>,
    /// The files whose copyright is that of someone who has little other part in the project.
    pub borrowed: FxHashSet<PathBuf>,
}

impl Habits {
    pub fn of(mut profiles: Vec<Profile>, files: &[FileReport], origins: &Origins) -> Self {
        profiles.retain(|it| origins.of_file(&it.path, it.has_generated_mark) == Origin::Source);
        let mut habits = Self { borrowed: borrowed(&profiles, origins), ..Self::default() };
        for &(subject, count) in profiles.iter().flat_map(|profile| &profile.usage.counts) {
            for subject in subject.widest_first() {
                let habit = habits.by_subject.entry(subject).or_insert(Habit { subject, checked: 0, all: 0 });
                habit.all += count;
                habit.checked += count;
            }
        }
        let own = files.iter().flat_map(|file| &file.findings).filter(|it| it.rank.origin == Origin::Source);
        for subject in own.filter_map(|finding| finding.evidence.unchecked).flat_map(Subject::widest_first) {
            habits.by_subject.entry(subject).and_modify(|habit| habit.checked = habit.checked.saturating_sub(1));
        }
        if profiles.iter().any(|profile| !profile.has_main) {
            habits.programs = profiles.into_iter().filter(|it| it.has_main).map(|it| it.path).collect();
        }
        habits
    }

    /// The widest habit of not checking `subject`.
    pub fn of_neglect(&self, subject: Subject) -> Option<Habit> {
        self.known(subject).find(|habit| habit.checked * NEGLECT_ONE_IN <= habit.all)
    }

    /// The narrowest habit that is known, if it is one of checking.
    pub fn of_care(&self, subject: Subject) -> Option<Habit> {
        self.known(subject).next_back().filter(|habit| (habit.all - habit.checked) * CARE_ONE_IN <= habit.all)
    }

    fn known(&self, subject: Subject) -> impl DoubleEndedIterator<Item = Habit> {
        let habits = subject.widest_first().filter_map(|it| self.by_subject.get(&it).copied());
        habits.filter(|habit| habit.all >= LEAST_FOR_HABIT)
    }
}

fn borrowed(profiles: &[Profile], origins: &Origins) -> FxHashSet<PathBuf> {
    let mut files_of = FxHashMap::<&str, usize>::default();
    profiles.iter().flat_map(|it| &it.holders).for_each(|holder| *files_of.entry(holder).or_default() += 1);
    files_of.retain(|_, files| *files * AUTHOR_ONE_IN <= profiles.len());
    if !files_of.is_empty() {
        let credits = ownership::credits(origins.top);
        files_of.retain(|holder, _| !credits.contains(*holder));
    }
    let is_borrowed =
        |it: &&Profile| !it.holders.is_empty() && it.holders.iter().all(|it| files_of.contains_key(&**it));
    profiles.iter().filter(is_borrowed).map(|profile| profile.path.clone()).collect()
}
