//! A small map that is cheap to copy, which every branch does.

#[derive(Clone, Debug)]
pub struct SortedMap<K, V>(Vec<(K, V)>);

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord + Copy, V: Copy> SortedMap<K, V> {
    fn position(&self, key: K) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |&(known, _)| known)
    }

    pub fn get(&self, key: K) -> Option<V> {
        self.position(key).ok().map(|at| self.0[at].1)
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.position(key).ok().map(|at| &mut self.0[at].1)
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.position(key) {
            Ok(at) => Some(std::mem::replace(&mut self.0[at].1, value)),
            Err(at) => {
                self.0.insert(at, (key, value));
                None
            }
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(K, &mut V) -> bool) {
        self.0.retain_mut(|(key, value)| keep(*key, value));
    }

    /// Removes the entries from `first` on whose keys are `wanted`.
    pub fn take_from(&mut self, first: K, wanted: impl Fn(K) -> bool) -> impl Iterator<Item = (K, V)> {
        let start = self.0.partition_point(|&(key, _)| key < first);
        self.0.extract_if(start.., move |&mut (key, _)| wanted(key))
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, V)> {
        self.0.iter().copied()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Each key whose entries in the two maps are not the same, with those entries.
    pub fn differences(&self, other: &Self) -> Vec<(K, Option<V>, Option<V>)>
    where
        V: PartialEq,
    {
        let (mut ours, mut theirs, mut found) = (&self.0[..], &other.0[..], Vec::new());
        while let ([(key, one), our_rest @ ..], [(other_key, other), their_rest @ ..]) = (ours, theirs) {
            let (is_ours, is_theirs) = (key <= other_key, other_key <= key);
            if !(is_ours && is_theirs && one == other) {
                found.push((*key.min(other_key), is_ours.then_some(*one), is_theirs.then_some(*other)));
            }
            (ours, theirs) = (if is_ours { our_rest } else { ours }, if is_theirs { their_rest } else { theirs });
        }
        found.extend(ours.iter().map(|&(key, value)| (key, Some(value), None)));
        found.extend(theirs.iter().map(|&(key, value)| (key, None, Some(value))));
        found
    }
}
