//! Applies fixes in memory, with the macros and includes that they need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use rayon::prelude::*;

use super::header::{self, FILE_NAME, PREAMBLE, SYSTEM_HEADERS};
use super::home::include_edit;
use super::layout::{keep_backslashes, lines_at};
use crate::ir::name_key;
use crate::lang::cpp::edit::Preamble;
use crate::lang::cpp::syntax::{Outline, Parsed};
use crate::report::{Edit, Failure, Fix, Form, GeneratedMacro, Report};
use crate::source::{Source, Span};
use crate::{paths, vfs};

pub struct Change {
    /// `None` for a new file.
    pub before: Option<Arc<Source>>,
    pub after: Source,
    pub fixed: usize,
    /// It gains a macro that other changes use.
    pub defines_macro: bool,
    /// The files that must be written first.
    pub(super) needs: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Plan {
    /// Those that others need come first.
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
}

impl Plan {
    /// Adds a plan that was made from the texts which this one leaves.
    pub fn follow_with(&mut self, later: Plan) {
        let known: BTreeMap<PathBuf, usize> = self.changes.iter().map(|it| it.after.path.clone()).zip(0..).collect();
        for change in later.changes {
            match known.get(&change.after.path).map(|&at| &mut self.changes[at]) {
                Some(first) => (first.after, first.fixed) = (change.after, first.fixed + change.fixed),
                None => self.changes.push(change),
            }
        }
        self.failures.extend(later.failures);
        self.failures.sort();
        self.failures.dedup();
    }
}

/// All that is to be done to one file.
#[derive(Default)]
struct Work<'a> {
    before: Option<&'a Arc<Source>>,
    /// The edits of each fix, which are applied together or not at all.
    fixes: BTreeSet<Vec<&'a Edit>>,
    /// The start and end of each of those edits.
    touched: BTreeMap<u32, u32>,
    includes: BTreeSet<&'a Edit>,
    macros: Vec<&'a GeneratedMacro>,
    /// Where the file first uses one of those itself.
    first_use: Option<u32>,
    fixed: usize,
    needs: BTreeSet<PathBuf>,
}

impl<'a> Work<'a> {
    /// A fix that would touch what another replaces is left for the next round.
    fn admit(&mut self, edits: Vec<&'a Edit>) -> bool {
        if edits.is_empty() || self.fixes.contains(&edits) {
            return true;
        }
        let overlaps = |edit: &&Edit| {
            let Span { start, end } = edit.span;
            self.touched.range(..end).next_back().is_some_and(|(&from, &to)| start < to && (from < to || start < from))
        };
        if edits.iter().any(overlaps) {
            return false;
        }
        for Edit { span, .. } in &edits {
            self.touched.entry(span.start).and_modify(|end| *end = span.end.max(*end)).or_insert(span.end);
        }
        self.fixes.insert(edits)
    }
}

type Verify<'a> = &'a (dyn Fn(&Source, &Source) -> Result<(), String> + Sync);

/// `verify` says what is wrong with a file's new text, if anything is.
pub fn plan(report: &Report, unsafe_fixes: bool, encoding: &'static Encoding, verify: Verify) -> Plan {
    let mut all: BTreeMap<PathBuf, Work> = BTreeMap::new();
    for file in &report.files {
        let fixes = file.findings.iter().filter_map(|finding| finding.fix.as_ref().ok());
        fixes.filter(|fix| fix.safe || unsafe_fixes).for_each(|fix| add(&mut all, &file.source, fix));
    }
    let results: Vec<_> =
        all.into_par_iter().map(|(path, work)| (apply(&path, work, encoding, verify), path)).collect();
    let mut plan = Plan::default();
    for (result, path) in results {
        match result {
            Ok(change) => plan.changes.extend(change),
            Err(reason) => plan.failures.push(Failure {
                path,
                line: None,
                message: format!("was left as it is, with the fixes that need it: {reason}"),
            }),
        }
    }
    while let Some(at) =
        plan.changes.iter().position(|it| plan.failures.iter().any(|failure| it.needs.contains(&failure.path)))
    {
        let path = plan.changes.remove(at).after.path;
        plan.failures.push(Failure {
            path,
            line: None,
            message: "was left as it is: a file that its fixes need could not be changed".into(),
        });
    }
    plan.changes.sort_by_key(|change| (!change.defines_macro, !change.needs.is_empty()));
    plan
}

fn add<'a>(all: &mut BTreeMap<PathBuf, Work<'a>>, source: &'a Arc<Source>, fix: &'a Fix) {
    let own = all.entry(source.path.clone()).or_default();
    own.before = Some(source);
    if !own.admit(fix.edits.iter().collect()) {
        return;
    }
    let mut needs = BTreeSet::new();
    for edits in fix.other_edits.chunk_by(|left, right| left.0.path == right.0.path) {
        let other = all.entry(edits[0].0.path.clone()).or_default();
        other.before = Some(&edits[0].0);
        other.admit(edits.iter().map(|(_, edit)| edit).collect());
    }
    if let Some(generated) = fix.needs.as_deref() {
        for path in std::iter::once(generated.header.clone()).chain(beside_link_target(source, generated)) {
            let header = all.entry(path.clone()).or_default();
            header.before = header.before.or(generated.existing.as_ref().filter(|it| it.path == path));
            header.macros.push(generated);
            match path == source.path {
                true => {
                    header.first_use =
                        header.first_use.into_iter().chain(fix.edits.first().map(|it| it.span.start)).min()
                }
                false => _ = needs.insert(path),
            }
        }
    }
    let work = all.entry(source.path.clone()).or_default();
    work.includes.extend(&fix.include);
    work.fixed += 1;
    work.needs.extend(needs);
}

