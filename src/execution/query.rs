//! `facts(function)`: runs a function once, after those that it calls, and keeps what that shows.
//!
//! A call within a cycle counts as one of code that was not read, so no result depends on who asked first.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::effect::Summary;
use super::executor::{Callee, Executor, Project, Receiver};
use super::fault::Fault;
use super::field::Field;
use super::field_use::FieldUse;
use super::relevance::{concerns_caller, is_eventful, may_have_stream};
use super::stream_fault::DeviceUse;
use crate::analysis::{self, Callees, Summaries, cycles};
use crate::cache::{Derived, Memo, Outdated, watch};
use crate::index::Index;
use crate::ir::{self, BuildFlags, Call, Event, Function, FunctionId, FunctionKind, Lookup, Place, PlaceKind, Value};
use crate::limits;
use crate::source::Span;
use crate::vfs::{FileId, Location};

#[derive(Default)]
pub struct Facts {
    /// One for each choice of `#if` arms. `None` for a function that is past a limit.
    pub summaries: Option<SmallVec<[Arc<Summary>; 2]>>,
    /// Sorted by place.
    pub faults: Vec<Fault>,
    pub fields: Vec<(Field, FieldUse)>,
    pub writes_fields: bool,
    /// It makes a call itself that waits for the GPU and is no release.
    pub waits: bool,
    /// It switches the device itself, or calls something that does not switch back.
    pub switches_device: bool,
    pub device: DeviceUse,
    /// Each field that it, or a callee, frees, with the call that does.
    pub freed: Vec<(Field, Span)>,
    /// It was not run, since it can show no fault. It is run if a caller or a field asks for it.
    is_passed_over: bool,
}

impl Facts {
    /// For `cudacheck dump`.
    pub fn lines(&self) -> Vec<String> {
        let unknown = || vec!["case: unknown, it is past a limit".into()];
        self.summaries.as_ref().map_or_else(unknown, |all| all.iter().flat_map(|summary| summary.lines()).collect())
    }
}

/// Shared by all files and threads.
#[derive(Default)]
pub struct AllFacts {
    first: Derived<FunctionId, Arc<Facts>>,
    on_request: Derived<FunctionId, Arc<Facts>>,
}

impl AllFacts {
    pub fn forget(&mut self, outdated: Outdated) {
        self.first.forget(outdated);
        self.on_request.forget(outdated);
    }
}

/// The bodies that a call surely means.
struct Bodies {
    ids: SmallVec<[FunctionId; 2]>,
    leads_to_cuda: bool,
    are_short: bool,
    is_by_name_alone: bool,
    is_declared: bool,
}

/// One thread's way to the facts, for the time that it works on one file.
pub struct Query<'a> {
    pub summaries: &'a Summaries<'a>,
    all: &'a AllFacts,
    bodies: Memo<ir::Callee, Rc<Bodies>>,
    receivers: Memo<ir::Callee, Receiver>,
    omitted_streams: Memo<ir::Callee, Option<(Location, usize)>>,
}

/// A function whose run waits for those of its callees.
struct Open {
    lowered: Option<Arc<[Function]>>,
    leads_to_cuda: bool,
    depends_on_unsaved: bool,
}

impl<'a> Query<'a> {
    pub fn new(summaries: &'a Summaries<'a>, all: &'a AllFacts) -> Self {
        Self { summaries, all, bodies: Memo::default(), receivers: Memo::default(), omitted_streams: Memo::default() }
    }

