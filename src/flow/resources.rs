//! Follows an allocation, stream, event or mapping to where it is released, handed on or lost.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::Flow;
use super::facts::Facts;
use super::graph::{Constant, Event, HostHeap, NOWHERE, NodeId, Test, Usage, Value, VarId, VarKind};
use super::walk::{Shortcuts, Start};
use crate::api::{Function, Resource, Role};

#[derive(Clone, Copy, Debug)]
pub enum Allocator {
    Api(&'static Function, &'static Resource),
    Host(HostHeap),
}

#[derive(Clone, Copy, Debug)]
pub struct Acquisition {
    pub node: NodeId,
    pub var: VarId,
    pub allocator: Allocator,
}

#[derive(Clone, Copy, Debug)]
pub struct Release {
    pub node: NodeId,
    pub var: VarId,
    /// `None` for `free` and `delete`.
    pub function: Option<&'static Function>,
}

impl Allocator {
    /// Mixing `malloc` with `delete` is left to tools for plain C++.
    pub fn fits(self, release: Option<&Function>) -> bool {
        match (self, release) {
            (Allocator::Api(_, resource), Some(function)) => resource.release.iter().any(|name| name == function.name),
            (Allocator::Host(_), None) => true,
            _ => false,
        }
    }
}

impl Flow<'_> {
    pub fn acquisitions(&self) -> impl Iterator<Item = Acquisition> {
        self.graph.iter().filter_map(|(node, found)| match found.event {
            Event::Call(ref call) => {
                let function = call.function()?;
                Some(Acquisition { node, var: call.handle?, allocator: Allocator::Api(function, function.acquires?) })
            }
            Event::HostAllocate(var, heap) => Some(Acquisition { node, var, allocator: Allocator::Host(heap) }),
            _ => None,
        })
    }

    pub fn release_at(&self, node: NodeId) -> Option<Release> {
        match self.graph[node].event {
            Event::Call(ref call) if call.is(Role::Releases) => {
                Some(Release { node, var: call.handle?, function: call.function() })
            }
            Event::HostRelease(var, _) => Some(Release { node, var, function: None }),
            _ => None,
        }
    }

    pub fn releases(&self) -> impl Iterator<Item = Release> {
        self.graph.iter().filter_map(|(node, _)| self.release_at(node))
    }

    /// `var`, and the variables that it is copied to.
    pub fn copies_of(&self, var: VarId) -> impl Iterator<Item = VarId> + use<> {
        let find = || {
            let stores = self.consumers_of(var, |_| true).into_iter().map(|node| &self.graph[node].event);
            let mut copies: SmallVec<[VarId; 4]> =
                stores.filter_map(|event| if let Event::Store { to, .. } = event { Some(*to) } else { None }).collect();
            copies.dedup();
            copies
        };
        std::iter::once(var).chain(self.copies.borrow_mut().entry(var).or_insert_with(find).clone())
    }

    /// The releases that some path gives this acquisition to.
    pub fn releases_of(&self, acquired: Acquisition) -> Vec<Release> {
        let mut found: Vec<Release> = Vec::new();
        self.walk_with(
            self.shortcuts().map(|all| &all.releases),
            Start { node: acquired.node, subject: Some(acquired.var), calls_succeed: false, tag: () },
            |at, path| {
                let release = self.release_at(at).filter(|release| path.facts.is_subject(release.var));
                found.extend(release.filter(|_| found.iter().all(|known| known.node != at)));
                release.is_none() && path.facts.has_subject()
            },
        );
        found
    }

    /// The first `return`, or the end, that a path reaches while it still holds the acquisition.
    pub fn leak_of(&self, acquired: Acquisition) -> Option<NodeId> {
        let is_local = self.graph[acquired.var].kind == VarKind::Local;
        if !is_local || self.copies_of(acquired.var).any(|copy| self.graph[copy].is_aliased) {
            return None;
        }
        // Most functions lose nothing, and that shows without looking up what they call.
        self.find_leak(acquired, false).and_then(|_| self.find_leak(acquired, true))
    }

    fn is_tested_before(&self, var: VarId, node: NodeId) -> bool {
        self.consumers_of(var, |_| false)
            .iter()
            .any(|&earlier| earlier < node && matches!(self.graph[earlier].event, Event::Test(_)))
    }

    /// Whether the test at `node` asks again what `facts` cannot express, or have forgotten.
    fn may_repeat_a_choice(&self, node: NodeId, test: &Test, facts: &Facts) -> bool {
        let is_symbolic =
            matches!(test.constant, Constant::Symbol(_)) && self.graph[test.var].kind != VarKind::Condition;
        let is_forgotten =
            || facts.is_partial && facts.get(test.var).is_none() && self.is_tested_before(test.var, node);
        (is_symbolic && facts.decide(test).is_none()) || is_forgotten()
    }

    fn find_leak(&self, acquired: Acquisition, looks_up_calls: bool) -> Option<NodeId> {
        let mut leak: Option<NodeId> = None;
        let shortcuts = self.shortcuts().map(|all| &all.leaks[usize::from(looks_up_calls)]);
        let spoil = || shortcuts.into_iter().for_each(Shortcuts::spoil);
        let is_released = OnceCell::new();
        self.walk_with(
            shortcuts,
            Start { node: acquired.node, subject: Some(acquired.var), calls_succeed: false, tag: () },
            |at, path| {
                let node = &self.graph[at];
                let holds = |var| path.facts.is_subject(var);
                match node.event {
                    _ if leak.is_some() => {
                        spoil();
                        false
                    }
                    _ if self.release_at(at).is_some_and(|release| holds(release.var)) => false,
                    Event::Call(ref call) => !call.is(Role::ReleasesAll),
                    Event::Store { to, value: Value::Var(from) } => !(holds(from) && self.graph[to].escapes()),
                    Event::Use { var, usage: Usage::Escape } => !holds(var),
                    Event::Invoke { ref callee, .. } if looks_up_calls => {
                        let effects = self.effects(callee);
                        effects.stops.is_none()
                            && !effects.releases_all
                            && !(effects.may_stop && effects.is_guess && !self.runs_on_success(at))
                    }
                    // What chose this acquisition may choose its release, in a way that no single fact shows.
                    Event::Test(ref test) if self.may_repeat_a_choice(at, test, &path.facts) => {
                        spoil();
                        let find_release = || {
                            self.budget.spend(self.graph.nodes.len() / 8);
                            self.releases().any(|release| release.var == acquired.var)
                        };
                        !(self.is_tested_before(test.var, acquired.node) && *is_released.get_or_init(find_release))
                    }
                    Event::Opaque => false,
                    Event::Throw => node.next[0] != NOWHERE,
                    Event::Return(value) | Event::End(value) => {
                        if !node.is_spliced && !value.var().is_some_and(holds) {
                            leak = Some(at);
                            spoil();
                        }
                        false
                    }
                    _ => true,
                }
            },
        );
        leak
    }
}
