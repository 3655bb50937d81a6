//! Resolves names to places by scope, and decides which ones are worth an event at each use.

use rustc_hash::FxHashMap;

use super::{Lowering, Operand};
use crate::ir::{
    Callee, Computation, ComputationId, Event, FunctionId, Name, Place, PlaceId, PlaceKind, Projection, Usage, name_key,
};
use crate::lang::cpp::syntax::{Kind, Run, Type, UnitKind};
use crate::source::Span;

/// What a declaration says of a local, beyond its place.
#[derive(Clone, Default)]
pub struct Local {
    pub(super) declared: Type,
    /// The functions that it may be or hold.
    pub(super) functions: Vec<Callee>,
    /// Set while it can only be this lambda.
    pub(super) lambda: Option<FunctionId>,
    /// The function or table that its value comes from, which may give out other functions.
    pub(super) source: Name,
}

impl Local {
    pub(super) fn of_type(declared: Type) -> Self {
        Self { declared, ..Self::default() }
    }
}

/// The enclosing function's locals that a lambda names, by key.
pub type Captures = Vec<(u64, Local)>;

#[derive(Default)]
pub struct Scopes {
    pub captures: Captures,
    pub type_parameters: Vec<Name>,
    /// Plain numbers are left out.
    pub described: FxHashMap<PlaceId, Local>,
    /// What any other local is described by.
    undescribed: Local,
    locals: FxHashMap<u64, PlaceId>,
    /// Each declaration in scope, with the variable that it hides.
    declared: Vec<(u64, Option<PlaceId>)>,
    others: FxHashMap<u64, PlaceId>,
    notes: Vec<Notes>,
    /// The graph's size when the outermost open loop, or the first label, began.
    pub cycle_start: Option<usize>,
    pub open_blocks: usize,
    pub parts: FxHashMap<(PlaceId, Projection), PlaceId>,
    pub computations: FxHashMap<Computation, ComputationId>,
}

#[derive(Clone, Copy, Default)]
struct Notes {
    last_untracked_use: Option<usize>,
    has_facts: bool,
    is_addressed: bool,
}

impl Scopes {
    /// With room for a unit of this many tokens, so that the tables seldom grow.
    pub fn new(tokens: usize, captures: Captures) -> Self {
        let names = (tokens / 24).min(256);
        let table = || FxHashMap::with_capacity_and_hasher(names, Default::default());
        let (declared, notes) = (Vec::with_capacity(names), Vec::with_capacity(3 * names));
        Self { captures, locals: table(), others: table(), declared, notes, ..Self::default() }
    }
}

