//! Keeps the walks of a long unit from each crossing all of it.
//!
//! The graph is cut into legs. What a leg does to a walk whose subject it never mentions is the same for every subject,
//! so it is recorded once. A later walk that arrives in the same state jumps to its subject's next mention.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::graph::{Graph, NOWHERE, NodeId, VarId};

/// In nodes. A shorter unit is walked node by node. A fuzzer's inputs are all short.
pub const LONG_UNIT: usize = if cfg!(fuzzing) { 16 } else { 1024 };
const SHORTEST_LEG: NodeId = if cfg!(fuzzing) { 3 } else { 48 };
/// A loop of up to this many nodes lies within one leg.
const SHORT_LOOP: NodeId = 256;

pub struct Legs {
    starts: Vec<NodeId>,
    /// Sorted.
    mentions: Vec<(VarId, NodeId)>,
}

impl Legs {
    pub fn of(graph: &Graph) -> Self {
        let mut loop_ends = vec![0; graph.nodes.len()];
        for (id, node) in graph.iter() {
            for head in node.next.into_iter().filter(|&next| next <= id && id - next <= SHORT_LOOP) {
                loop_ends[head as usize] = id;
            }
        }
        let (mut starts, mut earliest) = (Vec::new(), 0);
        for (id, loop_end) in (0..).zip(loop_ends) {
            if id >= earliest {
                starts.push(id);
                earliest = id + SHORTEST_LEG;
            }
            earliest = earliest.max(loop_end + 1);
        }
        let mut mentions: Vec<_> =
            graph.iter().flat_map(|(id, node)| node.event.vars().map(move |var| (var, id))).collect();
        mentions.sort_unstable();
        Self { starts, mentions }
    }

    pub fn holding(&self, node: NodeId) -> usize {
        self.starts.partition_point(|&start| start <= node) - 1
    }

    /// `NOWHERE` past the last leg.
    pub fn start(&self, leg: usize) -> NodeId {
        self.starts.get(leg).copied().unwrap_or(NOWHERE)
    }

    /// The first leg from `leg` on that mentions one of `vars`, or the number of legs.
    pub fn next_mention(&self, leg: usize, vars: &[VarId]) -> usize {
        let next = |&var: &VarId| {
            let found =
                self.mentions.get(self.mentions.partition_point(|&mention| mention < (var, self.start(leg))))?;
            (found.0 == var).then(|| self.holding(found.1))
        };
        vars.iter().filter_map(next).min().unwrap_or(self.starts.len())
    }
}

/// The crossings that walks of one kind have recorded. `S` is a walk's state between two legs.
pub struct Shortcuts<S> {
    crossings: RefCell<Crossings<S>>,
    is_spoiled: Cell<bool>,
}

struct Crossings<S> {
    /// The states before and after each leg.
    by_leg: Vec<Option<(S, S)>>,
    /// The recorded legs that do not end as the next one starts.
    breaks: BTreeSet<usize>,
}

impl<S> Default for Shortcuts<S> {
    fn default() -> Self {
        let crossings = Crossings { by_leg: Vec::new(), breaks: BTreeSet::new() };
        Self { crossings: RefCell::new(crossings), is_spoiled: Cell::new(false) }
    }
}

impl<S: Clone + Eq> Shortcuts<S> {
    /// For a visitor that finds something, or looks at where its walk began: no other walk may skip this leg.
    pub fn spoil(&self) {
        self.is_spoiled.set(true);
    }

    /// The farthest leg, up to `limit`, that `state` is known to get to from the start of `leg`, and the state there.
    pub fn follow(&self, leg: usize, state: &S, limit: usize) -> Option<(usize, S)> {
        let Crossings { by_leg, breaks } = &*self.crossings.borrow();
        by_leg.get(leg)?.as_ref().filter(|(before, _)| before == state)?;
        let last = (*breaks.range(leg..).next()?).min(limit - 1);
        by_leg[last].as_ref().map(|(_, after)| (last + 1, after.clone()))
    }

    /// Keeps the state in which `cross` leaves `leg`, unless it was spoiled on the way.
    pub fn record(&self, leg: usize, before: S, cross: impl FnOnce() -> Option<S>) {
        self.is_spoiled.set(false);
        let Some(after) = cross().filter(|_| !self.is_spoiled.get()) else { return };
        let Crossings { by_leg, breaks } = &mut *self.crossings.borrow_mut();
        by_leg.resize(by_leg.len().max(leg + 2), None);
        by_leg[leg] = Some((before, after));
        for changed in leg.saturating_sub(1)..=leg {
            match &by_leg[changed..=changed + 1] {
                [Some((_, after)), Some((before, _))] if after == before => breaks.remove(&changed),
                _ => breaks.insert(changed),
            };
        }
    }
}
