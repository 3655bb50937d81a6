//! Resolves names to variables, and decides which ones are worth an event at each use.

use rustc_hash::FxHashMap;

use super::{Lowering, Operand};
use crate::flow::graph::{Event, Usage, Var, VarId, VarKind};
use crate::source::Span;
use crate::syntax::{Kind, Run, UnitKind, name_key};

#[derive(Default)]
pub struct Scopes {
    locals: FxHashMap<u64, VarId>,
    /// Each declaration in scope, with the variable that it hides.
    declared: Vec<(u64, Option<VarId>)>,
    others: FxHashMap<u64, VarId>,
    notes: Vec<Notes>,
    /// The graph's size when the outermost open loop, or the first label, began.
    pub cycle_start: Option<usize>,
    pub open_blocks: usize,
    /// For each name, the members and elements that are spelled with it.
    spelled_with: FxHashMap<u64, Vec<VarId>>,
}

#[derive(Clone, Copy, Default)]
struct Notes {
    last_untracked_use: Option<usize>,
    has_facts: bool,
    last_name: u64,
}

impl Scopes {
    /// With room for a unit of this many tokens, so that the tables seldom grow.
    pub fn for_tokens(tokens: usize) -> Self {
        let names = (tokens / 24).min(256);
        let table = || FxHashMap::with_capacity_and_hasher(names, Default::default());
        let (declared, notes) = (Vec::with_capacity(names), Vec::with_capacity(3 * names));
        Self { locals: table(), others: table(), declared, notes, ..Self::default() }
    }
}

