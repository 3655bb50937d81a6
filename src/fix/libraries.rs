//! The check macros that a file gets from a well-known library outside the project.

use std::rc::Rc;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Fixer;
use crate::index::File;
use crate::ir::Name;

#[derive(Deserialize)]
struct Table {
    libraries: Vec<Library>,
}

#[derive(Deserialize)]
struct Library {
    headers: Vec<String>,
    macros: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/check_headers.toml")).expect("the embedded table is valid")
});

impl Fixer<'_> {
    pub(super) fn library_checks(&self, at: u32) -> Rc<[Name]> {
        let first_code = self.parsed.conditionals.code_starts.first().copied().unwrap_or(u32::MAX);
        self.known
            .library_checks
            .get_or(at >= first_code, || self.find_library_checks(if at >= first_code { first_code } else { 0 }))
    }

    fn find_library_checks(&self, at: u32) -> Rc<[Name]> {
        let is_included =
            |library: &&Library| self.has_included(self.scope.file, library, at) || self.inherits(library);
        TABLE
            .libraries
            .iter()
            .filter(is_included)
            .flat_map(|library| &library.macros)
            .map(|name| Name::of(name))
            .collect()
    }

    /// Directly, or through one header of the project's.
    fn has_included(&self, file: &File, library: &Library, at: u32) -> bool {
        let index = self.scope.index;
        let names_it = |file: &File| {
            file.skim.listing.includes.iter().any(|(path, _)| library.headers.iter().any(|it| **it == **path))
        };
        let has_it = |file: &File, at: u32| {
            let mut sure = file.outline().includes.iter().filter(|it| it.conditions.is_none() && it.end <= at);
            sure.any(|it| {
                library.headers.iter().any(|header| **header == *it.path) && index.include(file, &it.path).is_none()
            })
        };
        let inner = file.outline().includes.iter().filter(|it| it.conditions.is_none() && it.end <= at);
        has_it(file, at)
            || inner
                .filter_map(|it| self.surely_included(file, it))
                .any(|inner| names_it(inner) && has_it(inner, u32::MAX))
    }

    /// Whether this is a header that each of its includers includes after one of the library's.
    fn inherits(&self, library: &Library) -> bool {
        let (index, own) = (self.scope.index, self.scope.file);
        let includers = if own.is_header() { index.direct_includers(own) } else { Vec::new() };
        let has_it_first = |includer: &&File| {
            let is_ours = |path: &str| index.include(includer, path).is_some_and(|it| it.id == own.id);
            let line = includer.outline().includes.iter().find(|it| is_ours(&it.path));
            line.is_some_and(|line| self.has_included(includer, library, line.end - 1))
        };
        !includers.is_empty() && includers.iter().all(has_it_first)
    }
}
