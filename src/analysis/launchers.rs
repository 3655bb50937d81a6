//! Which files hold a launch that some code can come to. Only from those can a finding move to that code.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::program::Onward;
use super::summaries::{Summaries, callees_of};
use crate::index::File;
use crate::ir::{Event, FunctionId};
use crate::vfs::FileId;

impl Summaries<'_> {
    /// It follows every call that could be linked for certain, on any path and in any lambda.
    pub fn files_launching_for(&self, starts: &[&File]) -> FxHashSet<FileId> {
        let mut pending: Vec<FunctionId> = starts.iter().flat_map(|file| file.code()).collect();
        let mut seen: FxHashSet<FunctionId> = pending.iter().copied().collect();
        let mut files = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let onward = self.program.onward.get_or(id, || Arc::new(self.onward_from(id)));
            files.extend(onward.has_launch.then_some(id.file));
            pending.extend(onward.callees.iter().filter(|&&callee| seen.insert(callee)));
        }
        files
    }

    fn onward_from(&self, id: FunctionId) -> Onward {
        let functions = self.lowered(id).unwrap_or_default();
        let on_host = || functions.iter().filter(|function| !function.is_device);
        let named = callees_of(on_host());
        let targets = named.iter().map(|callee| self.targets(callee, true)).filter(|it| !it.is_by_name_alone);
        let mut callees = Vec::new();
        targets.for_each(|targets| callees.extend(targets.bodies.iter().map(|&(body, _)| body)));
        Onward { has_launch: on_host().any(|it| it.graph.has(|event| matches!(event, Event::Launch(_)))), callees }
    }
}
