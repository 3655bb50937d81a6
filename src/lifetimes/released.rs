//! Follows a value after its release: `Released → Replaced | ReleasedAgain | Used`.

use rustc_hash::FxHashSet;

use super::found::{Acquisition, Release, Reuse, ReuseKind};

use super::touch::Holders;
use super::tracked::Tracked;
use crate::analysis::{Action, Exit, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{CallContext, Event, NOWHERE, NodeId, PlaceId, Usage, Value};

impl Tracked<'_> {
    pub fn reuses(&self) -> &[(Release, Reuse)] {
        let of_each = |&release: &Release| self.reuses_after(release).into_iter().map(move |reuse| (release, reuse));
        self.reuses.get_or_init(|| {
            // One misplaced release, or one macro with several, is one cause.
            let (mut places, mut statements) = (FxHashSet::default(), FxHashSet::default());
            let is_new = |&(release, reuse): &(Release, Reuse)| {
                let is_first = places.insert((release.place, reuse.kind == ReuseKind::Use));
                statements.insert((self.graph[release.node].span, reuse.kind == ReuseKind::Use)) && is_first
            };
            let mut all: Vec<_> = self.releases().iter().flat_map(of_each).collect();
            all.sort_by_key(|(_, reuse)| reuse.node);
            all.into_iter().filter(is_new).collect()
        })
    }

    /// What happens to the value after `release`, where the two cannot lie on exclusive branches.
    fn reuses_after(&self, release: Release) -> Vec<Reuse> {
        let (place, deallocator) = (release.place, release.deallocator);
        let is_unsteady =
            self.graph.bases(place).any(|part| self.graph[part].shape.is_vague || self.graph[part].shape.is_shared);
        let is_named_later = self.mentions(place).any(|node| node > release.node) || self.is_own_field(place);
        if !is_named_later
            || is_unsteady
            || release.replaces
            || deallocator.is_heap()
            || deallocator.unregisters()
            || deallocator.is_counted()
            || self.flow.is_null_at(release.node, place)
            || !self.flow.is_reachable(release.node)
        {
            return Vec::new();
        }
        let mut rule = Released { tracked: self, place, reuses: Vec::new() };
        let outcomes = self.flow.follow(Start::after(release.node, Some(place), false), &mut rule);
        let is_inevitable = outcomes.iter().all(|outcome| outcome.verdict);
        let is_sure = |reuse: &Reuse| {
            let mut own = outcomes.iter().filter(|it| it.at == reuse.node && it.verdict && it.is_sure).peekable();
            let stays_released = || !(release.node + 1..reuse.node).any(|node| self.may_change(node, place));
            // A macro that runs its argument twice is `double-evaluation`'s.
            own.peek().is_some()
                && self.graph[reuse.node].span != self.graph[release.node].span
                && (is_inevitable
                    || own.any(|outcome| !outcome.state)
                    || (self.always_precedes(release.node, reuse.node, Some(place)) && stays_released()))
        };
        rule.reuses.sort_by_key(|reuse| reuse.node);
        rule.reuses.dedup_by_key(|reuse| reuse.node);
        rule.reuses.into_iter().filter(is_sure).collect()
    }

    fn holders_with_field(&self, place: PlaceId, places: impl Iterator<Item = PlaceId>) -> Holders {
        Holders { field: self.is_own_field(place).then(|| self.graph[place].name), ..Holders::of(places) }
    }

    fn may_change(&self, node: NodeId, place: PlaceId) -> bool {
        !self.flow.spend(1)
            || self.may_respell(node, place)
            || self.touch(node, &self.holders_with_field(place, [place].into_iter())).may_replace
    }

    /// Whether after `node` the spelling of a field or an element may mean another value.
    pub(super) fn may_respell(&self, node: NodeId, place: PlaceId) -> bool {
        let graph = self.graph;
        let may_be_same =
            |other: PlaceId| other != place && graph[other].kind.is_outside() && graph[other].name == graph[place].name;
        graph[place].kind.is_outside()
            && match graph[node].event {
                Event::Store { to, .. } => {
                    graph.depends_on(place, to) || (may_be_same(to) && !self.is_empty_store(node))
                }
                Event::Use { place: other, usage: Usage::Escape } => {
                    graph.bases(place).skip(1).any(|base| base == other)
                }
                Event::Call(ref call) if call.api().is_some() => {
                    let is_written = |value: &Value| matches!(*value, Value::AddressOf(it) if graph.depends_on(place, it) || may_be_same(it));
                    call.arguments.iter().any(is_written)
                }
                // Only the object's own methods reach its fields, and `touch` follows those.
                Event::Call(ref call) if self.is_own_field(place) => {
                    call.arguments.iter().any(|it| it.place().is_some_and(|it| graph[it].name.text() == "this"))
                }
                Event::Call(ref call) => {
                    call.context != CallContext::Message && self.releases().iter().all(|it| it.node != node)
                }
                _ => false,
            }
    }

    /// The acquisition in this function that a release surely ends.
    pub fn acquisition_before(&self, release: Release) -> Option<Acquisition> {
        self.acquisitions().iter().copied().rfind(|&it| it.node < release.node && self.home_of(it) == release.place)
    }

    /// A use or a release of a local resource after a reset of the device, with that reset.
    pub fn use_after_reset(&self, acquired: Acquisition) -> Option<(NodeId, Reuse)> {
        let home = self.home_of(acquired);
        let mut later = self.graph.calls().skip_while(|&(node, _)| node <= acquired.node);
        let (reset, _) = later.find(|(_, call)| call.is(Role::ReleasesAll))?;
        let switches = self
            .graph
            .calls()
            .any(|(node, call)| (acquired.node..reset).contains(&node) && self.may_have_role(call, Role::SetsDevice));
        if acquired.allocator.resource.survives_reset || acquired.allocator.varies || self.outlives(home) || switches {
            return None;
        }
        let holders = Holders::of([home]);
        for node in self.mentions(home).filter(|&node| node > acquired.node) {
            let treatment = self.touch(node, &holders);
            if let Some(at) = treatment.release.map(|it| it.at).or(treatment.used_at).filter(|_| node > reset) {
                let is_sure =
                    self.always_precedes(acquired.node, reset, None) && self.always_precedes(reset, node, None);
                return is_sure.then_some((reset, Reuse { kind: ReuseKind::Use, node, at }));
            }
            let is_arrival =
                matches!(self.graph[node].event, Event::Store { value, .. } if value.place() == Some(acquired.place));
            if (treatment.may_replace && !is_arrival) || treatment.may_release {
                return None;
            }
        }
        None
    }
}

