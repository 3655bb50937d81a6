//! One function, lowered in detail, and what it can ask about the rest of the project.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::found::{Acquisition, InFlight, Leak, Release, Reuse};
use super::treatment::{Allocator, Origin, Slot, Treatment};
use crate::analysis::{Callees, Flow, Summary};
use crate::api::{self, Role};
use crate::index::{Index, Scope};
use crate::ir::{
    BuildFlags, Call, CallContext, Callee, Event, Function, FunctionId, Graph, Name, NodeId, Owner, PlaceId, PlaceKind,
    Value,
};
use crate::vfs::{FileId, Location};

/// A field or a global, or the elements of one, as a file names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub owner: Owner,
    pub name: Name,
    pub subscripts: u8,
    pub file: FileId,
}

/// API calls that run whenever a function does, each with where it is written.
pub type CertainCalls = Arc<[(&'static api::Function, Location)]>;

/// The code that names a field.
pub type Users = Arc<[FunctionId]>;

/// `depth` counts the functions between the question and the one that a rule looks at.
pub trait Project {
    fn index(&self) -> &Index;
    fn callees(&self) -> &dyn Callees;
    fn callee_summary(&self, callee: &Callee) -> Summary;

    fn function_summary(&self, id: FunctionId) -> Summary;
    fn with_scope(&self, file: FileId, ask: &mut dyn FnMut(&Scope));
    /// The definition that holds `id`, once for each choice of `#if` arms, with its lambdas. `None` past a limit.
    fn lowered(&self, id: FunctionId) -> Option<Rc<[Function]>>;
    /// Empty unless it is sure which function is meant.
    fn bodies(&self, callee: &Callee) -> Vec<FunctionId>;
    /// A cheap test that spares most callees their lowering.
    fn may_handle_resources(&self, callee: &Callee) -> bool;
    fn may_fork(&self, callee: &Callee) -> bool;
    /// Whether the file that names it seems to acquire into it.
    fn is_filled_in_file(&self, field: Field) -> bool;
    fn treatment(&self, callee: &Callee, slot: Slot, depth: u8) -> Treatment;
    fn origin(&self, callee: &Callee, depth: u8) -> Origin;
    fn certain_calls(&self, callee: &Callee, depth: u8) -> CertainCalls;
    /// The code that names it. `None` if that is too much to read.
    fn users(&self, field: Field) -> Option<Users>;
    /// What every write in the project fills it from, if that is one kind of thing.
    fn field_source(&self, field: Field, depth: u8) -> Option<Allocator>;
}

pub struct Tracked<'a> {
    pub function: &'a Function,
    pub graph: &'a Graph,
    pub flow: Flow<'a>,
    pub project: &'a dyn Project,
    pub(super) depth: u8,
    pub(super) acquisitions: OnceCell<Vec<Acquisition>>,
    pub(super) releases: OnceCell<Vec<Release>>,
    pub(super) unavoidable: OnceCell<Vec<bool>>,
    // Two rules share each of these.
    pub(super) leaks: OnceCell<Vec<Leak>>,
    pub(super) reuses: OnceCell<Vec<(Release, Reuse)>>,
    pub(super) in_flight: OnceCell<Vec<InFlight>>,
    /// Each place with the nodes that name it, sorted.
    mentions: OnceCell<Vec<(PlaceId, NodeId)>>,
}

impl<'a> Tracked<'a> {
    pub fn new(function: &'a Function, project: &'a dyn Project, depth: u8) -> Self {
        let (graph, (acquisitions, releases, unavoidable, leaks, reuses, in_flight, mentions)) =
            (&function.graph, Default::default());
        let flow = Flow::new(graph, project.callees(), None);
        Self {
            function,
            graph,
            flow,
            project,
            depth,
            acquisitions,
            releases,
            unavoidable,
            leaks,
            reuses,
            in_flight,
            mentions,
        }
    }

    pub fn location(&self, node: NodeId) -> Location {
        Location { file: self.function.id.file, span: self.graph[node].span }
    }

    /// Asks about the names in sight from this function's file.
    pub fn ask<T: Default>(&self, question: impl Fn(&Scope) -> T) -> T {
        let mut answer = T::default();
        self.project.with_scope(self.function.id.file, &mut |scope| answer = question(scope));
        answer
    }

    /// Whether `test` holds for some variant of the definition that holds `id`, or for a lambda in it.
    pub fn any_in(&self, id: FunctionId, mut test: impl FnMut(&Tracked) -> bool) -> Option<bool> {
        let functions = self.project.lowered(id)?;
        let mut host = functions.iter().filter(|function| !function.is_device);
        Some(host.any(|function| test(&Tracked::new(function, self.project, self.depth))))
    }

    /// The nodes that name `place`, or take the address of a part of it, in order.
    pub fn mentions(&self, place: PlaceId) -> impl Iterator<Item = NodeId> {
        let all = self.mentions.get_or_init(|| {
            let mut all = Vec::new();
            for (id, node) in self.graph.iter() {
                self.graph.each_place(&node.event, |place| all.push((place, id)));
            }
            all.sort_unstable();
            all.dedup();
            all
        });
        let from = &all[all.partition_point(|&(named, _)| named < place)..];
        from.iter().take_while(move |&&(named, _)| named == place && self.flow.spend(1)).map(|&(_, node)| node)
    }

    /// `place`, and the locals that it, or a pointer into it, is copied to.
    pub fn local_copies(&self, place: PlaceId) -> Vec<PlaceId> {
        let (mut copies, mut index) = (vec![place], 0);
        while let Some(&from) = copies.get(index) {
            for node in self.mentions(from) {
                if let Event::Store { to, value } = self.graph[node].event
                    && value.pointer() == Some(from)
                    && !self.outlives(to)
                    && self.flow.spend(copies.len())
                    && !copies.contains(&to)
                {
                    copies.push(to);
                }
            }
            index += 1;
        }
        copies
    }

    /// Whether what is stored there can be reached other than through this function's own variables.
    pub fn outlives(&self, place: PlaceId) -> bool {
        let place = &self.graph[place];
        place.kind.is_outside() || place.shape.is_shared || place.shape.is_reference || place.shape.is_instance
    }

    pub fn field(&self, place: PlaceId) -> Option<Field> {
        let (place, file) = (&self.graph[place], self.function.id.file);
        let (owner, subscripts) = (place.shape.owner, place.shape.subscripts);
        matches!(owner, Owner::Class(_) | Owner::Global).then_some(Field { owner, name: place.name, subscripts, file })
    }

    /// Whether `place` is a field of the object that this method runs on.
    pub fn is_own_field(&self, place: PlaceId) -> bool {
        let place = &self.graph[place];
        place.kind == PlaceKind::Field(None)
            && matches!(place.shape.owner, Owner::Class(_))
            && place.shape.base.is_none()
            && !place.shape.is_vague
    }

    /// Whether the host may wait for the GPU here, in each build that has `flags`.
    pub fn may_wait(&self, node: NodeId, flags: BuildFlags) -> bool {
        let Event::Call(call) = &self.graph[node].event else { return matches!(self.graph[node].event, Event::Opaque) };
        if call.api().is_some() {
            return call.may_wait() && flags.includes(call.needs);
        }
        let summary = self.flow.summary(call);
        let waits = summary.waits.is_possible() && flags.includes(call.needs.and(summary.wait_needs));
        waits || (summary.runs_unread_code && call.context != CallContext::Message && flags.includes(call.needs))
    }

    /// Whether the call, or anything that it calls, may have this role.
    pub fn may_have_role(&self, call: &Call, role: Role) -> bool {
        call.is(role) || self.flow.summary(call).roles.has(role)
    }

    /// Whether `may` holds for a function that calls this one, directly or not. With too many of them, it is taken to.
    pub fn may_run_under(&self, may: impl Fn(FunctionId) -> bool) -> bool {
        const MOST_CALLERS: usize = 32;
        let (mut callers, mut index) = (vec![self.function.id], 0);
        while let Some(&callee) = callers.get(index) {
            let Some(units) = self.ask(|scope| scope.code_naming_function(callee)) else { return true };
            for unit in units {
                let holder = self.project.index().file(unit.file).outline().holding(unit.at);
                let caller = FunctionId { at: holder.map_or(unit.at, |holder| holder.name.start), ..unit };
                if !callers.contains(&caller) {
                    if callers.len() > MOST_CALLERS || may(caller) {
                        return true;
                    }
                    callers.push(caller);
                }
            }
            index += 1;
        }
        false
    }

    /// The value is null or a number, so it is no resource.
    pub(super) fn is_empty_store(&self, node: NodeId) -> bool {
        match self.graph[node].event {
            Event::Store { value: Value::Constant(_), .. } => true,
            Event::Store { to, value: Value::Unknown } => {
                self.graph[to].shape.declared_bare_at == Some(self.graph[node].span.start)
            }
            _ => false,
        }
    }
}
