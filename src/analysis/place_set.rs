//! A set of variables that is cheap to copy at every node, however many it holds.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::ir::PlaceId;

/// Past this many, the listed variables move to the tree.
const MOST_LISTED: usize = 32;

#[derive(Clone, Default)]
pub struct PlaceSet {
    /// Sorted. Nearly every set has these alone.
    listed: SmallVec<[PlaceId; 4]>,
    shared: Tree,
    /// The tree nodes that the last union looked at.
    work: u32,
}

/// The words of a bit set, numbered as in a binary heap. Copies share what they did not change.
type Tree = Option<Rc<Words>>;

#[derive(Clone, Default)]
struct Words {
    bits: u64,
    children: [Tree; 2],
}

impl PlaceSet {
    #[inline]
    pub fn contains(&self, place: PlaceId) -> bool {
        self.listed.contains(&place) || is_in(&self.shared, place)
    }

    pub fn insert(&mut self, place: PlaceId) {
        if let Err(index) = self.listed.binary_search(&place)
            && !is_in(&self.shared, place)
        {
            self.listed.insert(index, place);
        }
        if self.listed.len() > MOST_LISTED {
            std::mem::take(&mut self.listed)
                .into_iter()
                .for_each(|place| *word_of(&mut self.shared, place) |= bit(place));
        }
    }

    /// Returns whether `place` was there.
    pub fn remove(&mut self, place: PlaceId) -> bool {
        let is_shared = is_in(&self.shared, place);
        if is_shared {
            *word_of(&mut self.shared, place) &= !bit(place);
        }
        self.listed.binary_search(&place).map(|index| self.listed.remove(index)).is_ok() || is_shared
    }

    /// Removes `unwanted` variables where that is quick: those in the tree stay.
    pub fn thin_out(&mut self, unwanted: impl Fn(PlaceId) -> bool) {
        if self.listed.iter().any(|&place| unwanted(place)) {
            self.listed.retain(|place| !unwanted(*place));
        }
    }

    /// Returns false only if `other` holds nothing new.
    pub fn add_all(&mut self, other: PlaceSet) -> bool {
        if self.listed.is_empty() && self.shared.is_none() {
            *self = other;
            return !self.listed.is_empty() || self.shared.is_some();
        }
        let both = union(&self.shared, &other.shared, &mut self.work);
        let mut has_grown = !is_same(&both, &self.shared);
        self.shared = both;
        // Most often the two paths need the same variables.
        if self.listed != other.listed {
            for place in other.listed {
                if !self.contains(place) {
                    self.insert(place);
                    has_grown = true;
                }
            }
        }
        has_grown
    }

    pub fn copy(&self) -> Self {
        Self { listed: SmallVec::from_slice(&self.listed), shared: self.shared.clone(), work: 0 }
    }

    /// The steps that it took to make, and takes to copy.
    pub fn cost(&self) -> usize {
        1 + self.listed.len() / 2 + self.work as usize
    }
}

fn bit(place: PlaceId) -> u64 {
    1 << (place.0 % u64::BITS)
}

/// The children that lead to `place`'s word.
fn route(place: PlaceId) -> impl Iterator<Item = usize> {
    let position = place.0 / u64::BITS + 1;
    (0..position.ilog2()).rev().map(move |level| (position >> level & 1) as usize)
}

#[inline]
fn is_in(tree: &Tree, place: PlaceId) -> bool {
    let words = tree.as_ref().and_then(|root| route(place).try_fold(root, |words, side| words.children[side].as_ref()));
    words.is_some_and(|words| words.bits & bit(place) != 0)
}

fn word_of(tree: &mut Tree, place: PlaceId) -> &mut u64 {
    fn own(tree: &mut Tree) -> &mut Words {
        Rc::make_mut(tree.get_or_insert_default())
    }
    &mut route(place).fold(own(tree), |words, side| own(&mut words.children[side])).bits
}

fn is_same(left: &Tree, right: &Tree) -> bool {
    left.as_ref().map(Rc::as_ptr) == right.as_ref().map(Rc::as_ptr)
}

/// `left` itself if `right` adds nothing.
fn union(left: &Tree, right: &Tree, work: &mut u32) -> Tree {
    let (Some(ours), Some(theirs), false) = (left, right, is_same(left, right)) else {
        return left.as_ref().or(right.as_ref()).cloned();
    };
    *work = work.saturating_add(1);
    let bits = ours.bits | theirs.bits;
    let children = [0, 1].map(|side| union(&ours.children[side], &theirs.children[side], work));
    let is_enough = |known: &&Rc<Words>| {
        known.bits == bits && known.children.iter().zip(&children).all(|(known, child)| is_same(known, child))
    };
    let known = [ours, theirs].into_iter().find(is_enough).cloned();
    known.or_else(|| Some(Rc::new(Words { bits, children })))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut sets = vec![(PlaceSet::default(), BTreeSet::new())];
        for _ in 0..1500 {
            let (mut set, mut plain) = sets[random.usize(sets.len().saturating_sub(8)..sets.len())].clone();
            for place in (0..8).map(|_| PlaceId(random.u32(..700))) {
                if place.0 % 2 == sets.len() as u32 % 2 {
                    set.insert(place);
                    plain.insert(place);
                } else {
                    assert_eq!(set.remove(place), plain.remove(&place));
                }
            }
            let (other, plain_other) = sets[random.usize(..sets.len())].clone();
            assert!(set.add_all(other) || plain_other.is_subset(&plain));
            plain.extend(plain_other);
            assert!((0..700).map(PlaceId).all(|place| set.contains(place) == plain.contains(&place)));
            sets.push((set, plain));
        }
    }
}
