//! The project's Python and Cython modules. One is parsed, and kept, only once a name leads to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::File;
use super::project::Index;
use super::scope::Scope;
use crate::api;
use crate::ir::{Function, FunctionId};
use crate::lang::cpp::syntax::Skim;
use crate::lang::python::{self, Imports, Module, Need};
use crate::limits::{self, Limit};
use crate::source::Source;
use crate::vfs::{is_cython, is_python};

const PACKAGE_FILE: &str = "__init__.py";
/// What follows a module's path in that of its file. A `.pyx` has the names of its `.pxd` too.
const MODULE_ENDINGS: [&str; 6] = ["/__init__.py", ".py", ".pyx", ".pxd", "/__init__.pyx", "/__init__.pxd"];
/// Where projects put their packages, beside the top of the tree.
const SOURCE_DIRECTORIES: [&str; 2] = ["src", "python"];

/// Python has no includes, and its names are found by imports, so only one thing is worth a look.
pub fn skim(source: &Source) -> Skim {
    match is_python(&source.path) {
        // A `.pxd` can give CUDA's functions any names.
        true if is_cython(&source.path) => Skim {
            mentions_cuda: source.text.len() <= limits::PYTHON_BYTES || api::get().is_mentioned(&source.text),
            ..Skim::default()
        },
        true => Skim {
            mentions_cuda: python::names_a_call(&source.text) || python::may_fork_with_torch(&source.text),
            ..Skim::default()
        },
        false => Skim::of(&source.text),
    }
}

impl Index {
    /// The file of the module at `path`, and whether it names a CUDA function. Its text is not kept.
    fn python_file(&self, path: &Path) -> Option<(PathBuf, bool)> {
        self.python_files.get_or(path.to_owned(), || {
            MODULE_ENDINGS.into_iter().find_map(|ending| {
                let file = match ending.strip_prefix('/') {
                    Some(name) => path.join(name),
                    None => path.with_added_extension(&ending[1..]),
                };
                let loaded = self
                    .loaded(&file)
                    .map(|loaded| loaded.skim.mentions_cuda && python::names_a_call(&loaded.source.text));
                let names_a_call = loaded.or_else(|| Some(python::names_a_call(&self.tree.read(&file)?.text)))?;
                Some((file, names_a_call))
            })
        })
    }

    fn is_package(&self, directory: &Path) -> bool {
        self.exists(&directory.join("__init__"))
    }

    /// The Python files that may have a function of this name.
    pub fn python_definers(&self, name: &str) -> impl Iterator<Item = &Path> {
        // In Cython a type comes between.
        let heads = [format!("def {name}("), format!("{name}(")];
        let sources = self.tree.sources().iter().map(PathBuf::as_path).filter(|path| is_python(path));
        sources.filter(move |path| {
            self.tree.read(path).is_some_and(|source| source.text.contains(&heads[usize::from(is_cython(path))]))
        })
    }
}

impl Imports for Index {
    fn exists(&self, path: &Path) -> bool {
        self.python_file(path).is_some()
    }

    fn module(&self, path: &Path, need: Need) -> Option<&Module> {
        let (file, names_a_call) = self.python_file(path)?;
        let is_wanted = need == Need::Any || names_a_call || file.ends_with(PACKAGE_FILE) || is_cython(&file);
        is_wanted.then(|| self.load(&file)?.python_module().ok())?
    }

    fn roots(&self, file: &Path) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        for directory in file.ancestors().skip(1).filter(|directory| !self.is_package(directory)) {
            roots.push(directory.to_owned());
            roots.extend(SOURCE_DIRECTORIES.map(|name| directory.join(name)));
            if !directory.starts_with(&self.settings.root) || directory == self.settings.root {
                break;
            }
        }
        // A script can lie in a package, and still imports its neighbours by their bare names.
        roots.extend(file.parent().filter(|beside| self.is_package(beside)).map(Path::to_owned));
        roots
    }

    fn cython_file(&self, file: &Path) -> Option<&Module> {
        is_cython(file).then(|| self.load(file)?.python_module().ok())?
    }

    fn cython_files_naming(&self, file: &Path) -> Arc<[PathBuf]> {
        self.cython_includers.get_or(file.to_owned(), || {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let names_it = |other: &Path| match self.loaded(other) {
                Some(loaded) => loaded.source.text.contains(&*name),
                None => self.tree.read(other).is_some_and(|source| source.text.contains(&*name)),
            };
            self.tree.sources().iter().filter(|other| is_cython(other) && names_it(other)).cloned().collect()
        })
    }
}

impl File {
    pub fn is_cython(&self) -> bool {
        is_cython(&self.source.path)
    }

    /// The functions of this Python file that call something by this name.
    pub fn python_callers(&self, name: &str) -> Vec<FunctionId> {
        let offsets = self.python_module().map(|module| module.callers_of(name)).unwrap_or_default();
        offsets.iter().map(|&at| FunctionId { file: self.id, at }).collect()
    }
}

impl Scope<'_> {
    pub(super) fn python_function_at(&self, at: u32) -> Result<Vec<Function>, Limit> {
        let Ok(module) = self.file.python_module() else { return Ok(Vec::new()) };
        let function = python::translate_function(module, at, self.index);
        function.map(Vec::from_iter).inspect_err(|_| self.index.note_limit(FunctionId { file: self.file.id, at }))
    }
}