    pub fn index(&self) -> &'a Index {
        &self.summaries.program.index
    }

    pub fn facts(&self, id: FunctionId) -> Arc<Facts> {
        let first = self.first_facts(id);
        let run = || Arc::new(self.run(id, &self.open(id).0, None));
        if first.is_passed_over { self.all.on_request.get_or(id, run) } else { first }
    }

    /// Empty for a function that can show no fault.
    pub fn first_facts(&self, id: FunctionId) -> Arc<Facts> {
        let known = &self.all.first;
        known.get(&id).unwrap_or_else(|| {
            cycles::search(id, |id| known.has(&id), |id| self.open(id), |members| self.close(members));
            known.get(&id).unwrap_or_default()
        })
    }

    /// Whether it is worth asking for the function's facts.
    pub fn leads_to_fault(&self, function: &Function) -> bool {
        let leads_on = |callee: ir::Callee| self.bodies_of(&callee).leads_to_cuda || self.is_allocator(callee);
        let matters =
            |event: &Event| is_eventful(function, event) || event.call().and_then(Call::callee).is_some_and(leads_on);
        !function.is_device
            && !function.is_macro()
            && (function.whole().has(matters) || self.has_working_lambda(function, &FxHashSet::default()))
    }

    /// Whether a lambda, as in a dispatch macro, leaves its choice of stream or device to `function`.
    fn has_working_lambda(&self, function: &Function, cycle: &FxHashSet<FunctionId>) -> bool {
        let is_working = |event: &Event| {
            matches!(*event, Event::Closure(lambda) if !cycle.contains(&lambda)
                && self.first_facts(lambda).summaries.iter().flatten().any(|it| it.works_where_called()))
        };
        may_have_stream(function) && self.leads_to_cuda(function.id) && function.whole().has(is_working)
    }

    fn omitted_stream(&self, callee: &ir::Callee) -> Option<(Location, usize)> {
        let bodies = self.bodies_of(callee);
        let may_work =
            bodies.is_declared && !bodies.is_by_name_alone && (bodies.leads_to_cuda || bodies.ids.is_empty());
        let uses_it = |body: FunctionId, position: usize| {
            let is_it = |place: &Place| place.kind == PlaceKind::Parameter(position as u32);
            let lowered = self.summaries.lowered(body);
            lowered.iter().flat_map(|all| all.iter()).filter(|it| it.id == body).map(Function::whole).any(|graph| {
                let mut is_used = false;
                graph
                    .nodes
                    .iter()
                    .for_each(|node| graph.each_place(&node.event, &mut |it| is_used |= is_it(&graph[it])));
                is_used
            })
        };
        let find = || {
            let omitted = self.summaries.scope(callee.file).omitted_stream(callee);
            omitted.filter(|&(_, position)| bodies.ids.iter().all(|&body| uses_it(body, position)))
        };
        may_work.then(|| self.omitted_streams.get_or(*callee, find)).flatten()
    }

    fn is_allocator(&self, callee: ir::Callee) -> bool {
        self.index().declared_allocator(&callee).is_some()
    }

    /// Whether it can show a fault, or is as cheap to run as a getter.
    fn must_run(&self, function: &Function, cycle: &FxHashSet<FunctionId>) -> bool {
        let graph = function.whole();
        let has_stream = may_have_stream(function);
        let is_left_work = |call: &Call| {
            let Some(callee) = call.callee() else { return false };
            let bodies = self.bodies_of(&callee);
            let read = bodies.ids.iter().filter(|id| bodies.leads_to_cuda && !cycle.contains(id));
            let concerns_it =
                |facts: Arc<Facts>| facts.summaries.iter().flatten().any(|it| concerns_caller(it, function, call));
            self.is_allocator(callee)
                || (has_stream && self.omitted_stream(&callee).is_some())
                || read.map(|&id| self.first_facts(id)).any(concerns_it)
        };
        function.kind == FunctionKind::Lambda
            || self.has_working_lambda(function, cycle)
            || function.may_be_callback()
            || self.index().is_short(function.id)
            || graph.places.iter().any(|place| place.shape.is_managed)
            || graph.has(|event| is_eventful(function, event) || event.call().is_some_and(is_left_work))
    }

    /// Empty unless it is sure which function is meant.
    pub fn bodies(&self, callee: &ir::Callee) -> SmallVec<[FunctionId; 2]> {
        self.bodies_of(callee).ids.clone()
    }

    fn bodies_of(&self, callee: &ir::Callee) -> Rc<Bodies> {
        self.bodies.get_or(*callee, || {
            let targets = self.summaries.targets(callee, false);
            let is_sure = !targets.is_virtual
                && !targets.is_by_name_alone
                && !targets.is_variadic
                && targets.bodies.len() <= limits::OVERLOADS;
            let has_release_body = targets.bodies.iter().any(|&(_, needs)| needs == BuildFlags::NONE);
            let in_release =
                targets.bodies.iter().filter(|&&(_, needs)| needs == BuildFlags::NONE || !has_release_body);
            let ids: SmallVec<_> = in_release.filter(|_| is_sure).map(|&(body, _)| body).collect();
            let is_lambda = matches!(callee.lookup, Lookup::Lambda(_));
            Rc::new(Bodies {
                leads_to_cuda: ids.iter().any(|&id| self.leads_to_cuda(id)),
                are_short: is_lambda || ids.iter().all(|&id| self.index().is_short(id)),
                is_declared: targets.is_declared || callee.lookup == Lookup::Pointer,
                is_by_name_alone: targets.is_by_name_alone,
                ids,
            })
        })
    }

    fn leads_to_cuda(&self, id: FunctionId) -> bool {
        self.index().leads_to_cuda(id, &|file| self.summaries.scope(file))
    }

    /// Whether the call is followed whatever the caller holds: it leads to CUDA, or is as short as a getter.
    fn is_always_read(&self, call: &Call, bodies: &Bodies, caller: &Open, graph: &ir::Graph) -> bool {
        let may_be_pointer = |value: &Value| match *value {
            Value::Place(place) => !graph[place].shape.is_number,
            value => !matches!(value, Value::Constant(_) | Value::Unknown),
        };
        let has_operands = || {
            call.object.is_some()
                || call.yields.is_some()
                || !call.results.is_empty()
                || call.arguments.iter().any(may_be_pointer)
                || self.receiver(call) == Receiver::This
        };
        match bodies.leads_to_cuda {
            _ if bodies.ids.is_empty() => false,
            true => caller.leads_to_cuda,
            false => bodies.are_short && has_operands(),
        }
    }

    fn receiver(&self, call: &Call) -> Receiver {
        let Some(callee) = call.callee() else { return Receiver::None };
        self.receivers.get_or(callee, || match self.summaries.scope(callee.file).class_of_method(&callee) {
            Some(class) if class == callee.name => Receiver::New,
            Some(_) => Receiver::This,
            None => Receiver::None,
        })
    }

    fn open(&self, id: FunctionId) -> (Open, Vec<FunctionId>) {
        let ((open, callees), depends_on_unsaved) = watch(|| {
            let lowered = self.summaries.lowered(id);
            let open = Open { lowered, leads_to_cuda: self.leads_to_cuda(id), depends_on_unsaved: false };
            let mut callees = Vec::new();
            for function in variants(&open, id).filter(|function| !function.is_device) {
                for node in &function.whole().nodes {
                    match &node.event {
                        Event::Closure(lambda) => callees.push(*lambda),
                        Event::Call(call) if let Some(bodies) = call.callee().map(|it| self.bodies_of(&it)) => callees
                            .extend(
                                bodies
                                    .ids
                                    .iter()
                                    .filter(|_| self.is_always_read(call, &bodies, &open, function.whole())),
                            ),
                        _ => {}
                    }
                }
            }
            (open, callees)
        });
        (Open { depends_on_unsaved, ..open }, callees)
    }

    fn close(&self, members: Vec<(FunctionId, Open)>) {
        let cycle: FxHashSet<FunctionId> = members.iter().map(|&(id, _)| id).collect();
        let run = |(id, open): &(FunctionId, Open)| {
            let must_run = !open.leads_to_cuda
                || open.lowered.is_none()
                || variants(open, *id).any(|it| it.is_device || self.must_run(it, &cycle));
            let passed_over = || Facts { is_passed_over: true, ..Facts::default() };
            (*id, Arc::new(if must_run { self.run(*id, open, Some(&cycle)) } else { passed_over() }))
        };
        let (facts, has_read_unsaved) = watch(|| members.iter().map(run).collect::<Vec<_>>());
        self.all.first.insert_all(facts, has_read_unsaved || members.iter().any(|(_, open)| open.depends_on_unsaved));
    }

    /// `cycle` is `None` for a run on request, which makes no such request itself.
    fn run(&self, id: FunctionId, open: &Open, cycle: Option<&FxHashSet<FunctionId>>) -> Facts {
        let mut facts = Facts { summaries: variants(open, id).next().map(|_| SmallVec::new()), ..Facts::default() };
        let mut found: Vec<(&Function, Vec<Fault>)> = Vec::new();
        for function in variants(open, id) {
            if function.is_device {
                // A device lambda only borrows what it captures. Any other may also run on the host.
                let borrows = Summary { cases: vec![Default::default()], ..Summary::default() };
                facts.summaries =
                    (function.kind == FunctionKind::Lambda).then(|| [Arc::new(borrows)].into_iter().collect());
                continue;
            }
            let project = Asker { query: self, open, cycle, function };
            let mut executor = Executor::new(function, &project);
            if !executor.run() {
                self.index().note_limit(id);
                let places = function.whole().place_ids();
                places.for_each(|place| executor.note_unread(place));
                (facts.summaries, executor.seen.faults) = (None, Vec::new());
            }
            let summary = facts.summaries.is_some().then(|| executor.summary()).flatten();
            facts.summaries = facts.summaries.take().zip(summary).map(|(mut all, summary)| {
                all.push(Arc::new(summary));
                all
            });
            facts.writes_fields |= !executor.seen.written_fields.is_empty();
            facts.waits |= executor.seen.waits;
            facts.switches_device |= executor.seen.switches_device;
            // Another `#if` arm may hold the selection.
            if found.is_empty() || executor.seen.device.need.is_none() {
                facts.device = executor.seen.device;
            }
            facts.freed.append(&mut executor.seen.freed);
            facts.fields.append(&mut executor.seen.fields);
            found.push((function, executor.seen.faults));
        }
        facts.faults = in_every_variant(found);
        facts.fields.shrink_to_fit();
        facts
    }
}

