//! What becomes of the status that a call returns.

use smallvec::{SmallVec, smallvec};

use super::Flow;
use super::graph::{Call, Dropped, Event, Graph, NodeId, Value, VarId, VarKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Used,
    /// Stored in a local by this node, and never read.
    Unread(NodeId),
    /// Thrown away in so many words; by this node, if with a cast.
    Waived(Option<NodeId>),
    /// Dropped; by this node, unless a macro keeps it in a variable of its own.
    Discarded(Option<NodeId>),
}

/// Each event that takes a variable's value, sorted by variable.
pub fn consumers(graph: &Graph) -> Vec<(VarId, NodeId)> {
    let consumed = |event: &Event| match *event {
        Event::Store { value, .. } | Event::Return(value) | Event::End(value) => value.var(),
        Event::Discard { var, .. } | Event::Use { var, .. } => Some(var),
        Event::Test(ref test) => Some(test.var),
        _ => None,
    };
    let mut consumers: Vec<_> = graph.iter().filter_map(|(id, node)| Some((consumed(&node.event)?, id))).collect();
    consumers.sort_unstable();
    consumers
}

impl Flow<'_> {
    /// The events that take `var`, or a copy or test of it, whatever the order in which they run.
    pub fn consumers_of(&self, var: VarId, follows: impl Fn(VarId) -> bool) -> SmallVec<[NodeId; 8]> {
        let consumers = self.consumers.get_or_init(|| consumers(self.graph));
        let (mut vars, mut found): (SmallVec<[VarId; 8]>, SmallVec<_>) = (smallvec![var], SmallVec::new());
        let mut index = 0;
        while let Some(&var) = vars.get(index).filter(|_| index < 64) {
            let start = consumers.partition_point(|&(consumed, _)| consumed < var);
            for &(_, node) in consumers[start..].iter().take_while(|&&(consumed, _)| consumed == var) {
                found.push(node);
                let copy = match &self.graph[node].event {
                    Event::Store { to, .. } => Some(*to),
                    Event::Test(test) => test.verdict.map(|(to, _)| to),
                    _ => None,
                };
                vars.extend(copy.filter(|&copy| vars.len() < 64 && !vars.contains(&copy) && follows(copy)));
            }
            index += 1;
        }
        self.budget.spend(found.len());
        found
    }

    fn takers(&self, call: &Call) -> SmallVec<[NodeId; 8]> {
        self.consumers_of(call.result, |copy| self.graph[copy].kind == VarKind::Temporary)
    }

    pub(super) fn is_tested_next(&self, node: NodeId, var: VarId) -> bool {
        let next = self.graph.nodes.get(self.graph[node].next[0] as usize);
        matches!(next.map(|next| &next.event), Some(Event::Test(test)) if test.var == var && test.verdict.is_none())
    }

    pub fn fate(&self, node: NodeId, call: &Call) -> Fate {
        let next = self.graph[node].next[0];
        // What comes right after the call usually settles it, and spares the unit its liveness.
        match self.graph.nodes.get(next as usize).map(|next| &next.event) {
            Some(&Event::Discard { var, how })
                if var == call.result && how != Dropped::OnPurpose && !self.graph[next].is_spliced =>
            {
                return Fate::Discarded(Some(next));
            }
            Some(&Event::Discard { var, how: Dropped::OnPurpose })
                if var == call.result && self.takers(call).len() == 1 =>
            {
                return Fate::Waived(Some(next));
            }
            Some(&(Event::Delegate { var, .. } | Event::Use { var, .. } | Event::Return(Value::Var(var))))
                if var == call.result =>
            {
                return Fate::Used;
            }
            Some(Event::Test(test)) if test.var == call.result && test.verdict.is_none() => return Fate::Used,
            Some(&Event::Store { to, value }) if value == Value::Var(call.result) && self.is_tested_next(next, to) => {
                return Fate::Used;
            }
            Some(_) if !self.live_before(next).contains(call.result) => {}
            _ => return Fate::Used,
        }
        let mut fate = Fate::Discarded(None);
        for taker in self.takers(call) {
            match self.graph[taker].event {
                Event::Store { to, .. } if self.graph[to].may_be_unused => return Fate::Waived(None),
                Event::Store { to, .. } if self.graph[to].kind != VarKind::Temporary => return Fate::Unread(taker),
                Event::Discard { how: Dropped::OnPurpose, .. } => return Fate::Waived(Some(taker)),
                Event::Discard { .. } => fate = Fate::Discarded(Some(taker)),
                // The code that would use it cannot run.
                Event::Use { .. } | Event::Return(Value::Var(_)) => return Fate::Used,
                _ => {}
            }
        }
        fate
    }

    /// Whether this unit answers for the call: it is written here, or a macro yields its status.
    pub fn owns(&self, node: NodeId, call: &Call) -> bool {
        !self.graph[node].is_spliced || self.takers(call).iter().any(|&taker| !self.graph[taker].is_spliced)
    }

    /// False for a status that is unused, or goes straight to a check macro: no path needs following then.
    pub fn is_tested_here(&self, node: NodeId, call: &Call) -> bool {
        let next = self.graph.nodes.get(self.graph[node].next[0] as usize);
        let is_delegated =
            next.is_some_and(|next| matches!(next.event, Event::Delegate { var, .. } if var == call.result));
        !is_delegated && self.fate(node, call) == Fate::Used
    }

    /// Whether a read of the last error is a check rather than a clear.
    pub fn is_check(&self, node: NodeId, call: &Call) -> bool {
        matches!(self.fate(node, call), Fate::Used | Fate::Unread(_))
    }
}
