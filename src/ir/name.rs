//! Identifiers that outlive the text that they came from.

use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

/// Cheap to copy and compare. Each thread keeps one copy of each spelling, for the life of the process.
#[derive(Clone, Copy)]
pub struct Name(&'static Spelling);

struct Spelling {
    key: u64,
    text: &'static str,
}

/// The hash by which names are compared and looked up.
pub fn name_key(name: &[u8]) -> u64 {
    tokens_key([name])
}

/// The same for several tokens in a row.
pub fn tokens_key<'a>(tokens: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = FxHasher::default();
    tokens.into_iter().for_each(|token| hasher.write(token));
    hasher.finish()
}

impl Name {
    pub const NONE: Name = Name(&Spelling { key: 0, text: "" });

    pub fn of(text: &str) -> Self {
        thread_local!(static KNOWN: RefCell<FxHashMap<u64, Name>> = RefCell::default());
        if text.is_empty() {
            return Self::NONE;
        }
        let key = name_key(text.as_bytes());
        let keep = || Name(Box::leak(Box::new(Spelling { key, text: text.to_owned().leak() })));
        KNOWN
            .with_borrow_mut(|known| known.get(&key).copied().unwrap_or_else(|| *known.entry(key).or_insert_with(keep)))
    }

    pub fn key(self) -> u64 {
        self.0.key
    }

    pub fn text(self) -> &'static str {
        self.0.text
    }

    pub fn is_none(self) -> bool {
        self.0.text.is_empty()
    }
}

impl Default for Name {
    fn default() -> Self {
        Self::NONE
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.key());
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.text())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.text())
    }
}
