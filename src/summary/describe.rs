//! Puts a summary into words.

use super::scope::Scope;
use super::wrapper::{conduct, subjects};
use crate::api::{FamilyId, Role};
use crate::flow::{Duty, Ending, Event, Extent, Flow, Outcome, Summary, Usage, Value};

/// The family and behaviour of a wrapper of the status in its first argument, or of a launch check.
pub fn describe(summary: &Summary, scope: &Scope) -> (Option<FamilyId>, String) {
    let graph = &summary.graph;
    let flow = Flow::new(graph, scope, None);
    let first = summary.parameters.first().copied().unwrap_or_default();
    let launch_check = graph
        .calls()
        .find(|&(node, call)| call.is(Role::ReadsLastError) && flow.runs_on_success(node) && flow.is_check(node, call));
    let subject = subjects(graph).find(|&(position, _)| position == 0).map(|(_, var)| var);
    let outcomes = subject.map(|subject| conduct(graph, subject, scope).outcomes).unwrap_or_default();
    let mut family = first.family;
    let mut text = match (launch_check, subject) {
        (Some((node, call)), _) if first.duty == Duty::Leaves => {
            family = Some(call.family);
            format!(
                "checks the last error; on failure: {}",
                on_failure(&flow.failure_outcomes(node, call.result, Extent::Whole), summary)
            )
        }
        (_, Some(_))
            if first.duty != Duty::Leaves || outcomes.iter().any(|outcome| outcome.ending == Ending::RunsArgument) =>
        {
            format!("on failure: {}", on_failure(&outcomes, summary))
        }
        (_, Some(_)) if !outcomes.is_empty() && graph.has(|event| matches!(event, Event::Abort | Event::Throw)) => {
            "asserts its argument".into()
        }
        (_, Some(_)) if !outcomes.is_empty() => "tests the status, and leaves the rest to its user".into(),
        (_, Some(_)) if graph.has(|event| matches!(event, Event::Use { usage: Usage::Escape, .. })) => {
            "hands the status to code out of reach, which counts as handling it".into()
        }
        (_, Some(subject)) if graph.has(|event| matches!(event, Event::End(Value::Var(var)) if *var == subject)) => {
            "yields its argument and checks nothing".into()
        }
        _ => "checks nothing".to_owned(),
    };
    if first.handling.may_drop {
        text += "; drops its argument in some builds";
    }
    if first.handling.may_repeat {
        text += "; can evaluate its argument twice";
    }
    (family, text)
}

fn on_failure(outcomes: &[Outcome], summary: &Summary) -> String {
    let mut words = Vec::new();
    if outcomes.iter().any(|outcome| outcome.trail.is_reported) {
        words.push("logs");
    }
    if outcomes.iter().any(|outcome| outcome.trail.is_cleared) {
        words.push(if outcomes.iter().all(|outcome| outcome.trail.is_cleared) {
            "clears"
        } else {
            "clears on some paths"
        });
    }
    let mut endings: Vec<&str> = outcomes
        .iter()
        .map(|outcome| match outcome.ending {
            Ending::Yielded if summary.is_macro && matches!(summary.graph[outcome.at].event, Event::Return(_)) => {
                "returns the status"
            }
            Ending::Yielded => "yields the status",
            Ending::HandedOn => "hands it on",
            Ending::Aborts => "ends the process",
            Ending::Throws => "throws",
            Ending::Returns if summary.is_macro => "returns",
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
