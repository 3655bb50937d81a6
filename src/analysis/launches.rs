//! Decides who answers for an error that a function leaves recorded: the function, or some of its callers.
//!
//! The error passes up through each caller that returns without a check. If every such chain ends in a check, nobody is
//! blamed. Otherwise the finding moves up as far as it is the callers' *habit* to check. A check that happens to follow
//! much later, for another launch, is no habit: the fix belongs further down. From two calls up, one that lies inside
//! the other launcher does not even cover its own chain.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::arguments::can_reach;
use super::body::Body;
use super::caller::{Caller, Head, Link};
use super::callers::Callers;
use super::facts::Fact;
use super::solver::Budget;
use crate::ir::{Event, Node};
use crate::limits;
use crate::vfs::Location;

/// Where more calls than this lack the check, and they are the majority, one check at the launch is the better fix.
const MOST_CARELESS_CALLS: usize = 8;

pub enum Blame {
    /// Every caller checks, or may.
    Nobody,
    /// No caller is in the habit of checking, or there is none.
    Function,
    /// Some callers check, and these do not.
    Calls(Vec<UncheckedCall>),
}

pub struct UncheckedCall {
    pub call: Caller,
    /// The calls from there down to the function.
    pub through: Vec<Location>,
    /// A call that is checked.
    pub counterexample: Location,
}

impl Callers<'_> {
    /// For a function that returns with a launch unchecked.
    pub fn blame(&self, body: &Body) -> Blame {
        let (launcher, budget) = (Head::of(body.function), &body.flow.budget);
        if !self.has_unchecked_chain(launcher, budget) {
            return Blame::Nobody;
        }
        let Some(habit) = self.habit(launcher, true) else { return Blame::Function };
        let (mut unchecked, mut checked) = (Vec::new(), 0);
        let (mut pending, mut seen) = (vec![(launcher, habit, Vec::new())], FxHashSet::from_iter([launcher.id]));
        while let Some((function, counterexample, through)) = pending.pop() {
            let calls = self.of(function).unwrap_or_default();
            checked += calls.iter().filter(|call| call.checks()).count();
            for call in calls.iter().filter(|call| call.misses() && call.link == Link::Certain) {
                let is_left = call.passes_up();
                if !budget.spend(limits::HABIT_FUNCTIONS)
                    || !self.can_launch(function, call)
                    || (is_left && !self.has_unchecked_chain(call.within, budget))
                {
                    continue;
                }
                match is_left.then(|| self.habit(call.within, false)).flatten() {
                    Some(habit) => {
                        let longer =
                            std::iter::once(call.location()).chain(through.iter().copied()).take(limits::TRACED_CALLS);
                        pending.extend(seen.insert(call.within.id).then(|| (call.within, habit, longer.collect())));
                    }
                    None => {
                        unchecked.push(UncheckedCall { call: call.clone(), through: through.clone(), counterexample })
                    }
                }
            }
        }
        match unchecked.len() {
            0 => Blame::Nobody,
            count if count > MOST_CARELESS_CALLS.max(checked) => Blame::Function,
            _ => Blame::Calls(unchecked),
        }
    }

    /// False where the constants in `call` rule it out, as in a query for the size of a workspace.
    fn can_launch(&self, function: Head, call: &Caller) -> bool {
        let known = |wanted| call.constants.iter().find(|&&(position, _)| position == wanted).map(|it| Fact::Is(it.1));
        let reaches_launch = |body: &Body| {
            let launches = |node: &Node| match &node.event {
                Event::Call(inner) => body.flow.summary(inner).launches.is_possible(),
                event => matches!(event, Event::Launch(_) | Event::Closure(_)),
            };
            can_reach(body.graph, known, launches) || !body.graph.nodes.iter().any(launches)
        };
        let in_any = |bodies: &[Body]| bodies.iter().filter(|body| body.function.id == function.id).any(reaches_launch);
        call.constants.is_empty() || self.with_bodies(function.id, in_any) != Some(false)
    }

    /// Whether an error that `function` leaves can get to a function without callers, or to a clear, unchecked.
    fn has_unchecked_chain(&self, function: Head, budget: &Budget) -> bool {
        if self.is_first_chain_unchecked(function, budget) {
            return true;
        }
        let first = function;
        let (mut pending, mut seen) = (vec![function], FxHashSet::from_iter([function.id]));
        let mut has_check = false;
        while let Some(function) = pending.pop() {
            // Callers that could not be read may check.
            let Some(callers) = self.of(function).filter(|callers| budget.spend(1 + callers.len())) else {
                has_check = true;
                continue;
            };
            // Two calls up, an accident is the unrelated code in which an error surfaces.
            let is_meant = |caller: &Caller| caller.checks() && (function == first || !caller.checks_by_accident());
            let is_root = !callers.iter().any(|caller| is_meant(caller) || caller.passes_up());
            if is_root || callers.iter().any(Caller::loses_it) {
                return true;
            }
            has_check |= callers.iter().any(Caller::checks);
            pending.extend(callers.iter().filter(|it| it.passes_up() && seen.insert(it.within.id)).map(|it| it.within));
        }
        // Functions that only call each other have no check either.
        !has_check
    }

    /// Where nobody checks, one chain tells so, and a popular function's other callers need not be read.
    fn is_first_chain_unchecked(&self, mut function: Head, budget: &Budget) -> bool {
        let mut seen = FxHashSet::default();
        while seen.insert(function.id) && budget.spend(2) {
            match self.first_missing(function) {
                Some(caller) if caller.loses_it() => return true,
                Some(caller) => function = caller.within,
                None => return self.of(function).is_some_and(|callers| callers.is_empty()),
            }
        }
        false
    }

    /// A call of `function`, or of one that launches nothing after it, that a check follows at once.
    /// Straight after the `launcher`, one check may serve several launches.
    fn habit(&self, function: Head, is_launcher: bool) -> Option<Location> {
        let (mut pending, mut seen) = (VecDeque::from([function]), FxHashSet::from_iter([function.id]));
        for round in 0..limits::HABIT_FUNCTIONS {
            let callers = self.of(pending.pop_front()?).unwrap_or_default();
            let is_prompt = |caller: &Caller| !caller.next.passes_launch || (is_launcher && round == 0);
            let shows_habit = |caller: &&Caller| {
                caller.checks() && caller.next.is_checked && caller.link != Link::ByName && is_prompt(caller)
            };
            if let Some(checked) = callers.iter().find(shows_habit) {
                return Some(checked.location());
            }
            let forwarders =
                callers.iter().filter(|it| it.passes_up() && !it.next.passes_launch && seen.insert(it.within.id));
            pending.extend(forwarders.map(|caller| caller.within));
        }
        None
    }

    /// Whether some caller reads the last error on every path after the call, before any launch.
    pub(super) fn one_reads_last_error(&self, body: &Body) -> bool {
        let reads = |caller: &Caller| caller.checks() && caller.next.is_checked && !caller.next.passes_launch;
        self.of(Head::of(body.function)).is_some_and(|callers| callers.iter().any(reads))
    }
}
