//! Follows the host's side of an asynchronous copy: `InFlight → Waited | Read | Overwritten | Ended`.

use super::copies::Buffer;
use super::found::{Hazard, InFlight};
use super::sources::Placement;
use super::touch::Holders;
use super::tracked::Tracked;
use super::treatment::Pending;
use crate::analysis::{Action, Exit, Next, Start, Step, Typestate};
use crate::api::{Hint, Hints, Memory};
use crate::ir::{BuildFlags, Event, Node, NodeId, PlaceId, PlaceKind, Usage, Value};

impl Tracked<'_> {
    pub fn copies_in_flight(&self) -> &[InFlight] {
        self.in_flight.get_or_init(|| self.find_copies_in_flight())
    }

    fn find_copies_in_flight(&self) -> Vec<InFlight> {
        let calls = self.graph.calls().map(|(node, call)| (node, call, self.pending_copies(node, call)));
        let copies = calls.flat_map(|(node, call, all)| {
            all.into_iter().map(move |(value, pending)| (node, call.needs, value, pending))
        });
        copies.filter_map(|(node, flags, value, pending)| self.hazard(node, flags, value, pending)).collect()
    }

    fn hazard(&self, node: NodeId, flags: BuildFlags, value: Value, pending: Pending) -> Option<InFlight> {
        let buffer = self.original(self.buffer(value).filter(|_| self.flow.is_reachable(node))?);
        if self.graph.bases(buffer.place).any(|part| self.graph[part].shape.is_vague) {
            return None;
        }
        let holders =
            Holders::of(if buffer.is_variable { vec![buffer.place] } else { self.local_copies(buffer.place) });
        let mut rule = Unfinished {
            tracked: self,
            buffer,
            holders,
            is_destination: pending.is_destination,
            flags,
            owner: self.local_owner(buffer),
        };
        let outcomes = self.flow.follow(Start::after(node, None, ()), &mut rule);
        let first = outcomes.iter().find(|outcome| outcome.verdict.is_some() && outcome.is_sure)?;
        // A wait on another path may be chosen by the same condition as the copy.
        let loops_back = |&(id, other): &(NodeId, &Node)| id >= node && other.successors().any(|next| next <= first.at);
        let end =
            if first.at > node { first.at } else { self.graph.iter().find(loops_back).map_or(node, |(id, _)| id) + 1 };
        if outcomes.iter().any(|other| other.verdict.is_none() && other.at < end && self.may_wait(other.at, flags)) {
            return None;
        }
        let (hazard, placement) =
            (first.verdict?, self.placement(value).filter(|it| !it.is_by_class || pending.is_named_host));
        let pinned_at = match placement {
            Some(Placement { memory: Memory::Pinned, .. }) if matches!(hazard, Hazard::Ended | Hazard::Returned) => {
                return None;
            }
            Some(Placement { memory: Memory::Pinned, at, .. }) => Some(at),
            Some(Placement { memory: Memory::Pageable, .. }) => None,
            None if pending.is_named_host || rule.owner.is_some() => None,
            _ => return None,
        };
        Some(InFlight { node, copy: pending.at, buffer: buffer.place, pinned_at, hazard, at: first.at })
    }

    /// For `p = v.data()`, the buffer of `v`.
    fn original(&self, mut buffer: Buffer) -> Buffer {
        const LONGEST_CHAIN: usize = 8;
        for _ in 0..LONGEST_CHAIN {
            let is_plain_local =
                !buffer.is_variable && !self.outlives(buffer.place) && !self.graph[buffer.place].shape.is_storage;
            let mut stores = self.mentions(buffer.place).filter_map(|node| match self.graph[node].event {
                Event::Store { to, value } if to == buffer.place && !self.is_empty_store(node) => Some(value),
                _ => None,
            });
            let (Some(value), None) = (stores.next().filter(|_| is_plain_local), stores.next()) else { break };
            let Some(from) = value.pointer().filter(|&from| self.graph[from].kind != PlaceKind::Temporary) else {
                break;
            };
            buffer = Buffer { place: from, is_offset: buffer.is_offset || value.place().is_none(), ..buffer };
        }
        buffer
    }

    /// The local whose end is the end of the buffer.
    fn local_owner(&self, buffer: Buffer) -> Option<PlaceId> {
        let whole =
            self.graph.bases(buffer.place).find(|&part| !buffer.is_variable || !self.graph[part].shape.is_inline)?;
        let found = &self.graph[whole];
        let is_own = matches!(found.kind, PlaceKind::Local | PlaceKind::Parameter(_))
            && !found.shape.is_shared
            && !found.shape.is_reference;
        (is_own && (buffer.is_variable || found.shape.is_storage)).then_some(whole)
    }
}

