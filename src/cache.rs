//! Tables of results that are computed once.
//!
//! In an editor most results outlive an edit. So a result notes whether it came from text that is not saved, directly
//! or through another result, and an edit forgets only those that did.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard};

use crossbeam_utils::sync::ShardedLock;
use rustc_hash::FxHashMap;

thread_local!(static HAS_READ_UNSAVED: Cell<bool> = const { Cell::new(false) });

/// A value, and whether it depends on unsaved text.
pub type Watched<V> = (V, bool);

/// Tells that whatever this thread is computing depends on unsaved text.
pub fn note_unsaved_read() {
    HAS_READ_UNSAVED.set(true);
}

pub fn watch<V>(compute: impl FnOnce() -> V) -> Watched<V> {
    let before = HAS_READ_UNSAVED.replace(false);
    let value = compute();
    let has_read = HAS_READ_UNSAVED.get();
    HAS_READ_UNSAVED.set(before || has_read);
    (value, has_read)
}

fn take_up<V>((value, depends_on_unsaved): Watched<V>) -> V {
    if depends_on_unsaved {
        note_unsaved_read();
    }
    value
}

/// Which results no longer hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Outdated {
    All,
    FromUnsavedText,
}

/// Shared by threads. It computes outside its lock, since computing asks for other entries. A race repeats work and changes nothing.
pub struct Cache<K, V>(ShardedLock<FxHashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(ShardedLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: std::borrow::Borrow<Q>,
    {
        self.read(key, V::clone)
    }

    pub fn read<Q: Hash + Eq + ?Sized, T>(&self, key: &Q, look: impl FnOnce(&V) -> T) -> Option<T>
    where
        K: std::borrow::Borrow<Q>,
    {
        self.0.read().expect("no code panics under this lock").get(key).map(look)
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut FxHashMap<K, V>) -> T) -> T {
        change(&mut self.0.write().expect("no code panics under this lock"))
    }

    pub fn clear(&mut self) {
        self.update(|entries| *entries = FxHashMap::default());
    }

    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let value = compute();
            self.update(|entries| entries.entry(key).or_insert(value).clone())
        })
    }
}

/// A [`Cache`] of what was read from the project's text.
pub struct Derived<K, V>(Cache<K, Watched<V>>);

impl<K, V> Default for Derived<K, V> {
    fn default() -> Self {
        Self(Cache::default())
    }
}

impl<K: Hash + Eq, V: Clone> Derived<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.get(key).map(take_up)
    }

    pub fn has(&self, key: &K) -> bool {
        self.0.read(key, |_| ()).is_some()
    }

    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        take_up(self.0.get_or(key, || watch(compute)))
    }

    /// Other threads see all of them or none.
    pub fn insert_all(&self, all: impl IntoIterator<Item = (K, V)>, depends_on_unsaved: bool) {
        self.0.update(|entries| {
            all.into_iter().for_each(|(key, value)| _ = entries.entry(key).or_insert((value, depends_on_unsaved)))
        });
    }

    pub fn forget(&mut self, outdated: Outdated) {
        match outdated {
            Outdated::All => self.0.clear(),
            Outdated::FromUnsavedText => self.0.update(|entries| entries.retain(|_, &mut (_, depends)| !depends)),
        }
    }
}

/// A [`Derived`] table of large values, which keeps only those that were asked for lately.
pub struct Recent<K, V> {
    generations: Mutex<Generations<K, V>>,
    /// The weight at which the young generation replaces the old one.
    room: usize,
    weigh: fn(&V) -> usize,
}

struct Generations<K, V> {
    young: FxHashMap<K, Watched<V>>,
    old: FxHashMap<K, Watched<V>>,
    young_weight: usize,
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    pub fn new(room: usize, weigh: fn(&V) -> usize) -> Self {
        let (young, old) = Default::default();
        Self { generations: Mutex::new(Generations { young, old, young_weight: 0 }), room, weigh }
    }

    fn lock(&self) -> MutexGuard<'_, Generations<K, V>> {
        self.generations.lock().expect("no code panics under this lock")
    }

    pub fn get(&self, key: K) -> Option<V> {
        self.try_get_or(key, || Err(())).ok()
    }

    pub fn insert(&self, key: K, (value, depends_on_unsaved): Watched<V>) {
        _ = self.try_get_or(key, || Ok::<_, ()>(take_up((value, depends_on_unsaved))));
    }

    /// An error is not kept.
    pub fn try_get_or<E>(&self, key: K, compute: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let mut generations = self.lock();
        if let Some(known) = generations.young.get(&key) {
            return Ok(take_up(known.clone()));
        }
        let known = generations.old.remove(&key);
        drop(generations);
        let (value, depends_on_unsaved) = known.map_or_else(|| watch(compute), |(value, depends)| (Ok(value), depends));
        let entry = (value?, depends_on_unsaved);
        let mut generations = self.lock();
        let mut dropped = FxHashMap::default();
        if generations.young_weight > self.room {
            let young = std::mem::take(&mut generations.young);
            (dropped, generations.young_weight) = (std::mem::replace(&mut generations.old, young), 0);
        }
        generations.young_weight += (self.weigh)(&entry.0);
        generations.young.insert(key, entry.clone());
        // Freeing a generation takes long, and other threads need not wait for that.
        drop((generations, dropped));
        Ok(take_up(entry))
    }

    pub fn forget(&mut self, outdated: Outdated) {
        let Generations { young, old, young_weight } = &mut *self.lock();
        for generation in [&mut *young, old] {
            generation.retain(|_, &mut (_, depends)| outdated == Outdated::FromUnsavedText && !depends);
        }
        *young_weight = young.values().map(|(value, _)| (self.weigh)(value)).sum();
    }
}

/// A [`Derived`] table for one thread.
pub struct Memo<K, V>(RefCell<FxHashMap<K, Watched<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned().map(take_up)
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, (value, HAS_READ_UNSAVED.get()));
    }

    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let watched = watch(compute);
            self.0.borrow_mut().insert(key, watched.clone());
            watched.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_forgets_what_came_from_unsaved_text_by_any_way() {
        let (mut derived, memo) = (Derived::default(), Memo::default());
        memo.get_or("edited", note_unsaved_read);
        derived.get_or("user", || memo.get_or("edited", || unreachable!()));
        derived.get_or("its user", || {
            derived.get(&"user");
            derived.get_or("bystander", || ());
        });
        derived.forget(Outdated::FromUnsavedText);
        assert_eq!(["user", "its user", "bystander"].map(|key| derived.has(&key)), [false, false, true]);
    }

    #[test]
    fn what_is_asked_for_again_outlasts_what_is_not() {
        let recent: Recent<u32, ()> = Recent::new(2, |_| 1);
        let is_kept = |key| recent.get(key).is_some();
        for key in 0..20 {
            recent.insert(key, ((), false));
            assert!(is_kept(0));
        }
        assert_eq!([1, 10, 19].map(is_kept), [false, false, true]);
    }
}
