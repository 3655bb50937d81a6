//! A set of variables that is cheap to copy at every node, however many it holds.

use std::rc::Rc;

use smallvec::SmallVec;

use super::graph::VarId;

/// Past this many, the listed variables move to the tree.
const MOST_LISTED: usize = 32;

#[derive(Clone, Default)]
pub struct VarSet {
    /// Sorted. Nearly every set has these alone.
    listed: SmallVec<[VarId; 4]>,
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

impl VarSet {
    #[inline]
    pub fn contains(&self, var: VarId) -> bool {
        self.listed.contains(&var) || is_in(&self.shared, var)
    }

    pub fn insert(&mut self, var: VarId) {
        if let Err(index) = self.listed.binary_search(&var)
            && !is_in(&self.shared, var)
        {
            self.listed.insert(index, var);
        }
        if self.listed.len() > MOST_LISTED {
            std::mem::take(&mut self.listed).into_iter().for_each(|var| *word_of(&mut self.shared, var) |= bit(var));
        }
    }

    /// Returns whether `var` was there.
    pub fn remove(&mut self, var: VarId) -> bool {
        let is_shared = is_in(&self.shared, var);
        if is_shared {
            *word_of(&mut self.shared, var) &= !bit(var);
        }
        self.listed.binary_search(&var).map(|index| self.listed.remove(index)).is_ok() || is_shared
    }

    /// Removes `unwanted` variables where that is quick: those in the tree stay.
    pub fn thin_out(&mut self, unwanted: impl Fn(VarId) -> bool) {
        if self.listed.iter().any(|&var| unwanted(var)) {
            self.listed.retain(|var| !unwanted(*var));
        }
    }

    /// Returns false only if `other` holds nothing new.
    pub fn add_all(&mut self, other: VarSet) -> bool {
        if self.listed.is_empty() && self.shared.is_none() {
            *self = other;
            return !self.listed.is_empty() || self.shared.is_some();
        }
        let both = union(&self.shared, &other.shared, &mut self.work);
        let mut has_grown = !is_same(&both, &self.shared);
        self.shared = both;
        for var in other.listed {
            has_grown |= !self.contains(var);
            self.insert(var);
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

fn bit(var: VarId) -> u64 {
    1 << (var.0 % u64::BITS)
}

/// The children that lead to `var`'s word.
fn route(var: VarId) -> impl Iterator<Item = usize> {
    let position = var.0 / u64::BITS + 1;
    (0..position.ilog2()).rev().map(move |level| (position >> level & 1) as usize)
}

#[inline]
fn is_in(tree: &Tree, var: VarId) -> bool {
    let words = tree.as_ref().and_then(|root| route(var).try_fold(root, |words, side| words.children[side].as_ref()));
    words.is_some_and(|words| words.bits & bit(var) != 0)
}

fn word_of(tree: &mut Tree, var: VarId) -> &mut u64 {
    fn own(tree: &mut Tree) -> &mut Words {
        Rc::make_mut(tree.get_or_insert_default())
    }
    &mut route(var).fold(own(tree), |words, side| own(&mut words.children[side])).bits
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
        let mut sets = vec![(VarSet::default(), BTreeSet::new())];
        for _ in 0..1500 {
            let (mut set, mut plain) = sets[random.usize(sets.len().saturating_sub(8)..sets.len())].clone();
            for var in (0..8).map(|_| VarId(random.u32(..700))) {
                if var.0 % 2 == sets.len() as u32 % 2 {
                    set.insert(var);
                    plain.insert(var);
                } else {
                    assert_eq!(set.remove(var), plain.remove(&var));
                }
            }
            let (other, plain_other) = sets[random.usize(..sets.len())].clone();
            assert!(set.add_all(other) || plain_other.is_subset(&plain));
            plain.extend(plain_other);
            assert!((0..700).map(VarId).all(|var| set.contains(var) == plain.contains(&var)));
            sets.push((set, plain));
        }
    }
}
