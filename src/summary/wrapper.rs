//! Works out what a macro or helper does with each argument.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::scope::Scope;
use crate::api::{FamilyId, Role};
use crate::flow::{
    self, ArgumentUse, Constant, Definitions, Duty, Ending, Event, Extent, Flow, Graph, NOWHERE, NodeId, Outcome,
    Parameter, Summary, Usage, Value, VarId, VarKind,
};
use crate::syntax::{Code, Definition, Unit, UnitKind};

/// What happens when the status in one argument is a failure.
pub struct Conduct {
    pub duty: Duty,
    pub family: Option<FamilyId>,
    /// Nothing looks at the value.
    pub is_ignored: bool,
    pub outcomes: Vec<Outcome>,
}

/// The variables that stand for a status given to the unit, with their positions.
pub fn subjects(graph: &Graph) -> impl Iterator<Item = (u32, VarId)> {
    graph.var_ids().filter_map(|var| match graph[var].kind {
        VarKind::Argument(position) | VarKind::Parameter(position) if graph[var].carries_status => {
            Some((position, var))
        }
        _ => None,
    })
}

pub fn conduct(graph: &Graph, subject: VarId, definitions: &dyn Definitions) -> Conduct {
    let flow = Flow::new(graph, definitions, Some(subject));
    let consumers = flow.consumers_of(subject, |copy| !graph[copy].is_verdict);
    let mut families = consumers.iter().filter_map(|&node| match graph[node].event {
        Event::Test(ref test) if let Constant::Code(family, _) = test.constant => Some(family),
        Event::Use { usage: Usage::Decode(family), .. } => Some(family),
        Event::Store { to, .. } => graph[to].declared,
        _ => None,
    });
    let family = graph[subject].declared.or_else(|| families.next());
    let is_tested = consumers.iter().any(|&node| matches!(graph[node].event, Event::Test(_)));
    let outcomes = flow
        .arrival(subject)
        .filter(|_| is_tested)
        .map(|origin| flow.failure_outcomes(origin, subject, Extent::Whole))
        .unwrap_or_default();

    let is_macro = matches!(graph[subject].kind, VarKind::Argument(_));
    let returns_from_user = |outcome: &Outcome| is_macro && matches!(graph[outcome.at].event, Event::Return(_));
    let acts = |outcome: &Outcome| {
        let leaves = matches!(outcome.ending, Ending::Aborts | Ending::Throws | Ending::Jumps | Ending::HandedOn)
            || returns_from_user(outcome);
        outcome.trail.is_inspected && (leaves || outcome.trail.is_reported || outcome.trail.is_cleared)
    };
    // In `check(status, fatal)` the user's flag decides what a failure leads to.
    let is_flag = |var: VarId| {
        var != subject
            && (graph[var].is_template_flag || matches!(graph[var].kind, VarKind::Parameter(_) | VarKind::Argument(_)))
    };
    let stops = |outcome: &Outcome| matches!(outcome.ending, Ending::Aborts | Ending::Throws);
    let has_choice = outcomes.iter().any(stops)
        && !outcomes.iter().all(stops)
        && graph.has(|event| matches!(event, Event::Test(test) if is_flag(test.var)));
    let duty =
        if flow.is_exhausted() || has_choice || outcomes.iter().any(|outcome| outcome.ending == Ending::RunsArgument) {
            Duty::Leaves
        } else if outcomes.iter().any(|outcome| outcome.ending == Ending::Yielded && !returns_from_user(outcome)) {
            Duty::Yields
        } else if outcomes.iter().any(acts) {
            Duty::Checks
        } else {
            Duty::Leaves
        };
    let is_ignored = !is_tested && !consumers.iter().any(|&node| matches!(graph[node].event, Event::Use { .. }));
    Conduct { duty, family, is_ignored, outcomes }
}

pub fn summarise(graph: Graph, code: Code, unit: &Unit, arguments: u32, scope: &Scope) -> Summary {
    let is_macro = unit.kind == UnitKind::Macro;
    let mut parameters = vec![Parameter::default(); arguments as usize];
    for (parameter, declared) in parameters.iter_mut().zip(flow::parameters(code, unit.parameters)) {
        parameter.default = declared.default.and_then(|value| flow::literal(code, value));
    }
    parameters.iter_mut().zip(&graph.handling).for_each(|(parameter, handling)| parameter.handling = *handling);
    for (position, subject) in subjects(&graph) {
        let Some(parameter) = parameters.get_mut(position as usize) else { continue };
        let Conduct { duty, family, is_ignored, .. } = conduct(&graph, subject, scope);
        (parameter.duty, parameter.family) = (duty, family);
        parameter.handling.may_repeat |= is_repeated(&graph, subject);
        parameter.is_ignored = is_ignored;
    }
    let is_inert = is_macro
        && graph.nodes.iter().all(|node| match node.event {
            Event::Pass
            | Event::Print
            | Event::Test(_)
            | Event::Use { .. }
            | Event::Discard { .. }
            | Event::End(Value::Unknown) => true,
            Event::Argument { how, .. } => how != ArgumentUse::Statement,
            Event::Store { to, value } => {
                !graph[to].escapes() || (value == Value::Unknown && !graph[to].carries_status)
            }
            Event::Invoke { ref callee, .. } => callee.is_operand && !scope.effects(callee).touches_cuda(),
            _ => false,
        });
    let graph = if is_inert { flatten(graph) } else { graph };
    Summary { is_inert, graph, is_macro, file: scope.file.id, name: unit.name, parameters, varies: false }
}

