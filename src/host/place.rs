//! What the outline of a file tells about the place of a finding.

use memchr::memmem::Finder;

use crate::index::{File, Index};
use crate::ir::{Name, name_key};
use crate::lang::cpp::syntax::UnitKind;
use crate::limits;

pub fn has_main(file: &File) -> bool {
    file.outline().named(name_key(b"main")).any(|it| it.kind == UnitKind::Function && !it.is_member)
}

/// The class of the method that holds `offset`.
pub fn class_at(file: &File, offset: u32) -> Name {
    let method = file.outline().holding(offset).filter(|holder| holder.is_member && holder.kind == UnitKind::Function);
    method.map_or(Name::NONE, |method| Name::of(file.source.slice(method.scope)))
}

/// Whether `offset` is in a macro that no file which can see it uses.
pub fn is_in_unused_macro(index: &Index, file: &File, offset: u32) -> bool {
    let Some(holder) = file.outline().holding(offset).filter(|it| it.kind == UnitKind::Macro) else { return false };
    let name = Finder::new(file.source.slice(holder.name));
    let uses_it = |file: &File| {
        let is_directive = |at: usize| {
            let before = file.text()[..at].trim_end();
            ["define", "undef", "ifndef"].iter().any(|keyword| before.ends_with(keyword))
        };
        file.whole_words(&name).any(|at| !is_directive(at))
    };
    if uses_it(file) {
        return false;
    }
    let includers = index.nearest_includers(file, limits::MACRO_USER_FILES);
    includers.len() < limits::MACRO_USER_FILES && !includers.into_iter().any(|id| uses_it(index.file(id)))
}
