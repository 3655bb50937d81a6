//! Which family's status each variable holds.

use super::flow::Flow;
use crate::api::FamilyId;
use crate::ir::{Event, NodeId, PlaceId, PlaceKind, Usage, Value};
use crate::limits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Held {
    #[default]
    Nothing,
    /// With the first call that puts one there.
    One(FamilyId, Option<NodeId>),
    Several,
}

impl Held {
    pub fn only(self) -> Option<(FamilyId, Option<NodeId>)> {
        if let Held::One(family, source) = self { Some((family, source)) } else { None }
    }

    fn or(self, other: Held) -> Held {
        match (self, other) {
            (Held::Nothing, held) | (held, Held::Nothing) => held,
            (Held::One(ours, source), Held::One(theirs, other)) if ours == theirs => Held::One(ours, source.or(other)),
            _ => Held::Several,
        }
    }
}

impl Flow<'_> {
    /// By the assignments that reach `node`. `held` has the [`families`](Self::families), which most often tell.
    pub fn family_at(&self, node: NodeId, place: PlaceId, held: &[Held]) -> Held {
        self.reaching(node, place, held, limits::DERIVATIONS).unwrap_or(Held::Several)
    }

    fn reaching(&self, node: NodeId, place: PlaceId, held: &[Held], copies: usize) -> Option<Held> {
        let graph = self.graph;
        if held[place.0 as usize] != Held::Several {
            return Some(held[place.0 as usize]);
        }
        let assigns = |id: NodeId| match graph[id].event {
            Event::Call(ref call) => call.results.contains(&place) || (graph[place].escapes() && call.api().is_none()),
            Event::Store { to, .. } | Event::Derive { to, .. } => to == place,
            Event::Use { place: used, usage: Usage::Escape } => used == place && graph[place].escapes(),
            _ => false,
        };
        self.last_before(node, assigns)?.into_iter().try_fold(Held::Nothing, |all, id| {
            let assigned = match graph[id].event {
                Event::Call(ref call) if !call.varies && call.results.contains(&place) => {
                    Held::One(call.family?.status, Some(id))
                }
                Event::Store { value: Value::Place(from), .. }
                    if graph[from].carries_status && self.spend(limits::NEARBY_NODES / 16) =>
                {
                    self.reaching(id, from, held, copies.checked_sub(1)?)?
                }
                Event::Store { value: Value::Constant(_), .. } => Held::Nothing,
                _ => return None,
            };
            Some(all.or(assigned))
        })
    }

    /// By variable, over the whole unit.
    pub fn families(&self) -> Vec<Held> {
        let graph = self.graph;
        let by_type = |place: PlaceId| graph[place].declared.map_or(Held::Several, |family| Held::One(family, None));
        let is_given = |place: PlaceId| {
            matches!(graph[place].kind, PlaceKind::Parameter(_) | PlaceKind::Argument(_)) || graph[place].is_aliased
        };
        let mut held: Vec<Held> =
            graph.place_ids().map(|place| if is_given(place) { by_type(place) } else { Held::Nothing }).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) && self.budget.spend(graph.nodes.len()) {
            for (id, node) in graph.iter() {
                let (to, value) = match node.event {
                    Event::Call(ref call) if let Some((status, family)) = call.status() => {
                        (status, if call.varies { Held::Several } else { Held::One(family.status, Some(id)) })
                    }
                    Event::Derive { to, .. } => (to, Held::Several),
                    Event::Store { to, value: Value::Place(from) } if graph[from].carries_status => {
                        (to, held[from.0 as usize])
                    }
                    Event::Store { to, value: Value::Unknown | Value::Place(_) }
                        if !graph[to].is_declared_bare(node.span) =>
                    {
                        (to, by_type(to))
                    }
                    _ => continue,
                };
                let joined = held[to.0 as usize].or(value);
                changed |= std::mem::replace(&mut held[to.0 as usize], joined) != joined;
            }
        }
        held
    }
}