/// A compiler looks beside whichever of a linked file's paths it was given.
fn beside_link_target(source: &Source, generated: &GeneratedMacro) -> Option<PathBuf> {
    let is_beside_link = generated.header == source.path.with_file_name(FILE_NAME) && source.path.is_symlink();
    let real = is_beside_link.then(|| paths::real(&source.path).ok())??;
    (real.parent() != paths::real(source.path.parent()?).ok().as_deref()).then(|| real.with_file_name(FILE_NAME))
}

fn apply(path: &Path, work: Work, encoding: &'static Encoding, verify: Verify) -> Result<Option<Change>, String> {
    let on_disk = || path.exists().then(|| Source::read_as(path, encoding).map(Arc::new)).transpose();
    let before = work.before.cloned().map_or_else(on_disk, |it| Ok(Some(it))).map_err(|error| error.to_string())?;
    let created = || {
        let opening = format!("{}{PREAMBLE}", work.macros.first().map_or("", |first| &first.licence));
        let empty = Source::decode(path.into(), Vec::new(), encoding).map_err(|error| error.to_string())?;
        empty.spliced(&[(Span::at(0), &opening)]).map(Arc::new).map_err(|error| error.to_string())
    };
    let source = before.clone().map_or_else(created, Ok)?;
    let definitions = definitions(&source, &work)?;
    let lines = work.includes.iter().copied().chain(&definitions);
    let mut edits = in_order(lines, &work.fixes);
    let padding = if vfs::is_python(path) { Vec::new() } else { keep_backslashes(&source, &edits) };
    edits.extend(padding.iter().map(|(span, blanks)| (*span, blanks.as_str())));
    edits.sort_by_key(|(span, _)| span.start);
    if edits.is_empty() && work.fixed == 0 {
        return Ok(None);
    }
    let after = source.spliced(&edits).map_err(|error| error.to_string())?;
    if !work.fixes.is_empty() {
        verify(&source, &after)?;
    }
    Ok(Some(Change { before, after, fixed: work.fixed, defines_macro: !definitions.is_empty(), needs: work.needs }))
}

/// Edits at one offset nest like brackets: what closes comes first, then what opens, the wider first.
fn in_order<'a>(lines: impl Iterator<Item = &'a Edit>, fixes: &BTreeSet<Vec<&'a Edit>>) -> Vec<(Span, &'a str)> {
    let mut edits: Vec<_> = (0..).zip(lines).map(|(order, edit)| ((edit.span.start, 2, order), edit)).collect();
    for fix in fixes {
        let width = i64::from(fix[fix.len() - 1].span.end) - i64::from(fix[0].span.start);
        for (index, &edit) in fix.iter().enumerate() {
            let (rank, order) = match index {
                _ if edit.span.start < edit.span.end => (5, 0),
                0 if fix.len() == 1 => (1, 0),
                0 => (4, -width),
                _ => (0, width),
            };
            edits.push(((edit.span.start, rank, order), edit));
        }
    }
    edits.sort_by_key(|&(order, _)| order);
    edits.into_iter().map(|(_, edit)| (edit.span, edit.text.as_str())).collect()
}

/// The edits that make `source` define the macros that it lacks.
fn definitions(source: &Source, work: &Work) -> Result<Vec<Edit>, String> {
    let Some(first) = work.macros.first() else { return Ok(Vec::new()) };
    let parsed = Parsed::whole(&source.text).map_err(|limit| format!("it {limit}"))?;
    let (outline, preamble) = (Outline::of(&source.text, &parsed), Preamble::of(source, &parsed));
    // A macro that several files share does without each name that one of them lacks.
    let mut missing: BTreeMap<&str, (Form, Vec<&str>)> = BTreeMap::new();
    for generated in work.macros.iter().filter(|it| outline.named(name_key(it.name.as_bytes())).next().is_none()) {
        missing.entry(&generated.name).or_insert((generated.form, Vec::new())).1.extend(&generated.unmapped);
    }
    if missing.is_empty() {
        return Ok(Vec::new());
    }
    let usual = first.after.map_or(preamble.end(), |check| preamble.unconditional_after(check));
    let include_place = |user| preamble.include_place(user, true).ok_or("it is a module with no global fragment");
    let at = match work.first_use.filter(|&first_use| first_use < usual) {
        Some(first_use) => preamble.include_place(first_use, false).map_or(0, |(at, _)| at),
        None => usual,
    };
    let has = |wanted: &str| {
        outline
            .includes
            .iter()
            .any(|it| it.conditions.is_none() && it.end < at && *it.path == wanted[1..wanted.len() - 1])
    };
    let prints = missing.values().any(|(form, _)| !matches!(form, Form::Clear(_)));
    let headers: Vec<&str> =
        SYSTEM_HEADERS.iter().filter(|(c, cpp)| prints && !has(c) && !has(cpp)).map(|&(c, _)| c).collect();
    let mut edits = Vec::new();
    if !headers.is_empty() {
        let (place, is_read_by_nvrtc) = include_place(work.first_use.unwrap_or(at).min(at))?;
        edits.push(include_edit(source, (place.min(at), is_read_by_nvrtc), &headers));
    }
    let is_cpp = !vfs::is_header(&source.path) && source.path.extension().is_some_and(|extension| extension != "c");
    let blocks: String = missing
        .iter()
        .map(|(name, (form, unmapped))| format!("\n{}", header::block(name, *form, unmapped, is_cpp)))
        .collect();
    let next_line = source.text[at as usize..].lines().next().unwrap_or_default();
    edits.push(lines_at(source, at, &(blocks + if next_line.trim().is_empty() { "" } else { "\n" })));
    Ok(edits)
}
