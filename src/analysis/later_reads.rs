//! Finds the reads of the last error that are in sight after some code. A fix that clears would hide a failure from them.
//!
//! A reader can always be out of sight, so finding none never makes a fix safe.

use rustc_hash::FxHashSet;

use super::body::Body;
use super::caller::{Caller, Head, Link};
use super::callers::Callers;
use super::later::{Ahead, Later};
use crate::api::Role;
use crate::ir::{Event, FunctionId, Node, NodeId};
use crate::limits;
use crate::vfs::Location;

impl Callers<'_> {
    /// For an error that is recorded once `node` has run.
    pub fn later(&self, body: &Body, node: NodeId) -> Later {
        self.later_from(body, body.graph[node].successors())
    }

    /// For an error that is recorded when any of `nodes` is about to run.
    pub fn later_from(&self, body: &Body, nodes: impl Iterator<Item = NodeId>) -> Later {
        let ahead = nodes.map(|node| self.reads_ahead(body, node)).fold(Ahead::default(), Ahead::or);
        Later { within: Head::of(body.function), ahead }
    }

    /// For the call or the use of a macro that starts at `at`, once for each choice of `#if` arms.
    pub fn later_at(&self, at: Location) -> Vec<Later> {
        self.summaries.program.laters.get_or((at.file, at.span), || self.find_later_at(at).unwrap_or_default())
    }

    fn find_later_at(&self, at: Location) -> Option<Vec<Later>> {
        let unit = self.summaries.program.index.code_holding(FunctionId { file: at.file, at: at.span.start })?;
        let in_body = |body @ Body { graph, .. }: &Body| {
            let matching = |is_it: &dyn Fn(&Node) -> bool| -> Vec<NodeId> {
                graph.iter().filter(|(_, node)| is_it(node)).map(|(id, _)| id).collect()
            };
            let mut nodes = matching(&|node| node.span.start == at.span.start && node.span.end >= at.span.end);
            // A macro that only prints leaves no node of its own.
            if nodes.is_empty() {
                nodes = matching(&|node| node.statement.contains(at.span));
            }
            let (&first, &last) = nodes.first().zip(nodes.last())?;
            let is_outside = |next: &NodeId| nodes.binary_search(next).is_err();
            let onward = nodes.iter().flat_map(|&id| graph[id].successors()).filter(is_outside);
            let tries = graph.nodes[..first as usize].iter().filter(|node| matches!(node.event, Event::Unlikely));
            let handlers = tries.flat_map(|node| node.successors().skip(1)).filter(|&handler| handler > last);
            Some(self.later_from(body, onward.chain(handlers)))
        };
        self.with_bodies(unit, |bodies| bodies.iter().filter_map(in_body).collect())
    }

    /// Whether the function, or a caller that is in sight, may read the error.
    pub fn is_read(&self, later: Later, only_at_once: bool) -> bool {
        let in_callers = || {
            let find = || self.any_caller_reads(later.within, only_at_once);
            self.summaries.program.read_by_callers.get_or((later.within.id, only_at_once), find)
        };
        later.is_read_here(only_at_once) || (later.is_left(only_at_once) && in_callers())
    }

    fn any_caller_reads(&self, function: Head, only_at_once: bool) -> bool {
        let (mut pending, mut seen) = (vec![function], FxHashSet::from_iter([function.id]));
        while let Some(function) = pending.pop().filter(|_| seen.len() <= limits::FIX_CALLERS) {
            for caller in self.of(function).unwrap_or_default().iter() {
                for later in self.later_at(caller.location()) {
                    if later.is_read_here(only_at_once) {
                        return true;
                    }
                    let goes_up = later.is_left(only_at_once) && seen.insert(later.within.id);
                    pending.extend(goes_up.then_some(later.within));
                }
            }
        }
        false
    }

    /// Whether `test` holds for one of the nearest calls that lead to `function`.
    pub fn is_under(&self, function: Head, test: impl Fn(&Caller) -> bool) -> bool {
        let (mut found, mut index) = (vec![function], 0);
        while let Some(&function) = found.get(index).filter(|_| index < limits::CALLERS_ABOVE) {
            for caller in self.of(function).unwrap_or_default().iter().filter(|it| it.link == Link::Certain) {
                if test(caller) {
                    return true;
                }
                found.extend((!found.contains(&caller.within)).then_some(caller.within));
            }
            index += 1;
        }
        false
    }

    /// What an error meets from `start` on. Every edge counts, that to a `catch` too.
    fn reads_ahead(&self, body: &Body, start: NodeId) -> Ahead {
        let before = &mut *body.reads_ahead.borrow_mut();
        before.resize(body.graph.nodes.len(), None);
        let (mut pending, mut open) = (vec![start], Vec::new());
        while let Some(id) = pending.pop() {
            if before[id as usize].is_none() {
                before[id as usize] = Some(Ahead::default());
                open.push(id);
                let is_read = body.graph[id].event.call().is_some_and(|call| call.is(Role::ClearsLastError));
                pending.extend(body.graph[id].successors().filter(|_| !is_read));
            }
        }
        // Against the source's order one round settles all but loops.
        open.sort_unstable_by(|left, right| right.cmp(left));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &id in &open {
                let after = body.graph[id].successors().filter_map(|next| before[next as usize]);
                let ahead = self.ahead_of(body, id, after.fold(Ahead::default(), Ahead::or));
                has_changed |= before[id as usize].replace(ahead) != Some(ahead);
            }
        }
        before[start as usize].unwrap_or_default()
    }

    fn ahead_of(&self, Body { function, graph, flow, .. }: &Body, id: NodeId, after: Ahead) -> Ahead {
        match &graph[id].event {
            Event::Call(call) if call.is(Role::ReadsLastError) && flow.is_check(id, call) => Ahead::READ,
            Event::Call(call) if call.is(Role::ClearsLastError) => Ahead::default(),
            Event::Call(call) => {
                let summary = flow.summary(call);
                let checks = flow.check_in_callee(id, call, &summary);
                // In a file with no CUDA, a name such as `CHECK_EQ` is too little to suggest a read.
                let shows_cuda = || self.summaries.program.index.file(function.id.file).skim.mentions_cuda;
                let runs_library = flow.runs_checking_library(id, call);
                let reads = runs_library || (checks.is_possible() && (!checks.is_guessed() || shows_cuda()));
                let ahead = if reads { after.or(Ahead::READ) } else { after };
                if runs_library || summary.launches.is_possible() { ahead.after_launch() } else { ahead }
            }
            Event::Launch(_) => after.after_launch(),
            Event::Return(_) | Event::End(_) | Event::Jump(_) => Ahead::LEFT,
            Event::Throw if graph[id].throws_out() => Ahead::LEFT,
            _ => after,
        }
    }
}
