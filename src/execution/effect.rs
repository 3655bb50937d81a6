//! What a call does. A row of the API tables and the summary of a function both come down to these.

use super::allocator::{Allocator, Deallocator};
use super::conditions::Condition;
use super::stream_fault::{Stray, Writes};
use super::term::{Term, Val};
use crate::api;
use crate::ir::{Name, Owner};
use crate::vfs::Location;

/// What is done with the memory that a pointer points to, or with a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// The host names a field or a row of it. If that is an array, nothing is read.
    Locate,
    /// The host copies all of it, with any pointers that it holds.
    CopyFrom,
    CopyTo,
    /// A CUDA call stores a new handle there.
    Output,
    /// It is given to a CUDA call, which may write to it.
    Give,
    Launch,
    /// It is the source of a CUDA copy.
    Send,
    Receive,
}

impl Access {
    pub fn is_by_host(self) -> bool {
        !matches!(self, Access::Give | Access::Launch | Access::Send | Access::Receive)
    }

    pub fn writes(self) -> bool {
        matches!(self, Access::Write | Access::CopyTo | Access::Output)
    }
}

/// What the host waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeline {
    /// Code that was not read may wait for anything.
    Unknown,
    Device,
    Stream(Val),
    Event(Val),
}

/// Something that is queued on a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Kernel,
    Record(Val),
    /// One side of an asynchronous copy, which may be on the host.
    Copy {
        buffer: Val,
        is_destination: bool,
        /// Its direction says that this side is on the host.
        is_named_host: bool,
        /// It starts at an offset, which usually leaves the rest of the buffer free.
        is_part: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Use {
        value: Val,
        access: Access,
        at: Location,
    },
    /// A call of the runtime or the driver, which CUDA refuses at some times.
    Call {
        function: &'static api::Function,
        stream: Option<Val>,
        at: Location,
    },
    Wait(Timeline),
    /// Work on one stream may now follow that on another.
    OrderStreams,
    Acquire {
        value: Val,
        allocator: Allocator,
        /// The callee has kept it in a field, and answers for that itself.
        is_in_field: bool,
        /// Paths without it were merged in.
        is_doubtful: bool,
    },
    Release {
        value: Val,
        deallocator: Deallocator,
        is_in_field: bool,
    },
    MayRelease(Val),
    /// Code that was not read has the pointer, and may keep it.
    Escape(Val),
    /// What it points to has changed.
    Forget(Val),
    ForgetGlobals,
    Store {
        address: Val,
        value: Val,
    },
    Enqueue {
        task: Task,
        stream: Val,
        at: Location,
    },
    SetDevice {
        device: Val,
        at: Location,
    },
    /// The device may be reset, which frees what is on it.
    MayReset,
}

impl Effect {
    /// The same effect on other values.
    pub fn with_values(mut self, mut other: impl FnMut(Val) -> Val) -> Self {
        let mut replace = |value: &mut Val| *value = other(*value);
        match &mut self {
            Effect::Use { value, .. }
            | Effect::Call { stream: Some(value), .. }
            | Effect::Wait(Timeline::Stream(value) | Timeline::Event(value))
            | Effect::Acquire { value, .. }
            | Effect::Release { value, .. }
            | Effect::MayRelease(value)
            | Effect::Escape(value)
            | Effect::Forget(value)
            | Effect::Enqueue { task: Task::Kernel, stream: value, .. }
            | Effect::SetDevice { device: value, .. } => replace(value),
            Effect::Store { address: one, value: other }
            | Effect::Enqueue { task: Task::Record(one) | Task::Copy { buffer: one, .. }, stream: other, .. } => {
                [one, other].into_iter().for_each(replace)
            }
            _ => {}
        }
        self
    }
}

/// One way through a function on which no CUDA call fails.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub guard: Vec<Condition>,
    pub effects: Vec<Effect>,
    pub result: Option<Val>,
}

