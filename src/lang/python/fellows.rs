//! The Cython files that share one set of names: a module, its `.pxd`, and what they `include`.

use std::rc::Rc;

use super::meaning::Meaning;
use super::resolve::Resolver;
use super::syntax::{Module, ScopeId};
use crate::{limits, paths};

impl<'a> Resolver<'a> {
    /// `module` comes first. An included file has the names of each module that includes it.
    pub(super) fn fellows(&self, module: &'a Module) -> Rc<[&'a Module]> {
        self.fellows.get_or(module.file, || {
            let mut found = vec![module];
            grow(&mut found, |inner| self.includers(inner));
            grow(&mut found, |outer| self.declarations_of(outer).into_iter().chain(self.included_by(outer)).collect());
            found.into()
        })
    }

    /// What a name means that `module` does not define. `None` if none of its fellows does either.
    pub(super) fn of_fellows(&self, module: &'a Module, name: &'a str) -> Option<Meaning<'a>> {
        let fellows = self.fellows(module);
        let definers = fellows[1..].iter().filter(|fellow| fellow[ScopeId::MODULE].variables.contains_key(name));
        definers.map(|&fellow| self.variable(fellow, ScopeId::MODULE, name)).reduce(Meaning::or)
    }

    fn declarations_of(&self, module: &Module) -> Option<&'a Module> {
        let path = &module.source.path;
        let can_have_them = path.extension().is_some_and(|ending| ending == "pyx") || path.ends_with("__init__.py");
        can_have_them.then(|| self.imports.cython_file(&path.with_extension("pxd")))?
    }

    fn included_by(&self, module: &Module) -> Vec<&'a Module> {
        let path = &module.source.path;
        let find = |included: &str| {
            let mut directories = path.parent().map(Into::into).into_iter().chain(self.imports.roots(path));
            directories.find_map(|directory| self.imports.cython_file(&paths::absolute(&directory, included.as_ref())))
        };
        module.includes.iter().filter_map(|included| find(included)).collect()
    }

    fn includers(&self, module: &Module) -> Vec<&'a Module> {
        let path = &module.source.path;
        if path.extension().is_none_or(|ending| ending != "pxi") {
            return Vec::new();
        }
        let candidates = self.imports.cython_files_naming(path);
        let candidates = candidates.iter().filter_map(|candidate| self.imports.cython_file(candidate));
        candidates.filter(|candidate| self.included_by(candidate).contains(&module)).collect()
    }
}

/// Adds all that `next` leads to.
fn grow<'a>(found: &mut Vec<&'a Module>, next: impl Fn(&'a Module) -> Vec<&'a Module>) {
    let mut done = 0;
    while let Some(&module) = found.get(done) {
        for other in next(module) {
            if found.len() < limits::CYTHON_FELLOWS && !found.contains(&other) {
                found.push(other);
            }
        }
        done += 1;
    }
}
