//! What each file includes, directly or not.
//!
//! A file's closure is made of those of its includes, and files that include each other share one. A question about
//! the files of a closure is put to each file once for the whole project.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file::File;
use super::file_set::{FileSet, Word, files_in, word_of};
use super::kept::Question;
use super::project::Index;
use crate::lang::cpp::syntax::Skim;
use crate::vfs::FileId;

/// A file on the path of the search for cycles.
struct Visit {
    position: usize,
    next_include: usize,
    /// The lowest position on the stack that it is known to include.
    lowest: usize,
}

impl Index {
    /// The file that one of `from`'s includes names.
    pub fn include(&self, from: &File, spelled: &str) -> Option<&File> {
        let index = from.skim.listing.includes.iter().position(|(path, _)| **path == *spelled)?;
        self.includes(from)[index].map(|id| self.file(id))
    }

    fn includes<'a>(&self, file: &'a File) -> &'a [Option<FileId>] {
        file.includes.get_or_init(|| self.resolve_all(&file.source.path, &file.skim))
    }

    pub(super) fn resolve_all(&self, from: &Path, skim: &Skim) -> Vec<Option<FileId>> {
        let resolve = |(spelled, is_quoted): &(Box<str>, bool)| {
            Some(self.load(&self.tree.find_include(from, spelled, *is_quoted)?)?.id)
        };
        skim.listing.includes.iter().map(resolve).collect()
    }

    /// Whether `file` shows any CUDA, or includes one that does.
    pub fn reaches_cuda(&self, file: &File) -> bool {
        file.skim.mentions_cuda || self.includes_cuda(self.includes(file))
    }

    pub(super) fn includes_cuda(&self, includes: &[Option<FileId>]) -> bool {
        includes.iter().flatten().any(|&id| {
            let (file, shows_cuda) = (self.file(id), |file: &File| file.skim.mentions_cuda);
            shows_cuda(file) || self.included_where(file, Question("shows CUDA", 0), shows_cuda).next().is_some()
        })
    }

    /// Directly or not. No file includes itself, nor the text that it stands in for.
    pub fn includes_file(&self, file: &File, other: FileId) -> bool {
        other != file.id && other != file.original && self.closure(file).contains(other)
    }

    /// The files that `file` includes and that pass `test`, in no fixed order.
    pub fn included_where<'a>(
        &'a self,
        file: &'a File,
        question: Question,
        test: impl Fn(&'a File) -> bool,
    ) -> impl Iterator<Item = &'a File> {
        let passing = move |&(position, bits): &Word| {
            let (asked, mut passed) = self.answers.get(&(question, position)).unwrap_or_default();
            if bits & !asked != 0 {
                let new = files_in((position, bits & !asked)).filter(|&id| test(self.file(id)));
                passed = new.fold(passed, |passed, id| passed | word_of(id).1);
                self.answers.update(|answers| {
                    let known = answers.entry((question, position)).or_default();
                    *known = (known.0 | asked | bits, known.1 | passed);
                });
            }
            files_in((position, bits & passed))
        };
        let found = self.closure(file).words().iter().flat_map(passing);
        found.filter(|&id| id != file.id && id != file.original).map(|id| self.file(id))
    }

    /// All that `file` includes. That is itself too, if it is in a cycle.
    pub(super) fn closure<'a>(&self, file: &'a File) -> &'a FileSet {
        if file.closure.get().is_none() {
            self.make_closures(file);
        }
        file.closure.get().expect("it was just made")
    }

    /// Tarjan's algorithm, with a stack of its own so that a chain of includes can have any length.
    fn make_closures(&self, root: &File) {
        let (mut stack, mut positions) = (vec![root.id], FxHashMap::from_iter([(root.id, 0)]));
        let mut path = vec![Visit { position: 0, next_include: 0, lowest: 0 }];
        while let Some(visit) = path.last_mut() {
            let Some(included) = self.includes(self.file(stack[visit.position])).get(visit.next_include) else {
                let Visit { position, lowest, .. } = *visit;
                path.pop();
                match path.last_mut() {
                    Some(includer) if lowest < position => includer.lowest = includer.lowest.min(lowest),
                    _ => {
                        let cycle = stack.split_off(position);
                        cycle.iter().for_each(|id| _ = positions.remove(id));
                        self.close(&cycle);
                    }
                }
                continue;
            };
            visit.next_include += 1;
            let Some(id) = *included else { continue };
            if let Some(&on_stack) = positions.get(&id) {
                visit.lowest = visit.lowest.min(on_stack);
            } else if self.file(id).closure.get().is_none() {
                positions.insert(id, stack.len());
                path.push(Visit { position: stack.len(), next_include: 0, lowest: stack.len() });
                stack.push(id);
            }
        }
    }

    /// All that `cycle` includes from outside has its closure. Most often the cycle is one file.
    fn close(&self, cycle: &[FileId]) {
        let mut words = Vec::new();
        for &included in cycle.iter().flat_map(|&id| self.includes(self.file(id))).flatten() {
            words.push(word_of(included));
            words.extend(self.file(included).closure.get().map_or(&[][..], |closure| closure.words()));
        }
        let closure = Arc::new(FileSet::from_words(words));
        cycle.iter().for_each(|&id| _ = self.file(id).closure.set(closure.clone()));
    }
}
