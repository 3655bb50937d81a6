//! Finds the functions that the analysis of lifetimes asks about, while one file is linted.

use std::cell::{Cell, OnceCell};
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::answers::{Answers, Table};
use super::tracked::{CertainCalls, Field, Project, Tracked, Users};
use super::treatment::{Allocator, Origin, Slot, Treatment};
use crate::analysis::{Callees, Summaries, Summary};
use crate::api::Memory;
use crate::cache::Memo;
use crate::index::{Index, Scope};
use crate::ir::{BuildFlags, Callee, Detail, Function, FunctionId, Lookup, Name, Owner};
use crate::limits;
use crate::vfs::FileId;

pub struct Lifetimes<'a> {
    summaries: &'a Summaries<'a>,
    /// That of the file being linted.
    scope: &'a Scope<'a>,
    linted: &'a [FunctionId],
    /// The fields that those acquire memory into.
    filled: OnceCell<FxHashSet<Field>>,
    lowered: Memo<FunctionId, Option<Rc<[Function]>>>,
    bodies: Memo<Callee, Rc<[FunctionId]>>,
    users: Memo<(Owner, Name, FileId), Option<Users>>,
    answers: &'a Answers,
    /// See [`Table::get_or`].
    deepest: Cell<u8>,
}

impl<'a> Lifetimes<'a> {
    pub fn new(
        summaries: &'a Summaries<'a>,
        answers: &'a Answers,
        scope: &'a Scope<'a>,
        linted: &'a [FunctionId],
    ) -> Self {
        let (filled, lowered, bodies, users, deepest) = Default::default();
        Self { summaries, scope, linted, filled, lowered, bodies, users, answers, deepest }
    }

    pub fn functions(&self, id: FunctionId) -> Option<Rc<[Function]>> {
        self.lowered(id)
    }

    fn in_scope<T>(&self, file: FileId, ask: impl FnOnce(&Scope) -> T) -> T {
        if file == self.scope.file.id { ask(self.scope) } else { ask(&self.summaries.scope(file)) }
    }

    /// Joins an answer from each variant of each body with `either`. `None` without a body, or past a limit.
    fn ask_bodies<K: Hash + Eq + Clone, T: Clone>(
        &self,
        (callee, depth): (&Callee, u8),
        (table, key): (&Table<K, Option<T>>, impl Fn(FunctionId) -> K),
        ask: impl Fn(&Tracked) -> T,
        either: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let of_body = |body: FunctionId| {
            if depth >= limits::OWNERSHIP_DEPTH {
                self.summaries.program.index.note_limit(body);
                return None;
            }
            let functions = self.lowered(body)?;
            let variants = functions.iter().filter(|function| function.id == body);
            variants.map(|function| ask(&Tracked::new(function, self, depth + 1))).reduce(&either)
        };
        let bodies = self.bodies.get_or(*callee, || self.bodies(callee).into());
        let answers = bodies.iter().map(|&body| table.get_or(key(body), depth, &self.deepest, || of_body(body)));
        answers.collect::<Option<Vec<_>>>()?.into_iter().reduce(&either)
    }
}

