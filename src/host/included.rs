//! What a baseline needs to know of the project to follow code that moved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use crate::config::Excludes;
use crate::ir::name_key;
use crate::lang::cpp::syntax::UnitKind;
use crate::report::baseline::Definitions;
use crate::source::{Source, Span};

/// A project without its excluded files, to which no entry should move.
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
        Some((file.source.clone(), named.filter(|it| it.kind != UnitKind::Prototype).map(|it| it.span).collect()))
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
