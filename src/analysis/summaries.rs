//! Summarises a function after all that it calls, in any file and at any depth.
//!
//! Functions that call each other form a cycle. Its members start with no effect and are
//! summarised in rounds, each from the results of the last, until nothing changes. So the outcome is the same whichever
//! member was asked for, and on whichever thread.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cycles;
use super::guess::{Evidence, declared, guess};
use super::handling::failure_behaviour;
use super::program::Program;
use super::summarise::summarise;
use super::summary::{Basis, Callees, Effect, StatusHandling, Summary};
use crate::api::Hints;
use crate::cache::{Memo, watch};
use crate::index::{Scope, Targets, built_in};
use crate::ir::{BuildFlags, Call, CallContext, Callee, Function, FunctionId, Lookup, Name, Wrapper};
use crate::limits;
use crate::vfs::FileId;

/// One thread's way into the [`Program`], for the time that it works on one file.
pub struct Summaries<'a> {
    pub program: &'a Program,
    scopes: Memo<FileId, Rc<Scope<'a>>>,
    read_targets: Memo<Callee, Arc<Targets>>,
    of_callees: Memo<(Callee, Evidence), Summary>,
}

impl<'a> Summaries<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (scopes, read_targets, of_callees) = Default::default();
        Self { program, scopes, read_targets, of_callees }
    }

    pub fn scope(&self, file: FileId) -> Rc<Scope<'a>> {
        self.scopes.get_or(file, || Rc::new(Scope::new(&self.program.index, self.program.index.file(file))))
    }

    pub fn of_callee(&self, callee: &Callee) -> Summary {
        self.judged(callee, Evidence::Slight)
    }

    fn judged(&self, callee: &Callee, evidence: Evidence) -> Summary {
        self.of_callees.get_or((*callee, evidence), || self.resolve(callee, evidence, &|id| self.of_function(id)))
    }

    pub fn of_function(&self, id: FunctionId) -> Summary {
        self.program.summaries.get(&id).unwrap_or_else(|| {
            cycles::search(id, |id| self.program.summaries.has(&id), |id| self.open(id), |members| self.close(members));
            self.program.summaries.get(&id).unwrap_or_default()
        })
    }

    pub fn targets(&self, callee: &Callee, searches_undeclared: bool) -> Arc<Targets> {
        let find = || Arc::new(self.scope(callee.file).targets(callee, searches_undeclared));
        self.program.targets.get_or((*callee, searches_undeclared), find)
    }

    /// The targets that a summary comes from.
    fn read_targets(&self, callee: &Callee) -> Arc<Targets> {
        self.read_targets.get_or(*callee, || {
            if self.program.index.declared_wrapper(callee).is_some() {
                return Arc::default();
            }
            // A function that nothing declares is only searched for where its body could overrule a guess.
            let guessed = guess(callee.name, false, Evidence::Slight);
            let is_suspect = guessed.checks_last_error.is_possible() || guessed.stops.is_possible();
            self.targets(callee, is_suspect && !matches!(callee.lookup, Lookup::Member(_)))
        })
    }

    /// By the settings, else the bodies, else the built-in table, else the name.
    fn resolve(&self, callee: &Callee, evidence: Evidence, of_body: &dyn Fn(FunctionId) -> Summary) -> Summary {
        let (name, targets) = (callee.name.text(), self.read_targets(callee));
        if let Some(setting) = self.program.index.declared_wrapper(callee) {
            return declared(setting);
        }
        let has_release_body = targets.bodies.iter().any(|&(_, needs)| needs == BuildFlags::NONE);
        let bodies = targets.bodies.iter().map(|&(body, needs)| {
            let summary = of_body(body);
            let needs_flag = has_release_body && summary.checks_last_error.is_possible();
            Summary {
                check_needs: if needs_flag { summary.check_needs.and(needs) } else { summary.check_needs },
                ..summary
            }
        });
        let is_free = matches!(callee.lookup, Lookup::InScope(_) | Lookup::Qualified(_));
        let known = || targets.is_generated.then(Summary::default).or(built_in(name).filter(|_| is_free).map(declared));
        let mut summary = bodies
            .reduce(Summary::or_else)
            .or_else(known)
            .unwrap_or_else(|| guess(callee.name, is_free && !targets.is_declared, evidence));
        // No method of the standard library waits for the GPU.
        summary.runs_unread_code &= callee.lookup != Lookup::Member(Name::of("std"));
        if targets.never_returns {
            summary.stops_by_throwing |= targets.bodies.is_empty() && name.to_ascii_lowercase().contains("throw");
            summary.stops = Effect::DECLARED;
        }
        // What a `printf`-like logger asserts is about its format, not about the failure that it reports.
        if targets.is_variadic && !summary.stops.is_certain() && Hints::of(name).only_logs() {
            summary.stops = Effect::NO;
        }
        if targets.is_virtual {
            summary.stops = summary.stops.at_most_maybe();
        }
        match (targets.is_by_name_alone && !targets.bodies.is_empty(), evidence) {
            (false, _) => summary,
            (true, Evidence::Slight) => summary.unsure(Basis::Guessed),
            (true, Evidence::Strong) => {
                Summary { stops: Effect::NO, releases_all: Effect::NO, ..summary.unsure(Basis::Guessed) }
            }
        }
    }

    fn start_of(&self, id: FunctionId) -> FunctionId {
        let holder = self.program.index.file(id.file).outline().holding(id.at);
        FunctionId { at: holder.map_or(id.at, |holder| holder.span.start), ..id }
    }

    /// The definition that holds `id`, lowered. `None` if it is past a limit.
    pub fn lowered(&self, id: FunctionId) -> Option<Arc<[Function]>> {
        self.scope(id.file).functions_at(id.at).ok()
    }

    /// The host functions and lambdas of the definition that holds `id`. `None` if it is past a limit.
    pub fn functions_in(&self, id: FunctionId) -> Option<Arc<[FunctionId]>> {
        self.program.contents.get_or(self.start_of(id), || {
            let mut seen = FxHashSet::default();
            Some(self.lowered(id)?.iter().filter(|it| !it.is_device && seen.insert(it.id)).map(|it| it.id).collect())
        })
    }
}

