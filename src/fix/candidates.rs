//! Finds the macros of a file that a fix could use: those that only warn, and launch checks.

use std::sync::Arc;

use super::header::MARK;
use crate::analysis::{Ending, Flow, StatusHandling, Summaries, failure_behaviour};
use crate::api::{FamilyId, Role};
use crate::index::{Expansion, File};
use crate::ir::{Evaluation, Event, Wrapper};
use crate::lang::cpp::edit::MacroShape;
use crate::lang::cpp::syntax::{Definition, UnitKind};

pub struct Candidate {
    pub(super) name: Arc<str>,
    pub(super) defined_until: u32,
    pub(super) purpose: Purpose,
    pub(super) shape: MacroShape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Warns,
    ChecksLaunch,
}

pub fn candidates(summaries: &Summaries, file: &File, family: FamilyId) -> Arc<[Candidate]> {
    let needed = family.get().last_error.map_or(family.success, |last| &last.get);
    if memchr::memmem::find(file.text().as_bytes(), needed.as_bytes()).is_none() {
        return Arc::new([]);
    }
    let is_plain_macro = |definition: &&Definition| {
        let is_function_like = file.text()[definition.name.end as usize..].starts_with('(');
        definition.kind == UnitKind::Macro
            && is_function_like
            && definition.is_unconditional
            && definition.undefined_at.is_none()
            && !file.source.slice(definition.span).contains(MARK)
    };
    let candidate = |definition: &Definition| {
        let takes_none = file.text()[definition.name.end as usize..].starts_with("()");
        let Expansion::Wrapper(wrapper) =
            summaries.program.index.macro_expansion(file, definition, Some(u32::from(!takes_none)), 0)
        else {
            return None;
        };
        let (purpose, serves) = if takes_none {
            (Purpose::ChecksLaunch, checks_launch(summaries, &wrapper, family))
        } else {
            (Purpose::Warns, only_warns(summaries, &wrapper, family))
        };
        let shape = serves.then(|| shape(file, definition, &wrapper)).filter(|shape| !shape.needs_users_names)?;
        Some(Candidate {
            name: file.source.slice(definition.name).into(),
            defined_until: definition.span.end,
            purpose,
            shape,
        })
    };
    let mut found: Vec<Candidate> = file.outline().all().filter(is_plain_macro).filter_map(candidate).collect();
    found.sort_by_key(|candidate| candidate.defined_until);
    found.into()
}

fn only_warns(summaries: &Summaries, wrapper: &Wrapper, family: FamilyId) -> bool {
    let (graph, parameter) = (&wrapper.graph, wrapper.parameters[0]);
    let Some(status) = wrapper.subject(0).filter(|_| parameter.family == Some(family)) else { return false };
    let (flow, behaviour) = (Flow::new(graph, summaries, Some(status)), failure_behaviour(graph, status, summaries));
    let paths = &behaviour.failure.paths;
    behaviour.handling == StatusHandling::Checks
        && parameter.evaluation == Evaluation::default()
        && !graph.has(|event| matches!(event, Event::Argument { is_pasted: true, .. }))
        && graph.status_calls().all(|(node, call)| call.is(Role::ClearsLastError) && !flow.runs_on_success(node))
        && paths.iter().any(|path| path.state.is_reported)
        && paths
            .iter()
            .all(|path| path.verdict == Ending::Ends && (path.state.is_cleared || family.last_error.is_none()))
}

/// One that returns or jumps would not compile in every function, and one that waits would change the timing.
fn checks_launch(summaries: &Summaries, wrapper: &Wrapper, family: FamilyId) -> bool {
    let (graph, flow) = (&wrapper.graph, Flow::new(&wrapper.graph, summaries, None));
    graph.calls().any(|(node, call)| {
        call.family == Some(family)
            && call.is(Role::ReadsLastError)
            && flow.runs_on_success(node)
            && flow.is_check(node, call)
    }) && graph.status_calls().all(|(node, call)| call.is(Role::ReadsLastError) || !flow.runs_on_success(node))
        && !graph.has(|event| matches!(event, Event::Return(_) | Event::Jump(_) | Event::Throw))
}

pub fn shape(file: &File, definition: &Definition, wrapper: &Wrapper) -> MacroShape {
    let locals = wrapper.graph.places.iter().filter(|place| place.key != 0 && !place.kind.is_outside());
    MacroShape::of(file.text(), definition, locals.map(|place| place.key).collect())
}
