//! Notes what a macro or helper does with each argument, and merges its definitions under different `#if` arms.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::api::Hints;
use crate::ir::{
    ArgumentUse, BuildFlags, Call, CallContext, Constant, Event, Graph, NOWHERE, NodeId, Parameter, PlaceId, PlaceKind,
    Touch, Usage, Uses, Value, Wrapper,
};
use crate::lang::cpp::lower::Lowered;
use crate::lang::cpp::syntax::{Definition, Unit, UnitKind};
use crate::vfs::{FileId, Location};

/// `defaults` has an entry for each argument.
pub fn describe(
    Lowered { graph, whole, spelling, .. }: Lowered,
    file: FileId,
    unit: &Unit,
    defaults: Vec<Option<Constant>>,
) -> Wrapper {
    let is_macro = unit.kind == UnitKind::Macro;
    let mut parameters: Vec<_> =
        defaults.into_iter().map(|default| Parameter { default, ..Parameter::default() }).collect();
    parameters
        .iter_mut()
        .zip(&graph.evaluations)
        .for_each(|(parameter, evaluation)| parameter.evaluation = *evaluation);
    let uses = Uses::of(&graph);
    for (position, subject) in graph.given_statuses() {
        if let Some(parameter) = parameters.get_mut(position as usize) {
            note_uses(parameter, &graph, &uses, subject, is_macro);
        }
    }
    let only_reports = is_macro && graph.nodes.iter().all(|node| is_inert(&graph, &node.event));
    let decides = decides(&graph);
    // Without its branches, a call that only some paths make would run on all.
    let is_inert = only_reports && (!decides || graph.calls().next().is_none());
    let only_logs = is_inert && !decides && !whole.has(|event| handles_memory(&whole, event));
    let graph = if is_inert && !decides { flatten(graph) } else { graph };
    Wrapper {
        graph,
        whole: (is_macro && !only_logs).then_some(whole),
        is_macro,
        defined_at: Location { file, span: unit.name },
        parameters,
        spelling,
        varies: false,
        is_inert,
    }
}

fn note_uses(parameter: &mut Parameter, graph: &Graph, uses: &Uses, subject: PlaceId, is_macro: bool) {
    let of_status = uses.through_copies(graph, subject, |copy| !graph[copy].is_verdict);
    let events = || of_status.iter().map(|&node| &graph[node].event);
    let is_branch = |node: NodeId| matches!(&graph[node].event, Event::Test(test) if test.verdict.is_none());
    parameter.family = graph.expected_family(subject, &of_status);
    parameter.is_ignored = !events().any(|event| matches!(event, Event::Test(_) | Event::Use { .. }));
    parameter.is_branched_on = uses.through_copies(graph, subject, |_| true).into_iter().any(is_branch);
    parameter.is_yielded =
        events().any(|event| matches!(event, Event::End(_)) || (!is_macro && matches!(event, Event::Return(_))));
    parameter.evaluation.may_repeat |= is_repeated(graph, subject);
}

fn is_inert(graph: &Graph, event: &Event) -> bool {
    match *event {
        Event::Pass
        | Event::Print
        | Event::Test(_)
        | Event::Use { .. }
        | Event::Derive { .. }
        | Event::Discard { .. }
        | Event::End(Value::Unknown) => true,
        Event::Argument { how, ref built, .. } => !matches!(how, ArgumentUse::Statement(_)) && built.is_none(),
        Event::Store { to, value } => !graph[to].escapes() || (value == Value::Unknown && !graph[to].carries_status),
        Event::Call(ref call) => call.family.is_none() && builds_message(call),
        _ => false,
    }
}

/// Whether a macro yields a value, or writes or frees something of its user's.
fn handles_memory(whole: &Graph, event: &Event) -> bool {
    match *event {
        Event::Store { to, .. } => whole[to].kind.is_outside() || matches!(whole[to].kind, PlaceKind::Argument(_)),
        Event::Call(ref call) => {
            !call.callee().is_some_and(|it| Hints::of(it.name.text()).only_logs())
                && call.context != CallContext::Message
                && !whole.has(|it| matches!(it, Event::Print))
        }
        Event::End(value) => value != Value::Unknown,
        Event::Touch { how, .. } => how == Touch::CopyTo,
        ref event => matches!(event, Event::HostRelease(..) | Event::HostAllocate(..)),
    }
}

fn builds_message(call: &Call) -> bool {
    matches!(call.context, CallContext::Operand | CallContext::Message)
        || call.callee().is_some_and(|callee| Hints::of(callee.name.text()).only_logs())
}

