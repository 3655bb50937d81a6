//! Reduces a function to what it does with one value of its caller's, and to where its result comes from.

use super::found::Acquisition;
use super::sources::Source;
use super::touch::{Holders, Passing};
use super::tracked::Tracked;
use super::treatment::{Allocator, Deallocator, Origin, Pending, Slot, Treatment};
use crate::analysis::{Action, Exit, Next, Start, Step, Typestate};
use crate::ir::{BuildFlags, ENTRY, Event, NodeId, Owner, PlaceId, PlaceKind, Value};

impl Tracked<'_> {
    pub fn treatment_of(&self, slot: Slot) -> Treatment {
        let Some((subjects, holders)) = self.holders_of(slot) else { return Treatment::unknown() };
        let writes_through = !matches!(slot, Slot::Parameter(_)) || self.graph[subjects[0]].shape.is_reference;
        let mut all = Treatment::default();
        let mut is_changed = false;
        for node in self.nodes_touching(&holders) {
            let here = self.touch(node, &holders);
            let may_replace = self.may_write(node, &subjects, &holders);
            let is_certain = !is_changed && here.used_at.or(here.accessed_at).is_some() && self.is_unavoidable(node);
            let (used_at, accessed_at) = (here.used_at.filter(|_| is_certain), here.accessed_at.filter(|_| is_certain));
            is_changed |= here.may_replace;
            all = all.and_also(Treatment {
                may_replace: may_replace && writes_through,
                used_at,
                accessed_at,
                release: None,
                acquisition: None,
                pending: None,
                ..here
            });
        }
        if holders.places.iter().chain(&holders.pointers).any(|&place| self.graph[place].shape.is_shared) {
            all = all.and_also(Treatment { may_replace: writes_through, ..Treatment::unknown() });
        }
        // A lambda of a method can name any field.
        if holders.field.is_some() && self.graph.has(|event| matches!(event, Event::Closure(_))) {
            all = all.and_also(Treatment::unknown());
        }
        all.release = all.may_release.then(|| self.certain_release(&subjects, &holders)).flatten();
        all.acquisition = self.acquisition_into(&subjects, &holders, writes_through);
        all.pending = (!is_changed).then(|| self.pending_for(&holders)).flatten();
        if self.flow.is_exhausted() { Treatment::unknown() } else { all }
    }

    /// The places that are the slot, and all that may hold its value. `None` if the graph does not show them all.
    fn holders_of(&self, slot: Slot) -> Option<(Vec<PlaceId>, Holders)> {
        let graph = self.graph;
        let parameter = |position| graph.place_ids().find(|&place| graph[place].kind == PlaceKind::Parameter(position));
        let mut holders = Holders::default();
        let subjects: Vec<PlaceId> = match slot {
            Slot::Parameter(position) => vec![parameter(position)?],
            Slot::Pointee(position) => {
                holders.pointers = self.local_copies(parameter(position)?).into();
                let parts = graph
                    .place_ids()
                    .filter(|&place| graph[place].shape.base.is_some_and(|base| holders.pointers.contains(&base)));
                parts.map(|part| graph[part].shape.is_first_element.then_some(part)).collect::<Option<_>>()?
            }
            Slot::Field(name) => {
                holders.field = Some(name);
                let is_field = |&place: &PlaceId| {
                    graph[place].name == name
                        && graph[place].shape.subscripts == 0
                        && graph[place].shape.owner != Owner::Function
                };
                graph.place_ids().filter(is_field).filter(|&place| graph[place].shape.base.is_none()).collect()
            }
        };
        holders.places = subjects.iter().flat_map(|&subject| self.local_copies(subject)).collect();
        Some((subjects, holders))
    }

    pub(super) fn nodes_touching(&self, holders: &Holders) -> Vec<NodeId> {
        let named = holders.places.iter().chain(&holders.pointers).flat_map(|&place| self.mentions(place));
        let reaches_anything = |event: &Event| match event {
            Event::Call(call) => holders.field.is_some() && self.runs_on_this(call),
            event => matches!(event, Event::Opaque),
        };
        self.flow.spend(self.graph.nodes.len() / 8);
        let mut nodes: Vec<NodeId> = named
            .chain(self.graph.iter().filter(|(_, node)| reaches_anything(&node.event)).map(|(id, _)| id))
            .collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// A write to a local copy changes nothing for the caller.
    fn may_write(&self, node: NodeId, subjects: &[PlaceId], holders: &Holders) -> bool {
        self.touch(node, &Holders { places: subjects.into(), ..holders.clone() }).may_replace
    }

    fn certain_release(&self, subjects: &[PlaceId], holders: &Holders) -> Option<Deallocator> {
        let is_released =
            |&&subject: &&PlaceId| self.mentions(subject).any(|node| !matches!(self.graph[node].event, Event::Test(_)));
        let mut rule = ReleasedOnEveryPath { tracked: self, holders, found: None };
        let outcomes = self.flow.follow(Start::after(ENTRY, subjects.iter().find(is_released).copied(), ()), &mut rule);
        rule.found.filter(|_| outcomes.is_empty())
    }

    fn acquisition_into(&self, subjects: &[PlaceId], holders: &Holders, writes_through: bool) -> Option<Allocator> {
        let mut found: Vec<(NodeId, Allocator)> = Vec::new();
        let mut has_other_source = false;
        for source in subjects.iter().flat_map(|&subject| self.written_to(subject)) {
            match source {
                Source::Acquired(acquired) if writes_through || acquired.allocator.is_registration() => {
                    found.push((acquired.node, self.as_given_out(acquired, subjects)?));
                }
                _ => has_other_source = true,
            }
        }
        // The address may be handed straight on, as in `cudaMalloc(out, bytes)`.
        for node in holders.pointers.iter().flat_map(|&pointer| self.mentions(pointer)) {
            let Some(call) = self.graph[node].event.call() else { continue };
            for (position, _) in call
                .arguments
                .iter()
                .enumerate()
                .filter(|(_, it)| it.place().is_some_and(|it| holders.pointers.contains(&it)))
            {
                let treatment = self.given(self.location(node), call, position, Passing::Address);
                has_other_source |= treatment.acquisition.is_none() && treatment.may_replace && !treatment.may_release;
                found.extend(treatment.acquisition.map(|allocator| (node, allocator)));
            }
        }
        let first = found.iter().map(|&(node, _)| node).min()?;
        let later: Vec<_> = self
            .nodes_touching(holders)
            .into_iter()
            .filter(|&node| node > first && self.flow.runs_on_success(node))
            .collect();
        if later.iter().any(|&node| self.is_unavoidable(node) && self.touch(node, holders).may_release) {
            return None;
        }
        let is_kept =
            later.iter().any(|&node| found.iter().all(|&(own, _)| own != node) && self.touch(node, holders).may_keep);
        let is_certain = found.iter().any(|&(node, _)| self.is_unavoidable(node));
        let registration = found.iter().map(|&(_, it)| it).find(|it| it.is_registration());
        let all = registration.or_else(|| found.into_iter().map(|(_, it)| it).reduce(Allocator::or))?;
        Some(Allocator {
            is_conditional: all.is_conditional || !is_certain,
            is_also_kept: all.is_also_kept || is_kept || (has_other_source && registration.is_none()),
            varies: all.varies || (has_other_source && registration.is_none()),
            ..all
        })
        .filter(|it| !it.is_heap())
    }

    /// An acquisition as the caller gets it: by a `return`, or in one of the `outputs`.
    fn as_given_out(&self, acquired: Acquisition, outputs: &[PlaceId]) -> Option<Allocator> {
        let mut holders = Holders::of(self.local_copies(acquired.place));
        let is_shared = holders.places.iter().any(|&place| self.graph[place].shape.is_shared);
        holders.places.extend(outputs.iter().copied());
        let keeps = |&node: &NodeId| {
            node > acquired.node
                && !matches!(self.graph[node].event, Event::Return(_))
                && self.touch(node, &holders).may_keep
        };
        let is_also_kept =
            acquired.allocator.is_also_kept || is_shared || self.nodes_touching(&holders).iter().any(keeps);
        Some(Allocator { is_also_kept, ..acquired.allocator })
    }

    fn pending_for(&self, holders: &Holders) -> Option<Pending> {
        let calls = holders
            .places
            .iter()
            .flat_map(|&place| self.mentions(place))
            .filter_map(|node| Some((node, self.graph[node].event.call()?)));
        let mut copies = calls.flat_map(|(node, call)| self.pending_copies(node, call));
        let is_ours =
            |value: Value| self.buffer(value).is_some_and(|it| !it.is_variable && holders.places.contains(&it.place));
        let (_, pending) = copies.find(|&(value, _)| is_ours(value))?;
        let is_copy = |node: NodeId| {
            self.graph[node]
                .event
                .call()
                .is_some_and(|call| call.api().is_none() && !self.pending_copies(node, call).is_empty())
        };
        let may_wait = |node| {
            self.flow.runs_on_success(node)
                && self.graph[node].event.call().is_some_and(|call| {
                    call.may_wait()
                        || (!is_copy(node)
                            && self.flow.summary(call).waits.is_possible()
                            && self.may_wait(node, BuildFlags::NONE))
                })
        };
        (!self.graph.iter().any(|(node, _)| may_wait(node))).then_some(pending)
    }

    pub(super) fn origin(&self) -> Origin {
        let mut sources = Vec::new();
        for node in &self.graph.nodes {
            match node.event {
                Event::Return(Value::Constant(_)) => {}
                Event::Return(value) => {
                    sources.extend(value.place().map_or(vec![Source::Unknown], |place| self.sources(place)))
                }
                _ => {}
            }
        }
        let own_field = |source: &Source| match *source {
            Source::Outside(place) if self.is_own_field(place) => self.field(place),
            _ => None,
        };
        if let [only] = sources.as_slice()
            && let Some(field) =
                own_field(only).filter(|_| self.graph.calls().next().is_none() && self.is_plain_getter())
            && let Owner::Class(class) = field.owner
        {
            return Origin::Field(class, field.name);
        }
        let acquired = |source: &Source| if let Source::Acquired(acquired) = *source { Some(acquired) } else { None };
        let acquisitions: Vec<Acquisition> = sources.iter().filter_map(acquired).collect();
        let given_out = || acquisitions.iter().filter_map(|&acquired| self.as_given_out(acquired, &[]));
        let registration = given_out().find(|allocator| allocator.is_registration());
        let Some(all) = registration.or_else(|| given_out().reduce(Allocator::or)).filter(|all| !all.is_heap()) else {
            return Origin::Unknown;
        };
        let is_mixed = acquisitions.len() < sources.len() && registration.is_none();
        let is_conditional = all.is_conditional || !acquisitions.iter().any(|it| self.is_unavoidable(it.node));
        Origin::Acquired(Allocator {
            is_conditional,
            is_also_kept: all.is_also_kept || is_mixed,
            varies: all.varies || is_mixed,
            ..all
        })
    }
}

