//! What was found out about functions and fields, for all files and threads to use.
//!
//! A question is followed only to a bounded depth, so its answer can depend on the depth that it was asked at. Each
//! answer therefore records how far it looked. It serves at any depth from which that stays within the bound, and so
//! does not depend on who asked first, even in a cycle.

use std::cell::Cell;
use std::hash::Hash;

use super::tracked::{CertainCalls, Users};
use super::treatment::{Allocator, Origin, Slot, Treatment};
use crate::cache::{Derived, Outdated, watch};
use crate::ir::{FunctionId, Name, Owner};
use crate::limits::OWNERSHIP_DEPTH;

/// The code that names a field, and that field with its number of subscripts.
type FieldKey = (Users, Owner, Name, u8);

/// `None` for a function that is past a limit.
#[derive(Default)]
pub struct Answers {
    pub(super) treatments: Table<(FunctionId, Slot), Option<Treatment>>,
    pub(super) origins: Table<FunctionId, Option<Origin>>,
    pub(super) certain_calls: Table<FunctionId, Option<CertainCalls>>,
    pub(super) field_sources: Table<FieldKey, Option<Allocator>>,
}

impl Answers {
    pub fn forget(&mut self, outdated: Outdated) {
        self.treatments.forget(outdated);
        self.origins.forget(outdated);
        self.certain_calls.forget(outdated);
        self.field_sources.forget(outdated);
    }
}

pub(super) struct Table<K, V> {
    /// Each with the levels that it looked down.
    whole: Derived<K, (V, u8)>,
    /// Those that met the bound, by the depth that they were asked at.
    cut_short: Derived<(K, u8), V>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { whole: Derived::default(), cut_short: Derived::default() }
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Table<K, V> {
    /// `deepest` is the greatest depth that the question in hand has reached. Nested questions raise it.
    pub fn get_or(&self, key: K, depth: u8, deepest: &Cell<u8>, compute: impl FnOnce() -> V) -> V {
        let whole = self.whole.get(&key).map(|(answer, levels)| (answer, depth + levels));
        let cut_short = || self.cut_short.get(&(key.clone(), depth)).map(|answer| (answer, OWNERSHIP_DEPTH));
        if let Some((answer, reached)) = whole.filter(|&(_, reached)| reached < OWNERSHIP_DEPTH).or_else(cut_short) {
            deepest.set(deepest.get().max(reached));
            return answer;
        }
        let before = deepest.replace(depth);
        let (answer, depends_on_unsaved) = watch(compute);
        let reached = deepest.get();
        deepest.set(before.max(reached));
        match reached < OWNERSHIP_DEPTH {
            true => self.whole.insert(key, ((answer, reached - depth), depends_on_unsaved)).0,
            false => self.cut_short.insert((key, depth), (answer, depends_on_unsaved)),
        }
    }

    fn forget(&mut self, outdated: Outdated) {
        self.whole.forget(outdated);
        self.cut_short.forget(outdated);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a chain of `length` more calls is followed to its end.
    fn reaches_end(table: &Table<u8, bool>, length: u8, depth: u8, deepest: &Cell<u8>) -> bool {
        table.get_or(length, depth, deepest, || {
            depth < OWNERSHIP_DEPTH && (length == 0 || reaches_end(table, length - 1, depth + 1, deepest))
        })
    }

    #[test]
    fn an_answer_does_not_depend_on_earlier_questions() {
        let (table, mut random) = (Table::default(), fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let (length, depth) = (random.u8(..12), random.u8(..OWNERSHIP_DEPTH));
            assert_eq!(reaches_end(&table, length, depth, &Cell::new(0)), depth + length < OWNERSHIP_DEPTH);
        }
    }
}
