//! A field or a global, whichever object it is part of.

use crate::ir::{Name, Owner};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub owner: Owner,
    pub name: Name,
    /// One for the elements of an array or container, two for theirs.
    pub subscripts: u8,
}

impl Field {
    /// Whether it may be `other`, or an element or the container of that.
    pub fn may_be_named_like(self, other: Self) -> bool {
        self.name == other.name && (self.owner == other.owner || self.owner == Owner::Unknown)
    }

    pub fn elements(self) -> Self {
        Self { subscripts: self.subscripts.saturating_add(1), ..self }
    }
}