/// Whether an argument or a status code steers it, or it keeps a value of its user's.
fn decides(graph: &Graph) -> bool {
    let is_argument = |place: PlaceId| matches!(graph[place].kind, PlaceKind::Argument(_));
    graph.has(|event| match *event {
        Event::Test(ref test) => is_argument(test.place) || matches!(test.constant, Constant::Code(..)),
        Event::Store { value: Value::Place(place), .. } | Event::Discard { place, .. } => {
            is_argument(place) || graph[place].kind.is_outside()
        }
        _ => false,
    })
}

/// Reduces a logging macro to what it reads and calls. Its own branches, copied into every check, would only multiply paths.
fn flatten(mut graph: Graph) -> Graph {
    let (mut evaluated, mut used, mut prints) = (Vec::new(), Vec::new(), false);
    let places = &graph.places;
    let mut is_entry = true;
    graph.nodes.retain_mut(|node| {
        if let Event::Test(test) = &node.event {
            node.event = Event::Use { place: test.place, usage: Usage::Read };
        }
        std::mem::take(&mut is_entry)
            || match node.event {
                Event::Argument { place, .. } => is_new(&mut evaluated, place),
                Event::Use { place, usage } => places[place.0 as usize].escapes() && is_new(&mut used, (place, usage)),
                Event::Print => !std::mem::replace(&mut prints, true),
                Event::Call(_) | Event::End(_) => true,
                _ => false,
            }
    });
    let count = graph.nodes.len() as NodeId;
    for (next, node) in (1..).zip(&mut graph.nodes) {
        node.next = [if next < count { next } else { NOWHERE }, NOWHERE];
    }
    graph
}

fn is_new<T: PartialEq>(seen: &mut Vec<T>, item: T) -> bool {
    let is_new = !seen.contains(&item);
    seen.push(item);
    is_new
}

/// Whether one path evaluates the argument at two places, other than to retry or to run it as a statement.
fn is_repeated(graph: &Graph, subject: PlaceId) -> bool {
    let evaluation = |node: NodeId| match graph[node].event {
        // Calling an argument twice is no second evaluation of a call in it.
        Event::Argument { built: Some(ref built), .. } if built.called_with.is_some() => None,
        Event::Argument { place, how, .. } if place == subject && how != ArgumentUse::Uncertain => Some(how),
        _ => None,
    };
    let stored_in = |node: NodeId| match graph.nodes.get(graph[node].next[0] as usize)?.event {
        Event::Store { to, value } if value == Value::Place(subject) => Some(to),
        _ => None,
    };
    graph.iter().filter_map(|(id, _)| Some((id, evaluation(id)?))).take(8).any(|(first, first_use)| {
        let mut reached = FxHashSet::from_iter([first]);
        graph.iter().skip(first as usize).any(|(id, node)| {
            if !reached.contains(&id) {
                return false;
            }
            reached.extend(node.next.into_iter().filter(|&next| next != NOWHERE));
            let is_retry = stored_in(first).is_some() && stored_in(first) == stored_in(id);
            id != first
                && !is_retry
                && evaluation(id)
                    .is_some_and(|second_use| first_use == ArgumentUse::Value || second_use == ArgumentUse::Value)
        })
    })
}

fn yields(wrapper: &Wrapper) -> bool {
    let is_derived = |place| wrapper.graph.has(|event| matches!(*event, Event::Derive { to, .. } if to == place));
    wrapper.graph.has(|event| matches!(*event, Event::End(Value::Place(place)) if !is_derived(place)))
}

/// Where `#if` arms differ, the one that does most stands for all: a rule that cannot tell stays silent.
fn thoroughness(wrapper: &Wrapper) -> impl Ord + use<> {
    let tested = wrapper.parameters.iter().filter(|parameter| parameter.is_branched_on).count();
    let evaluated = (0..).zip(&wrapper.parameters).filter(|&(at, it)| wrapper.evaluates(at) && !it.is_ignored).count();
    let throws = wrapper.graph.has(|event| matches!(event, Event::Throw));
    let aborts = wrapper.graph.has(|event| matches!(event, Event::Abort));
    (tested, evaluated, wrapper.reads_last_error(), throws, aborts, wrapper.graph.nodes.len())
}

