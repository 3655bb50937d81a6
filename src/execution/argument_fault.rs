//! What running a function shows of the numbers and pointers that its calls and launches are given.

use super::field::Field;
use super::site::{Acquired, Site, Subject};
use super::term::Val;
use crate::ir::Name;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Threads,
    BlockDepth,
    GridHeight,
    GridDepth,
    SharedBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadLaunch {
    /// `is_constant` is false where a guard only allows the size.
    PastLimit {
        extent: Extent,
        size: i64,
        limit: i64,
        is_constant: bool,
    },
    Empty,
    Swapped,
    GridOfThreads,
    /// The kernel is given the count at this position.
    RoundedDown {
        kernel: Name,
        position: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum BadSize {
    Count,
    OfPointer,
    /// It is less than one element, or the `sizeof` of a smaller type.
    BelowElement {
        given: i64,
        element: u8,
    },
    PastAllocation(Span),
    UnmeasuredScratch,
}

#[derive(Clone, Copy, Debug)]
pub enum BadArgument {
    MissingAddress,
    ExtraAddress,
    NullDestination,
    RealFill,
    SwappedFill,
    InterprocessWithTiming,
    /// With where the event was made.
    Untimed(Span),
    /// Its name, and that of the argument at this position, each fit only the other's place.
    SwappedWith(usize),
}

/// A field or global gets a new value, though it may hold a resource.
#[derive(Clone, Debug)]
pub struct Overwrite {
    pub site: Site,
    pub subject: Subject,
    pub field: Field,
    /// `None` in an assignment operator, which takes the value from another object.
    pub acquired: Option<Acquired>,
    /// It is a global, or a field of the object that the method runs on.
    pub is_own: bool,
    /// The fields that were compared with a constant on the way, and whether each was zero.
    pub flags: Vec<(Field, bool)>,
    /// The fields that were compared with something else, as a capacity is.
    pub measures: Vec<Field>,
    /// What it held.
    pub(super) old: Val,
    /// The function frees the new value again.
    pub is_scratch: bool,
}
