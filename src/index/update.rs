//! Changes to an index that no thread is using: new text for a file, and letting go of memory.

use std::sync::Arc;

use super::file::File;
use super::project::Index;
use super::text::Text;
use crate::cache::Derived;
use crate::cache::Outdated;
use crate::lang::cpp::syntax::Skim;
use crate::source::Source;
use crate::vfs::FileId;

impl Index {
    /// Lets go of all texts and what was made of them. Ids, listings and includes stay.
    pub fn release(&mut self) {
        self.forget_meanings(Outdated::All);
        self.included_definers.clear();
        self.includers.clear();
        self.for_each_file(|file| {
            file.release();
            file.closure.take();
            file.is_closure_indexed.take();
            file.includers.take();
        });
    }

    /// From now on `source` is its file's text, whatever is on disk.
    pub fn replace(&mut self, source: Source) -> Outdated {
        let (path, skim) = (source.path.clone(), super::skim(&source));
        let (listing, text) = (skim.listing.clone(), Text::new(Arc::new(source), None));
        let old = self.loaded(&path).map(|file| (file.id, file.skim.listing.clone()));
        let has_same_includes = old.as_ref().is_some_and(|(_, old)| old.includes == listing.includes);
        // Only looks at unsaved text were noted, and none at the names that a file has.
        let is_mere_edit = self.loaded(&path).is_some_and(|old| {
            old.source.is_unsaved()
                && !old.is_python()
                && has_same_includes
                && (&old.skim.listing.defined, old.skim.mentions_cuda) == (&listing.defined, skim.mentions_cuda)
        });
        let outdated = if is_mere_edit { Outdated::FromUnsavedText } else { Outdated::All };
        self.names.replace(&*self.tree, &path, &listing);
        self.forget_meanings(outdated);
        self.limits_reached.clear();
        self.python_files.clear();
        self.cython_includers.clear();
        match old {
            Some((id, old)) => {
                self.reindex(id, &old.defined, &listing.defined);
                let file = self.files.get_mut(id.0 as usize).expect("it is loaded");
                std::mem::replace(file, File::new(id, text, skim)).release();
            }
            None => _ = self.keep_text(text, skim),
        }
        self.for_each_file(|file| {
            if file.original != file.id {
                // Fixed copies are of no use after their fix was checked.
                *file = File::new(file.id, Text::new(Source::new("".into(), "".into()).into(), None), Skim::default());
            } else if !has_same_includes {
                file.closure.take();
                file.is_closure_indexed.take();
                file.includers.take();
            }
        });
        if !has_same_includes {
            self.includers.clear();
        }
        outdated
    }

    fn reindex(&mut self, file: FileId, old_keys: &[u32], new_keys: &[u32]) {
        self.included_definers.update(|index| {
            for key in old_keys {
                index.entry(*key).and_modify(|definers| definers.retain(|id| *id != file));
            }
            for &key in new_keys {
                let definers = index.entry(key).or_default();
                definers.insert(definers.partition_point(|&id| id < file), file);
            }
        });
    }

    /// What was read from macros, classes and bodies. Any of it can depend on any file.
    fn forget_meanings(&mut self, outdated: Outdated) {
        self.answers.clear();
        self.expansions.forget(outdated);
        self.translated.forget(outdated);
        self.classes.forget(outdated);
        self.mentioned.forget(outdated);
        self.leads.forget(outdated);
        self.above_callbacks = Derived::default();
    }

    fn for_each_file(&mut self, mut change: impl FnMut(&mut File)) {
        (0..self.files.count()).for_each(|index| self.files.get_mut(index).into_iter().for_each(&mut change));
    }
}
