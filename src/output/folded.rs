//! One line for each rule, in place of its findings of low priority.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;

use super::groups::Group;
use super::text::inert;
use crate::report::Finding;

pub fn write(out: &mut dyn Write, low: &[Group], heading: Style) -> io::Result<()> {
    let mut by_rule = BTreeMap::<&str, Vec<&Finding>>::new();
    for located in low.iter().flat_map(|group| &group.findings) {
        by_rule.entry(located.finding.rule).or_default().push(located.finding);
    }
    let mut rows: Vec<_> = by_rule.into_iter().collect();
    rows.sort_by_key(|(_, findings)| Reverse((findings[0].level, findings.len())));
    writeln!(out, "{heading}Low priority{heading:#} (--min-priority low shows these; add --select RULE for one rule)")?;
    for (rule, findings) in rows {
        let name = format!("{}[{rule}]", findings[0].level.name());
        writeln!(out, "{:>6}  {name:<30}  {}", findings.len(), inert(&commonest_drawback(&findings)))?;
    }
    writeln!(out)
}

fn commonest_drawback(findings: &[&Finding]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    findings.iter().for_each(|finding| *counts.entry(&finding.rank.drawback).or_default() += 1);
    match counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default() {
        (drawback, count) if count == findings.len() => drawback.into(),
        (drawback, count) => format!("for {count} of them, {drawback}"),
    }
}
