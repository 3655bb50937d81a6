//! How a class is copied and moved: by its own constructors and assignments, or member by member.

use super::file::File;
use super::project::Found;
use super::scope::Scope;
use crate::ir::{Callee, Lookup, Name};
use crate::lang::cpp::syntax::{Definition, UnitKind};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum Provision {
    Defaulted,
    Written,
    /// It is deleted, or has its body elsewhere.
    Other,
}

/// A constructor or an assignment that takes another object of its class.
#[derive(Clone, Copy)]
pub struct CopyOperation {
    pub class: Name,
    pub name: Span,
    pub is_move: bool,
    pub provision: Provision,
}

/// Enough of the code from `start` on to hold the rest of a declaration.
pub(super) fn head_from(file: &File, start: u32) -> String {
    const HEAD_BYTES: usize = 512;
    file.without_comments(Span::new(start as usize, file.text().floor_char_boundary(start as usize + HEAD_BYTES)))
}

fn copy_operation(file: &File, definition: &Definition) -> Option<CopyOperation> {
    let is_function = matches!(definition.kind, UnitKind::Function | UnitKind::Prototype);
    if !is_function || !definition.is_member || definition.is_destructor || definition.arguments.1 != 1 {
        return None;
    }
    let (class, name) = (file.source.slice(definition.scope), file.source.slice(definition.name));
    if name != class && name != "operator" {
        return None;
    }
    let head = head_from(file, definition.name.end);
    let (symbol, rest) = head.split_once('(')?;
    let (parameter, rest) = rest.split_once(')')?;
    let names_class = parameter.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == class);
    if (name != class && symbol.trim() != "=") || !names_class || parameter.contains('*') {
        return None;
    }
    let provision = match definition.kind {
        UnitKind::Function => Provision::Written,
        _ if rest.split(';').next()?.trim_end().ends_with("default") => Provision::Defaulted,
        _ => Provision::Other,
    };
    Some(CopyOperation { class: Name::of(class), name: definition.name, is_move: parameter.contains("&&"), provision })
}

impl Scope<'_> {
    /// Those that this file declares or defines.
    pub fn own_copy_operations(&self) -> impl Iterator<Item = CopyOperation> {
        self.file.outline().all().filter_map(|definition| copy_operation(self.file, definition))
    }

    fn members_named(&self, class: Name, name: Name) -> Found<'_> {
        self.declarations(&Callee { file: self.file.id, name, lookup: Lookup::Member(class), arguments: None })
    }

    pub fn declares_constructor(&self, class: Name) -> bool {
        !self.members_named(class, class).is_empty()
    }

    /// Whether code that the project does not hold may call the method: through a base, or as a library's user.
    pub fn may_be_overridden_or_exported(&self, class: Name, method: Name) -> bool {
        let is_installed = |file: &File| file.source.path.iter().any(|part| part == "include");
        self.ancestry(class).len() > 1
            || self.members_named(class, method).iter().any(|(file, it)| it.is_virtual || is_installed(file))
    }

    /// Whether the compiler's own copy constructor, or its assignment, is the only one.
    pub fn copies_by_member(&self, class: Name, is_assignment: bool) -> bool {
        let declared = self.members_named(class, if is_assignment { Name::of("operator=") } else { class });
        let mut operations = declared.iter().filter_map(|&(file, definition)| copy_operation(file, definition));
        operations.all(|it| it.provision == Provision::Defaulted && !it.is_move)
    }
}