struct Released<'a> {
    tracked: &'a Tracked<'a>,
    place: PlaceId,
    reuses: Vec<Reuse>,
}

impl Typestate for Released<'_> {
    /// Whether the path took a branch that the code before it may rule out.
    type State = bool;
    /// Whether it reuses the value.
    type Verdict = bool;
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<bool>, has_guessed: &mut bool) -> Next<bool> {
        let (tracked, node) = (self.tracked, &self.tracked.graph[step.node]);
        let treatment = tracked.touch(step.node, &tracked.holders_with_field(self.place, step.holders()));
        let release = treatment.release.filter(|it| !it.unregisters()).map(|it| (ReuseKind::Release, it.at));
        if let Some((kind, at)) = release.or(treatment.used_at.map(|at| (ReuseKind::Use, at))) {
            self.reuses.push(Reuse { kind, node: step.node, at });
            return Next::End(true);
        }
        let is_other_exit = match step.action {
            Action::Exit(Exit::Abort | Exit::Throw) => return Next::Stop,
            // A graph allocates at the same address each time that it is launched.
            Action::Call(call) if call.is(Role::Launches) => true,
            Action::Exit(_) if !tracked.flow.runs_on_success(step.node) => return Next::Stop,
            Action::Call(call) if call.api().is_none() && tracked.flow.summary(call).stops.is_certain() => {
                return Next::Stop;
            }
            // On a failing branch, any callee may be what ends it.
            Action::Call(call) if call.api().is_none() => {
                !tracked.flow.runs_on_success(step.node) && tracked.flow.summary(call).stops.is_possible()
            }
            Action::Branch(test) => {
                *has_guessed |= !step.knows(test) && !tracked.graph[test.place].carries_status;
                false
            }
            action => {
                *has_guessed |= matches!(node.event, Event::Pass) && node.next[1] != NOWHERE;
                matches!(action, Action::Exit(_))
            }
        };
        if is_other_exit || treatment.may_replace || tracked.may_respell(step.node, self.place) {
            Next::End(false)
        } else {
            Next::Go
        }
    }

    /// A later round of a loop may have other values under the same names.
    fn allows(&self, node: NodeId, edge: usize) -> bool {
        self.tracked.graph[node].next[edge] > node
    }
}
