//! How a fault points into the source: at events, variables, acquisitions and releases.

use super::allocator::{Allocator, Deallocator};
use super::field::Field;
use crate::api::{self, FamilyId};
use crate::ir::Name;
use crate::source::Span;
use crate::vfs::Location;

/// An event of the function that was run.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub span: Span,
    pub statement: Span,
    pub called: Option<&'static api::Function>,
    /// The name of what it calls, as written.
    pub name: Span,
}

/// An event, and the place where the thing happens: there, or inside the function that it calls.
#[derive(Clone, Copy, Debug)]
pub struct Trail {
    pub site: Site,
    pub at: Location,
}

/// How a message names a value: by a variable that holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subject {
    pub name: Name,
    pub spelling: Option<Span>,
}

#[derive(Clone, Copy, Debug)]
pub struct Acquired {
    pub site: Site,
    pub allocator: Allocator,
    /// Where this function had switched to another device for it.
    pub switch: Option<Location>,
    /// The function is a constructor that can succeed without it.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Released {
    pub site: Site,
    pub deallocator: Deallocator,
    /// Set if it is a call of the API by its own name, with one argument.
    pub plain_call: Option<FamilyId>,
    /// The same function has made what it frees.
    pub is_of_own_making: bool,
    pub is_after_failure: bool,
    /// A branch of the function could have passed it by.
    pub is_conditional: bool,
    /// The `bool` field that must be set for it to run.
    pub flag: Option<Field>,
}

impl Released {
    pub fn trail(self) -> Trail {
        Trail { site: self.site, at: self.deallocator.at }
    }
}
