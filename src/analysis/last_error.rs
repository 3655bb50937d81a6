//! What an error recorded at some point would meet next, if every later call succeeds.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::typestate::{Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{BuildFlags, Event, NodeId};

/// Each flag holds on some path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NextLastErrorUse {
    pub is_checked: bool,
    /// A callee checks it on some of its paths, or for the sake of a launch of its own.
    pub may_be_checked: bool,
    /// A name, or code that could not be read, suggests a check.
    pub is_check_guessed: bool,
    pub is_cleared: bool,
    /// The function returns first.
    pub is_left: bool,
    /// The process ends, or an exception is thrown.
    pub is_stopped: bool,
    /// A launch may come first, so a check would blame that.
    pub passes_launch: bool,
}

impl NextLastErrorUse {
    pub fn or(self, other: Self) -> Self {
        Self {
            is_checked: self.is_checked | other.is_checked,
            may_be_checked: self.may_be_checked | other.may_be_checked,
            is_check_guessed: self.is_check_guessed | other.is_check_guessed,
            is_cleared: self.is_cleared | other.is_cleared,
            is_left: self.is_left | other.is_left,
            is_stopped: self.is_stopped | other.is_stopped,
            passes_launch: self.passes_launch | other.passes_launch,
        }
    }

    pub fn is_check_possible(self) -> bool {
        self.is_checked || self.may_be_checked || self.is_check_guessed
    }

    pub fn is_checked_for_other_launch(self) -> bool {
        self.may_be_checked && self.passes_launch && !self.is_checked && !self.is_check_guessed
    }

    pub fn is_always_checked(self) -> bool {
        self.is_checked && !self.is_cleared && !self.is_left
    }

    pub fn is_missed(self) -> bool {
        self.is_cleared || self.is_left || (self.is_stopped && !self.is_check_possible())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UncheckedPath {
    Every,
    /// Other paths check, but one gets to this exit or clear first.
    To(NodeId),
}

/// The answers so far for one graph, by the build that they are for.
#[derive(Default)]
pub struct LastErrorUses(RefCell<FxHashMap<BuildFlags, Vec<Option<NextLastErrorUse>>>>);

impl LastErrorUses {
    /// For an error that is recorded once `node` has run, in a build with `flags`.
    ///
    /// It solves only as far as the next check on each path, so callees beyond that are never looked up.
    pub fn after(&self, flow: &Flow, node: NodeId, flags: BuildFlags) -> NextLastErrorUse {
        let Some(first) = flow.graph[node].successors().next() else { return NextLastErrorUse::default() };
        let mut all = self.0.borrow_mut();
        let before = all.entry(flags).or_insert_with(|| vec![None; flow.graph.nodes.len()]);
        let (mut pending, mut open) = (vec![first], Vec::new());
        while let Some(node) = pending.pop() {
            if before[node as usize].is_none() {
                let (own, decides) = own_use(flow, node, flags);
                before[node as usize] = Some(own);
                if !decides {
                    open.push(node);
                    pending.extend(flow.expected_successors(node));
                }
            }
        }
        // Against the source's order one round settles all but loops.
        open.sort_unstable_by(|left, right| right.cmp(left));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) && flow.budget.spend(open.len()) {
            for &node in &open {
                let known = before[node as usize].unwrap_or_default();
                let joined = flow
                    .expected_successors(node)
                    .filter_map(|next| before[next as usize])
                    .fold(known, NextLastErrorUse::or);
                has_changed |= before[node as usize].replace(joined) != Some(joined);
            }
        }
        before[first as usize].unwrap_or_default()
    }

    /// Whether a feasible path loses an error that `node` recorded.
    pub fn unchecked_path(&self, flow: &Flow, node: NodeId, flags: BuildFlags) -> Option<UncheckedPath> {
        let next = Some(self.after(flow, node, flags)).filter(|next| next.is_missed())?;
        if !next.is_check_possible() {
            return Some(UncheckedPath::Every);
        }
        // Some paths do check, so the branches may be correlated with those that led here.
        let outcomes = flow.follow(Start::after(node, None, ()), &mut Unchecked { flow, flags });
        outcomes.iter().find(|outcome| outcome.is_sure).map(|outcome| UncheckedPath::To(outcome.at))
    }
}

/// What `node` itself does to a recorded error, and whether that settles its fate.
fn own_use(flow: &Flow, id: NodeId, flags: BuildFlags) -> (NextLastErrorUse, bool) {
    let (node, mut next) = (&flow.graph[id], NextLastErrorUse::default());
    match &node.event {
        Event::Call(call) if !flags.includes(call.needs) => {}
        Event::Call(call) if call.api().is_some() => {
            next.is_checked = call.is(Role::ReadsLastError) && flow.is_check(id, call);
            next.is_cleared = call.is(Role::ClearsLastError) && !next.is_checked;
        }
        Event::Call(call) => {
            let summary = flow.summary(call);
            let is_in_build = flags.includes(summary.check_needs);
            let checks = flow.check_in_callee(id, call, &summary).only_if(is_in_build);
            next.passes_launch = summary.launches.is_possible();
            match checks.is_possible() {
                true if checks.is_certain() && !next.passes_launch => next.is_checked = true,
                true if checks.is_guessed() => next.is_check_guessed = true,
                true => next.may_be_checked = true,
                false if summary.clears_last_error.is_certain() && is_in_build => next.is_cleared = true,
                false => next.is_stopped = summary.stops.is_certain(),
            }
        }
        Event::Launch(_) => next.passes_launch = true,
        Event::Opaque | Event::Jump(_) => next.is_check_guessed = true,
        Event::Abort => next.is_stopped = true,
        Event::Throw => next.is_stopped = node.throws_out(),
        // A macro that returns is some other check that failed.
        Event::Return(_) if node.is_spliced => next.is_stopped = true,
        Event::Return(_) | Event::End(_) => next.is_left = true,
        _ => {}
    }
    (next, NextLastErrorUse { passes_launch: false, ..next } != NextLastErrorUse::default())
}

struct Unchecked<'a> {
    flow: &'a Flow<'a>,
    flags: BuildFlags,
}

impl Typestate for Unchecked<'_> {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;
    const WANTS_ONE: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        match own_use(self.flow, step.node, self.flags) {
            (next, _) if next.is_cleared || next.is_left => Next::End(()),
            (_, true) => Next::Stop,
            (_, false) => Next::Go,
        }
    }
}
