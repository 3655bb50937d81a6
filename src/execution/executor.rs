//! What the run of one function keeps across its paths.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::mem::Discriminant;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::argument_fault::BadLaunch;
use super::effect::{Effect, Summary};
use super::fault::{Fault, LostBy, Pair};
use super::field::Field;
use super::field_use::FieldUse;
use super::layout::Layout;
use super::relevance::may_have_stream;
use super::site::{Acquired, Released, Site, Subject, Trail};
use super::state::State;
use super::stream_fault::{DeviceUse, InSight, Stray, Writes};
use super::term::{Origin, Term, Terms, Tick, Val};
use crate::analysis;
use crate::api::Role;
use crate::index::Index;
use crate::ir::{self, Call, Event, Function, FunctionId, Graph, Name, NodeId, PlaceId, PlaceKind, Sort};
use crate::limits;
use crate::source::Span;
use crate::vfs::{FileId, Location};

/// What a call of the project's is taken to do.
pub enum Callee {
    /// One summary for each function, or choice of `#if` arms, that it may mean.
    Read(SmallVec<[Arc<Summary>; 2]>),
    Unread {
        /// It is the project's own, so it can reach globals.
        is_declared: bool,
        /// It has a body that leaves its callers nothing to look after. That is read only where it can matter.
        is_on_request: bool,
    },
}

/// What the run of one function asks about the rest of the project.
pub trait Project {
    fn index(&self) -> &Index;
    fn callee(&self, call: &Call, is_requested: bool) -> Callee;
    fn lambda(&self, lambda: FunctionId) -> Option<SmallVec<[Arc<Summary>; 2]>>;
    /// Whether a call without an object is one of a method of this object, or of a constructor.
    fn receiver(&self, call: &Call) -> Receiver;
    fn statuses(&self, call: &Call) -> analysis::Summary;
    /// What a named constant stands for in a file.
    fn number(&self, file: FileId, key: u64) -> Option<i64>;
    /// The stream parameter that the call leaves to its default, and its position.
    fn omitted_stream(&self, callee: &ir::Callee) -> Option<(Location, usize)>;
    /// Whether the function is in a file that extends a framework.
    fn is_extension(&self) -> bool;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    None,
    This,
    New,
}

#[derive(Clone, Copy)]
pub struct Acquisition {
    pub acquired: Acquired,
    pub node: NodeId,
    /// Which of that node's it is. With the node, this is the same in each round of a loop.
    pub ordinal: u32,
    pub tick: Tick,
    pub outcome: Option<Val>,
    /// The first variable, field or element that it was stored in.
    pub home: Option<Val>,
    /// The last element of an array or container that it was stored in.
    pub slot: Option<Val>,
    pub device: Val,
    pub is_in_field: bool,
    /// It was made in one of several cases of a callee, and nothing told which.
    pub is_guessed: bool,
}

#[derive(Clone, Copy)]
pub struct Release {
    pub released: Released,
    pub node: NodeId,
    pub tick: Tick,
    pub outcome: Option<Val>,
    pub subject: Subject,
    pub is_guessed: bool,
    pub is_reset: bool,
}

/// A buffer, and the bytes of it that a call names.
#[derive(Clone, Copy)]
pub struct SizedBuffer {
    pub node: NodeId,
    pub buffer: Val,
    /// Set if the argument is that very pointer.
    pub pointer: Option<PlaceId>,
    pub size: Val,
    pub is_allocation: bool,
}

/// A live resource at an exit.
pub struct Loss {
    pub acquisition: u32,
    pub by: LostBy,
    pub at: NodeId,
    pub exit: NodeId,
    pub replaced_at: Option<NodeId>,
    pub is_doubtful: bool,
    pub scratch: Option<Field>,
}

/// The call whose effects are being carried out.
#[derive(Clone, Copy, Default)]
pub struct Current {
    pub outcome: Option<Val>,
    /// This is one of several cases, and nothing told which.
    pub is_guessed: bool,
    pub acquisitions: u32,
    /// How the source spells the place that the host is reading or writing.
    pub accessed: Option<Span>,
}

