//! All that is known on one path.

use std::rc::Rc;

use smallvec::SmallVec;

use super::conditions::Conditions;
use super::effect::{Access, Task, Timeline};
use super::fault::{Pair, Side};
use super::sorted_map::SortedMap;
use super::stream_fault::{Stray, Writes};
use super::term::{Tick, Val};
use crate::api;
use crate::ir::{BuildFlags, NodeId};
use crate::limits;
use crate::vfs::Location;

#[derive(Clone)]
pub struct State {
    /// What was written to each address. Any other holds what it did at the start, unless that is `forgotten`.
    pub cells: SortedMap<Val, Val>,
    /// The pointers through which code that was not read could write.
    pub forgotten: SortedMap<Val, Forgotten>,
    pub globals_forgotten: Option<Tick>,
    pub undeclared_forgotten: Option<Tick>,
    pub conditions: Conditions,
    pub resources: SortedMap<Val, Resource>,
    pub unfinished: Vec<Work>,
    pub queued: Vec<Queued>,
    /// The host has waited for the GPU, and has queued nothing on a stream of its choice since.
    pub is_idle: bool,
    /// Work on the default stream that is harmless if the host waits for it next.
    pub unfenced: Option<Rc<Stray>>,
    pub may_have_pushed: bool,
    /// The reset of the current device, as a position among the releases.
    pub reset: Option<u32>,
    pub last_wait: Tick,
    pub device: Val,
    /// The call that made it the current one.
    pub switch: Option<Location>,
    pub open: Vec<Open>,
    /// The branches that it has taken with nothing to tell which way they go, and whose other arm has not rejoined.
    pub guesses: SmallVec<[Guess; 4]>,
    pub failure: Option<Failure>,
    /// The result of the latest CUDA call, which a check of the last error judges too.
    pub last_outcome: Option<Val>,
    /// The latest copy between host and device: its destination, the side that puts that on, and the call.
    pub last_copy: Option<(Val, Side, NodeId, Tick)>,
    /// The device was found to let the host touch managed memory while kernels run.
    pub has_concurrent_access: bool,
    pub fork: Option<Fork>,
    pub result: Option<Val>,
    pub past: Past,
    /// The size at which it is next cleared of dead values.
    pub tidy_at: usize,
}

impl State {
    pub fn new(device: Val) -> Self {
        Self {
            cells: SortedMap::default(),
            forgotten: SortedMap::default(),
            globals_forgotten: None,
            undeclared_forgotten: None,
            conditions: Conditions::default(),
            resources: SortedMap::default(),
            unfinished: Vec::new(),
            queued: Vec::new(),
            is_idle: false,
            unfenced: None,
            may_have_pushed: false,
            reset: None,
            last_wait: 0,
            device,
            switch: None,
            open: Vec::new(),
            guesses: SmallVec::new(),
            failure: None,
            last_outcome: None,
            last_copy: None,
            has_concurrent_access: false,
            fork: None,
            result: None,
            past: Past::default(),
            tidy_at: 0,
        }
    }

    pub fn size(&self) -> usize {
        self.cells.len() + self.forgotten.len() + self.conditions.len() + self.resources.len() + self.unfinished.len()
    }

    /// Whether whatever happened at `tick` led here with no guess on the way.
    pub fn follows_surely(&self, tick: Tick) -> bool {
        self.guesses.last().is_none_or(|guess| guess.tick < tick)
    }

    pub fn add_guess(&mut self, guess: Guess) {
        if self.guesses.len() >= limits::OPEN_GUESSES {
            self.guesses.remove(0);
        }
        self.guesses.push(guess);
    }

    pub fn is_kept(&self, pointer: Val) -> bool {
        self.forgotten.get(pointer).is_some_and(|it| it.is_kept)
    }

