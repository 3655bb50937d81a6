//! What the analyses of one function find.

use super::treatment::{Allocator, Deallocator};
use crate::ir::{NodeId, PlaceId};
use crate::vfs::Location;

#[derive(Clone, Copy, Debug)]
pub struct Acquisition {
    pub node: NodeId,
    pub place: PlaceId,
    pub allocator: Allocator,
}

#[derive(Clone, Copy, Debug)]
pub struct Release {
    pub node: NodeId,
    pub place: PlaceId,
    pub deallocator: Deallocator,
    /// The call also gives the variable another value.
    pub replaces: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LostBy {
    /// A `return` of the function's own, its end, or another acquisition into the same variable.
    Exit,
    /// A check that throws or returns.
    Failure,
}

#[derive(Clone)]
pub struct Leak {
    pub acquired: Acquisition,
    /// The variable that holds it.
    pub home: PlaceId,
    pub at: NodeId,
    pub by: LostBy,
    /// Every exit that loses it in that way. `at` is one.
    pub exits: Vec<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReuseKind {
    Release,
    Use,
}

#[derive(Clone, Copy)]
pub struct Reuse {
    pub kind: ReuseKind,
    pub node: NodeId,
    /// The release or the use itself, which may be inside a callee.
    pub at: Location,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    Read,
    Overwritten,
    /// Its scope ends, or it is freed.
    Ended,
    /// The caller gets it unfinished.
    Returned,
}

#[derive(Clone, Copy)]
pub struct InFlight {
    pub node: NodeId,
    /// The copy itself, which may be inside a callee.
    pub copy: Location,
    pub buffer: PlaceId,
    pub pinned_at: Option<Location>,
    pub hazard: Hazard,
    pub at: NodeId,
}
