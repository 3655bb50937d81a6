//! Gathers the findings that have one cause, and orders them by what to mend first.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use rustc_hash::FxHashMap;

use super::text::{counted, inert, shortened};
use super::{Located, Run};
use crate::ir::Name;
use crate::paths;
use crate::report::triage::Habit;
use crate::report::{Finding, RootCause};
use crate::rules::Subject;
use crate::settings::Priority;

/// How many a list of what to look at first holds.
const FIRST: usize = 5;
/// What a group loses for each earlier one of its rule, of its file, and of a function of the same name. So five of
/// a kind do not hide the rest.
const REPEAT_POINTS: i32 = 8;
const LINE_CHARACTERS: usize = 108;

/// The findings of one rule that have one cause, or else those of one priority in one function.
pub struct Group<'a> {
    /// The weightiest first.
    pub findings: Vec<Located<'a>>,
    /// The points that it loses for being like earlier groups.
    pub discount: i32,
}

#[derive(PartialEq, Eq, Hash)]
enum Bond<'a> {
    Root(&'a OsStr, &'a str),
    Neglect(Subject),
    Function(&'a OsStr, Name, &'a str, Priority),
}

impl<'a> Group<'a> {
    pub fn first(&self) -> Located<'a> {
        self.findings[0]
    }

    pub fn priority(&self) -> Priority {
        self.first().finding.rank.priority
    }

    /// Its root cause, if several findings have it.
    pub fn shared_root(&self) -> Option<&'a RootCause> {
        self.first().finding.root.as_ref().filter(|_| self.findings.len() > 1)
    }

    /// What is behind all of its findings, if they are several and have more in common than their function.
    pub fn shared_cause(&self) -> Option<String> {
        let neglect = self.first().finding.rank.neglect.as_ref().filter(|_| self.findings.len() > 1);
        self.shared_root().map(|root| format!("`{}` {}", name(root), root.fault)).or(neglect.map(Habit::describe))
    }

    /// Where to mend it, or to begin, as `path:line`.
    pub fn place(&self, run: &Run) -> String {
        let Some(RootCause { source, name, .. }) = self.shared_root() else { return self.first().place() };
        format!("{}:{}", inert(&run.shown(&source.path)), source.line_of(name.start))
    }
}

/// Names the cause of `finding`, in a way that outlasts edits elsewhere.
pub fn cause(finding: &Finding, repository: &Path) -> Option<String> {
    let root = finding.root.as_ref().map(|it| format!("{}:{}", paths::portable(repository, &it.source.path), name(it)));
    let cause = root.or_else(|| Some(format!("habit:{}", finding.rank.neglect?.name())))?;
    Some(format!("{}:{cause}", finding.rule))
}

fn name(root: &RootCause) -> &str {
    &root.source.text[root.name.range()]
}

/// The most urgent first.
pub fn ranked<'a>(findings: &[Located<'a>]) -> Vec<Group<'a>> {
    let (mut groups, mut indices) = (Vec::<Group>::new(), FxHashMap::default());
    for &located in findings {
        let Located { source, finding, .. } = located;
        let bond = match (&finding.root, finding.rank.neglect) {
            (Some(root), _) => Bond::Root(root.source.path.as_os_str(), name(root)),
            (_, Some(habit)) => Bond::Neglect(habit.subject),
            _ => Bond::Function(source.path.as_os_str(), finding.class, &finding.function, finding.rank.priority),
        };
        let index = *indices.entry((finding.rule, bond)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Group { findings: Vec::new(), discount: 0 });
        }
        groups[index].findings.push(located);
    }
    groups.iter_mut().for_each(|group| group.findings.sort_by_key(|it| Reverse(it.finding.rank.points)));
    groups.sort_by_key(|group| Reverse((group.first().finding.rank.points, group.findings.len())));
    let mut repeats = FxHashMap::<(&str, &str), i32>::default();
    for group in &mut groups {
        let Located { path, finding, .. } = group.first();
        for likeness in [("rule", finding.rule), ("file", path), (finding.rule, &finding.function)] {
            let earlier = repeats.entry(likeness).or_default();
            group.discount += *earlier * REPEAT_POINTS;
            *earlier += 1;
        }
    }
    groups.sort_by_key(|group| Reverse((group.priority(), group.first().finding.rank.points - group.discount)));
    groups
}

/// Two lines for each of the first few.
pub fn write_first(out: &mut dyn Write, run: &Run, groups: &[Group], heading: Style) -> io::Result<()> {
    writeln!(out, "{heading}Look at these first{heading:#}")?;
    for (group, number) in groups.iter().zip(1..=FIRST) {
        let (finding, count) = (group.first().finding, group.findings.len());
        let (title, others) = match group.shared_cause() {
            Some(cause) => (cause, format!(", {}", counted(count, "finding"))),
            None if count > 1 => (finding.message.clone(), format!(", and {} more in its function", count - 1)),
            None => (finding.message.clone(), String::new()),
        };
        writeln!(
            out,
            "{number}. {}  {}, {} priority{others}",
            group.place(run),
            finding.rule,
            group.priority().name()
        )?;
        writeln!(out, "   {}", shortened(&inert(&title), LINE_CHARACTERS))?;
    }
    Ok(())
}