struct Unfinished<'a> {
    tracked: &'a Tracked<'a>,
    buffer: Buffer,
    holders: Holders,
    is_destination: bool,
    flags: BuildFlags,
    owner: Option<PlaceId>,
}

impl Typestate for Unfinished<'_> {
    type State = ();
    /// `None` where the path does no harm, or none that can be told.
    type Verdict = Option<Hazard>;
    const CALLS_SUCCEED: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<Option<Hazard>> {
        let (tracked, node) = (self.tracked, &self.tracked.graph[step.node]);
        let ends_scope = self.owner.is_some_and(|owner| {
            let (local, is_declared_again) = (&tracked.graph[owner], matches!(node.event, Event::Store { to, .. } if to == owner && node.span.contains(tracked.graph[owner].span)));
            local.shape.scope_end != 0 && (node.span.start >= local.shape.scope_end || is_declared_again)
        });
        if ends_scope && !tracked.function.is_main() {
            return Next::End(Some(Hazard::Ended));
        }
        let found =
            if self.buffer.is_variable { self.touches_variable(&node.event) } else { self.touches_memory(step.node) };
        match (found, step.action) {
            (Some(verdict), _) => Next::End(verdict),
            _ if tracked.may_wait(step.node, self.flags) => Next::End(None),
            _ if tracked.graph[self.buffer.place].shape.base.is_some()
                && tracked.may_respell(step.node, self.buffer.place) =>
            {
                Next::End(None)
            }
            (_, Action::Exit(Exit::Return | Exit::End))
                if self.owner.is_some() && !node.is_spliced && !tracked.function.is_main() =>
            {
                Next::End(Some(Hazard::Ended))
            }
            (_, Action::Call(call)) if tracked.flow.summary(call).stops.is_certain() => Next::Stop,
            (_, Action::MakeClosure) => Next::End(None),
            _ => Next::Go,
        }
    }
}

impl Unfinished<'_> {
    /// The outer `None` means that the event leaves the buffer alone.
    fn touches_variable(&self, event: &Event) -> Option<Option<Hazard>> {
        let (graph, variable) = (self.tracked.graph, self.buffer.place);
        let is_it = |value: &Value| value.pointer() == Some(variable);
        let is_read = match *event {
            Event::Store { to, .. } | Event::Use { place: to, usage: Usage::Write } if to == variable => {
                return Some((!self.is_destination).then_some(Hazard::Overwritten));
            }
            // Taking the address of a member also shows as a read of the whole.
            Event::Use { place, usage: Usage::Read } => {
                place == variable && graph.places.iter().all(|part| part.shape.base != Some(variable))
            }
            Event::Use { place, .. } => place == variable,
            Event::Test(ref test) => test.place == variable,
            Event::Store { ref value, .. } | Event::Return(ref value) => is_it(value),
            Event::Call(ref call) => call.arguments.iter().any(is_it),
            Event::Launch(ref launch) => launch.arguments.iter().any(is_it),
            _ => false,
        };
        (is_read && self.is_destination).then_some(Some(Hazard::Read))
    }

    fn touches_memory(&self, node: NodeId) -> Option<Option<Hazard>> {
        let (tracked, holds) = (self.tracked, |place| self.holders.places.contains(&place));
        let treatment = || tracked.touch(node, &self.holders);
        match tracked.graph[node].event {
            Event::Use { place, usage: Usage::Access | Usage::Member } if holds(place) && self.is_destination => {
                Some(Some(Hazard::Read))
            }
            // A copy from an offset usually leaves the rest of the buffer free.
            Event::Use { place, usage: Usage::Write }
                if holds(place) && !self.is_destination && !self.buffer.is_offset =>
            {
                Some(Some(Hazard::Overwritten))
            }
            Event::Use { place, usage: Usage::Escape } if holds(place) => Some(None),
            Event::HostRelease(place, _) if holds(place) => Some(Some(Hazard::Ended)),
            Event::Return(value) if value.pointer().is_some_and(holds) => {
                let says_so = Hints::of(tracked.function.name.text()).has(Hint::Unfinished);
                Some((self.is_destination && self.owner.is_some() && !says_so).then_some(Hazard::Returned))
            }
            Event::Store { to, .. } if to == self.buffer.place => Some(None),
            Event::Store { .. } if self.owner.is_some() && treatment().may_keep => Some(None),
            Event::Call(ref call)
                if call.api().is_none()
                    && self.is_destination
                    && treatment().accessed_at.is_some()
                    && !tracked.may_wait(node, self.flags) =>
            {
                Some(Some(Hazard::Read))
            }
            _ => None,
        }
    }
}