/// Whether two definitions do the same, however they are written.
pub fn are_alike(one: &Wrapper, other: &Wrapper) -> bool {
    let traits = |wrapper: &Wrapper| {
        let has = |wanted: fn(&Event) -> bool| wrapper.graph.has(wanted);
        [
            has(|event| matches!(event, Event::Throw)),
            has(|event| matches!(event, Event::Abort)),
            has(|event| matches!(event, Event::Jump(_))),
            wrapper.is_macro && has(|event| matches!(event, Event::Return(_))),
            wrapper.reads_last_error(),
            yields(wrapper),
        ]
    };
    one.parameters == other.parameters && traits(one) == traits(other)
}

/// One of the definitions of a name.
pub struct Variant<'a> {
    pub wrapper: Arc<Wrapper>,
    pub definition: &'a Definition,
    pub needs: BuildFlags,
}

impl Variant<'_> {
    fn is_for_debugging(&self) -> bool {
        self.definition
            .requirements()
            .any(|(condition, holds)| holds && condition.contains("DEBUG") && !condition.contains("NDEBUG"))
    }

    fn is_in_release_build(&self) -> bool {
        self.needs == BuildFlags::NONE
    }

    fn launches(&self) -> bool {
        self.wrapper.graph.has(|event| matches!(event, Event::Launch(_)))
    }

    fn may_wait(&self) -> bool {
        self.wrapper.graph.calls().any(|(_, call)| {
            call.may_wait()
                || (call.callee().is_some() && call.context == CallContext::Statement && !builds_message(call))
        })
    }

    fn may_check_launch(&self) -> bool {
        self.wrapper.reads_last_error()
            || self.wrapper.graph.calls().any(|(_, call)| call.callee().is_some() && !builds_message(call))
    }
}

fn choose<'v, 'a>(variants: &'v [Variant<'a>]) -> Option<&'v Variant<'a>> {
    // A check that a build must opt into does not make up for a usual definition that checks nothing.
    let usual = || variants.iter().filter(|variant| !variant.is_for_debugging());
    let is_unchecked = usual().count() > 0 && usual().all(|variant| variant.wrapper.only_argument().is_some());
    let launches_in_release = variants.iter().any(|variant| variant.is_in_release_build() && variant.launches());
    let is_passed_over = |variant: &Variant| {
        (is_unchecked && variant.is_for_debugging()) || (launches_in_release && !variant.is_in_release_build())
    };
    variants
        .iter()
        .rev()
        .filter(|variant| !is_passed_over(variant))
        .max_by_key(|variant| thoroughness(&variant.wrapper))
}

/// One wrapper for the definitions of a name under different `#if` arms.
pub fn merge(variants: &[Variant]) -> Option<Arc<Wrapper>> {
    if let [only] = variants {
        return Some(only.wrapper.clone());
    }
    let Variant { wrapper: chosen, needs, .. } = choose(variants)?;
    let mut merged = Wrapper::clone(chosen);
    let in_release = || variants.iter().filter(|variant| variant.is_in_release_build());
    let is_missing_in_release = |has: fn(&Variant) -> bool| in_release().next().is_some() && !in_release().any(has);
    let (lacks_check, lacks_wait) =
        (is_missing_in_release(|it| it.may_check_launch()), is_missing_in_release(|it| it.may_wait()));
    for node in merged.graph.nodes.iter_mut().chain(merged.whole.iter_mut().flat_map(|whole| &mut whole.nodes)) {
        if let Event::Call(call) = &mut node.event
            && (lacks_check || (lacks_wait && call.may_wait()))
        {
            call.needs = call.needs.and(*needs);
        }
    }
    let first_family = |wrapper: &Wrapper| wrapper.graph.calls().find_map(|(_, call)| call.family);
    for Variant { wrapper: variant, definition, .. } in variants {
        merged.varies |=
            variant.varies || (yields(chosen) && !yields(variant)) || first_family(variant) != first_family(chosen);
        // A header that always defines it away stands in for the real one, in builds without a GPU.
        let is_stub = variant.defined_at.file != chosen.defined_at.file && definition.conditions.is_none();
        for (position, (ours, theirs)) in (0..).zip(merged.parameters.iter_mut().zip(&variant.parameters)) {
            let drops = chosen.is_macro
                && chosen.evaluates(position)
                && !variant.evaluates(position)
                && !definition.depends_on_platform()
                && !is_stub;
            merged.varies |= theirs.family != ours.family
                && (theirs.family.is_some() || !theirs.is_ignored)
                && variant.evaluates(position) == chosen.evaluates(position);
            ours.evaluation.may_drop |= theirs.evaluation.may_drop || drops;
            ours.evaluation.may_repeat |= theirs.evaluation.may_repeat;
        }
    }
    Some(Arc::new(merged))
}
