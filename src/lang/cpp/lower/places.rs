//! Resolves names to places by scope, and decides which ones are worth an event at each use.

use rustc_hash::FxHashMap;

use super::{Lowering, Operand};
use crate::ir::{Callee, Event, FunctionId, Name, Place, PlaceId, PlaceKind, Usage, name_key};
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
    /// Locals of a built-in type are left out.
    pub described: FxHashMap<PlaceId, Local>,
    /// What any other local is described by.
    undescribed: Local,
    /// For each name, its first local. Fields of a later one are other places, though they are spelled alike.
    first_locals: FxHashMap<u64, PlaceId>,
    locals: FxHashMap<u64, PlaceId>,
    /// Each declaration in scope, with the variable that it hides.
    declared: Vec<(u64, Option<PlaceId>)>,
    others: FxHashMap<u64, PlaceId>,
    notes: Vec<Notes>,
    /// The graph's size when the outermost open loop, or the first label, began.
    pub cycle_start: Option<usize>,
    pub open_blocks: usize,
    /// For each name, the members and elements that are spelled with it.
    spelled_with: FxHashMap<u64, Vec<PlaceId>>,
}

#[derive(Clone, Copy, Default)]
struct Notes {
    last_untracked_use: Option<usize>,
    has_facts: bool,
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
            return self.variable(run);
        }
        let key = self.code.key(run);
        let place = self.add_place(Place {
            kind,
            key,
            name: self.name_at(name),
            span: self.code.span(run),
            ..Place::default()
        });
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
        if !local.declared.class.is_none() || local.declared.callable.is_some() || !local.functions.is_empty() {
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

    /// The place of a name, or of a field or element by its spelling.
    pub(super) fn variable(&mut self, run: Run) -> PlaceId {
        let is_of_this = run.len() > 2 && self.code.text(run.start) == "this";
        self.variable_in(if is_of_this { run.from(run.start + 2) } else { run }, is_of_this)
    }

    /// With `is_of_this`, no local hides the name.
    pub(super) fn variable_in(&mut self, run: Run, is_of_this: bool) -> PlaceId {
        let code = self.code;
        if run.len() == 1 && code.kind(run.start) != Kind::Name {
            return self.argument_place(code.tokens[run.start].link);
        }
        let root = (run.len() > 1 && !is_of_this).then(|| self.local(self.token_key(run.start))).flatten();
        let root_key = self.token_key(run.start);
        let namesake = root.filter(|&root| *self.scopes.first_locals.entry(root_key).or_insert(root) != root);
        let key = code.key(run) ^ namesake.map_or(0, |root| u64::from(root.0) + 1);
        let known = if is_of_this { self.scopes.others.get(&key).copied() } else { self.known(key) };
        if let Some(place) = known {
            return place;
        }
        let last = code.outermost(run).filter(|&index| code.kind(index).is_name()).last();
        let name = last.map_or(Name::NONE, |last| self.name_at(last));
        let kind = match last.filter(|last| last + 1 == run.end).map(|last| code.kind_before(last)) {
            Some(Kind::Dot | Kind::Arrow) => PlaceKind::Field(root),
            Some(_) if code.kind(run.start) != Kind::Star => PlaceKind::Global,
            _ => PlaceKind::Element,
        };
        let is_concurrency_flag = name.text() == "concurrentManagedAccess";
        let place =
            self.outside(Place { kind, key, name, span: code.span(run), is_concurrency_flag, ..Place::default() });
        if self.follows_memory() {
            self.shape_part(place, run, last, is_of_this);
        }
        place
    }

    pub(super) fn outside(&mut self, new: Place) -> PlaceId {
        let key = new.key;
        let place = self.other(key, new);
        self.graph[place].is_managed |= self.resolver.is_managed_global(key);
        // A macro's user may keep a status in it.
        if self.unit.kind == UnitKind::Macro || self.graph[place].is_managed {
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
        if !self.follows_memory()
            && notes.last_untracked_use.zip(self.scopes.cycle_start).is_some_and(|(used, start)| used >= start)
        {
            self.graph[place].is_aliased = true;
        }
        self.watch(place);
    }

    /// Notes that a resource is kept in `place`, which is spelled as `run`.
    pub(super) fn depend_on_names(&mut self, place: PlaceId, run: Run) {
        for index in run.indices().filter(|&index| self.code.kind(index) == Kind::Name) {
            let key = self.token_key(index);
            if key != self.graph[place].key && self.local(key).is_some() {
                self.watched.insert(key);
                self.scopes.spelled_with.entry(key).or_default().push(place);
            }
        }
    }

    /// After `a = b` or `++i`, `a->p` and `p[i]` are other places. A loop's own step is left out, since the next loop retraces it.
    pub(super) fn forget_spelled_with(&mut self, changed: PlaceId, span: Span) {
        let dependents = if self.in_block && !self.scopes.spelled_with.is_empty() {
            self.scopes.spelled_with.remove(&self.graph[changed].key)
        } else {
            None
        };
        dependents.into_iter().flatten().for_each(|place| self.store(place, Operand::Unknown, span));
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
        let Place { carries_status, is_verdict, is_managed, is_concurrency_flag, is_tracked, .. } = self.graph[from];
        let target = &mut self.graph[to];
        target.carries_status |= carries_status;
        target.is_verdict |= is_verdict;
        target.is_managed |= is_managed;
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

    pub(super) fn has_facts(&self, place: PlaceId) -> bool {
        self.scopes.notes[place.0 as usize].has_facts || self.is_followed(place)
    }

    /// Notes that code which the graph does not show can reach `place`.
    pub(super) fn share(&mut self, place: PlaceId) {
        self.graph[place].is_aliased = true;
        self.graph[place].shape.is_shared = true;
    }

    pub(super) fn alias(&mut self, place: PlaceId, span: Span) {
        self.share(place);
        if self.is_followed(place) {
            self.emit(Event::Use { place, usage: Usage::Escape }, span);
        }
        self.store(place, Operand::Unknown, span);
    }

    /// An unknown macro can read a status by its name.
    pub(super) fn expose_statuses(&mut self, span: Span) {
        let recent = self.scopes.declared.iter().rev().take(64).filter_map(|(key, _)| self.local(*key));
        let statuses: Vec<PlaceId> = recent.filter(|&place| self.graph[place].carries_status).collect();
        statuses.into_iter().for_each(|place| self.consume(Operand::Place(place), Usage::Read, span));
    }
}
