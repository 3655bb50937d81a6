//! A function together with the analyses of its graph.

use std::cell::{OnceCell, RefCell};

use super::flow::Flow;
use super::last_error::{LastErrorUses, NextLastErrorUse, UncheckedPath};
use super::later::Ahead;
use super::summary::Callees;
use crate::api::Role;
use crate::ir::{BuildFlags, Event, Function, Graph, NodeId};
use crate::vfs::Location;

pub struct Body<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub flow: Flow<'a>,
    last_error: LastErrorUses,
    may_check: OnceCell<bool>,
    /// For each node that was asked about, the reads of the last error that can follow.
    pub(super) reads_ahead: RefCell<Vec<Option<Ahead>>>,
}

impl<'a> Body<'a> {
    pub fn new(function: &'a Function, callees: &'a dyn Callees) -> Self {
        let flow = Flow::new(&function.graph, callees, None);
        Self {
            function,
            graph: &function.graph,
            flow,
            last_error: LastErrorUses::default(),
            may_check: OnceCell::new(),
            reads_ahead: RefCell::default(),
        }
    }

    pub fn location(&self, node: NodeId) -> Location {
        Location { file: self.function.id.file, span: self.graph[node].span }
    }

    /// Whether anything in the function may check the last error. If not, no path needs following.
    pub fn may_check(&self) -> bool {
        let may_check = |event: &Event| match event {
            Event::Call(call) => {
                call.is(Role::ReadsLastError) || self.flow.summary(call).checks_last_error.is_possible()
            }
            event => matches!(event, Event::Opaque | Event::Jump(_)),
        };
        *self.may_check.get_or_init(|| self.graph.has(may_check))
    }

    /// What an error recorded by `node` meets next, in a build with `flags`.
    pub fn next_last_error_use(&self, node: NodeId, flags: BuildFlags) -> NextLastErrorUse {
        self.last_error.after(&self.flow, node, flags)
    }

    pub fn unchecked_path(&self, node: NodeId, flags: BuildFlags) -> Option<UncheckedPath> {
        self.last_error.unchecked_path(&self.flow, node, flags)
    }
}
