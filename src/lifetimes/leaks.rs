//! Follows a local resource: `Held → Released | HandedOn | Lost`.

use super::found::{Acquisition, Leak, LostBy, Release};
use super::sources::Source;
use super::touch::Holders;
use super::tracked::Tracked;
use crate::analysis::{Action, Exit, Next, Start, StatusUse, Step, Typestate};
use crate::api::Role;
use crate::ir::{
    Call, CallContext, Constant, Event, FunctionKind, NOWHERE, Node, NodeId, Owner, PlaceId, PlaceKind, Test, Usage,
    Value,
};

/// The exit to show, how the resource is lost there, and every exit that loses it in that way.
type Loss = (NodeId, LostBy, Vec<NodeId>);

impl Tracked<'_> {
    pub fn leaks(&self) -> &[Leak] {
        self.leaks.get_or_init(|| self.find_leaks())
    }

    fn find_leaks(&self) -> Vec<Leak> {
        let is_code = matches!(self.function.kind, FunctionKind::Function | FunctionKind::Lambda);
        let resources = self
            .acquisitions()
            .iter()
            .filter(|it| is_code && !it.allocator.is_heap() && self.flow.is_reachable(it.node));
        resources.filter_map(|&acquired| self.leak_of(acquired)).collect()
    }

    fn leak_of(&self, acquired: Acquisition) -> Option<Leak> {
        let (home, allocator) = (self.home_of(acquired), acquired.allocator);
        // A broken capture is ended without a look at the status, and gives no graph.
        let abandons_capture = |call: &Call| {
            call.is(Role::EndsCapture)
                && self.flow.status_use(acquired.node, call) != StatusUse::Used
                && !self.mentions(home).any(|node| node > acquired.node)
        };
        if self.graph[acquired.node].event.call().is_some_and(abandons_capture) {
            return None;
        }
        let holders = Holders::of(self.local_copies(acquired.place).into_iter().chain([home]));
        let is_released_somewhere = self.nodes_touching(&holders).into_iter().any(|node| {
            let treatment = self.touch(node, &Holders { trusts_callees: true, ..holders.clone() });
            treatment.may_release && treatment.release.is_none_or(|it| it.unregisters() == allocator.is_registration())
        });
        // Without a release in sight, only the habit of releasing its like shows that one is due.
        let needs_evidence = self.function.is_main() || allocator.is_also_kept;
        if !is_released_somewhere
            && (allocator.resource.lasting || (needs_evidence && !self.releases_its_like(acquired)))
        {
            return None;
        }
        if self.function.is_main() && is_released_somewhere {
            return None;
        }
        let is_local_element =
            |&place: &PlaceId| self.graph[place].kind.is_outside() && self.graph[place].shape.owner == Owner::Function;
        let element = (!is_released_somewhere).then(|| self.sole_receiver(acquired)).flatten().filter(is_local_element);
        let (at, by, exits) = match self.graph[home].shape.owner {
            _ if let Some(element) = element => self.lost_with_array(acquired, element)?,
            Owner::Function if self.graph[home].kind.is_outside() => return None,
            Owner::Function => self
                .lost_on_some_path(acquired, home, is_released_somewhere)
                .filter(|_| self.is_private(acquired, &holders))?,
            _ if is_released_somewhere && self.is_own_field(home) => self.lost_as_scratch(acquired, home)?,
            _ => return None,
        };
        let may_be_correlated =
            allocator.is_conditional && is_released_somewhere && matches!(self.graph[at].event, Event::End(_));
        let is_for_main = by == LostBy::Exit || !self.function.is_main();
        (!may_be_correlated && is_for_main).then_some(Leak { acquired, home, at, by, exits })
    }

    fn releases_its_like(&self, acquired: Acquisition) -> bool {
        let Acquisition { allocator, .. } = acquired;
        let is_like = |other: &&Acquisition| match allocator.is_also_kept {
            true => other.allocator.at == allocator.at,
            false => other.allocator.resource.what == allocator.resource.what,
        };
        let is_released = |other: &Acquisition| {
            let home = self.home_of(*other);
            self.mentions(home)
                .any(|node| self.touch(node, &Holders { trusts_callees: true, ..Holders::of([home]) }).may_release)
        };
        self.acquisitions().iter().filter(is_like).any(is_released)
    }

    /// Whether only this function's own variables can reach it.
    fn is_private(&self, acquired: Acquisition, holders: &Holders) -> bool {
        let is_own_memory = |source: &Source| matches!(source, Source::Storage(_) | Source::Acquired(_));
        let is_reachable = |&place: &PlaceId| {
            self.outlives(place) && (self.graph[place].shape.is_shared || !self.graph[place].shape.is_storage)
        };
        let takes_address = |node: NodeId| {
            let has_address = |call: &Call| call.arguments.contains(&Value::AddressOf(acquired.place));
            node < acquired.node
                && self.graph[node].event.call().is_some_and(has_address)
                && self.touch(node, holders).may_keep
        };
        !holders.places.iter().any(is_reachable)
            && !self.mentions(acquired.place).any(takes_address)
            && (!acquired.allocator.is_registration() || self.sources(acquired.place).iter().all(is_own_memory))
    }

    /// For `handles[i]`, where the array is local and nothing takes any of its elements over.
    fn lost_with_array(&self, acquired: Acquisition, element: PlaceId) -> Option<Loss> {
        let array = self.graph.bases(element).last().filter(|&array| self.graph[array].kind == PlaceKind::Local)?;
        let is_own = |source: &Source| match source {
            Source::Acquired(acquired) => acquired.allocator.is_heap(),
            source => matches!(source, Source::Storage(_)),
        };
        let sources = self.sources(array);
        let parts: Vec<PlaceId> = self
            .graph
            .place_ids()
            .filter(|&part| part != array && self.graph.bases(part).any(|base| base == array))
            .collect();
        let is_kept = |&part: &PlaceId| {
            let holders = Holders::of(self.local_copies(part));
            let takes_over = |node| {
                let treatment = self.touch(node, &holders);
                !treatment.only_borrows() && treatment.acquisition.is_none()
            };
            holders.places.iter().any(|&copy| self.graph[copy].shape.is_shared || self.graph[copy].shape.is_instance)
                || self.may_hand_out_elements(part)
                    && self.graph[part].shape.subscripts < self.graph[element].shape.subscripts
                || self.nodes_touching(&holders).into_iter().any(takes_over)
        };
        let resets =
            self.graph.calls().any(|(node, call)| node > acquired.node && self.may_have_role(call, Role::ReleasesAll));
        let is_lost = !sources.is_empty()
            && sources.iter().all(is_own)
            && !acquired.allocator.is_registration()
            && !self.may_hand_out_elements(array)
            && !parts.iter().any(is_kept)
            && !resets;
        let end = self.graph.nodes.len() as NodeId - 1;
        is_lost.then(|| (end, LostBy::Exit, vec![end]))
    }

    /// A field that each of its users acquires afresh, and that this method releases as it finishes, is like a local.
    fn lost_as_scratch(&self, acquired: Acquisition, home: PlaceId) -> Option<Loss> {
        let release = self
            .releases()
            .iter()
            .rfind(|it| it.place == home && it.node > acquired.node && self.flow.runs_on_success(it.node))?;
        let lost = self
            .lost_on_some_path(acquired, home, true)
            .filter(|&(at, by, _)| by == LostBy::Exit && at < release.node)?;
        let relies_on_it = |user: &Tracked, place: PlaceId| {
            let acquires = user.acquisitions().iter().any(|&it| user.home_of(it) == place);
            !acquires && user.mentions(place).any(|node| !user.is_empty_store(node))
        };
        let releases_first = self.releases().iter().any(|it| it.place == home && it.node < acquired.node);
        (!releases_first && self.any_mention(self.field(home)?, relies_on_it) == Some(false)).then_some(lost)
    }

    fn lost_on_some_path(&self, acquired: Acquisition, home: PlaceId, is_released: bool) -> Option<Loss> {
        let own_check = self.late_check_of(acquired.node);
        let find = |looks_up_calls, only_edge| -> Option<Loss> {
            let mut rule = Leaks { tracked: self, acquired, home, is_released, looks_up_calls, only_edge, own_check };
            let outcomes = self.flow.follow(Start::after(acquired.node, Some(acquired.place), false), &mut rule);
            let sure = outcomes.iter().filter(|outcome| outcome.is_sure);
            let (by, at) = sure.clone().map(|outcome| (outcome.verdict, outcome.at)).min()?;
            Some((at, by, sure.filter(|outcome| outcome.verdict == by).map(|outcome| outcome.at).collect()))
        };
        // Most functions lose nothing, and that shows without looking up what they call.
        let may_throw = |call: &Call| {
            call.api().is_none()
                && call.context == CallContext::Statement
                && self.flow.summary(call).throwing_check.is_some()
        };
        if find(false, None).is_none()
            && !self.graph.calls().any(|(node, call)| node > acquired.node && may_throw(call))
        {
            return None;
        }
        // One side of an unread test is the failed acquisition, which owns nothing. So each side that returns must leak.
        match self.unread_test_after(acquired.node, Some(acquired.place)) {
            Some(test) => {
                let sides = [0, 1].into_iter().filter(|&edge| !self.only_stops(self.graph[test].next[edge]));
                let leaks: Vec<_> = sides.map(|edge| find(true, Some((test, edge)))).collect::<Option<_>>()?;
                leaks.into_iter().max_by_key(|&(at, ..)| at)
            }
            None => find(true, None),
        }
    }

    /// The call that learns from the last error whether the one at `node`, whose status is dropped, has failed.
    fn late_check_of(&self, node: NodeId) -> Option<NodeId> {
        let acquires = self.graph[node].event.call()?;
        let does_work = |(_, it): &(NodeId, &Node)| matches!(it.event, Event::Call(_) | Event::Launch(_));
        let (next, found) = self.graph.iter().skip(node as usize + 1).find(does_work)?;
        let call = found.event.call()?;
        let only_checks = || call.arguments.iter().all(|it| it.named_place().is_none());
        let is_check =
            call.is(Role::ReadsLastError) || (only_checks() && self.flow.summary(call).checks_last_error.is_certain());
        (is_check && matches!(self.flow.status_use(node, acquires), StatusUse::Discarded(_))).then_some(next)
    }

    /// Whether the straight run of code from `node` ends the process or throws.
    fn only_stops(&self, node: NodeId) -> bool {
        const LONGEST_RUN: usize = 64;
        let run = std::iter::successors(self.graph.nodes.get(node as usize), |node| {
            self.graph.nodes.get(node.next[0] as usize).filter(|_| node.successors().count() == 1)
        });
        run.take(LONGEST_RUN).any(|node| match &node.event {
            Event::Call(call) => self.flow.summary(call).stops.is_certain(),
            event => matches!(event, Event::Abort | Event::Throw),
        })
    }
}

