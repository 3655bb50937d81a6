//! The project's Python modules. One is parsed, and kept, only once a name leads to it.

use std::path::{Path, PathBuf};

use super::file::File;
use super::project::Index;
use super::scope::Scope;
use crate::ir::{Function, FunctionId};
use crate::lang::cpp::syntax::Skim;
use crate::lang::python::{self, Imports, Module, Need};
use crate::limits::Limit;
use crate::source::Source;
use crate::vfs::is_python;

const PACKAGE_FILE: &str = "__init__.py";
/// Where projects put their packages, beside the top of the tree.
const SOURCE_DIRECTORIES: [&str; 2] = ["src", "python"];

/// Python has no includes, and its names are found by imports, so only one thing is worth a look.
pub fn skim(source: &Source) -> Skim {
    match is_python(&source.path) {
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
            let mut plain = path.as_os_str().to_owned();
            plain.push(".py");
            [path.join(PACKAGE_FILE), plain.into()].into_iter().find_map(|file| {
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

    /// The Python files with a function of this name.
    pub fn python_definers(&self, name: &str) -> impl Iterator<Item = &Path> {
        let head = format!("def {name}(");
        let sources = self.tree.sources().iter().map(PathBuf::as_path).filter(|path| is_python(path));
        sources.filter(move |path| self.tree.read(path).is_some_and(|source| source.text.contains(&head)))
    }
}

impl Imports for Index {
    fn exists(&self, path: &Path) -> bool {
        self.python_file(path).is_some()
    }

    fn module(&self, path: &Path, need: Need) -> Option<&Module> {
        let (file, names_a_call) = self.python_file(path)?;
        let is_wanted = need == Need::Any || names_a_call || file.ends_with(PACKAGE_FILE);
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
}

impl File {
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