/// What holds of the function as a whole, whichever path showed it.
#[derive(Default)]
pub struct Seen {
    pub faults: Vec<Fault>,
    pub losses: Vec<Loss>,
    /// By node and ordinal: the acquisitions that some path frees, frees with the right call, and hands on.
    pub released: FxHashSet<(NodeId, u32)>,
    pub released_rightly: FxHashSet<(NodeId, u32)>,
    pub handed_on: FxHashSet<(NodeId, u32)>,
    /// Mismatches that hold unless another path has the right call.
    pub doubtful_mismatches: Vec<((NodeId, u32), Fault)>,
    /// The shapes of the cells whose values were freed or handed on, and whether by a variable index.
    pub emptied: FxHashSet<(u64, bool)>,
    /// The locals of which a callee freed a field.
    pub torn_down: FxHashSet<PlaceId>,
    pub fields: Vec<(Field, FieldUse)>,
    pub noted_fields: FxHashSet<(Field, Discriminant<FieldUse>, u64)>,
    pub written_fields: FxHashSet<Name>,
    /// For each field that is freed: whether every successful exit has filled it again.
    pub renewed: FxHashMap<Field, bool>,
    /// Each pair that a `return` leaves open: its opening and that `return`.
    pub left_open: Vec<(Pair, NodeId, NodeId)>,
    /// Each opening, with a call that closes it where nothing has failed.
    pub closed: Vec<(NodeId, NodeId)>,
    pub switches_device: bool,
    pub waits: bool,
    pub has_managed_memory: bool,
    /// Counts acquisitions, releases and queued copies, so that a loop without any is run only once.
    pub changes: u32,
    /// The values of the locals that were declared without one.
    pub bare: FxHashSet<Val>,
    /// In a constructor, the calls whose resources some successful path lacks.
    pub conditional: FxHashSet<Span>,
    /// Each field that a release names, whether or not it holds anything.
    pub freed: Vec<(Field, Span)>,
    pub has_overwritten: bool,
    /// The values of fields that it frees after that.
    pub freed_values: FxHashSet<Val>,
    /// It has called code of the project's whose body is unknown.
    pub has_blind_call: bool,
    pub sized: Vec<SizedBuffer>,
    /// Each count that a grid is the quotient of, with the launch.
    pub rounded_down: Vec<(Val, Site, BadLaunch)>,
    /// It has a stream other than the default one, so that it is worth following which buffers are in use.
    pub has_streams: bool,
    pub stream_in_sight: Option<InSight>,
    /// What calls such as `get_default_stream()` have returned.
    pub defaults: FxHashSet<Val>,
    pub strays: Vec<Stray>,
    pub orders_unseen: bool,
    /// The handles of libraries that may have been given a stream.
    pub bound_handles: FxHashSet<Val>,
    pub device: DeviceUse,
    pub last_selection: Option<(NodeId, Tick)>,
    pub first_push: Option<(NodeId, Tick)>,
    /// Faults that hold if the function also sets the static flag at this address.
    pub under_flags: Vec<(Val, Fault)>,
    pub stored_statics: FxHashSet<Val>,
}

/// How the function's paths end.
#[derive(Default)]
pub struct Ends {
    pub successes: Vec<State>,
    pub may_fail: bool,
    pub lost_on_failure: Vec<Val>,
    pub throws_on_failure: bool,
    pub fork: Option<(Location, Location)>,
    pub last_words: Option<Effect>,
    pub accesses: Vec<(Val, Val, Writes, Location)>,
}

#[derive(Clone, Copy, Default)]
pub struct Round {
    pub count: u8,
    pub changes_before: u32,
    pub is_leaving: bool,
}

#[derive(Default)]
pub struct Waiting {
    pub states: Vec<State>,
    /// When the first of them came.
    pub since: Tick,
    /// They came by different ways, or one has split. Otherwise they are as far apart as they were.
    pub have_met: bool,
}

pub struct Executor<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub project: &'a dyn Project,
    pub layout: Layout,
    pub terms: Terms,
    /// The states that wait at each node, and after the end of a loop those that wait for its next round.
    pub waiting: BTreeMap<(NodeId, u32), Waiting>,
    pub rounds: FxHashMap<NodeId, Round>,
    pub node: NodeId,
    /// Where the states that are being merged go on.
    pub meeting: NodeId,
    pub tick: Tick,
    /// How many states run this node.
    pub abreast: usize,
    /// How many fresh values this state has made at this node.
    pub made: u32,
    pub current: Current,
    pub acquisitions: Vec<Acquisition>,
    pub releases: Vec<Release>,
    /// What a call that fails may have freed or kept, by its outcome.
    pub lost_on_failure: FxHashMap<Val, Vec<Val>>,
    /// The outcomes of releases.
    pub cleanups: FxHashSet<Val>,
    /// The faults that this state shows at this node, which count only if the other states there agree.
    pub suspects: Vec<(Option<Val>, Fault)>,
    pub seen: Seen,
    pub ends: Ends,
    pub is_visited: Vec<bool>,
    /// Every CUDA call below it matters, since it forks or may be a callback.
    pub needs_all_calls: bool,
    /// It names a stream or a tensor, or is a lambda whose function may.
    pub may_have_stream: bool,
    pub pops_context: bool,
    pub steps_left: usize,
}