impl Lowering<'_> {
    pub(super) fn add_var(&mut self, var: Var) -> VarId {
        self.scopes.notes.push(Notes { last_name: var.key, ..Notes::default() });
        self.graph.vars.push(var);
        VarId(self.graph.vars.len() as u32 - 1)
    }

    pub(super) fn temporary(&mut self) -> VarId {
        self.add_var(Var::default())
    }

    pub(super) fn declare(&mut self, name: usize, kind: VarKind) -> VarId {
        // What a macro declares outside any block belongs to its user.
        let is_exposed =
            self.scopes.open_blocks == 0 && matches!(self.unit.kind, UnitKind::Macro | UnitKind::Initializer);
        let run = Run::new(name, name + 1);
        if is_exposed || self.code.kind(name) != Kind::Name {
            return self.variable(run);
        }
        let key = self.code.key(run);
        let var = self.add_var(Var { kind, key, name: self.code.span(run), ..Var::default() });
        self.bring_into_scope(key, var);
        var
    }

    pub(super) fn bring_into_scope(&mut self, key: u64, var: VarId) {
        let hidden = self.scopes.locals.insert(key, var);
        self.scopes.declared.push((key, hidden));
    }

    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.declared.len();
        self.scopes.open_blocks += 1;
        let result = lower(self);
        self.scopes.open_blocks -= 1;
        for (key, hidden) in self.scopes.declared.drain(outer..).rev() {
            match hidden {
                Some(hidden) => self.scopes.locals.insert(key, hidden),
                None => self.scopes.locals.remove(&key),
            };
        }
        result
    }

    pub(super) fn token_key(&self, index: usize) -> u64 {
        name_key(self.code.bytes(index))
    }

    pub(super) fn local(&self, key: u64) -> Option<VarId> {
        self.scopes.locals.get(&key).copied()
    }

    pub(super) fn known(&self, key: u64) -> Option<VarId> {
        self.local(key).or_else(|| self.scopes.others.get(&key).copied())
    }

    /// The variable for a name, or for a member or element by its spelling.
    pub(super) fn variable(&mut self, mut run: Run) -> VarId {
        let code = self.code;
        if run.len() > 2 && code.text(run.start) == "this" {
            run.start += 2;
        }
        if run.len() == 1 && code.kind(run.start) != Kind::Name {
            return self.argument_var(code.tokens[run.start].link);
        }
        let key = code.key(run);
        if let Some(var) = self.known(key) {
            return var;
        }
        let var = self.outside(key, code.span(run));
        if let Some(last) = code.outermost(run).filter(|&index| code.kind(index).is_name()).last() {
            self.scopes.notes[var.0 as usize].last_name = self.token_key(last);
            self.graph[var].is_concurrency_flag = code.text(last) == "concurrentManagedAccess";
        }
        var
    }

    pub(super) fn outside(&mut self, key: u64, name: Span) -> VarId {
        let var = self.other(key, Var { kind: VarKind::Outside, key, name, ..Var::default() });
        self.graph[var].is_managed |= self.definitions.is_managed_global(key);
        // A macro's user may keep a status in it.
        if self.unit.kind == UnitKind::Macro || self.graph[var].is_managed {
            self.track(var);
        }
        var
    }

    pub(super) fn argument_var(&mut self, position: u32) -> VarId {
        let var = Var { kind: VarKind::Argument(position), carries_status: true, is_tracked: true, ..Var::default() };
        self.other(u64::from(position), var)
    }

    pub(super) fn condition_var(&mut self, run: Run) -> VarId {
        self.other(!self.code.key(run), Var { kind: VarKind::Condition, ..Var::default() })
    }

    fn other(&mut self, key: u64, var: Var) -> VarId {
        if let Some(&known) = self.scopes.others.get(&key) {
            return known;
        }
        let id = self.add_var(var);
        self.scopes.others.insert(key, id);
        id
    }

    pub(super) fn track(&mut self, var: VarId) {
        if std::mem::replace(&mut self.graph[var].is_tracked, true) {
            return;
        }
        let notes = self.scopes.notes[var.0 as usize];
        // A use that came earlier in the same loop got no event, yet it can run later.
        if notes.last_untracked_use.zip(self.scopes.cycle_start).is_some_and(|(used, start)| used >= start) {
            self.graph[var].is_aliased = true;
        }
        self.watch(var);
    }

    /// Notes that a resource is kept in `var`, which is spelled as `run`.
    pub(super) fn depend_on_names(&mut self, var: VarId, run: Run) {
        for index in run.indices().filter(|&index| self.code.kind(index) == Kind::Name) {
            let key = self.token_key(index);
            if key != self.graph[var].key && self.local(key).is_some() {
                self.watched.insert(key);
                self.scopes.spelled_with.entry(key).or_default().push(var);
            }
        }
    }

    /// After `a = b` or `++i`, `a->p` and `p[i]` are other places. A loop's own step is left out, since the next loop retraces it.
    pub(super) fn forget_spelled_with(&mut self, changed: VarId, span: Span) {
        let dependents = if self.in_block && !self.scopes.spelled_with.is_empty() {
            self.scopes.spelled_with.remove(&self.graph[changed].key)
        } else {
            None
        };
        dependents.into_iter().flatten().for_each(|var| self.store(var, Operand::Unknown, span));
    }

    pub(super) fn watch(&mut self, var: VarId) {
        if self.graph[var].kind != VarKind::Temporary {
            self.watched.insert(self.scopes.notes[var.0 as usize].last_name);
        }
    }

    pub(super) fn carry_status(&mut self, var: VarId) {
        self.graph[var].carries_status = true;
        self.track(var);
    }

    pub(super) fn inherit(&mut self, to: VarId, from: VarId) {
        let Var { carries_status, is_verdict, is_managed, is_concurrency_flag, is_tracked, .. } = self.graph[from];
        let target = &mut self.graph[to];
        target.carries_status |= carries_status;
        target.is_verdict |= is_verdict;
        target.is_managed |= is_managed;
        target.is_concurrency_flag |= is_concurrency_flag;
        self.expect_facts(to);
        if is_tracked { self.track(to) } else { self.note_untracked_use(from) }
    }

    pub(super) fn note_untracked_use(&mut self, var: VarId) {
        self.scopes.notes[var.0 as usize].last_untracked_use = Some(self.graph.nodes.len());
    }

    /// From now on a path may know the variable's value, so each write needs an event.
    pub(super) fn expect_facts(&mut self, var: VarId) {
        self.scopes.notes[var.0 as usize].has_facts = true;
    }

    pub(super) fn has_facts(&self, var: VarId) -> bool {
        self.scopes.notes[var.0 as usize].has_facts || self.graph[var].is_tracked
    }

    pub(super) fn alias(&mut self, var: VarId, span: Span) {
        self.graph[var].is_aliased = true;
        if self.graph[var].is_tracked {
            self.emit(Event::Use { var, usage: Usage::Escape }, span);
        }
        self.store(var, Operand::Unknown, span);
    }

    /// An unknown macro can read a status by its name.
    pub(super) fn expose_statuses(&mut self, span: Span) {
        let recent = self.scopes.declared.iter().rev().take(64).filter_map(|(key, _)| self.local(*key));
        let statuses: Vec<VarId> = recent.filter(|&var| self.graph[var].carries_status).collect();
        statuses.into_iter().for_each(|var| self.consume(Operand::Var(var), Usage::Read, span));
    }
}