impl Callees for Summaries<'_> {
    fn summary(&self, call: &Call) -> Summary {
        let evidence = if call.context == CallContext::Statement { Evidence::Slight } else { Evidence::Strong };
        Summary::of_call(call, |callee| self.judged(callee, evidence))
    }

    fn handling(&self, wrapper: &Arc<Wrapper>, position: u32) -> StatusHandling {
        let key = (Arc::as_ptr(wrapper).addr(), position);
        let find = || {
            let behaviour = wrapper.subject(position).map(|status| failure_behaviour(&wrapper.graph, status, self));
            (behaviour.map_or(StatusHandling::CallerDecides, |behaviour| behaviour.handling), wrapper.clone())
        };
        self.program.handlings.get_or(key, find).0
    }
}

/// What the functions call, or hand to a call that may run it.
pub(super) fn callees_of<'a>(functions: impl Iterator<Item = &'a Function>) -> FxHashSet<Callee> {
    let calls = functions.flat_map(|function| function.graph.calls());
    calls.flat_map(|(_, call)| call.callee().into_iter().chain(call.may_run.iter().copied())).collect()
}

/// A function whose summary waits for those of its callees.
struct Open {
    id: FunctionId,
    lowered: Option<Arc<[Function]>>,
    callees: Vec<FunctionId>,
    depends_on_unsaved: bool,
}

impl Open {
    /// One for each choice of `#if` arms.
    fn variants(&self) -> impl Iterator<Item = &Function> {
        self.lowered.iter().flat_map(|functions| functions.iter()).filter(|function| function.id == self.id)
    }
}

impl Summaries<'_> {
    fn open(&self, id: FunctionId) -> (Open, Vec<FunctionId>) {
        let (open, depends_on_unsaved) = watch(|| {
            let mut open = Open { id, lowered: self.lowered(id), callees: Vec::new(), depends_on_unsaved: false };
            for callee in &callees_of(open.variants()) {
                open.callees.extend(self.read_targets(callee).bodies.iter().map(|&(body, _)| body));
            }
            open
        });
        let callees = open.callees.clone();
        (Open { depends_on_unsaved, ..open }, callees)
    }

    fn close(&self, members: Vec<(FunctionId, Open)>) {
        let members: Vec<Open> = members.into_iter().map(|(_, open)| open).collect();
        let (summaries, has_read_unsaved) = watch(|| self.settle(&members));
        let depends_on_unsaved = has_read_unsaved || members.iter().any(|open| open.depends_on_unsaved);
        self.program.summaries.insert_all(summaries, depends_on_unsaved);
    }

    fn settle(&self, members: &[Open]) -> FxHashMap<FunctionId, Summary> {
        let mut current: FxHashMap<FunctionId, Summary> =
            members.iter().map(|open| (open.id, Summary::default())).collect();
        let mut callers: FxHashMap<FunctionId, Vec<usize>> = FxHashMap::default();
        for (position, open) in members.iter().enumerate() {
            for callee in open.callees.iter().filter(|callee| current.contains_key(callee)) {
                callers.entry(*callee).or_default().push(position);
            }
        }
        let (mut stale, mut changes): (Vec<usize>, _) = ((0..members.len()).collect(), vec![0; members.len()]);
        while !stale.is_empty() {
            let round = Round { summaries: self, current: &current, of_callees: Memo::default() };
            let next = |position: usize| {
                (position, round.summarise(&members[position], changes[position] < limits::SUMMARY_CHANGES))
            };
            let results: Vec<_> = stale.drain(..).map(next).collect();
            for (position, summary) in results {
                if current.insert(members[position].id, summary) != Some(summary) {
                    changes[position] += 1;
                    stale.extend(callers.get(&members[position].id).into_iter().flatten());
                }
            }
            stale.sort_unstable();
            stale.dedup();
        }
        current
    }
}

/// The summaries as one round over a cycle sees them.
struct Round<'s, 'a> {
    summaries: &'s Summaries<'a>,
    current: &'s FxHashMap<FunctionId, Summary>,
    of_callees: Memo<Callee, Summary>,
}

impl Round<'_, '_> {
    fn summarise(&self, open: &Open, may_change: bool) -> Summary {
        let variants: Option<Vec<Summary>> =
            open.variants().map(|function| summarise(function, self).filter(|_| may_change)).collect();
        variants.and_then(|variants| variants.into_iter().reduce(Summary::or_else)).unwrap_or_else(|| {
            // A lambda in a macro has no graph, and that is no limit.
            if open.lowered.is_none() || open.variants().next().is_some() {
                self.summaries.program.index.note_limit(open.id);
            }
            Summary::anything()
        })
    }
}

impl Callees for Round<'_, '_> {
    fn summary(&self, call: &Call) -> Summary {
        let of_body = |id| self.current.get(&id).copied().unwrap_or_else(|| self.summaries.of_function(id));
        Summary::of_call(call, |callee| {
            self.of_callees.get_or(*callee, || self.summaries.resolve(callee, Evidence::Strong, &of_body))
        })
    }

    /// Who takes the blame for a failure is no part of a summary.
    fn handling(&self, _: &Arc<Wrapper>, _: u32) -> StatusHandling {
        StatusHandling::CallerDecides
    }
}
