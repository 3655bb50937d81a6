//! Finds what the settings say about a call. They may name its function alone, or with its class or namespace.

use smallvec::SmallVec;

use super::project::Index;
use super::scope::Scope;
use crate::ir::{Callee, Lookup, Name};
use crate::settings::{Declared, OwnResource, split_name};

impl Index {
    /// The names by which the settings may know `callee`. Its plain name comes last.
    pub fn names_of(&self, callee: &Callee) -> SmallVec<[Name; 2]> {
        let is_meant = |full: &&str| {
            split_name(full).0.is_some_and(|owner| Scope::new(self, self.file(callee.file)).is_of(callee, owner))
        };
        self.settings.qualified(callee.name.text()).filter(is_meant).map(Name::of).chain([callee.name]).collect()
    }

    pub fn declared_wrapper(&self, callee: &Callee) -> Option<&Declared> {
        self.names_of(callee).iter().find_map(|name| self.settings.wrappers.get(name.text()))
    }

    /// The resource that `callee` allocates or frees, and the name by which that lists it.
    pub fn declared_allocator(&self, callee: &Callee) -> Option<(Name, OwnResource)> {
        self.names_of(callee).into_iter().find_map(|name| Some((name, self.settings.resource_of(name.text())?)))
    }
}

impl Scope<'_> {
    /// Whether `callee` is surely a function of this namespace, or a method of this class or of one derived from it.
    pub fn is_of(&self, callee: &Callee, owner: &str) -> bool {
        let is_owner = |scope: Name| self.ancestry(scope).iter().any(|(ancestor, _)| ancestor.text() == owner);
        let declared = self.declarations(callee);
        let is_declared_there = || {
            !declared.is_empty() && declared.iter().all(|(file, it)| is_owner(Name::of(file.source.slice(it.scope))))
        };
        match callee.lookup {
            Lookup::Member(scope) | Lookup::Qualified(scope) => !scope.is_none() && is_owner(scope),
            Lookup::InScope(scope) if declared.is_empty() => !scope.is_none() && is_owner(scope),
            Lookup::InScope(_) => is_declared_there(),
            Lookup::Lambda(_) | Lookup::Pointer => false,
        }
    }
}
