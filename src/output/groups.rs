//! Gathers the findings that one edit would mend, and orders them by what to mend first.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use rustc_hash::FxHashMap;

use super::text::{counted, inert, shortened};
use super::{Located, Run};
use crate::paths;
use crate::report::{Finding, RootCause};

/// How many a list of what to look at first holds.
const FIRST: usize = 5;
/// What a group loses in that list for each earlier one of its rule, so that five of a kind do not hide the rest.
const REPEAT_POINTS: i32 = 8;
const LINE_CHARACTERS: usize = 108;

/// The findings with one root cause, or else those of one rule in one function.
pub struct Group<'a> {
    /// The weightiest first.
    pub findings: Vec<Located<'a>>,
}

impl<'a> Group<'a> {
    pub fn first(&self) -> Located<'a> {
        self.findings[0]
    }

    /// Its root cause, if several findings have it.
    pub fn shared_cause(&self) -> Option<&'a RootCause> {
        self.first().finding.root.as_ref().filter(|_| self.findings.len() > 1)
    }

    pub fn title(&self) -> String {
        match self.shared_cause() {
            Some(root) => format!("`{}` {}", name(root), root.fault),
            None => self.first().finding.message.clone(),
        }
    }

    /// Where to mend it, as `path:line`.
    pub fn place(&self, run: &Run) -> String {
        let Some(RootCause { source, name, .. }) = self.shared_cause() else { return self.first().place() };
        format!("{}:{}", inert(&run.shown(&source.path)), source.line_of(name.start))
    }
}

/// Names the root cause of `finding`, in a way that outlasts edits elsewhere.
pub fn cause(finding: &Finding, repository: &Path) -> Option<String> {
    let root = finding.root.as_ref()?;
    Some(format!("{}:{}:{}", finding.rule, paths::portable(repository, &root.source.path), name(root)))
}

fn name(root: &RootCause) -> &str {
    &root.source.text[root.name.range()]
}

pub fn ranked<'a>(findings: &[Located<'a>]) -> Vec<Group<'a>> {
    let (mut groups, mut indices) = (Vec::<Group>::new(), FxHashMap::default());
    for &located in findings {
        let Located { source, finding, .. } = located;
        let (path, name) = match &finding.root {
            Some(root) => (&root.source.path, name(root)),
            None => (&source.path, &*finding.function),
        };
        let index =
            *indices.entry((finding.rule, finding.root.is_some(), path.as_os_str(), name)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Group { findings: Vec::new() });
        }
        groups[index].findings.push(located);
    }
    groups.iter_mut().for_each(|group| group.findings.sort_by_key(|it| Reverse(it.finding.rank.points)));
    groups.sort_by_key(|group| Reverse((group.first().finding.rank.points, group.findings.len())));
    groups
}

fn first<'g, 'a>(groups: &'g [Group<'a>]) -> Vec<&'g Group<'a>> {
    let mut repeats = FxHashMap::<&str, i32>::default();
    let mut weighed = Vec::new();
    for group in groups {
        let Finding { rule, rank, .. } = group.first().finding;
        let earlier = repeats.entry(rule).or_default();
        weighed.push((Reverse((rank.priority, rank.points - *earlier * REPEAT_POINTS)), group));
        *earlier += 1;
    }
    weighed.sort_by_key(|&(weight, _)| weight);
    weighed.into_iter().take(FIRST).map(|(_, group)| group).collect()
}

/// Two lines for each of the first few.
pub fn write_first(out: &mut dyn Write, run: &Run, groups: &[Group], heading: Style) -> io::Result<()> {
    writeln!(out, "{heading}Look at these first{heading:#}")?;
    for (group, number) in first(groups).into_iter().zip(1..) {
        let finding = group.first().finding;
        let count = if group.findings.len() > 1 {
            format!(", {}", counted(group.findings.len(), "finding"))
        } else {
            String::new()
        };
        writeln!(
            out,
            "{number}. {}  {}, {} priority{count}",
            group.place(run),
            finding.rule,
            finding.rank.priority.name()
        )?;
        writeln!(out, "   {}", shortened(&inert(&group.title()), LINE_CHARACTERS))?;
    }
    Ok(())
}
