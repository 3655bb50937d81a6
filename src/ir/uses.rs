//! Which events take each place's value, whatever the order in which they run.

use smallvec::{SmallVec, smallvec};

use super::graph::{Event, Graph};
use super::ids::{NodeId, PlaceId};

use crate::limits;

/// Sorted by place.
pub struct Uses(Vec<(PlaceId, NodeId)>);

impl Uses {
    pub fn of(graph: &Graph) -> Self {
        let taken = |event: &Event| match *event {
            Event::Store { value, .. } | Event::Return(value) | Event::End(value) => value.place(),
            Event::Discard { place, .. } | Event::Use { place, .. } | Event::Derive { from: place, .. } => Some(place),
            Event::Test(ref test) => Some(test.place),
            _ => None,
        };
        let mut uses: Vec<_> = graph.iter().filter_map(|(id, node)| Some((taken(&node.event)?, id))).collect();
        uses.sort_unstable();
        Self(uses)
    }

    /// The events that take `place`, or a copy or test of it that `follows` accepts.
    pub fn through_copies(
        &self,
        graph: &Graph,
        place: PlaceId,
        follows: impl Fn(PlaceId) -> bool,
    ) -> SmallVec<[NodeId; 8]> {
        let mut places: SmallVec<[PlaceId; 8]> = smallvec![place];
        let mut found = SmallVec::new();
        let mut index = 0;
        while let Some(&place) = places.get(index) {
            let start = self.0.partition_point(|&(taken, _)| taken < place);
            for &(_, node) in self.0[start..].iter().take_while(|&&(taken, _)| taken == place) {
                found.push(node);
                let copy = match &graph[node].event {
                    Event::Store { to, .. } => Some(*to),
                    Event::Test(test) => test.verdict.map(|(to, _)| to),
                    _ => None,
                };
                places.extend(
                    copy.filter(|&copy| {
                        places.len() < limits::STATUS_COPIES && !places.contains(&copy) && follows(copy)
                    }),
                );
            }
            index += 1;
        }
        found
    }
}
