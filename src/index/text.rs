//! A file's text, which a large run lets go of and reads again when it is next needed.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use crate::cache;
use crate::ir::name_key;
use crate::limits;
use crate::source::Source;
use crate::vfs::Tree;

/// What a run unwinds with when a file is no longer what was indexed.
pub struct ChangedOnDisk(pub PathBuf);

/// Where texts are read from, and how many bytes of them are in memory.
pub struct Store {
    pub tree: Arc<dyn Tree>,
    pub held_bytes: AtomicUsize,
}

impl Store {
    pub fn is_full(&self) -> bool {
        self.held_bytes.load(Ordering::Relaxed) > limits::HELD_BYTES
    }
}

/// It stands for its [`Source`]. Only `path` and `bytes` never cause a read.
pub struct Text {
    pub path: PathBuf,
    pub bytes: usize,
    held: OnceLock<Arc<Source>>,
    /// `None` for text that is not on disk.
    store: Option<Arc<Store>>,
    /// Once it was let go: the copy that a finding may still hold, and the hash of the text.
    released: Option<(Weak<Source>, u64)>,
}

impl Text {
    pub fn new(source: Arc<Source>, store: Option<Arc<Store>>) -> Self {
        let (path, bytes) = (source.path.clone(), source.text.len());
        store.iter().for_each(|store| _ = store.held_bytes.fetch_add(bytes, Ordering::Relaxed));
        Self { path, bytes, held: source.into(), store, released: None }
    }

    pub fn is_unsaved(&self) -> bool {
        self.store.is_none()
    }

    /// For a look at the text, or at anything that was made of it.
    pub(super) fn note_read(&self) {
        if self.is_unsaved() {
            cache::note_unsaved_read();
        }
    }

    pub fn release(&mut self) {
        let Some(store) = &self.store else { return };
        let Some(source) = self.held.take() else { return };
        store.held_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
        let hash = self.released.as_ref().map_or_else(|| name_key(source.text.as_bytes()), |&(_, hash)| hash);
        let copy = if Arc::strong_count(&source) > 1 { Arc::downgrade(&source) } else { Weak::new() };
        self.released = Some((copy, hash));
    }

    /// Whether to look at it would bring more text into a memory that is full.
    pub(super) fn has_no_room(&self) -> bool {
        self.held.get().is_none() && self.store.as_ref().is_some_and(|store| store.is_full())
    }

    /// For a single look, which does not keep it in memory.
    pub(super) fn peek(&self) -> Arc<Source> {
        self.note_read();
        self.held.get().cloned().unwrap_or_else(|| self.read_again())
    }

    #[cold]
    fn read_again(&self) -> Arc<Source> {
        let (store, (copy, hash)) = self.store.as_ref().zip(self.released.as_ref()).expect("it was released");
        let read = || store.tree.read(&self.path).filter(|it| name_key(it.text.as_bytes()) == *hash).map(Arc::new);
        // Every offset that is known of this file would be wrong.
        let give_up = || std::panic::resume_unwind(Box::new(ChangedOnDisk(self.path.clone())));
        copy.upgrade().or_else(read).unwrap_or_else(give_up)
    }
}

impl Deref for Text {
    type Target = Arc<Source>;

    fn deref(&self) -> &Arc<Source> {
        self.note_read();
        self.held.get_or_init(|| {
            self.store.iter().for_each(|store| _ = store.held_bytes.fetch_add(self.bytes, Ordering::Relaxed));
            self.read_again()
        })
    }
}