    pub fn has_live_resource(&self) -> bool {
        self.resources.iter().any(|(_, resource)| resource.is_live())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Forgotten {
    pub tick: Tick,
    /// That code may also have kept the pointer.
    pub is_kept: bool,
}

/// A value that the path has acquired or released.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Resource {
    /// Positions in the executor's lists.
    pub acquisition: Option<u32>,
    pub release: Option<u32>,
    pub is_escaped: bool,
    pub may_be_released: bool,
    /// The call that made it was seen to succeed.
    pub is_confirmed: bool,
    /// Another path to here does not have it.
    pub is_conditional: bool,
    /// Whatever chose to make it may also choose to free it, in a way that does not show.
    pub is_doubtful: bool,
    /// Paths that differ only in this are not worth keeping apart: it is a field's, or the host's heap.
    pub is_minor: bool,
    /// Where its variable was given another resource.
    pub overwritten_at: Option<NodeId>,
    /// Where a variable that held it was last given any other value.
    pub replaced_at: Option<NodeId>,
}

impl Resource {
    /// This function made it, and must free it or hand it on.
    pub fn is_live(self) -> bool {
        self.acquisition.is_some() && self.release.is_none() && !self.is_escaped
    }
}

#[derive(Clone, Copy)]
pub struct Work {
    pub task: Task,
    /// `None` once another stream may wait for it.
    pub stream: Option<Val>,
    pub node: NodeId,
    pub at: Location,
    pub tick: Tick,
    pub needs: BuildFlags,
    /// A path without it was merged in.
    pub is_conditional: bool,
}

/// An access to a buffer by work that the host has not waited for.
#[derive(Clone)]
pub struct Queued {
    pub buffer: Val,
    pub writes: Writes,
    pub node: NodeId,
    pub at: Location,
    /// Its own stream, and then those that were made to wait for it.
    pub streams: SmallVec<[Val; 4]>,
    /// The events that were recorded after it.
    pub events: SmallVec<[Val; 4]>,
}

impl Queued {
    pub fn stream(&self) -> Val {
        self.streams[0]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Open {
    pub pair: Pair,
    pub node: NodeId,
    pub outcome: Option<Val>,
    /// For a capture whose mode has not changed since it began.
    pub capture: Option<Capture>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Capture {
    pub stream: Option<Val>,
    /// The mode is known to be global or thread-local.
    pub is_strict: bool,
    /// The stream is known to synchronize with the default one.
    pub is_blocking: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Guess {
    pub tick: Tick,
    pub edge: u8,
    /// What it tested is not known to the caller.
    pub is_vague: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Failure {
    /// What failed was a release, which is no reason to release more.
    pub is_of_cleanup: bool,
    /// Something that it has called since may have ended the program.
    pub may_have_stopped: bool,
}

#[derive(Clone, Copy)]
pub struct Fork {
    pub process: Val,
    pub node: NodeId,
    /// What started CUDA before it.
    pub start: Option<Called>,
}

/// What the path has done that its caller must know of.
#[derive(Clone, Default)]
pub struct Past {
    /// On every path that was merged into this one.
    pub uses: Vec<Used>,
    pub calls: Vec<Called>,
    /// On some of them.
    pub waits: SmallVec<[Timeline; 2]>,
    pub orders_streams: bool,
    pub may_reset: bool,
}

#[derive(Clone, Copy)]
pub struct Used {
    pub value: Val,
    pub access: Access,
    pub at: Location,
    pub follows_wait: bool,
}

#[derive(Clone, Copy)]
pub struct Called {
    pub function: &'static api::Function,
    pub stream: Option<Val>,
    pub node: NodeId,
    pub at: Location,
}

impl Called {
    /// Whether CUDA refuses the two at the same times.
    pub fn is_like(&self, other: &Called) -> bool {
        use api::Role::*;
        let roles = [BreaksCapture, BreaksStrictCapture, UsesDefaultStream, ReadsLastError, LeavesCudaUnstarted];
        self.stream == other.stream && roles.into_iter().all(|role| self.function.is(role) == other.function.is(role))
    }

    pub fn starts_cuda(&self) -> bool {
        !self.function.is(api::Role::ReadsLastError) && !self.function.is(api::Role::LeavesCudaUnstarted)
    }
}
