//! What the comparison of findings needs to know of the project to follow code that moved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use crate::config::Excludes;
use crate::ir::name_key;
use crate::lang::cpp::syntax::{UnitKind, is_name_byte};
use crate::report::comparison::Definitions;
use crate::source::{Source, Span};

/// A project without its excluded files, to which no finding should move.
pub struct Included<'a> {
    pub project: &'a Project,
    pub excludes: &'a Excludes,
}

impl Definitions for Included<'_> {
    fn in_file(&self, path: &Path, function: &str) -> Option<(Arc<Source>, Vec<Span>)> {
        let file = self.project.index().load(path)?;
        if file.is_python() {
            return Some((file.source.clone(), file.python_module().ok()?.functions_named(function).collect()));
        }
        let named = file.outline().named(name_key(function.as_bytes()));
        let mut spans: Vec<Span> = named.filter(|it| it.kind != UnitKind::Prototype).map(|it| it.span).collect();
        if spans.is_empty() && !function.is_empty() {
            // A lambda goes by its variable's name, and is part of the function that declares that.
            let declared =
                file.text().match_indices(function).filter(|&(at, _)| starts_lambda(file.text(), at, function));
            spans.extend(declared.filter_map(|(at, _)| Some(file.outline().holding(at as u32)?.span)));
            spans.dedup();
        }
        Some((file.source.clone(), spans))
    }

    fn exists(&self, path: &Path) -> bool {
        self.project.disk.is_file(path)
    }

    fn definers(&self, function: &str) -> Vec<PathBuf> {
        let index = self.project.index();
        let all = index.names.definers(&*index.tree, name_key(function.trim_start_matches('~').as_bytes()) as u32);
        all.into_iter()
            .chain(index.python_definers(function))
            .filter(|path| !self.excludes.cover(path))
            .map(Path::to_owned)
            .collect()
    }
}

fn starts_lambda(text: &str, at: usize, name: &str) -> bool {
    let value = text[at + name.len()..].trim_start().strip_prefix('=');
    !text.as_bytes()[..at].last().is_some_and(|&byte| is_name_byte(byte))
        && value.is_some_and(|value| value.trim_start().starts_with('['))
}
