//! Changes to an index that no thread is using: new text for a file, and letting go of memory.

use std::sync::Arc;

use super::file::File;
use super::project::Index;
use super::text::Text;
use crate::lang::cpp::syntax::Skim;
use crate::source::Source;
use crate::vfs::FileId;

impl Index {
    /// Lets go of all texts and what was made of them. Ids, listings and includes stay.
    pub fn release(&mut self) {
        self.forget_meanings();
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
    pub fn replace(&mut self, source: Source) -> FileId {
        let (path, skim) = (source.path.clone(), super::skim(&source));
        let (listing, text) = (skim.listing.clone(), Text::new(Arc::new(source), None));
        let old = self.loaded(&path).map(|file| (file.id, file.skim.listing.clone()));
        let has_same_includes = old.as_ref().is_some_and(|(_, old)| old.includes == listing.includes);
        self.names.replace(&*self.tree, &path, &listing);
        self.forget_meanings();
        self.limits_reached.clear();
        self.python_files.clear();
        let id = match old {
            Some((id, old)) => {
                self.reindex(id, &old.defined, &listing.defined);
                let file = self.files.get_mut(id.0 as usize).expect("it is loaded");
                std::mem::replace(file, File::new(id, text, skim)).release();
                id
            }
            None => self.keep_text(text, skim).id,
        };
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
        id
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
    fn forget_meanings(&mut self) {
        self.answers.clear();
        self.expansions.clear();
        self.classes.clear();
        self.called.clear();
        self.lead_to_resources.clear();
    }

    fn for_each_file(&mut self, mut change: impl FnMut(&mut File)) {
        (0..self.files.count()).for_each(|index| self.files.get_mut(index).into_iter().for_each(&mut change));
    }
}
