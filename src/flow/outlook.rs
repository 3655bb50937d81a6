//! What an error recorded at some point would meet next, if every later call succeeds.

use super::Flow;
use super::graph::{Event, NOWHERE, NodeId};
use super::solver::{self, Problem};
use super::walk::{Shortcuts, Start};
use crate::api::Role;

/// Each flag holds on some path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    pub is_checked: bool,
    /// A call with no definition in reach, or code that could not be read, may check it.
    pub may_be_checked: bool,
    pub is_cleared: bool,
    pub is_left: bool,
    /// The process ends, or an exception is thrown.
    pub is_stopped: bool,
    /// A launch comes first, so a check would blame that.
    pub passes_launch: bool,
}

impl Outlook {
    fn or(self, other: Self) -> Self {
        Self {
            is_checked: self.is_checked | other.is_checked,
            may_be_checked: self.may_be_checked | other.may_be_checked,
            is_cleared: self.is_cleared | other.is_cleared,
            is_left: self.is_left | other.is_left,
            is_stopped: self.is_stopped | other.is_stopped,
            passes_launch: self.passes_launch | other.passes_launch,
        }
    }

    pub fn is_always_checked(self) -> bool {
        self.is_checked && !self.is_cleared && !self.is_left
    }

    pub fn is_missed(self) -> bool {
        self.is_cleared || self.is_left || (self.is_stopped && !self.is_checked && !self.may_be_checked)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Always,
    /// Other paths check, but one gets to this exit or clear first.
    At(NodeId),
}

struct Ahead<'a>(&'a Flow<'a>);

impl Problem for Ahead<'_> {
    type State = Outlook;

    fn transfer(&mut self, node: NodeId, edge: usize, after: &Outlook) -> Option<Outlook> {
        if !self.0.is_expected(node, edge) {
            return None;
        }
        let launches = match &self.0.graph[node].event {
            Event::Invoke { callee, .. } => self.0.effects(callee).launches,
            event => matches!(event, Event::Launch(..)),
        };
        let before = self.0.ends_outlook(node).unwrap_or(*after);
        Some(Outlook { passes_launch: before.passes_launch || launches, ..before })
    }

    fn join(into: &mut Outlook, from: Outlook) -> bool {
        let joined = into.or(from);
        std::mem::replace(into, joined) != joined
    }
}

impl Flow<'_> {
    /// How `node` decides the fate of a recorded error, if it does.
    fn ends_outlook(&self, node: NodeId) -> Option<Outlook> {
        let none = Outlook::default();
        Some(match &self.graph[node].event {
            Event::Call(call) if call.is(Role::ReadsLastError) && self.is_check(node, call) => {
                Outlook { is_checked: true, ..none }
            }
            Event::Call(call) if call.is(Role::ClearsLastError) => Outlook { is_cleared: true, ..none },
            Event::Invoke { callee, .. } => match self.effects(callee) {
                effects if effects.checks_last_error => {
                    Outlook { is_checked: !effects.is_guess, may_be_checked: true, ..none }
                }
                effects if effects.clears_last_error => Outlook { is_cleared: true, ..none },
                effects => effects.stops.map(|_| Outlook { is_stopped: true, ..none })?,
            },
            Event::Opaque | Event::Jump(_) => Outlook { may_be_checked: true, ..none },
            Event::Abort => Outlook { is_stopped: true, ..none },
            Event::Throw if self.graph[node].next[0] == NOWHERE => Outlook { is_stopped: true, ..none },
            // A macro that returns is some other check that failed.
            Event::Return(_) if self.graph[node].is_spliced => Outlook { is_stopped: true, ..none },
            Event::Return(_) | Event::End(_) => Outlook { is_left: true, ..none },
            _ => return None,
        })
    }

    /// Whether anything in the unit may check the last error. If not, no path needs following.
    pub fn may_check(&self) -> bool {
        *self.may_check.get_or_init(|| {
            self.graph.iter().any(|(id, node)| match &node.event {
                Event::Call(call) => call.is(Role::ReadsLastError) && self.is_check(id, call),
                Event::Invoke { callee, .. } => self.effects(callee).checks_last_error,
                Event::Opaque | Event::Jump(_) => true,
                _ => false,
            })
        })
    }

    pub fn outlook_after(&self, node: NodeId) -> Outlook {
        let outlooks = self
            .outlooks
            .get_or_init(|| solver::backward(self.graph, self.predecessors(), &mut Ahead(self), &self.budget));
        outlooks.get(self.graph[node].next[0] as usize).copied().unwrap_or_default()
    }

    /// Whether a feasible path loses an error that `node` recorded.
    pub fn miss(&self, node: NodeId) -> Option<Miss> {
        let outlook = self.outlook_after(node);
        if !outlook.is_missed() {
            return None;
        }
        if !outlook.is_checked && !outlook.may_be_checked {
            return Some(Miss::Always);
        }
        // Some paths do check, so the branches may be correlated with those that led here.
        let mut missed = None;
        let shortcuts = self.shortcuts().map(|all| &all.misses);
        self.walk_with(shortcuts, Start { node, subject: None, calls_succeed: true, tag: () }, |at, _| {
            let ending = self.ends_outlook(at);
            if ending.is_some_and(|ending| ending.is_cleared || ending.is_left) {
                missed.get_or_insert(at);
            }
            shortcuts.filter(|_| missed.is_some()).into_iter().for_each(Shortcuts::spoil);
            ending.is_none() && missed.is_none()
        });
        missed.map(Miss::At)
    }
}
