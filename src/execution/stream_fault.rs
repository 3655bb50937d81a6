//! What running a function shows of the streams and devices that it works on.

use super::field::Field;
use super::site::{Site, Subject, Trail};
use crate::api;
use crate::ir::Name;
use crate::source::Span;
use crate::vfs::{FileId, Location};

/// How work comes to be queued.
#[derive(Clone, Copy, Debug)]
pub enum Queuing {
    Launch,
    Call(&'static api::Function),
    /// A library's call, with a handle that was given no stream.
    Unbound(&'static api::Function),
    /// A call of Thrust or CUTLASS.
    Library,
    /// A call that leaves out this stream parameter.
    LeftOut {
        parameter: Location,
        position: usize,
    },
    Helper,
}

/// Work on the default stream.
#[derive(Clone, Copy, Debug)]
pub struct Stray {
    pub trail: Trail,
    pub how: Queuing,
    /// No branch could have passed it by.
    pub is_sure: bool,
}

/// A stream that a function has, and that it did not make itself.
#[derive(Clone, Copy, Debug)]
pub struct InSight {
    pub subject: Subject,
    /// Its declaration as a parameter, or its first use.
    pub at: Span,
    pub field: Option<Field>,
    /// Where its name ends its scope. Zero for one that lasts the whole function.
    pub scope_end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    No,
    Yes,
    /// The kernel's own code tells, which is read only if it comes to a race.
    AsKernel {
        file: FileId,
        kernel: Name,
        position: u8,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum StreamOrigin {
    Default,
    Made(Location),
    Field(Field),
}

#[derive(Clone, Copy, Debug)]
pub struct RacingAccess {
    pub trail: Trail,
    pub writes: Writes,
    pub stream: Subject,
    pub origin: StreamOrigin,
}

/// Two streams use one buffer, and nothing orders them.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    pub buffer: Subject,
    pub first: RacingAccess,
    pub second: RacingAccess,
}

/// What keeps a call from running again.
#[derive(Clone, Copy, Debug)]
pub enum Once {
    /// With its declaration, or its first mention.
    Flag { at: Span, is_local: bool },
    /// It initializes a static.
    Initializer,
    /// It is in a lambda, which may be given to `call_once`.
    Lambda,
}

/// What a function does about the current device.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceUse {
    /// The first call that needs the right device to be current, unless a selection comes before it.
    pub need: Option<Trail>,
    pub selection: Option<Site>,
    pub works_on_selected: bool,
    pub asks_which: bool,
}
