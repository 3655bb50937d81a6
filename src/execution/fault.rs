//! What running a function shows. A rule decides whether it is a finding, with what the rest of the project does.

use super::argument_fault::{BadArgument, BadLaunch, BadSize, Overwrite};
use super::field::Field;
use super::site::{Acquired, Released, Site, Subject, Trail};
use super::stream_fault::{InSight, Once, Race, Stray};
use crate::api::{self, Argument, ConstantMeaning, Memory, Role};
use crate::source::Span;
use crate::vfs::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LostBy {
    /// The variable gets another value.
    Overwriting,
    Return,
    End,
    /// A check that throws or returns.
    Failure,
}

#[derive(Clone, Debug)]
pub struct Leak {
    pub acquired: Acquired,
    pub subject: Subject,
    pub by: LostBy,
    pub at: Span,
    /// Every exit that loses it: those of checks for a `Failure`, and else the others.
    pub exits: Vec<Span>,
    /// Where its variable was given another value.
    pub replaced_at: Option<Span>,
    pub is_released_on_another_path: bool,
    /// The function frees something else of its kind.
    pub is_its_like_released: bool,
    /// It is left in this field, which the function frees as it finishes.
    pub scratch: Option<Field>,
}

/// A release, and a later use or release of the same value.
#[derive(Clone, Copy, Debug)]
pub struct Reuse {
    pub subject: Subject,
    pub acquired: Option<Acquired>,
    pub released: Released,
    pub again: Trail,
}

