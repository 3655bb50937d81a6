//! Whether anything may still read a recorded error. A fix that clears it would then hide a failure from that check.
//!
//! A finding needs a check to be absent for certain, and so does this. But here every doubt counts as a read.

use rustc_hash::FxHashSet;

use super::body::Body;
use super::caller::{Caller, Head, Link};
use super::callers::Callers;
use super::guess::{Evidence, guess};
use super::later::{HasReader, Later};
use crate::api::{self, Role};
use crate::ir::{BuildFlags, Call, Callee, FunctionId, Lookup, Name, Node, NodeId};
use crate::vfs::Location;

/// With more callers than this above a function, one of them is taken to read.
const MOST_CALLERS: usize = 512;

impl Callers<'_> {
    pub fn later(&self, body: &Body, node: NodeId) -> Later {
        let next = body.next_last_error_use(node, BuildFlags::ALL);
        let (unseen_end, indirect_end) = *body.unseen_reads_end.get_or_init(|| self.unseen_reads_end(body));
        let is_guess_slight = next.is_check_guessed && !self.shows_cuda(body);
        let is_seen = if is_guess_slight { next.is_checked || next.may_be_checked } else { next.is_check_possible() };
        Later {
            within: Head::of(body.function),
            may_be_read: is_seen || body.graph[node].span.start < unseen_end,
            is_always_read: next.is_always_checked(),
            // A caller may catch an exception, and a clear may be missing from some builds.
            is_left: next.is_left || next.is_stopped || next.is_cleared || is_guess_slight,
            passes_launch: next.passes_launch,
            may_run_anything: body.graph[node].span.start < indirect_end
                || body.graph[node].event.call().is_some_and(|call| call.is_caught),
        }
    }

    /// In a file with no CUDA, a name such as `CHECK_EQ` is too little to suggest a read.
    fn shows_cuda(&self, body: &Body) -> bool {
        self.summaries.program.index.file(body.function.id.file).skim.mentions_cuda
    }

    /// For the call or the use of a macro that starts at `at`, once for each choice of `#if` arms.
    pub fn later_at(&self, at: Location) -> Option<Vec<Later>> {
        self.summaries.program.laters.get_or((at.file, at.span), || self.find_later_at(at))
    }

    fn find_later_at(&self, at: Location) -> Option<Vec<Later>> {
        let bodies =
            self.bodies(self.summaries.program.index.code_holding(FunctionId { file: at.file, at: at.span.start })?)?;
        let in_body = |body: &Body| {
            let is_it = |(_, node): &(NodeId, &Node)| {
                node.span.start == at.span.start && node.span.end >= at.span.end && node.successors().next().is_some()
            };
            let (node, _) =
                body.graph.iter().filter(is_it).max_by_key(|&(id, _)| (body.flow.runs_on_success(id), id))?;
            Some(self.later(body, node))
        };
        Some(bodies.iter().filter_map(in_body).collect())
    }

    /// With `only_at_once`, a read that comes after a launch does not count: it is there for that launch.
    pub fn may_be_read(&self, later: Later, only_at_once: bool, has_reader: HasReader) -> bool {
        let in_callers = || {
            let find = || self.any_caller_reads(later.within, only_at_once, has_reader);
            self.summaries.program.read_by_callers.get_or((later.within.id, only_at_once), find)
        };
        later.is_read_here(has_reader) || (later.is_left && in_callers())
    }

    fn any_caller_reads(&self, function: Head, only_at_once: bool, has_reader: HasReader) -> bool {
        let (mut pending, mut seen) = (vec![function], FxHashSet::from_iter([function.id]));
        while let Some(function) = pending.pop() {
            let Some(callers) = self.of(function).filter(|_| seen.len() <= MOST_CALLERS) else { return !only_at_once };
            let counts = |passes_launch: bool| !(only_at_once && passes_launch);
            let reads = |it: &Caller| (it.next.is_checked || it.next.may_be_checked) && counts(it.next.passes_launch);
            let has_unseen_caller =
                || has_reader(function.id.file) && self.may_run_unseen(function, !callers.is_empty());
            if callers.iter().any(reads) || (!only_at_once && has_unseen_caller()) {
                return true;
            }
            for caller in callers.iter() {
                let Some(laters) = self.later_at(caller.location()) else { return !only_at_once };
                for later in laters.into_iter().filter(|later| counts(later.passes_launch)) {
                    if !only_at_once && later.is_read_here(has_reader) {
                        return true;
                    }
                    pending.extend((later.is_left && seen.insert(later.within.id)).then_some(later.within));
                }
            }
        }
        false
    }

    /// Whether `test` holds for one of the nearest calls that lead to `function`.
    pub fn is_under(&self, function: Head, test: impl Fn(&Caller) -> bool) -> bool {
        const MOST_FUNCTIONS: usize = 32;
        let (mut found, mut index) = (vec![function], 0);
        while let Some(&function) = found.get(index).filter(|_| index < MOST_FUNCTIONS) {
            for caller in self.of(function).unwrap_or_default().iter().filter(|it| it.link == Link::Certain) {
                if test(caller) {
                    return true;
                }
                found.extend((!found.contains(&caller.within)).then_some(caller.within));
            }
            index += 1;
        }
        false
    }

    fn unseen_reads_end(&self, body @ Body { graph, flow, .. }: &Body) -> (u32, u32) {
        let may_read = |id: NodeId, call: &Call| {
            let checks = || flow.check_in_callee(id, call, &flow.summary(call));
            // A guess may have ended the search before it got here.
            (!self.shows_cuda(body) && checks().is_possible() && !checks().is_guessed())
                || flow.runs_checking_library(id, call)
                || call.callee().is_some_and(|callee| self.may_mean_a_reader(&callee))
        };
        let end_of = |is_wanted: &dyn Fn(NodeId, &Call) -> bool| {
            let is_it = |&(id, node): &(NodeId, &Node)| {
                node.event.call().is_some_and(|call| is_wanted(id, call)) && flow.runs_on_success(id)
            };
            let Some((last, read)) = graph.iter().rfind(is_it) else { return 0 };
            let loops_back =
                graph.iter().skip(last as usize).filter(|(_, node)| node.successors().any(|next| next <= last));
            let in_loop = loops_back.last().map_or(&[][..], |(end, _)| &graph.nodes[last as usize..=end as usize]);
            in_loop.iter().map(|node| node.span.end).max().unwrap_or(read.span.start)
        };
        (end_of(&may_read), end_of(&|_, call| self.is_through_variable(call)))
    }

    /// Where no declaration leads to a body, any definition of the name counts, however many files have one.
    fn may_mean_a_reader(&self, callee: &Callee) -> bool {
        let (program, targets) = (self.summaries.program, self.summaries.targets(callee, false));
        let is_unresolved = targets.bodies.is_empty() && !targets.is_generated;
        let is_standard = matches!(callee.lookup, Lookup::Member(owner) | Lookup::Qualified(owner) if owner.text() == "std")
            || (callee.lookup == Lookup::Member(Name::NONE) && !targets.is_declared);
        let is_guessed_check =
            !targets.is_declared && guess(callee.name, false, Evidence::Strong).checks_last_error.is_possible();
        is_guessed_check
            || ((is_unresolved || targets.is_virtual)
                && !is_standard
                && program.reading_names.get_or(callee.name, || self.is_defined_as_reader(callee.name)))
    }

    fn is_defined_as_reader(&self, name: Name) -> bool {
        let index = &self.summaries.program.index;
        let is_read = |word: &str| api::get().function(word).is_some_and(|function| function.is(Role::ReadsLastError));
        let paths = index.names.definers(&*index.tree, name.key() as u32).into_iter();
        paths.filter_map(|path| index.load(path)).filter(|file| file.skim.mentions_cuda).any(|file| {
            file.outline().named(name.key()).any(|definition| {
                let id = FunctionId { file: file.id, at: definition.name.start };
                match index.symbol(id) {
                    Some(_) => {
                        let checks = self.summaries.of_function(id).checks_last_error;
                        checks.is_possible() && !checks.is_guessed()
                    }
                    None => {
                        file.source.slice(definition.span).split(|it: char| !it.is_ascii_alphanumeric()).any(is_read)
                    }
                }
            })
        })
    }
}