/// Reduces a logging macro to what it reads. Its own branches, copied into every check, would only multiply paths.
fn flatten(mut graph: Graph) -> Graph {
    let is_argument = |var: VarId| matches!(graph[var].kind, VarKind::Argument(_));
    let decides = graph.has(|event| match *event {
        Event::Test(ref test) => is_argument(test.var) || matches!(test.constant, Constant::Code(..)),
        Event::Store { value: Value::Var(var), .. } | Event::Discard { var, .. } => {
            is_argument(var) || graph[var].kind == VarKind::Outside
        }
        _ => false,
    });
    if decides {
        return graph;
    }
    let (mut evaluated, mut used, mut prints) = (Vec::new(), Vec::new(), false);
    let vars = &graph.vars;
    let mut is_entry = true;
    graph.nodes.retain_mut(|node| {
        if let Event::Test(test) = &node.event {
            node.event = Event::Use { var: test.var, usage: Usage::Read };
        }
        std::mem::take(&mut is_entry)
            || match node.event {
                Event::Argument { var, .. } => is_new(&mut evaluated, var),
                Event::Use { var, usage } => vars[var.0 as usize].escapes() && is_new(&mut used, (var, usage)),
                Event::Print => !std::mem::replace(&mut prints, true),
                Event::End(_) => true,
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
fn is_repeated(graph: &Graph, subject: VarId) -> bool {
    let evaluation = |node: NodeId| match graph[node].event {
        Event::Argument { var, how, .. } if var == subject && how != ArgumentUse::Uncertain => Some(how),
        _ => None,
    };
    let stored_in = |node: NodeId| match graph.nodes.get(graph[node].next[0] as usize)?.event {
        Event::Store { to, value } if value == Value::Var(subject) => Some(to),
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

impl Summary {
    pub fn reads_last_error(&self) -> bool {
        self.graph.calls().any(|(_, call)| call.is(Role::ReadsLastError))
    }

    fn yields(&self) -> bool {
        self.graph.has(|event| matches!(event, Event::End(Value::Var(_))))
    }

    /// Where `#if` arms differ, the one that does most stands for all: a rule that cannot tell stays silent.
    fn thoroughness(&self) -> impl Ord + use<> {
        let handled = self.parameters.iter().filter(|parameter| parameter.duty != Duty::Leaves).count();
        let evaluated = (0..self.parameters.len())
            .filter(|&position| self.evaluates(position) && !self.parameters[position].is_ignored)
            .count();
        let throws = self.graph.has(|event| matches!(event, Event::Throw));
        let aborts = self.graph.has(|event| matches!(event, Event::Abort));
        (handled, evaluated, self.reads_last_error(), throws, aborts, self.graph.nodes.len())
    }

    /// Equal for definitions that do the same, however they are written.
    pub fn digest(&self) -> impl PartialEq + use<> {
        let has = |wanted: fn(&Event) -> bool| self.graph.has(wanted);
        let exits = [
            has(|e| matches!(e, Event::Throw)),
            has(|e| matches!(e, Event::Abort)),
            has(|e| matches!(e, Event::Jump(_))),
        ];
        let returns = self.is_macro && has(|event| matches!(event, Event::Return(_)));
        (self.parameters.clone(), exits, returns, self.reads_last_error(), self.yields())
    }
}

/// One summary for the definitions of a name under different `#if` arms.
pub fn merge(variants: &[(Arc<Summary>, &Definition)]) -> Option<Arc<Summary>> {
    if let [(only, _)] = variants {
        return Some(only.clone());
    }
    // A check that a build must opt into does not make up for a usual definition that checks nothing.
    let usual = || variants.iter().filter(|(_, definition)| !definition.is_for_debugging);
    let is_unchecked = usual().count() > 0 && usual().all(|(summary, _)| summary.only_argument().is_some());
    let candidates = variants.iter().rev().filter(|(_, definition)| !(is_unchecked && definition.is_for_debugging));
    let (chosen, _) = candidates.max_by_key(|(variant, _)| variant.thoroughness())?;
    let mut merged = Summary::clone(chosen);
    let first_family = |summary: &Summary| summary.graph.calls().map(|(_, call)| call.family).next();
    for (variant, definition) in variants {
        merged.varies |=
            variant.varies || (chosen.yields() && !variant.yields()) || first_family(variant) != first_family(chosen);
        for (position, (ours, theirs)) in merged.parameters.iter_mut().zip(&variant.parameters).enumerate() {
            let drops = chosen.is_macro
                && chosen.evaluates(position)
                && !variant.evaluates(position)
                && !definition.depends_on_platform;
            merged.varies |= theirs.family != ours.family
                && (theirs.family.is_some() || !theirs.is_ignored)
                && variant.evaluates(position) == chosen.evaluates(position);
            ours.handling.may_drop |= theirs.handling.may_drop || drops;
            ours.handling.may_repeat |= theirs.handling.may_repeat;
        }
    }
    Some(Arc::new(merged))
}
