//! Tells the code that extends a framework such as PyTorch, and the functions that it binds to Python.

use memchr::memmem::Finder;

use super::file::File;
use super::kept::Question;
use super::scope::Scope;
use crate::api::libraries;
use crate::ir::{FunctionId, Name};
use crate::lang::cpp::syntax::Kind;
use crate::vfs::Location;

impl Scope<'_> {
    /// Whether the file includes a framework's header or asks for its current stream, or is a header of such files alone.
    pub fn is_extension(&self) -> bool {
        self.is_extension.get_or((), || {
            // A project may have a folder of its own that is named like the framework's.
            let includes_it = |file: &File| {
                let mut paths = file.skim.listing.includes.iter().map(|(path, _)| path);
                paths.any(|path| libraries::get().is_of_framework(path) && self.index.include(file, path).is_none())
            };
            let leads_to_it = |file: &File| {
                includes_it(file)
                    || self
                        .index
                        .included_where(file, Question("includes a framework", 0), includes_it)
                        .next()
                        .is_some()
            };
            let includers = || if self.file.is_header() { self.index.direct_includers(self.file) } else { Vec::new() };
            // A program may use a header that has a part for the framework.
            let is_program = self.file.outline().named(Name::of("main").key()).any(|it| !it.is_member);
            (if is_program { includes_it(self.file) } else { leads_to_it(self.file) })
                || libraries::get().current_stream_getters().any(|name| self.file.has_in_code(name))
                || includers().into_iter().map(leads_to_it).reduce(|all, one| all && one) == Some(true)
        })
    }

    /// The name of the macro, such as `PYBIND11_MODULE`, that hands the function to Python.
    pub fn binder_of(&self, function: FunctionId) -> Option<Location> {
        let symbol = self.index.symbol(function).filter(|it| it.class.is_none())?;
        let word = Finder::new(symbol.name.text());
        self.index.files_seeing(symbol).into_iter().find_map(|file| {
            let binders = file.read_uses(&word, |_, code, at| {
                let is_given = matches!(code.kind(at + 1), Kind::CloseParen | Kind::Comma);
                let first_of_line = (0..at).rev().find(|&index| code.starts_line(index))?;
                let binder = [0, first_of_line].into_iter().find(|&it| libraries::get().is_binder(code.text(it)))?;
                is_given.then(|| Location { file: file.id, span: code.tokens[binder].span })
            });
            binders.first().copied()
        })
    }
}
