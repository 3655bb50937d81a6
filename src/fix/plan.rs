//! Applies fixes in memory, and works out the headers that they need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use rayon::prelude::*;

use super::header::{self, FILE_NAME, PREAMBLE};
use super::include::lines_at;
use crate::lang::cpp::{edit::after_preamble, syntax::Parsed};
use crate::report::{Edit, Failure, FileReport, Fix, Report};
use crate::source::{ReadError, Source, Span, SpliceError};

pub struct Change {
    /// `None` for a new file.
    pub before: Option<Arc<Source>>,
    pub after: Source,
    pub fixed: usize,
    /// The headers that must be written first.
    pub(super) needs: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Plan {
    /// Headers come first.
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
}

type Names<'a> = BTreeSet<&'a str>;

/// `verify` says what is wrong with a file's new text, if anything is.
pub fn plan(
    report: &Report,
    unsafe_fixes: bool,
    encoding: &'static Encoding,
    verify: &(dyn Fn(&FileReport, &Source) -> Result<(), String> + Sync),
) -> Plan {
    let mut plan = Plan::default();
    let mut headers: BTreeMap<PathBuf, Names> = BTreeMap::new();
    let results: Vec<_> = report.files.par_iter().filter_map(|file| fix_file(file, unsafe_fixes, verify)).collect();
    for result in results {
        match result {
            Ok((change, names)) => {
                change.needs.iter().for_each(|header| headers.entry(header.clone()).or_default().extend(&names));
                plan.changes.push(change);
            }
            Err(failure) => plan.failures.push(failure),
        }
    }
    let mut first = Vec::new();
    for (path, names) in headers {
        let fixed_itself =
            plan.changes.iter().position(|change| change.after.path == path).map(|index| plan.changes.remove(index));
        match define(&path, encoding, &names, fixed_itself) {
            Ok(change) => first.extend(change),
            Err(error) => {
                plan.changes.retain(|change| !change.needs.contains(&path));
                plan.failures.push(Failure {
                    path,
                    line: None,
                    message: format!("{error}, so the fixes that need it were left out"),
                });
            }
        }
    }
    plan.changes.splice(..0, first);
    plan
}

fn fix_file<'a>(
    file: &'a FileReport,
    unsafe_fixes: bool,
    verify: &(dyn Fn(&FileReport, &Source) -> Result<(), String> + Sync),
) -> Option<Result<(Change, Names<'a>), Failure>> {
    let fixes: Vec<&Fix> = file
        .findings
        .iter()
        .filter_map(|finding| finding.fix.as_ref().ok())
        .filter(|fix| fix.safe || unsafe_fixes)
        .collect();
    fixes.first()?;
    let generated = || fixes.iter().filter_map(|fix| fix.needs.as_deref());
    let include = generated().find_map(|needed| needed.include.as_ref()).map(std::slice::from_ref);
    let applied = apply(&file.source, fixes.iter().map(|fix| fix.edits.as_slice()), include);
    let verified = applied.map_err(|error| error.to_string()).and_then(|after| verify(file, &after).map(|()| after));
    let after = match verified {
        Ok(after) => after,
        Err(reason) => {
            let message = format!("was left as it is: {reason}");
            return Some(Err(Failure { path: file.source.path.clone(), line: None, message }));
        }
    };
    let mut needs: Vec<PathBuf> = generated().map(|needed| needed.header.clone()).take(1).collect();
    // A compiler looks beside whichever of a linked file's paths it was given.
    let real = std::fs::canonicalize(&after.path)
        .ok()
        .filter(|_| after.path.is_symlink() && needs.first() == Some(&after.path.with_file_name(FILE_NAME)));
    needs.extend(
        real.filter(|real| {
            real.parent() != after.path.parent().and_then(|folder| folder.canonicalize().ok()).as_deref()
        })
        .map(|real| real.with_file_name(FILE_NAME)),
    );
    Some(Ok((
        Change { before: Some(file.source.clone()), after, fixed: fixes.len(), needs },
        generated().map(|needed| needed.name.as_str()).collect(),
    )))
}

/// Edits at one offset nest like brackets: what closes comes first, then what opens, the wider first.
fn apply<'a>(
    source: &Source,
    fixes: impl Iterator<Item = &'a [Edit]>,
    include: Option<&'a [Edit]>,
) -> Result<Source, SpliceError> {
    let distinct: BTreeSet<&[Edit]> = fixes.collect();
    let mut edits: Vec<_> = include.into_iter().flatten().map(|edit| ((edit.span.start, 0, 0), edit)).collect();
    for fix in distinct {
        let width = i64::from(fix[fix.len() - 1].span.end - fix[0].span.start);
        edits.extend(fix.iter().enumerate().map(|(index, edit)| {
            let (rank, order) = match index {
                0 if edit.span.start < edit.span.end => (4, 0),
                0 if fix.len() == 1 => (2, 0),
                0 => (3, -width),
                _ => (1, width),
            };
            ((edit.span.start, rank, order), edit)
        }));
    }
    edits.sort();
    let (mut disjoint, mut end) = (Vec::new(), 0);
    for (_, edit) in edits {
        if end <= edit.span.start {
            disjoint.push((edit.span, edit.text.as_str()));
            end = edit.span.end;
        }
    }
    source.spliced(&disjoint)
}

/// The change that makes the header at `path` define `names`, unless it does already.
fn define(
    path: &Path,
    encoding: &'static Encoding,
    names: &Names,
    fixed_itself: Option<Change>,
) -> anyhow::Result<Option<Change>> {
    let names: Vec<&str> = names.iter().copied().collect();
    let mut change = match (fixed_itself, Source::read_as(path, encoding)) {
        (Some(change), _) => change,
        (None, Ok(source)) => {
            Change { after: source.clone(), before: Some(Arc::new(source)), fixed: 0, needs: Vec::new() }
        }
        (None, Err(ReadError::Io(error))) if error.kind() == std::io::ErrorKind::NotFound => {
            let after = Source::decode(path.into(), Vec::new(), encoding)?.spliced(&[(Span::at(0), PREAMBLE)])?;
            Change { before: None, after, fixed: 0, needs: Vec::new() }
        }
        (None, Err(error)) => return Err(error.into()),
    };
    let (source, missing) = (&change.after, header::missing_definitions(&change.after.text, &names));
    if !missing.is_empty() {
        // A header that uses the macros itself needs them above its code.
        let above_code = Parsed::whole(&source.text)
            .ok()
            .filter(|_| change.fixed > 0)
            .map(|parsed| after_preamble(source, &parsed).0);
        let edit = lines_at(source, above_code.unwrap_or(source.text.len() as u32), &missing);
        change.after = source.spliced(&[(edit.span, &edit.text)])?;
    }
    change.needs.retain(|needed| needed != path);
    Ok((change.fixed > 0 || !missing.is_empty()).then_some(change))
}