struct Leaks<'a> {
    tracked: &'a Tracked<'a>,
    acquired: Acquisition,
    home: PlaceId,
    /// Some path releases it.
    is_released: bool,
    looks_up_calls: bool,
    /// A test of which only this edge is taken.
    only_edge: Option<(NodeId, usize)>,
    /// Where this check fails, nothing was acquired.
    own_check: Option<NodeId>,
}

impl Typestate for Leaks<'_> {
    /// Whether the latest CUDA call was a release, whose failure is no reason to release more.
    type State = bool;
    type Verdict = LostBy;
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<bool>, is_cleaning_up: &mut bool) -> Next<LostBy> {
        let (tracked, node) = (self.tracked, &self.tracked.graph[step.node]);
        if let Some(next) = self.settles(step) {
            return next;
        }
        match step.action {
            Action::IsCompared => Next::Stop,
            Action::Call(_) if self.own_check == Some(step.node) => Next::Go,
            Action::Call(call) if call.is(Role::ReleasesAll) => Next::Stop,
            Action::Call(call) if call.api().is_some() => {
                *is_cleaning_up = call.is(Role::Cleanup) || (*is_cleaning_up && call.is(Role::ReadsLastError));
                Next::Go
            }
            Action::Call(call) if self.looks_up_calls => self.run_callee(step.node, call),
            Action::Branch(test) if !step.knows(test) && self.may_repeat_the_choice(test) => Next::Stop,
            Action::Branch(test) if step.knows(test) || tracked.graph[test.place].carries_status => Next::Go,
            Action::Branch(_) | Action::Nothing if !step.is_subject_lost() && self.may_guard_rightly(step.node) => {
                Next::Stop
            }
            Action::Exit(Exit::Return | Exit::End) if !node.is_spliced => Next::End(LostBy::Exit),
            Action::Exit(Exit::Return | Exit::Throw) if !*is_cleaning_up => Next::End(LostBy::Failure),
            // `main` may end with `exit`.
            Action::Exit(Exit::Abort)
                if tracked.function.is_main()
                    && !node.is_spliced
                    && step.node + 2 >= tracked.graph.nodes.len() as NodeId =>
            {
                Next::End(LostBy::Exit)
            }
            _ => Next::Go,
        }
    }

    fn assumes_zero(&self, node: NodeId, _: PlaceId) -> bool {
        self.own_check == Some(node)
    }

    fn allows(&self, node: NodeId, edge: usize) -> bool {
        self.only_edge.is_none_or(|(test, only)| node != test || edge == only)
            && (edge == 0 || !self.may_exhaust_enumerators(node))
    }
}

