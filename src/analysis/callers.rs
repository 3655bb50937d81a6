//! Finds the calls of a function, in any file: direct ones, and those through macros, pointers, tables and callbacks.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use super::body::Body;
use super::caller::{Caller, Head, Link};
use super::last_error::{NextLastErrorUse, UncheckedPath};
use super::summaries::Summaries;
use crate::cache::Memo;
use crate::index::{File, Symbol};
use crate::ir::{
    BuildFlags, Call, CallContext, Callee, Event, Function, FunctionId, FunctionKind, Lookup, Name, NodeId, Value,
};
use crate::limits;

/// One thread's search. It keeps the first callers that it reads, since neighbouring functions share theirs.
pub struct Callers<'a> {
    pub summaries: &'a Summaries<'a>,
    lowered: &'a boxcar::Vec<Vec<Function>>,
    bodies: Memo<FunctionId, Rc<[Body<'a>]>>,
    weight: Cell<usize>,
}

/// The function that is looked for.
struct Wanted {
    symbol: Symbol,
    /// The globals and fields that it is stored in.
    stored_in: Vec<Name>,
}

impl<'a> Callers<'a> {
    pub fn new(summaries: &'a Summaries<'a>, lowered: &'a boxcar::Vec<Vec<Function>>) -> Self {
        Self { summaries, lowered, bodies: Memo::default(), weight: Cell::new(0) }
    }

    /// In the order of their files' paths. `None` where one may hide in code that could not be read.
    pub(super) fn of(&self, function: Head) -> Option<Arc<[Caller]>> {
        if function.is_entry_point {
            return Some(Arc::new([]));
        }
        self.summaries.program.callers.get_or(function.id, || self.search(function))
    }

    /// A direct call of `function` that no check follows, found with as little reading as will do.
    pub(super) fn first_missing(&self, function: Head) -> Option<Caller> {
        let (program, index) = (self.summaries.program, &self.summaries.program.index);
        let find = || {
            let wanted = Wanted { symbol: index.symbol(function.id)?, stored_in: Vec::new() };
            let word = Finder::new(wanted.symbol.word().text());
            let mut seen = FxHashSet::default();
            let units = index.files_seeing(wanted.symbol).into_iter().flat_map(|file| file.mentioning(&word).1);
            units.filter(|&unit| seen.insert(unit)).find_map(|unit| {
                self.calls_in(unit, &wanted)?
                    .into_iter()
                    .find(|caller| caller.misses() && caller.within.id != function.id)
            })
        };
        if function.is_entry_point { None } else { program.first_missing.get_or(function.id, find) }
    }

    /// For `cudacheck dump`.
    pub fn describe(&self, function: &Function) -> Vec<String> {
        let Some(callers) = self.of(Head::of(function)) else {
            return vec!["caller: may hide in code that was not read".into()];
        };
        let line = |caller: &Caller| {
            let source = &self.summaries.program.index.file(caller.within.id.file).source;
            let verdict = match caller.next {
                _ if caller.is_unchecked => "does not check",
                next if next.is_checked => "checks",
                next if next.may_be_checked => "may check",
                next if next.is_check_guessed => "may check, by a guess",
                _ => "stops",
            };
            let (file, line) =
                (source.path.file_name().unwrap_or_default().display(), source.line_of(caller.span.start));
            format!(
                "{}caller: {} at {file}:{line} {verdict}",
                if caller.link == Link::Certain { "" } else { "possible " },
                caller.within.name
            )
        };
        callers.iter().map(line).collect()
    }