impl Lowering<'_> {
    pub(super) fn add_place(&mut self, place: Place) -> PlaceId {
        self.scopes.notes.push(Notes::default());
        self.graph.places.push(place);
        PlaceId(self.graph.places.len() as u32 - 1)
    }

    pub(super) fn temporary(&mut self) -> PlaceId {
        self.add_place(Place::default())
    }

    pub(super) fn declare(&mut self, name: usize, kind: PlaceKind) -> PlaceId {
        // What a macro declares outside any block belongs to its user.
        let is_exposed =
            self.scopes.open_blocks == 0 && matches!(self.unit.kind, UnitKind::Macro | UnitKind::Initializer);
        let run = Run::new(name, name + 1);
        if is_exposed || self.code.kind(name) != Kind::Name {
            return self.variable(name);
        }
        let key = self.token_key(name);
        let place =
            self.add_place(Place { kind, name: self.name_at(name), span: self.code.span(run), ..Place::default() });
        self.bring_into_scope(key, place);
        place
    }

    pub(super) fn bring_into_scope(&mut self, key: u64, place: PlaceId) {
        let hidden = self.scopes.locals.insert(key, place);
        self.scopes.declared.push((key, hidden));
    }

    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, cleanups) = (self.scopes.declared.len(), self.cleanups.len());
        self.scopes.open_blocks += 1;
        let result = lower(self);
        self.run_cleanups(cleanups, Span { start: self.statement.end.saturating_sub(1), ..self.statement });
        self.cleanups.truncate(cleanups);
        self.scopes.open_blocks -= 1;
        for (key, hidden) in self.scopes.declared.drain(outer..).rev() {
            if let Some(ended) = self.scopes.locals.get(&key) {
                self.graph.places[ended.0 as usize].shape.scope_end = self.statement.end;
            }
            match hidden {
                Some(hidden) => self.scopes.locals.insert(key, hidden),
                None => self.scopes.locals.remove(&key),
            };
        }
        result
    }

    pub(super) fn describe(&mut self, place: PlaceId, local: Local) {
        if !local.declared.class.is_none()
            || local.declared.callable.is_some()
            || (local.declared.layers > 0 && local.declared.bytes > 0)
            || !local.functions.is_empty()
            || !local.source.is_none()
        {
            self.scopes.described.insert(place, local);
        }
    }

    /// The local, parameter or captured variable with this key.
    pub(super) fn local_named(&self, key: u64) -> Option<&Local> {
        let Scopes { described, undescribed, captures, .. } = &self.scopes;
        let own = self.local(key).map(|place| described.get(&place).unwrap_or(undescribed));
        own.or_else(|| captures.iter().find(|(captured, _)| *captured == key).map(|(_, local)| local))
    }

    pub(super) fn token_key_of(&self, name: Span) -> u64 {
        name_key(self.code.source[name.range()].as_bytes())
    }

    pub(super) fn token_key(&self, index: usize) -> u64 {
        name_key(self.code.bytes(index))
    }

    pub(super) fn local(&self, key: u64) -> Option<PlaceId> {
        self.scopes.locals.get(&key).copied()
    }

    pub(super) fn known(&self, key: u64) -> Option<PlaceId> {
        self.local(key).or_else(|| self.scopes.others.get(&key).copied())
    }

    /// The place of the name at `index`.
    pub(super) fn variable(&mut self, index: usize) -> PlaceId {
        let token = self.code.tokens[index];
        if token.kind != Kind::Name {
            return self.argument_place(token.link);
        }
        self.known(self.token_key(index)).unwrap_or_else(|| {
            let place = self.outside(self.name_at(index), token.span);
            self.note_pasted(place, index);
            place
        })
    }

    /// The place of a name that no local hides.
    pub(super) fn outside(&mut self, name: Name, span: Span) -> PlaceId {
        let place = self.other(name.key(), Place { kind: PlaceKind::Global, name, span, ..Place::default() });
        // A macro's user may keep a status in it.
        if self.unit.kind == UnitKind::Macro {
            self.track(place);
        }
        place
    }

    pub(super) fn argument_place(&mut self, position: u32) -> PlaceId {
        let place =
            Place { kind: PlaceKind::Argument(position), carries_status: true, is_tracked: true, ..Place::default() };
        self.other(u64::from(position), place)
    }

    pub(super) fn condition_place(&mut self, key: u64) -> PlaceId {
        self.other(!key, Place { kind: PlaceKind::Condition, ..Place::default() })
    }

    fn other(&mut self, key: u64, place: Place) -> PlaceId {
        if let Some(&known) = self.scopes.others.get(&key) {
            return known;
        }
        let id = self.add_place(place);
        self.scopes.others.insert(key, id);
        id
    }

    pub(super) fn track(&mut self, place: PlaceId) {
        if std::mem::replace(&mut self.graph[place].is_tracked, true) {
            return;
        }
        let notes = self.scopes.notes[place.0 as usize];
        // A use that came earlier in the same loop got no event, yet it can run later.
        if notes.last_untracked_use.zip(self.scopes.cycle_start).is_some_and(|(used, start)| used >= start) {
            self.graph[place].is_aliased = true;
        }
        self.watch(place);
    }

    pub(super) fn watch(&mut self, place: PlaceId) {
        if self.graph[place].kind != PlaceKind::Temporary {
            self.watched.insert(self.graph[place].name.key());
        }
    }

    pub(super) fn carry_status(&mut self, place: PlaceId) {
        self.graph[place].carries_status = true;
        self.track(place);
    }

    pub(super) fn inherit(&mut self, to: PlaceId, from: PlaceId) {
        let Place { carries_status, is_verdict, is_concurrency_flag, is_tracked, .. } = self.graph[from];
        let target = &mut self.graph[to];
        target.carries_status |= carries_status;
        target.is_verdict |= is_verdict;
        target.is_concurrency_flag |= is_concurrency_flag;
        self.expect_facts(to);
        if is_tracked { self.track(to) } else { self.note_untracked_use(from) }
    }

    pub(super) fn note_untracked_use(&mut self, place: PlaceId) {
        self.scopes.notes[place.0 as usize].last_untracked_use = Some(self.graph.nodes.len());
    }

    /// From now on a path may know the variable's value, so each write needs an event.
    pub(super) fn expect_facts(&mut self, place: PlaceId) {
        self.scopes.notes[place.0 as usize].has_facts = true;
    }

    pub(super) fn note_address(&mut self, place: PlaceId) {
        let root = self.graph.bases(place).last().unwrap_or(place);
        self.scopes.notes[root.0 as usize].is_addressed = true;
    }

    pub(super) fn is_addressed(&self, place: PlaceId) -> bool {
        self.scopes.notes[place.0 as usize].is_addressed
    }

    /// Tells the analysis of statuses that code which it does not see may write `place` now.
    pub(super) fn forget(&mut self, place: PlaceId, span: Span) {
        if self.graph[place].is_tracked {
            self.emit(Event::Use { place, usage: Usage::Escape }, span);
        }
        if self.scopes.notes[place.0 as usize].has_facts || self.graph[place].is_tracked {
            self.emit(Event::Forget(place), span);
        }
    }

    /// The same, for now and later.
    pub(super) fn alias(&mut self, place: PlaceId, span: Span) {
        self.graph[place].is_aliased = true;
        self.forget(place, span);
    }

    /// An unknown macro can read a status by its name.
    pub(super) fn expose_statuses(&mut self, span: Span) {
        let recent = self.scopes.declared.iter().rev().take(64).filter_map(|(key, _)| self.local(*key));
        let statuses: Vec<PlaceId> = recent.filter(|&place| self.graph[place].carries_status).collect();
        statuses.into_iter().for_each(|place| self.note_use(Operand::Place(place), Usage::Read, span));
    }
}
