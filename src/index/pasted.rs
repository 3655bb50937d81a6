//! Finds the code that may name a field through a macro which pastes its name together, as in `FIELD(bins)`.

use memchr::memmem::Finder;

use super::scope::Scope;
use crate::ir::{FunctionId, Name};
use crate::lang::cpp::syntax::{Kind, UnitKind};
use crate::limits;

impl Scope<'_> {
    /// The functions that give a call the start or the end of the field's name.
    pub fn code_pasting(&self, class: Name, field: Name) -> Vec<FunctionId> {
        let name = field.text();
        let joints = name.match_indices(|it: char| it == '_' || it.is_uppercase()).map(|(at, _)| at);
        let stems = joints.flat_map(|at| [&name[..at], name[at..].trim_start_matches('_')]);
        let (files, mut units) = (self.files_knowing(class), Vec::new());
        for stem in stems.filter(|stem| !stem.is_empty() && *stem != name).take(limits::NAME_PIECES).map(Finder::new) {
            for file in &files {
                units.extend(file.read_uses(&stem, |holder, code, at| {
                    let holder = holder.filter(|it| it.kind == UnitKind::Function && !it.is_kernel)?;
                    let is_argument = matches!(code.kind_before(at), Kind::OpenParen | Kind::Comma);
                    is_argument.then_some(FunctionId { file: file.id, at: holder.span.start })
                }));
            }
        }
        units.dedup();
        units.truncate(limits::USERS_OF_A_NAME);
        units
    }
}