impl Leaks<'_> {
    /// What follows if the node releases it, hands it on, or acquires over it.
    fn settles(&self, step: &Step<bool>) -> Option<Next<LostBy>> {
        let (tracked, event) = (self.tracked, &self.tracked.graph[step.node].event);
        let field = tracked.is_own_field(self.home).then(|| tracked.graph[self.home].name);
        let holders = Holders { field, trusts_callees: !self.looks_up_calls, ..Holders::of(step.holders()) };
        let treatment = tracked.touch(step.node, &holders);
        let is_registration = self.acquired.allocator.is_registration();
        let is_ours = treatment.release.is_none_or(|it| it.unregisters() == is_registration || it.varies);
        let is_at_home = matches!(*event, Event::Store { to, .. } if to == self.home);
        let is_method_of_storage = is_registration
            && matches!(*event, Event::Use { place, usage: Usage::Escape } if tracked.graph[place].shape.is_storage);
        match treatment.acquisition.filter(|it| !it.is_registration()) {
            _ if is_at_home || is_method_of_storage => None,
            _ if treatment.may_release && is_ours => Some(Next::Stop),
            Some(new)
                if !new.is_conditional
                    && holders.places.len() == 1
                    && new.api.is_some()
                    && event.call().is_some_and(|it| it.api().is_some()) =>
            {
                None
            }
            Some(new) if !new.is_conditional && holders.places.len() == 1 => Some(Next::End(LostBy::Exit)),
            _ if treatment.may_keep || (treatment.may_replace && event.call().is_some()) => Some(Next::Stop),
            _ => None,
        }
    }

    fn run_callee(&self, node: NodeId, call: &Call) -> Next<LostBy> {
        let (flow, summary) = (&self.tracked.flow, self.tracked.flow.summary(call));
        let is_check = self.tracked.graph[node].is_spliced || !flow.runs_on_success(node);
        // In `pool().release(p)`, the first call is part of the release.
        let graph = self.tracked.graph;
        let is_operand = graph
            .after(node)
            .is_some_and(|next| next.statement == graph[node].statement && next.event.call().is_some());
        let escapes = !call.is_caught && call.context != CallContext::ScopeExit && !is_operand;
        match summary.stops.is_certain() {
            true if summary.stops_by_throwing && !call.is_caught && is_check => Next::End(LostBy::Failure),
            true => Next::Stop,
            _ if summary.releases_all.is_possible() => Next::Stop,
            _ if summary.stops.is_possible() && summary.stops.is_guessed() && !flow.runs_on_success(node) => Next::Stop,
            _ if summary.throwing_check.is_some() && escapes && !summary.roles.has(Role::Cleanup) => {
                Next::Note(LostBy::Failure)
            }
            _ => Next::Go,
        }
    }

    /// Whether `node` is the last of several tests of one value against enumerators, which may be all that there are.
    fn may_exhaust_enumerators(&self, node: NodeId) -> bool {
        let (tracked, graph) = (self.tracked, self.tracked.graph);
        let Event::Test(test @ Test { constant: Constant::Symbol(_), .. }) = &graph[node].event else { return false };
        let is_test = |other: NodeId| matches!(&graph[other].event, Event::Test(it) if it.place == test.place);
        let leads_here = |other: NodeId| other > self.acquired.node && other < node && is_test(other);
        test.branch.as_ref().is_some_and(|branch| branch.otherwise.is_none() && branch.then_is_equal)
            && graph[test.place].kind != PlaceKind::Condition
            && tracked.mentions(test.place).any(leads_here)
    }

    /// What chose this acquisition may choose its release, by enumerators that no single fact tells apart.
    fn may_repeat_the_choice(&self, test: &Test) -> bool {
        let tracked = self.tracked;
        matches!(test.constant, Constant::Symbol(_))
            && tracked.graph[test.place].kind != PlaceKind::Condition
            && tracked.flow.is_tested_before(test.place, self.acquired.node)
            && self.is_released
    }

    /// Whether the branch at `node` guards the release, and may well hold whenever there is something to release.
    /// That is so where the acquisition is conditional too, and for a loop, which seldom has no round.
    fn may_guard_rightly(&self, node: NodeId) -> bool {
        let (tracked, graph) = (self.tracked, self.tracked.graph);
        let [one, other] = graph[node].next;
        let (arm, after) = (one.min(other), one.max(other));
        let is_guarded = |it: &Release| it.place == self.home && (arm..after).contains(&it.node);
        if after == NOWHERE || arm <= node || graph[node].is_spliced || !tracked.releases().iter().any(is_guarded) {
            return false;
        }
        let is_loop = graph[after - 1].successors().any(|next| next <= node && next > self.acquired.node);
        is_loop || !tracked.always_precedes(self.acquired.node, node, None)
    }
}