/// The memory that a pointer points to.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    Unknown,
    /// With what shows it.
    Known(Memory, Location),
    /// Whatever the project fills the field with.
    OfField {
        field: Field,
        /// It is known by its class alone, and one struct type often serves for a host and a device copy.
        is_by_class: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

impl Side {
    /// Where a function or its direction says that one side of a copy lies.
    pub fn of(role: Argument, direction: Option<ConstantMeaning>) -> Option<Side> {
        use ConstantMeaning::*;
        match (role, direction) {
            (Argument::HostDestination | Argument::HostSource, _)
            | (Argument::Destination, Some(DeviceToHost | HostToHost))
            | (Argument::Source, Some(HostToDevice | HostToHost)) => Some(Side::Host),
            (Argument::DeviceDestination | Argument::DeviceSource, _)
            | (Argument::Destination, Some(HostToDevice | DeviceToDevice))
            | (Argument::Source, Some(DeviceToHost | DeviceToDevice)) => Some(Side::Device),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CopySide {
    pub subject: Subject,
    pub placement: Placement,
    pub is_destination: bool,
    /// Where the function or its direction says that it lies.
    pub named: Option<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    Read,
    Overwritten,
    /// Its scope ends, or it is freed.
    Ended,
    /// The caller gets it unfinished.
    Returned,
}

/// Two calls of which the second must follow the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pair {
    Capture,
    Context,
    Group,
}

impl Pair {
    /// Each with what opens it and what closes it.
    pub const ALL: [(Pair, Role, Role); 3] = [
        (Pair::Capture, Role::BeginsCapture, Role::EndsCapture),
        (Pair::Context, Role::PushesContext, Role::PopsContext),
        (Pair::Group, Role::StartsGroup, Role::EndsGroup),
    ];
}

#[derive(Clone, Debug)]
pub enum Fault {
    Leak(Leak),
    DoubleFree(Reuse),
    UseAfterFree(Reuse),
    /// A reset of the device is the release.
    UseAfterReset(Reuse),
    /// The function frees what a field goes on holding.
    FreedField {
        subject: Subject,
        released: Released,
        field: Field,
        /// The call that lends it, unless the release names a field of this object.
        getter: Option<Span>,
    },
    /// A local object's destructor frees it again.
    FreedBeforeOwner(Reuse),
    Mismatch {
        acquired: Acquired,
        released: Released,
    },
    HostAccess {
        subject: Subject,
        placement: Placement,
        access: Trail,
        spelling: Option<Span>,
        /// It is a CUDA call that stores its result there.
        is_output: bool,
    },
    AccessDuringKernel {
        placement: Placement,
        access: Trail,
        spelling: Option<Span>,
        launch: Span,
    },
    /// A copy whose direction may contradict where its sides lie.
    Copy {
        site: Site,
        sides: Vec<CopySide>,
    },
    /// Two copies in a row put one buffer on opposite sides. `named` is where the first puts it.
    OppositeCopies {
        subject: Subject,
        first: Site,
        named: Side,
        second: Span,
    },
    InFlight {
        copy: Trail,
        buffer: CopySide,
        is_local: bool,
        hazard: Hazard,
        at: Span,
    },
    /// The time up to an event is read. `record` is `None` if another function records that field.
    Elapsed {
        subject: Subject,
        reading: Site,
        record: Option<Location>,
        field: Option<Field>,
    },
    DuringCapture {
        begin: Span,
        /// `None` for a launch on the default stream.
        function: Option<&'static api::Function>,
        call: Trail,
    },
    LeftOpen {
        pair: Pair,
        open: Span,
        exit: Site,
        exits: Vec<Span>,
        close: Span,
    },
    /// A CUDA call in a function that has the signature of a callback.
    InPossibleCallback {
        function: &'static api::Function,
        call: Trail,
    },
    ForkAfterStart {
        start: Trail,
        fork: Trail,
        used: Location,
    },
    /// An event is recorded on a stream that was, or on a field that may have been, made on another device.
    OtherDevice {
        record: Site,
        event: Subject,
        event_made: Span,
        stream: Subject,
        stream_made: Result<Acquired, Field>,
    },
    /// One stream, event or plan serves each round of a loop that selects another device.
    SharedHandle {
        site: Site,
        subject: Subject,
        selection: Span,
    },
    /// Without `stream`, the function is part of a framework's extension.
    Stray {
        stray: Stray,
        stream: Option<InSight>,
    },
    /// A static keeps the framework's current stream.
    CachedStream(Site),
    Race(Box<Race>),
    /// A capture ends while a stream that has joined it still has work of its own.
    Unjoined {
        end: Site,
        stream: Subject,
        work: Span,
    },
    PopWithoutPush {
        pop: Site,
        push: Span,
    },
    /// A call that serves the current device alone is made only once.
    OnceOnly {
        site: Site,
        function: &'static api::Function,
        once: Once,
    },
    Launch {
        site: Site,
        problem: BadLaunch,
    },
    Size {
        site: Site,
        subject: Subject,
        problem: BadSize,
    },
    Argument {
        site: Site,
        subject: Subject,
        position: usize,
        problem: BadArgument,
    },
    /// `made` is where another path gives the variable its value.
    NeverCreated {
        site: Site,
        subject: Subject,
        is_null: bool,
        made: Option<Span>,
    },
    Overwrite(Box<Overwrite>),
}

impl Fault {
    /// Where it would be reported.
    pub fn span(&self) -> Span {
        match self {
            Fault::Leak(Leak { acquired, .. }) => acquired.site.span,
            Fault::DoubleFree(reuse) | Fault::UseAfterFree(reuse) | Fault::UseAfterReset(reuse) => {
                reuse.again.site.span
            }
            Fault::FreedBeforeOwner(Reuse { released, .. })
            | Fault::FreedField { released, .. }
            | Fault::Mismatch { released, .. } => released.site.span,
            Fault::HostAccess { access: trail, .. }
            | Fault::AccessDuringKernel { access: trail, .. }
            | Fault::InFlight { copy: trail, .. }
            | Fault::DuringCapture { call: trail, .. }
            | Fault::InPossibleCallback { call: trail, .. }
            | Fault::ForkAfterStart { fork: trail, .. } => trail.site.span,
            Fault::Copy { site, .. }
            | Fault::OppositeCopies { first: site, .. }
            | Fault::Elapsed { reading: site, .. }
            | Fault::LeftOpen { exit: site, .. }
            | Fault::SharedHandle { site, .. }
            | Fault::CachedStream(site)
            | Fault::Unjoined { end: site, .. }
            | Fault::PopWithoutPush { pop: site, .. }
            | Fault::OnceOnly { site, .. }
            | Fault::Launch { site, .. }
            | Fault::Size { site, .. }
            | Fault::Argument { site, .. }
            | Fault::NeverCreated { site, .. }
            | Fault::OtherDevice { record: site, .. } => site.span,
            Fault::Stray { stray, .. } => stray.trail.site.span,
            Fault::Race(race) => race.second.trail.site.span,
            Fault::Overwrite(overwrite) => overwrite.site.span,
        }
    }

    pub fn is_of_kind(&self, other: &Fault) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}
