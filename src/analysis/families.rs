//! Which family's status each variable holds.

use super::flow::Flow;
use crate::api::FamilyId;
use crate::ir::{Event, NodeId, PlaceId, PlaceKind, Value};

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