impl<'a> Executor<'a> {
    pub fn new(function: &'a Function, project: &'a dyn Project) -> Self {
        let graph = function.whole();
        Self {
            function,
            graph,
            project,
            layout: Layout::of(graph),
            terms: Terms::with_capacity(2 * graph.places.len() + graph.nodes.len() / 2 + 16),
            waiting: BTreeMap::new(),
            rounds: FxHashMap::default(),
            node: 0,
            meeting: 0,
            tick: 1,
            abreast: 0,
            made: 0,
            current: Current::default(),
            acquisitions: Vec::new(),
            releases: Vec::new(),
            lost_on_failure: FxHashMap::default(),
            cleanups: FxHashSet::default(),
            suspects: Vec::new(),
            seen: Seen { has_streams: graph.has_place(Sort::Stream), ..Seen::default() },
            ends: Ends::default(),
            is_visited: vec![false; graph.nodes.len()],
            needs_all_calls: function.may_be_callback() || graph.has(|event| matches!(event, Event::Fork(_))),
            may_have_stream: may_have_stream(function),
            pops_context: graph.calls().any(|(_, call)| call.is(Role::PopsContext)),
            steps_left: (graph.nodes.len() + limits::NODES_PER_UNIT) * limits::EXECUTION_STEPS_PER_NODE,
        }
    }

    pub fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    pub fn fresh(&mut self) -> Val {
        self.made += 1;
        self.terms.of(Term::Fresh(self.tick, self.made))
    }

    pub fn fresh_of(&mut self, origin: Origin) -> Val {
        // Another state may have made its value of this number for something else.
        self.made += 1;
        let kind = match origin {
            Origin::Unknown => 1,
            Origin::Unset => 2,
            Origin::Heap(..) => 3,
            Origin::DeviceAddress(_) => 4,
            Origin::Verdict(_) => 5,
            Origin::Outcome(expected) => 6 + u32::from(expected as u8 & 7),
            Origin::Count => 14,
            Origin::Real => 15,
        };
        let value = self.terms.of(Term::Fresh(self.tick, self.made << 4 | kind | 1 << 31));
        self.terms[value].origin = origin;
        self.terms[value].has_outcome |= matches!(origin, Origin::Outcome(_) | Origin::Verdict(_));
        value
    }

    pub fn location(&self, node: NodeId) -> Location {
        Location { file: self.function.id.file, span: self.graph[node].span }
    }

    pub fn here(&self) -> Location {
        self.location(self.node)
    }

    pub fn site(&self, node: NodeId) -> Site {
        let (found, call) = (&self.graph[node], self.graph[node].event.call());
        let name = call.map_or(found.span, |call| call.name);
        Site { span: found.span, statement: found.statement, called: call.and_then(Call::api), name }
    }

    pub fn trail(&self, at: Location) -> Trail {
        Trail { site: self.site(self.node), at }
    }

    pub fn acquisition_of(&self, state: &State, value: Val) -> Option<Acquisition> {
        Some(self.acquisitions[state.resources.get(value)?.acquisition? as usize])
    }

    pub fn subject_of_place(&self, place: PlaceId) -> Subject {
        let found = &self.graph[place];
        Subject { name: found.name, spelling: (found.kind != PlaceKind::Temporary).then_some(found.span) }
    }

    pub fn subject_at(&self, address: Val) -> Subject {
        let about = self.terms[address];
        let field = about.addresses.map(|field| Subject { name: field.name, spelling: None });
        about.address_of.map(|place| self.subject_of_place(place)).or(field).unwrap_or_default()
    }

    /// By the variable that it was last read from.
    pub fn subject(&self, value: Val) -> Subject {
        let about = self.terms[self.terms[value].base];
        let field = about.held_by.map(|field| Subject { name: field.name, spelling: None });
        let place = about.read_from.or(self.terms.local(value));
        place.map(|place| self.subject_of_place(place)).or(field).unwrap_or_else(|| self.subject_at(value))
    }

    /// `since` is when the first half of the fault happened, unless that was itself a guess. The fault counts if this
    /// half follows surely from that one, or else if every path to here has it, or has `value` null.
    pub fn suspect(&mut self, state: &State, since: Option<Tick>, value: Option<Val>, fault: Fault) {
        match since.is_some_and(|since| state.follows_surely(since)) {
            _ if state.failure.is_some_and(|failure| failure.may_have_stopped) => {}
            true => self.seen.faults.push(fault),
            false => self.suspects.push((value, fault)),
        }
    }

    pub fn note_field(&mut self, field: Option<Field>, usage: FieldUse) {
        let Some(field) = field else { return };
        let detail = match &usage {
            FieldUse::Filled(it) => FxBuildHasher.hash_one((self.node, it.allocator.name, it.allocator.varies)),
            FieldUse::Released { released, .. } => FxBuildHasher.hash_one((self.node, released.deallocator.name)),
            FieldUse::CopiedTo(other) => other.name.key(),
            &FieldUse::Set(is_raised) => is_raised.into(),
            _ => 0,
        };
        if self.seen.noted_fields.insert((field, std::mem::discriminant(&usage), detail)) {
            self.seen.fields.push((field, usage));
        }
    }
}