fn variants(open: &Open, id: FunctionId) -> impl Iterator<Item = &Function> {
    open.lowered.iter().flat_map(|functions| functions.iter()).filter(move |function| function.id == id)
}

/// Another `#if` arm may supply what seems to be missing, so a fault must show under each choice that has its code.
fn in_every_variant(mut found: Vec<(&Function, Vec<Fault>)>) -> Vec<Fault> {
    for (_, faults) in &mut found {
        faults.sort_by_key(|fault| fault.span());
    }
    let is_shared = |fault: &Fault| {
        found.len() == 1
            || found.iter().all(|(function, faults)| {
                let first = faults.partition_point(|other| other.span() < fault.span());
                faults[first..].iter().take_while(|it| it.span() == fault.span()).any(|other| other.is_of_kind(fault))
                    || !function.whole().nodes.iter().any(|node| node.span == fault.span())
            })
    };
    let mut faults: Vec<Fault> =
        found.iter().flat_map(|(_, faults)| faults).filter(|it| is_shared(it)).cloned().collect();
    faults.sort_by_key(Fault::span);
    faults.dedup_by(|later, first| {
        later.span() == first.span()
            && later.is_of_kind(first)
            && !matches!(later, Fault::Leak(_) | Fault::InFlight { .. } | Fault::Race(_))
    });
    faults.shrink_to_fit();
    faults
}