/// Its outcomes are the paths that leave without a release.
struct ReleasedOnEveryPath<'a> {
    tracked: &'a Tracked<'a>,
    holders: &'a Holders,
    found: Option<Deallocator>,
}

impl Typestate for ReleasedOnEveryPath<'_> {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        let treatment =
            self.tracked.touch(step.node, &Holders { places: step.holders().collect(), ..self.holders.clone() });
        match (treatment.release, step.action) {
            (Some(release), _) => {
                self.found = Some(self.found.map_or(release, |known| known.or(release)));
                // Memory is often freed right after it is unregistered.
                self.found
                    .iter_mut()
                    .for_each(|found| found.varies |= release.unregisters() && self.tracked.releases().len() > 1);
                Next::Stop
            }
            (_, Action::Exit(Exit::Abort | Exit::Throw)) => Next::Stop,
            (_, Action::Call(call))
                if self.tracked.graph[step.node].is_spliced && self.tracked.flow.summary(call).stops.is_certain() =>
            {
                Next::Stop
            }
            (_, Action::Exit(_)) => Next::End(()),
            _ => Next::Go,
        }
    }

    /// The address of the caller's variable is not null.
    fn allows(&self, node: NodeId, edge: usize) -> bool {
        !matches!(&self.tracked.graph[node].event, Event::Test(test) if edge == 0 && self.holders.pointers.contains(&test.place))
    }
}
