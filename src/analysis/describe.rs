//! Puts what a wrapper does into words.

use super::codes::Codes;
use super::failure::{Ending, Extent, FailurePath};
use super::flow::Flow;
use super::handling::failure_behaviour;
use super::summary::{Callees, StatusHandling};
use crate::api::{FamilyId, Role};
use crate::ir::{Event, Usage, Value, Wrapper};

/// The family and behaviour of a wrapper of the status in its first argument, or of a launch check.
pub fn describe(wrapper: &Wrapper, callees: &dyn Callees) -> (Option<FamilyId>, String) {
    let graph = &wrapper.graph;
    let flow = Flow::new(graph, callees, None);
    let first = wrapper.parameters.first().copied().unwrap_or_default();
    let launch_check = graph
        .calls()
        .find(|&(node, call)| call.is(Role::ReadsLastError) && flow.runs_on_success(node) && flow.is_check(node, call));
    let subject = wrapper.subject(0);
    let behaviour = subject.map(|subject| failure_behaviour(graph, subject, callees));
    let (handling, outcomes) =
        behaviour.map_or((StatusHandling::CallerDecides, Vec::new()), |it| (it.handling, it.failure.paths));
    let mut family = first.family;
    let mut text = match (launch_check, subject) {
        (Some((node, call)), _) if handling == StatusHandling::CallerDecides => {
            family = call.family;
            format!(
                "checks the last error; on failure: {}",
                on_failure(&flow.failure(node, call.results[0], Codes::default(), Extent::Whole).paths, wrapper)
            )
        }
        (_, Some(_))
            if handling != StatusHandling::CallerDecides
                || outcomes.iter().any(|outcome| outcome.verdict == Ending::RunsArgument) =>
        {
            format!("on failure: {}", on_failure(&outcomes, wrapper))
        }
        (_, Some(_)) if !outcomes.is_empty() && graph.has(|event| matches!(event, Event::Abort | Event::Throw)) => {
            "asserts its argument".into()
        }
        (_, Some(_)) if !outcomes.is_empty() => "tests the status, and leaves the rest to its user".into(),
        (_, Some(_)) if graph.has(|event| matches!(event, Event::Use { usage: Usage::Escape, .. })) => {
            "hands the status to code out of reach, which counts as handling it".into()
        }
        (_, Some(subject))
            if graph.has(|event| matches!(event, Event::End(Value::Place(place)) if *place == subject)) =>
        {
            "yields its argument and checks nothing".into()
        }
        _ => "checks nothing".to_owned(),
    };
    if first.evaluation.may_drop {
        text += "; drops its argument in some builds";
    }
    if first.evaluation.may_repeat {
        text += "; can evaluate its argument twice";
    }
    (family, text)
}

fn on_failure(outcomes: &[FailurePath], wrapper: &Wrapper) -> String {
    let mut words = Vec::new();
    if outcomes.iter().any(|outcome| outcome.state.is_reported) {
        words.push("logs");
    }
    if outcomes.iter().any(|outcome| outcome.state.is_cleared) {
        words.push(if outcomes.iter().all(|outcome| outcome.state.is_cleared) {
            "clears"
        } else {
            "clears on some paths"
        });
    }
    let mut endings: Vec<&str> = outcomes
        .iter()
        .map(|outcome| match outcome.verdict {
            Ending::Yielded if wrapper.is_macro && matches!(wrapper.graph[outcome.at].event, Event::Return(_)) => {
                "returns the status"
            }
            Ending::Yielded => "yields the status",
            Ending::HandedOn => "hands it on",
            Ending::Aborts => "ends the process",
            Ending::Throws => "throws",
            Ending::Returns if wrapper.is_macro => "returns",
            Ending::Jumps => "jumps",
            Ending::Returns | Ending::Ends => "carries on",
            Ending::RunsArgument => "runs another argument",
        })
        .collect();
    endings.sort_unstable();
    endings.dedup();
    let endings = endings.join(" or ");
    words.push(&endings);
    words.join(", ")
}