    fn search(&self, function: Head) -> Option<Arc<[Caller]>> {
        let index = &self.summaries.program.index;
        let symbol = index.symbol(function.id).unwrap_or(Symbol { id: function.id, name: function.name, class: None });
        let mut wanted = Wanted { symbol, stored_in: Vec::new() };
        let home = index.file(function.id.file);
        if home.is_python() {
            let in_each = home.python_callers(function.name.text()).into_iter().map(|it| self.calls_in(it, &wanted));
            return in_each.collect::<Option<Vec<_>>>().map(|callers| callers.concat().into());
        }
        let is_lambda = function.kind == FunctionKind::Lambda;
        let mut units = if is_lambda { vec![index.code_holding(function.id)?] } else { Vec::new() };
        let mut words = Vec::from_iter((!is_lambda).then(|| symbol.word()));
        let mut files: Option<Vec<&File>> = None;
        let (mut searched, mut read, mut seen) = (0, 0, FxHashSet::from_iter(units.iter().copied()));
        while searched < words.len() || read < units.len() {
            for &unit in &units[std::mem::replace(&mut read, units.len())..] {
                for user in self.summaries.lowered(unit)?.iter() {
                    let stored =
                        user.graph.stored_functions.iter().filter(|(_, stored)| self.means(stored, &wanted).is_some());
                    let names: Vec<Name> = stored.map(|&(name, _)| name).filter(|name| !words.contains(name)).collect();
                    // Whoever can call a function that gives it out can call it.
                    if let Some(getter) = index.symbol(user.id).filter(|it| names.contains(&it.name)) {
                        files.get_or_insert_with(|| index.files_seeing(symbol)).extend(index.files_seeing(getter));
                    }
                    wanted.stored_in.extend(&names);
                    words.extend(names);
                }
            }
            let Some(word) = words.get(searched).map(|word| Finder::new(word.text())) else { continue };
            searched += 1;
            for file in files.get_or_insert_with(|| index.files_seeing(symbol)) {
                let (macros, code) = file.mentioning(&word);
                units.extend(code.into_iter().filter(|&unit| seen.insert(unit)));
                macros.into_iter().for_each(|name| words.extend((!words.contains(&name)).then_some(name)));
            }
            if words.len() > limits::OTHER_NAMES {
                index.note_limit(function.id);
                return None;
            }
        }
        let mut callers = Vec::new();
        for unit in units {
            callers.extend(self.calls_in(unit, &wanted)?);
        }
        if callers.is_empty() {
            return self.lenders(symbol).map(Arc::from);
        }
        Some(callers.into())
    }

    /// Looks at the functions and lambdas of one definition. `None` if it is past a limit.
    pub(super) fn with_bodies<T>(&self, unit: FunctionId, look: impl FnOnce(&[Body]) -> T) -> Option<T> {
        if let Some(bodies) = self.bodies.get(&unit) {
            return Some(look(&bodies));
        }
        let functions = self.summaries.lowered(unit)?;
        if self.weight.get() > limits::KEPT_GRAPHS {
            return Some(look(&functions.iter().map(|it| Body::new(it, self.summaries)).collect::<Vec<_>>()));
        }
        self.weight.update(|known| known + functions.iter().map(|it| it.graph.weight()).sum::<usize>());
        let status_views = functions.iter().map(|it| Function { whole: None, ..it.clone() }).collect();
        let kept = &self.lowered[self.lowered.push(status_views)];
        Some(look(&self.bodies.get_or(unit, || kept.iter().map(|it| Body::new(it, self.summaries)).collect())))
    }

    /// `None` if `unit` is past a limit.
    fn calls_in(&self, unit: FunctionId, wanted: &Wanted) -> Option<Vec<Caller>> {
        self.with_bodies(unit, |bodies| self.calls_among(bodies, wanted))?
    }

    fn calls_among(&self, bodies: &[Body], wanted: &Wanted) -> Option<Vec<Caller>> {
        let mut found = Vec::new();
        for body in bodies.iter().filter(|body| !body.function.is_device) {
            for (node, call) in body.graph.calls() {
                found.extend(self.as_caller(body, node, call, wanted));
            }
        }
        // A lambda that no call is seen to run, such as one in a macro's argument, runs where it is made.
        if found.is_empty() {
            for body in bodies.iter() {
                let makers = body
                    .graph
                    .iter()
                    .filter(|(_, node)| matches!(node.event, Event::Closure(made) if made == wanted.symbol.id));
                found.extend(makers.map(|(node, _)| caller(body, node, BuildFlags::NONE)));
            }
        }
        // Under several choices of `#if` arms, a call is unchecked only if it is in all.
        found.sort_by_key(|caller| (caller.span, caller.is_unchecked));
        found.dedup_by_key(|caller| caller.span);
        bodies.iter().all(|body| !body.flow.is_exhausted()).then_some(found)
    }