/// The project as the run of one function sees it.
struct Asker<'q, 'a> {
    query: &'q Query<'a>,
    open: &'q Open,
    function: &'q Function,
    cycle: Option<&'q FxHashSet<FunctionId>>,
}

impl Asker<'_, '_> {
    fn summaries_of(&self, bodies: &[FunctionId], is_requested: bool) -> Option<SmallVec<[Arc<Summary>; 2]>> {
        let mut all = SmallVec::new();
        for &body in bodies {
            let facts = match self.cycle {
                Some(cycle) if cycle.contains(&body) => return None,
                Some(_) if is_requested => self.query.facts(body),
                _ => self.query.first_facts(body),
            };
            all.extend(facts.summaries.as_ref()?.iter().cloned());
        }
        Some(all)
    }
}

impl Project for Asker<'_, '_> {
    fn index(&self) -> &Index {
        self.query.index()
    }

    fn callee(&self, call: &Call, is_requested: bool) -> Callee {
        let Some(bodies) = call.callee().map(|callee| self.query.bodies_of(&callee)) else {
            return Callee::Unread { is_declared: false, is_on_request: false };
        };
        let is_always_read = self.query.is_always_read(call, &bodies, self.open, self.function.whole());
        let can_be_read = !bodies.ids.is_empty() && self.open.leads_to_cuda;
        let is_read = is_always_read || (is_requested && can_be_read);
        let summaries = is_read.then(|| self.summaries_of(&bodies.ids, is_requested)).flatten();
        summaries.map_or(Callee::Unread { is_declared: bodies.is_declared, is_on_request: can_be_read }, Callee::Read)
    }

    fn lambda(&self, lambda: FunctionId) -> Option<SmallVec<[Arc<Summary>; 2]>> {
        self.summaries_of(&[lambda], false)
    }

    fn receiver(&self, call: &Call) -> Receiver {
        self.query.receiver(call)
    }

    fn statuses(&self, call: &Call) -> analysis::Summary {
        self.query.summaries.summary(call)
    }

    fn number(&self, file: FileId, key: u64) -> Option<i64> {
        self.query.summaries.scope(file).number(key)
    }

    fn omitted_stream(&self, callee: &ir::Callee) -> Option<(Location, usize)> {
        self.query.omitted_stream(callee)
    }

    fn is_extension(&self) -> bool {
        self.query.summaries.scope(self.function.id.file).is_extension()
    }
}