/// What a function does to its caller. Without a case, it never returns.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The values of the cases, each after those that it is made of, with the class of a field.
    pub terms: Vec<(Term, Owner)>,
    pub cases: Vec<Case>,
    /// It may return otherwise, after a CUDA call has failed.
    pub may_fail: bool,
    /// What it may then have freed or kept.
    pub lost_on_failure: Vec<Val>,
    pub throws_on_failure: bool,
    /// One bit for each parameter that is a reference.
    pub references: u64,
    /// A fork, and where its child uses CUDA.
    pub fork: Option<(Location, Location)>,
    /// If it never returns: its first use of CUDA, for a forked child that runs it.
    pub last_words: Option<Effect>,
    /// The work that some path leaves on the default stream.
    pub strays: Vec<Stray>,
    /// The buffers that it leaves in use on a stream, if it orders nothing: each with the stream.
    pub accesses: Vec<(Val, Val, Writes, Location)>,
    /// It may make one stream, or the host, wait for another in a way that its cases do not show.
    pub orders_unseen: bool,
    /// A call that acts on the device which its caller has made current.
    pub needs_device: Option<Location>,
    pub selects_device: bool,
}

impl Summary {
    pub fn term(&self, value: Val) -> Term {
        self.terms[value.0 as usize].0
    }

    /// Whether it leaves the choice of a device or a stream to its caller.
    pub fn works_where_called(&self) -> bool {
        self.needs_device.is_some() || !self.strays.is_empty()
    }

    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.cases.iter().flat_map(|case| &case.effects)
    }

    /// Whether it does more with `input`, or with anything that is reached from it, than to use it.
    pub fn disturbs(&self, input: Term) -> bool {
        let mut is_reached = Vec::with_capacity(self.terms.len());
        for &(term, _) in &self.terms {
            is_reached.push(term == input || term.children().iter().any(|child| is_reached[child.0 as usize]));
        }
        let is_reached = |value: &Val| is_reached[value.0 as usize];
        let disturbs = |effect: &Effect| match effect {
            Effect::Release { value, .. } | Effect::MayRelease(value) | Effect::Escape(value) => is_reached(value),
            Effect::Store { address, value } => is_reached(address) || is_reached(value),
            _ => false,
        };
        self.effects().any(disturbs)
            || self.cases.iter().filter_map(|case| case.result.as_ref()).chain(&self.lost_on_failure).any(is_reached)
    }

    /// Whether it may leave another device current.
    pub fn sets_device(&self) -> bool {
        self.effects().any(|effect| matches!(effect, Effect::SetDevice { .. }))
    }

    /// Whether it copies a field from the object in its first argument, and leaves that object as it is.
    pub fn shares_field(&self, name: Name) -> bool {
        let is_field_of = |cell: Val, object: Term| matches!(self.term(cell), Term::Field(it, field) if field == name && self.term(it) == object);
        let copies = |effect: &Effect| {
            matches!(*effect, Effect::Store { address, value } if is_field_of(address, Term::This)
                && matches!(self.term(value), Term::Initial(cell) if is_field_of(cell, Term::Argument(0))))
        };
        let is_in_source = |value: Val| {
            std::iter::successors(Some(value), |&it| self.term(it).parent())
                .any(|it| self.term(it) == Term::Argument(0))
        };
        let changes_source = |effect: &Effect| matches!(*effect, Effect::Store { address: value, .. } | Effect::Escape(value) | Effect::Forget(value) if is_in_source(value));
        self.effects().any(copies) && !self.effects().any(changes_source)
    }

    /// Where it frees a field of its object, if it does so in every case.
    pub fn release_of_own_field(&self, name: Name) -> Option<Deallocator> {
        let is_field = |value: Val| {
            matches!(self.term(value), Term::Initial(cell)
                if matches!(self.term(cell), Term::Field(object, field) if field == name && self.term(object) == Term::This))
        };
        let release = |case: &Case| {
            case.effects.iter().find_map(|effect| match *effect {
                Effect::Release { value, deallocator, .. } if is_field(value) => Some(deallocator),
                _ => None,
            })
        };
        self.cases.iter().map(release).reduce(Option::and).flatten()
    }
}