    fn as_caller(&self, body: &Body, node: NodeId, call: &Call, wanted: &Wanted) -> Option<Caller> {
        let callee = call.callee()?;
        let direct = self.means(&callee, wanted);
        let link = direct.or_else(|| call.may_run.iter().find_map(|other| self.means(other, wanted)))?;
        body.flow.is_reachable(node).then_some(())?;
        let is_statement = call.context == CallContext::Statement && !call.is_assembled && !body.graph[node].is_spliced;
        let constant = |(position, value): (u32, &Value)| match *value {
            Value::Constant(constant) if direct.is_some() => Some((position, constant)),
            _ => None,
        };
        let constants = (0..).zip(&call.arguments).filter_map(constant).collect();
        let found = Caller { name: call.name, is_statement, link, constants, ..caller(body, node, call.needs) };
        // Whoever is given a callback may check after running it.
        let is_checked_by_callee =
            direct.is_none() && self.summaries.of_callee(&callee).checks_last_error.is_possible();
        let next = NextLastErrorUse { may_be_checked: true, ..NextLastErrorUse::default() };
        Some(if is_checked_by_callee { Caller { next, is_unchecked: false, ..found } } else { found })
    }

    /// `None` if `callee` is not the wanted function.
    fn means(&self, callee: &Callee, Wanted { symbol, stored_in }: &Wanted) -> Option<Link> {
        if let Lookup::Lambda(lambda) = callee.lookup {
            return (lambda == symbol.id).then_some(Link::Certain);
        }
        let is_destructor = |name: Name| name.text().starts_with('~');
        let has_its_name = callee.name == symbol.name || (is_destructor(callee.name) && is_destructor(symbol.name));
        if !has_its_name && !stored_in.contains(&callee.name) {
            return None;
        }
        let scope = self.summaries.scope(callee.file);
        let targets = self.summaries.targets(callee, has_its_name);
        if !targets.bodies.iter().any(|&(body, _)| body == symbol.id) {
            let is_unresolved = !targets.is_declared && targets.bodies.is_empty();
            return match callee.lookup {
                _ if !has_its_name => is_unresolved.then_some(Link::Possible),
                Lookup::Pointer => None,
                Lookup::Member(class) if class.is_none() => symbol.class.map(|_| Link::ByName),
                Lookup::InScope(_) | Lookup::Qualified(_) if is_unresolved => Some(Link::ByName),
                _ => scope.may_dispatch_to(callee, *symbol).then_some(Link::Possible),
            };
        }
        // Overloads are told apart by their number of arguments alone. That does not matter where all are alike.
        let is_alike = |&(body, _): &(FunctionId, BuildFlags)| {
            let summary = self.summaries.of_function(body);
            summary.launches.is_possible() && !summary.checks_last_error.is_possible()
        };
        Some(match targets.bodies.len() == 1 || targets.bodies.iter().all(is_alike) {
            _ if targets.is_by_name_alone => Link::ByName,
            true => Link::Certain,
            false => Link::Possible,
        })
    }
}

pub(super) fn caller(body: &Body, id: NodeId, flags: BuildFlags) -> Caller {
    let (node, unchecked) = (&body.graph[id], body.unchecked_path(id, flags));
    Caller {
        within: Head::of(body.function),
        span: node.span,
        name: node.span,
        statement: node.statement,
        in_block: node.in_block,
        is_statement: false,
        link: Link::Certain,
        is_caught: node.event.call().is_some_and(|call| call.is_caught),
        constants: Vec::new(),
        next: body.next_last_error_use(id, flags),
        is_unchecked: unchecked.is_some(),
        unchecked_exit: if let Some(UncheckedPath::To(exit)) = unchecked { Some(body.graph[exit].span) } else { None },
    }
}
