//! Tables of results that are computed once.

use std::cell::RefCell;
use std::hash::Hash;

use crossbeam_utils::sync::ShardedLock;
use rustc_hash::FxHashMap;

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

/// The same for one thread.
pub struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }

    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let value = compute();
            self.insert(key, value.clone());
            value
        })
    }
}
