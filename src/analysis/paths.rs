//! The paths that the typestate engine follows, and how they merge where they meet.

use smallvec::SmallVec;

use super::codes::Codes;
use super::facts::Facts;
use crate::ir::NodeId;
use crate::limits;

/// Each node at which the state changed, with the new state. It is the story that a finding tells.
pub type Witness<S> = SmallVec<[(NodeId, S); 3]>;

#[derive(Clone)]
pub struct Path<S> {
    pub state: S,
    pub facts: Facts,
    pub codes: Codes,
    /// It took a branch that a forgotten fact may have ruled out.
    pub is_doubtful: bool,
    pub witness: Witness<S>,
}

impl<S: Copy + Eq> Path<S> {
    fn agrees_with(&self, other: &Self) -> bool {
        (self.state, self.codes, self.is_doubtful) == (other.state, other.codes, other.is_doubtful)
            && self.facts.holders().eq(other.facts.holders())
    }

    /// Whether all that can happen to `other` from here can happen to this path too.
    fn covers(&self, other: &Self) -> bool {
        self.agrees_with(other) && self.facts.is_subset_of(&other.facts)
    }
}

/// Merges the paths that took the two sides of one test and differ in nothing else. That loses no fact.
pub fn merge_exactly<S: Copy + Eq>(paths: &mut Vec<Path<S>>) {
    let mut index = 1;
    while index < paths.len() {
        let opposite =
            |other: &Path<S>| other.agrees_with(&paths[index]) && other.facts.is_opposite_in_one(&paths[index].facts);
        match paths[..index].iter().position(opposite) {
            Some(earlier) => {
                let later = paths.remove(index);
                paths[earlier].facts.intersect(&later.facts);
                index = earlier.max(1);
            }
            None => index += 1,
        }
    }
}

/// What must go on from a node that the `seen` paths have passed already: `path`, a merger with it, or nothing.
pub fn admit<S: Copy + Eq>(seen: &mut Vec<Path<S>>, mut path: Path<S>) -> Option<Path<S>> {
    let is_crowded = seen.iter().filter(|known| known.agrees_with(&path)).count() >= limits::STATUS_PATHS_APART;
    if seen.iter().any(|known| known.covers(&path) && (is_crowded || path.facts.is_partial || !known.facts.is_partial))
    {
        return None;
    }
    if is_crowded && let Some(last) = seen.iter().rposition(|known| known.agrees_with(&path)) {
        path.facts.intersect(&seen.remove(last).facts);
        path.facts.is_partial = true;
    }
    seen.push(path.clone());
    Some(path)
}
