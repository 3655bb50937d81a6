//! What a macro or helper does when the status in one of its arguments is a failure.

use super::codes::Codes;
use super::failure::{Ending, Extent, Failure, FailurePath};
use super::flow::Flow;
use super::summary::{Callees, StatusHandling};
use crate::api::FamilyId;
use crate::ir::{Event, Graph, PlaceId, PlaceKind, Uses};

pub struct FailureBehaviour {
    pub handling: StatusHandling,
    pub family: Option<FamilyId>,
    /// It has no path if the status is never tested.
    pub failure: Failure,
}

pub fn failure_behaviour(graph: &Graph, status: PlaceId, callees: &dyn Callees) -> FailureBehaviour {
    let flow = Flow::new(graph, callees, Some(status));
    let uses = Uses::of(graph).through_copies(graph, status, |copy| !graph[copy].is_verdict);
    let is_tested = uses.iter().any(|&node| matches!(graph[node].event, Event::Test(_)));
    let origin = flow.arrival(status).filter(|_| is_tested);
    let failure =
        origin.map(|origin| flow.failure(origin, status, Codes::default(), Extent::Whole)).unwrap_or_default();
    let handling =
        if flow.is_exhausted() { StatusHandling::CallerDecides } else { handling(graph, status, &failure.paths) };
    FailureBehaviour { handling, family: graph.expected_family(status, &uses), failure }
}

fn handling(graph: &Graph, status: PlaceId, paths: &[FailurePath]) -> StatusHandling {
    let is_macro = matches!(graph[status].kind, PlaceKind::Argument(_));
    let returns_from_user = |path: &FailurePath| is_macro && matches!(graph[path.at].event, Event::Return(_));
    let stops = |path: &FailurePath| matches!(path.verdict, Ending::Aborts | Ending::Throws);
    let acts = |path: &FailurePath| {
        let leaves = stops(path) || matches!(path.verdict, Ending::Jumps | Ending::HandedOn) || returns_from_user(path);
        path.state.is_inspected && (leaves || path.state.is_reported || path.state.is_cleared)
    };
    // In `check(status, fatal)` the user's flag decides what a failure leads to.
    let is_flag =
        |place: PlaceId| place != status && (graph[place].is_template_flag || graph[place].kind.position().is_some());
    let has_choice = paths.iter().any(stops)
        && !paths.iter().all(stops)
        && graph.has(|event| matches!(event, Event::Test(test) if is_flag(test.place)));
    if has_choice || paths.iter().any(|path| path.verdict == Ending::RunsArgument) {
        StatusHandling::CallerDecides
    } else if paths.iter().any(|path| path.verdict == Ending::Yielded && !returns_from_user(path)) {
        StatusHandling::Yields
    } else if paths.iter().any(acts) {
        StatusHandling::Checks
    } else {
        StatusHandling::CallerDecides
    }
}
