//! The results that hold for the whole project, which all threads share.

use std::sync::Arc;

use super::caller::Caller;
use super::later::Later;
use super::summary::{StatusHandling, Summary};
use crate::cache::{Cache, Derived, Outdated};
use crate::index::{Index, Targets};
use crate::ir::{Callee, FunctionId, Wrapper};
use crate::source::{Source, Span};
use crate::vfs::FileId;

/// What one definition, with its lambdas, leads to.
pub(super) struct Onward {
    pub has_launch: bool,
    pub callees: Vec<FunctionId>,
}

pub struct Program {
    pub index: Index,
    pub(super) summaries: Derived<FunctionId, Summary>,
    pub(super) targets: Derived<(Callee, bool), Arc<Targets>>,
    /// The functions and lambdas of each definition.
    pub(super) contents: Derived<FunctionId, Option<Arc<[FunctionId]>>>,
    pub(super) onward: Derived<FunctionId, Arc<Onward>>,
    /// By the wrapper's address. The entry keeps the wrapper, so that no other gets that address.
    pub(super) handlings: Derived<(usize, u32), (StatusHandling, Arc<Wrapper>)>,
    /// `None` where a caller may hide in code that could not be read.
    pub(super) callers: Cache<FunctionId, Option<Arc<[Caller]>>>,
    pub(super) first_missing: Cache<FunctionId, Option<Caller>>,
    /// What follows a call.
    pub(super) laters: Cache<(FileId, Span), Vec<Later>>,
    /// Whether a caller may read the error that a function leaves, and the same before any launch.
    pub(super) read_by_callers: Cache<(FunctionId, bool), bool>,
}

impl Program {
    pub fn new(index: Index) -> Self {
        let (summaries, targets, onward, handlings, callers, first_missing, laters, read_by_callers) =
            Default::default();
        Self {
            index,
            contents: Derived::default(),
            summaries,
            targets,
            onward,
            handlings,
            callers,
            first_missing,
            laters,
            read_by_callers,
        }
    }

    /// Lets go of texts and graphs. Summaries are small and costly, so they stay.
    pub fn release(&mut self) {
        self.index.release();
        self.forget_graphs(Outdated::All);
    }

    /// From now on `source` is its file's text.
    pub fn replace(&mut self, source: Source) -> Outdated {
        let outdated = self.index.replace(source);
        self.summaries.forget(outdated);
        self.contents.forget(outdated);
        self.forget_graphs(outdated);
        outdated
    }

    fn forget_graphs(&mut self, outdated: Outdated) {
        self.targets.forget(outdated);
        self.onward.forget(outdated);
        self.handlings.forget(Outdated::All);
        // These share analyses of a body, which do not note what they read.
        self.callers.clear();
        self.first_missing.clear();
        self.laters.clear();
        self.read_by_callers.clear();
    }
}
