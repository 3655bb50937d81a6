//! Tells the code that extends a framework such as PyTorch, and the functions that it binds to Python.

use memchr::memmem::Finder;

use super::file::File;
use super::kept::Question;
use super::scope::Scope;
use crate::api::libraries;
use crate::ir::FunctionId;
use crate::lang::cpp::syntax::is_name_byte;
use crate::source::Span;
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
            leads_to_it(self.file)
                || libraries::get().current_stream_getters().any(|name| self.file.has_in_code(name))
                || includers().into_iter().map(leads_to_it).reduce(|all, one| all && one) == Some(true)
        })
    }

    /// The name of the macro, such as `PYBIND11_MODULE`, that hands the function to Python.
    pub fn binder_of(&self, function: FunctionId) -> Option<Location> {
        let symbol = self.index.symbol(function).filter(|it| it.class.is_none())?;
        let word = Finder::new(symbol.name.text());
        self.index.files_seeing(symbol).into_iter().find_map(|file| {
            file.whole_words(&word).find_map(|at| {
                let (before, after) = (&file.text()[..at], &file.text()[at + word.needle().len()..]);
                let line = before.rfind('\n').map_or(0, |end| end + 1);
                let is_given = after.trim_start().starts_with([')', ',']) && !before[line..].contains("//");
                let block = file.outline().holding(at as u32).map(|holder| holder.span.start as usize);
                let binder = |start: usize| {
                    let length = file.text().as_bytes()[start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
                    Some(Span::new(start, start + length))
                        .filter(|&it| libraries::get().is_binder(file.source.slice(it)))
                };
                let span = block.and_then(binder).or_else(|| binder(line)).filter(|_| is_given)?;
                Some(Location { file: file.id, span })
            })
        })
    }
}
