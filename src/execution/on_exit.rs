//! Looks at what a path leaves behind: resources that nothing holds, and pairs that are still open.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::allocator::Allocator;
use super::executor::{Acquisition, Executor, Loss, Release};
use super::fault::{Fault, Leak, LostBy};
use super::field_use::FieldUse;
use super::site::Subject;
use super::state::State;
use super::term::{Term, Val};
use crate::api::{Argument, Role};
use crate::ir::{Call, Event, NodeId, Owner, PlaceKind};

impl Executor<'_> {
    /// Notes each resource that is lost if the function is left here, apart from those that `is_spared`.
    pub fn note_losses(&mut self, state: &State, by: LostBy, is_spared: impl Fn(&Acquisition) -> bool) {
        if !state.has_live_resource() || (by == LostBy::Failure && state.failure.is_some_and(|it| it.is_of_cleanup)) {
            return;
        }
        let held = self.held_for_others(state);
        for (value, resource) in state.resources.iter().filter(|(_, it)| it.is_live()) {
            let Some(index) = resource.acquisition.filter(|&it| !is_spared(&self.acquisitions[it as usize])) else {
                continue;
            };
            let made = self.acquisitions[index as usize];
            let is_held = match self.terms[value].term {
                Term::Registration(_) if made.acquired.allocator.resource.memory.is_none() => {
                    self.may_keep_context(&made)
                }
                Term::Registration(memory) => {
                    let base = self.terms[memory].base;
                    held.contains(&base)
                        || !(self.terms.local(base).is_some() || self.is_heap(base))
                        || state.is_kept(base)
                }
                _ if made.is_in_field && made.home.and_then(|home| self.terms.local(home)).is_none() => true,
                _ => held.contains(&value),
            };
            let is_own_field = |home: Val| matches!(self.terms[home].term, Term::Field(object, _) if self.terms[object].term == Term::This);
            let scratch =
                made.home.filter(|&home| is_held && by == LostBy::Return && is_own_field(home) && !made.is_in_field);
            if is_held && scratch.is_none() {
                self.seen.handed_on.insert((made.node, made.ordinal));
                continue;
            }
            let overwritten = resource.overwritten_at.filter(|_| by != LostBy::Failure && !is_held);
            self.seen.losses.push(Loss {
                acquisition: index,
                by: if overwritten.is_some() { LostBy::Overwriting } else { by },
                at: overwritten.unwrap_or(self.node),
                exit: overwritten.unwrap_or(self.node),
                replaced_at: resource.replaced_at,
                is_doubtful: resource.is_doubtful,
                scratch: scratch.and_then(|home| self.terms[home].addresses),
            });
        }
    }

    /// The objects and handles that the caller, a global or an owner can still get to.
    pub fn held_for_others(&mut self, state: &State) -> FxHashSet<Val> {
        let (outside, mut inside): (Vec<_>, Vec<_>) =
            state.cells.iter().partition(|&(cell, _)| self.is_out_of_hand(state, cell));
        let mut pending: Vec<Val> = outside.into_iter().map(|(_, value)| value).chain(state.result).collect();
        let mut held = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let base = self.terms[value].base;
            if self.terms.is_constant(base) || !held.insert(base) {
                continue;
            }
            self.spend(1 + inside.len() / 4);
            pending.extend(self.terms[base].term.carried());
            pending
                .extend(inside.extract_if(.., |&mut (cell, _)| self.terms[cell].base == base).map(|(_, value)| value));
        }
        held
    }

    /// For a `return` or the end of the function.
    pub fn on_exit(&mut self, state: &mut State) {
        let node = &self.graph[self.node];
        let is_end = matches!(node.event, Event::End(_));
        let by = if node.is_spliced {
            LostBy::Failure
        } else if is_end {
            LostBy::End
        } else {
            LostBy::Return
        };
        self.note_losses(state, by, |_| false);
        self.on_other_work(state);
        if !node.is_spliced {
            self.on_end_of_local(state, |_| true);
        }
        if by == LostBy::Return {
            self.seen.left_open.extend(state.open.iter().map(|open| (open.pair, open.node, self.node)));
        }
        for (value, freed) in state.resources.iter().filter(|_| state.failure.is_none()) {
            let (Some(field), Some(release)) = (self.terms[value].held_by, freed.release) else { continue };
            let is_later = |made: u32| self.acquisitions[made as usize].tick >= self.releases[release as usize].tick;
            let is_renewed = state.resources.iter().any(|(other, it)| {
                it.acquisition.is_some_and(is_later) && it.release.is_none() && self.terms[other].held_by == Some(field)
            });
            self.spend(state.resources.len() / 4);
            *self.seen.renewed.entry(field).or_insert(true) &= is_renewed;
        }
    }

    /// Settles what takes all paths to tell.
    pub fn conclude(&mut self) {
        self.conclude_leaks();
        self.conclude_pairs();
        self.conclude_strays();
        self.conclude_devices();
        self.conclude_launches();
        self.conclude_sizes();
        self.conclude_overwrites();
        let seen = &mut self.seen;
        let unanswered = seen.doubtful_mismatches.drain(..).filter(|(made, _)| !seen.released_rightly.contains(made));
        seen.faults.extend(unanswered.map(|(_, fault)| fault));
        seen.faults.retain(|fault| match fault {
            Fault::FreedField { field, getter: Some(_), .. } => !seen.written_fields.contains(&field.name),
            Fault::FreedField { .. } => seen.written_fields.is_empty(),
            Fault::OtherDevice { stream_made: Err(_), .. } => !seen.switches_device,
            _ => true,
        });
        for (field, usage) in &mut seen.fields {
            match usage {
                FieldUse::Released { is_renewal, .. } => *is_renewal = seen.renewed.get(field) == Some(&true),
                FieldUse::Filled(acquired) => acquired.is_conditional |= seen.conditional.contains(&acquired.site.span),
                _ => {}
            }
        }
        let graph = self.graph;
        for (id, node) in graph.iter() {
            let may_free = matches!(
                node.event,
                Event::Store { .. } | Event::Declare { .. } | Event::HostRelease(..) | Event::Call(_)
            );
            if may_free && !self.is_visited[id as usize] {
                graph.each_place(&node.event, &mut |place| self.note_unread(place));
            }
        }
    }

    fn conclude_leaks(&mut self) {
        let mut by_site: BTreeMap<(NodeId, u32), Vec<Loss>> = BTreeMap::new();
        for loss in std::mem::take(&mut self.seen.losses) {
            let made = self.acquisitions[loss.acquisition as usize];
            let site = (made.node, made.ordinal);
            let is_settled_elsewhere = self.seen.released.contains(&site) || self.seen.handed_on.contains(&site);
            let is_excused = (loss.is_doubtful && is_settled_elsewhere) || self.may_be_freed_unseen(&made, loss.by);
            if !is_excused {
                by_site.entry(site).or_default().push(loss);
            }
        }
        let released = self.acquisitions.iter().filter(|it| self.seen.released.contains(&(it.node, it.ordinal)));
        let mut released: Vec<_> = released.map(|it| it.acquired.allocator).collect();
        released.dedup_by_key(|it| it.at);
        for (site, mut losses) in by_site {
            // Of doubtful exits, the first may be that of the acquisition's own failure.
            losses.sort_by_key(|loss| (loss.by == LostBy::Failure, if loss.is_doubtful { !loss.at } else { loss.at }));
            let (first, made) = (&losses[0], self.acquisitions[losses[0].acquisition as usize]);
            let is_released_on_another_path = self.seen.released.contains(&site);
            let is_freed_later = |release: &Release| release.node > first.exit;
            if first.scratch.is_some() && !(is_released_on_another_path && self.releases.iter().any(is_freed_later)) {
                continue;
            }
            let allocator = made.acquired.allocator;
            let is_its_like = |other: &Allocator| match allocator.is_also_kept {
                true => other.at == allocator.at,
                false => other.resource.what == allocator.resource.what,
            };
            let alike = losses.iter().filter(|loss| (loss.by == LostBy::Failure) == (first.by == LostBy::Failure));
            let subject =
                made.home.map(|home| self.subject_at(home)).unwrap_or_else(|| self.subject_of_unhoused(&made));
            self.seen.faults.push(Fault::Leak(Leak {
                acquired: made.acquired,
                subject,
                by: first.by,
                at: self.graph[first.at].span,
                exits: alike.map(|loss| self.graph[loss.exit].span).collect(),
                replaced_at: first.replaced_at.map(|node| self.graph[node].span),
                is_released_on_another_path,
                is_its_like_released: released.iter().any(is_its_like),
                scratch: first.scratch,
            }));
        }
    }

    /// Whether the primary context that was retained goes anywhere but into a local and to calls that only use it.
    fn may_keep_context(&self, made: &Acquisition) -> bool {
        let graph = self.graph;
        let retain = graph[made.node].event.call().filter(|call| call.api().is_some());
        let local = retain
            .and_then(|call| call.arguments.first()?.named_place())
            .filter(|&it| graph[it].kind == PlaceKind::Local);
        let Some(context) = local.filter(|&it| !graph[it].escapes()) else { return true };
        graph.nodes[made.node as usize..].iter().any(|node| {
            let only_uses =
                node.event.call().and_then(Call::api).is_some_and(|it| it.position(Argument::Kept).is_none());
            let mut names_it = false;
            graph.each_place(&node.event, &mut |place| names_it |= place == context);
            names_it && !only_uses
        })
    }

    /// A registration is named by the pointer that its call is given.
    fn subject_of_unhoused(&self, made: &Acquisition) -> Subject {
        let call = self.graph[made.node].event.call().filter(|_| made.acquired.allocator.is_registration());
        let pointer = call.and_then(|call| self.graph.as_place(*call.arguments.first()?));
        pointer.map(|place| self.subject_of_place(place)).unwrap_or_default()
    }

    /// An index may stand for any element, and a struct's own teardown answers for its fields.
    fn may_be_freed_unseen(&self, made: &Acquisition, by: LostBy) -> bool {
        let is_abandoned_capture = self.graph[made.node].event.call().is_some_and(|call| {
            call.is(Role::EndsCapture)
                && self.graph.after(made.node).is_some_and(|it| matches!(it.event, Event::Discard { .. }))
        });
        let Some(home) = made.home else { return false };
        let about = self.terms[home];
        let is_emptied = |by_variable: bool| self.seen.emptied.contains(&(about.shape, by_variable));
        let is_torn_down = self.terms.local(home).is_some_and(|local| self.seen.torn_down.contains(&local));
        let is_in_class = about.addresses.is_some_and(|field| field.owner != Owner::Unknown);
        let is_slot_emptied =
            |slot: Val| [false, true].iter().any(|&it| self.seen.emptied.contains(&(self.terms[slot].shape, it)));
        is_emptied(true)
            || (by != LostBy::Failure && made.slot.is_some_and(is_slot_emptied))
            || (about.has_variable_index && is_emptied(false))
            || (is_torn_down && is_in_class && !self.seen.released.contains(&(made.node, made.ordinal)))
            || is_abandoned_capture
    }

    fn conclude_pairs(&mut self) {
        let mut left = std::mem::take(&mut self.seen.left_open);
        left.sort_by_key(|&(_, open, exit)| (open, exit));
        for exits in left.chunk_by(|one, other| one.1 == other.1).filter(|_| !self.function.is_main()) {
            let (pair, open, exit) = exits[0];
            // A `return` that comes after a close may be reached through it, whenever the pair was opened.
            let closes = self.seen.closed.iter().filter(|&&(closed, _)| closed == open).map(|&(_, close)| close);
            let Some(close) = closes.min().filter(|&close| close > exit) else { continue };
            let exits = exits.iter().map(|&(.., exit)| self.graph[exit].span).collect();
            let (open, close) = (self.graph[open].span, self.graph[close].span);
            self.seen.faults.push(Fault::LeftOpen { pair, open, exit: self.site(exit), exits, close });
        }
    }
}