impl Project for Lifetimes<'_> {
    fn index(&self) -> &Index {
        self.scope.index
    }

    fn callees(&self) -> &dyn Callees {
        self.summaries
    }

    fn callee_summary(&self, callee: &Callee) -> Summary {
        self.summaries.of_callee(callee)
    }

    fn function_summary(&self, id: FunctionId) -> Summary {
        self.summaries.of_function(id)
    }

    fn with_scope(&self, file: FileId, ask: &mut dyn FnMut(&Scope)) {
        self.in_scope(file, ask);
    }

    fn lowered(&self, id: FunctionId) -> Option<Rc<[Function]>> {
        let holder = self.summaries.program.index.file(id.file).outline().holding(id.at);
        let key = FunctionId { at: holder.map_or(id.at, |holder| holder.span.start), ..id };
        self.lowered.get_or(key, || {
            self.in_scope(id.file, |scope| scope.functions_at(id.at, Detail::Memory).ok().map(Rc::from))
        })
    }

    fn bodies(&self, callee: &Callee) -> Vec<FunctionId> {
        let targets = self.summaries.targets(callee, false);
        let is_sure = !targets.is_virtual
            && !targets.is_by_name_alone
            && !targets.is_variadic
            && targets.bodies.len() <= limits::OVERLOADS;
        let has_release_body = targets.bodies.iter().any(|&(_, needs)| needs == BuildFlags::NONE);
        let in_release =
            targets.bodies.iter().filter(|&&(_, needs)| is_sure && (needs == BuildFlags::NONE || !has_release_body));
        in_release.map(|&(body, _)| body).collect()
    }

    fn may_handle_resources(&self, callee: &Callee) -> bool {
        matches!(callee.lookup, Lookup::Lambda(_))
            || self.in_scope(callee.file, |scope| scope.leads(callee.name).to_resources)
    }

    fn may_fork(&self, callee: &Callee) -> bool {
        self.in_scope(callee.file, |scope| scope.leads(callee.name).to_fork)
    }

    fn is_filled_in_file(&self, field: Field) -> bool {
        let find = || {
            let functions = self.linted.iter().filter_map(|&id| self.lowered(id)).collect::<Vec<_>>();
            let filled = |function| {
                let tracked = Tracked::new(function, self, 0);
                let on_gpu = tracked
                    .acquisitions()
                    .iter()
                    .filter(|it| matches!(it.allocator.memory(), Some(Memory::Device | Memory::Managed)));
                on_gpu.filter_map(|&it| tracked.field(tracked.home_of(it))).collect::<Vec<_>>()
            };
            functions.iter().flat_map(|all| all.iter()).flat_map(filled).collect()
        };
        self.filled.get_or_init(find).contains(&field)
    }

    fn treatment(&self, callee: &Callee, slot: Slot, depth: u8) -> Treatment {
        if matches!(slot, Slot::Field(_)) && !self.in_scope(callee.file, |scope| scope.is_method(callee)) {
            return Treatment::default();
        }
        let known = (&self.answers.treatments, |body| (body, slot));
        self.ask_bodies((callee, depth), known, |body| body.treatment_of(slot), Treatment::or_else)
            .unwrap_or_else(Treatment::unknown)
    }

    fn origin(&self, callee: &Callee, depth: u8) -> Origin {
        let either = |one, other| match (one, other) {
            (Origin::Acquired(one), Origin::Acquired(other)) => Origin::Acquired(one.or(other)),
            (Origin::Field(_, name), Origin::Field(_, other)) if name == other => one,
            _ => Origin::Unknown,
        };
        self.ask_bodies((callee, depth), (&self.answers.origins, |body| body), |body| body.origin(), either)
            .unwrap_or_default()
    }

    fn certain_calls(&self, callee: &Callee, depth: u8) -> CertainCalls {
        let shared = |one: CertainCalls, other: CertainCalls| {
            other.iter().copied().filter(|(function, _)| one.iter().any(|(it, _)| it.name == function.name)).collect()
        };
        let known = (&self.answers.certain_calls, |body| body);
        self.ask_bodies((callee, depth), known, |body| body.certain_calls().into(), shared).unwrap_or_default()
    }

    fn users(&self, Field { owner, name, file, .. }: Field) -> Option<Users> {
        self.users.get_or((owner, name, file), || {
            self.in_scope(file, |scope| scope.code_naming(owner, name).map(Users::from))
        })
    }

    fn field_source(&self, field: Field, depth: u8) -> Option<Allocator> {
        let users = self.users(field)?;
        let key = (users.clone(), field.owner, field.name, field.subscripts);
        self.answers.field_sources.get_or(key, depth, &self.deepest, || {
            let first = users.iter().find_map(|&unit| self.lowered(unit).filter(|it| !it.is_empty()))?;
            Tracked::new(&first[0], self, depth).find_field_source(field)
        })
    }
}
