//! One screen: where the findings are, what to mend first, and the command for each next step.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;

use super::text::{inert, shortened};
use super::totals::Totals;
use super::{Listing, Located, Run, groups};
use crate::settings::Priority;

const ROWS: usize = 6;
const DIRECTORY_CHARACTERS: usize = 56;
const MOST_REPEATED_PATHS: usize = 3;

pub fn write(out: &mut dyn Write, run: &Run, color: bool) -> io::Result<()> {
    let heading = if color { Style::new().bold() } else { Style::new() };
    write!(out, "{}", Totals::of(run))?;
    let listing = Listing::new(run.report, run.working_directory);
    let findings = listing.findings();
    if findings.is_empty() {
        return Ok(());
    }
    let having = |priority| findings.iter().filter(|it| it.finding.rank.priority == priority).count();
    let [high, normal, low] = [Priority::High, Priority::Normal, Priority::Low].map(having);
    writeln!(out, "Priority: {high} high, {normal} normal, {low} low.\n")?;

    let rules = rows(count(findings.iter().map(|it| it.finding.rule)), "rules");
    let directories = rows(by_directory(&findings), "directories");
    writeln!(out, "{heading}{:<36}By directory{heading:#}", "By rule")?;
    for row in 0..rules.len().max(directories.len()) {
        let cell = |rows: &[String]| rows.get(row).cloned().unwrap_or_default();
        writeln!(out, "{}", format!("{:<36}{}", cell(&rules), cell(&directories)).trim_end())?;
    }
    writeln!(out)?;
    let groups = groups::ranked(&findings);
    groups::write_first(out, run, &groups, heading)?;
    writeln!(out, "\n{heading}Next{heading:#}")?;
    let paths = typed_paths(run);
    next_steps(&findings, groups[0].priority())
        .iter()
        .try_for_each(|(purpose, flags)| writeln!(out, "{purpose:<25}cudacheck lint {flags}{paths}"))
}

fn next_steps(findings: &[Located], highest: Priority) -> Vec<(&'static str, String)> {
    let has_fix = |safe: bool| findings.iter().any(|it| it.finding.fix.as_ref().is_ok_and(|fix| fix.safe == safe));
    let mut steps = vec![("Read them", format!("--min-priority {}", highest.name()))];
    steps.push(("Browse them all", "--format html --output-file cudacheck.html".into()));
    if has_fix(true) {
        steps.push(("Review the safe fixes", "--diff".into()));
    } else if has_fix(false) {
        steps.push(("Review the fixes", "--diff --unsafe-fixes".into()));
    }
    steps.push(("Accept the rest for now", "--write-baseline cudacheck-baseline.json".into()));
    steps
}

/// The run's paths, each after a space, as a shell would need them.
fn typed_paths(run: &Run) -> String {
    match run.named_paths {
        [only] if only.as_os_str() == "." => String::new(),
        paths if paths.len() > MOST_REPEATED_PATHS => " PATHS".into(),
        paths => {
            let names: Vec<String> = paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
            let separator = if names.iter().any(|name| name.starts_with('-')) { " -- " } else { " " };
            let quoted = shlex::try_join(names.iter().map(String::as_str)).unwrap_or_default();
            format!("{separator}{}", inert(&quoted))
        }
    }
}

fn count<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

/// Top-level directories, and the parts of any that holds most of the findings.
fn by_directory<'a>(findings: &[Located<'a>]) -> BTreeMap<&'a str, usize> {
    let one_deeper = |path: &'a str, known: usize| match path[known..].find('/') {
        Some(slash) => &path[..=known + slash],
        None => &path[..known],
    };
    let mut directories: Vec<&str> = findings.iter().map(|it| one_deeper(it.path, 0)).collect();
    loop {
        let counts = count(directories.iter().copied());
        let Some((&largest, _)) = counts.iter().find(|&(_, &count)| count * 3 > findings.len() * 2) else {
            return counts;
        };
        let mut has_split = false;
        for (directory, it) in directories.iter_mut().zip(findings).filter(|(directory, _)| **directory == largest) {
            *directory = one_deeper(it.path, largest.len());
            has_split |= *directory != largest;
        }
        if !has_split {
            return counts;
        }
    }
}

/// The largest counts, and one row for the rest.
fn rows(counts: BTreeMap<&str, usize>, plural: &str) -> Vec<String> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let (named, rest) = counts.split_at(if counts.len() > ROWS { ROWS - 1 } else { counts.len() });
    let row = |name: &str, count: usize| {
        format!("{count:>6}  {}", shortened(&inert(if name.is_empty() { "./" } else { name }), DIRECTORY_CHARACTERS))
    };
    let mut rows: Vec<String> = named.iter().map(|&(name, count)| row(name, count)).collect();
    if !rest.is_empty() {
        rows.push(row(&format!("{} other {plural}", rest.len()), rest.iter().map(|(_, count)| count).sum()));
    }
    rows
}
