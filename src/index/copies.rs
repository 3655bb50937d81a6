//! How a class is copied and moved: by its own constructors and assignments, or member by member.

use super::file::File;
use super::project::Found;
use super::scope::Scope;
use crate::ir::{Callee, Lookup, Name};
use crate::lang::cpp::syntax::{Definition, Kind, UnitKind, with_code};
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

fn copy_operation(file: &File, definition: &Definition) -> Option<CopyOperation> {
    let is_function = matches!(definition.kind, UnitKind::Function | UnitKind::Prototype);
    if !is_function || !definition.is_member || definition.is_destructor || definition.arguments.1 != 1 {
        return None;
    }
    let (class, name) = (file.source.slice(definition.scope), file.source.slice(definition.name));
    if name != class && name != "operator" {
        return None;
    }
    let is_move = with_code(file.text(), Span { start: definition.name.end, ..definition.span }, |code| {
        let open = usize::from(name != class);
        if code.kind(open) != Kind::OpenParen || (name != class && code.kind(0) != Kind::Assign) {
            return None;
        }
        let has = |word: &str| code.has_word(code.inside(open), &[word]);
        (has(class) && !has("*")).then(|| has("&&"))
    })?;
    let provision = match definition.kind {
        UnitKind::Function => Provision::Written,
        _ if definition.is_defaulted => Provision::Defaulted,
        _ => Provision::Other,
    };
    Some(CopyOperation { class: Name::of(class), name: definition.name, is_move, provision })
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

    pub(super) fn declares_assignment(&self, class: Name) -> bool {
        self.members_named(class, Name::of("operator=")).iter().any(|(_, it)| !it.is_defaulted)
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
