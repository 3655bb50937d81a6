//! Finds the failures that are tested and stay recorded as the last error.

use super::body::Body;
use super::failure::{Ending, Extent, Failure, FailurePath, Progress};
use super::file::FileAnalysis;
use super::flow::Flow;
use super::handling::{FailureBehaviour, failure_behaviour};
use super::status_use::StatusUse;
use super::summary::StatusHandling;
use crate::api::{FamilyId, Role};
use crate::ir::{Call, Event, NodeId, PlaceId, PlaceKind};

pub struct UnclearedFailure {
    /// The call, or where a wrapper gets its argument.
    pub origin: NodeId,
    /// Where it is reported: the call, or the wrapper's first use of its argument.
    pub shown_at: NodeId,
    pub status: PlaceId,
    pub family: FamilyId,
    /// Never empty. The one that does most harm comes first.
    pub paths: Vec<FailurePath>,
    /// The last read of the last error on any failing path.
    pub last_read: Option<NodeId>,
    /// Only a failure gets to that read, so it is there to report it.
    pub is_read_on_failure: bool,
    /// Every such path leaves the function at once.
    pub exits_early: bool,
}

impl<'a> FileAnalysis<'a> {
    pub fn uncleared_failures(&self, body: &Body) -> Vec<UnclearedFailure> {
        if body.function.is_device || !body.graph.has(|event| matches!(event, Event::Test(_))) {
            return Vec::new();
        }
        let of_arguments =
            body.graph.given_statuses().filter_map(|(position, status)| self.of_wrapper(body, position, status));
        of_arguments
            .chain(body.graph.status_calls().filter_map(|(node, call)| self.of_call(body, node, call)))
            .collect()
    }

    fn of_call(&self, body: &Body, origin: NodeId, call: &Call) -> Option<UnclearedFailure> {
        let (flow, (status, family)) = (&body.flow, call.status()?);
        let is_delegated = || match body.graph.after(origin).map(|next| &next.event) {
            Some(Event::Delegate { place, wrapper, position }) => {
                *place == status && flow.callees.handling(wrapper, *position) == StatusHandling::Checks
            }
            _ => false,
        };
        if family.last_error.is_none()
            || is_delegated()
            || flow.status_use(origin, call) != StatusUse::Used
            || !flow.owns(origin, call)
        {
            return None;
        }
        let codes = flow.recorded_codes(call).filter(|_| flow.is_reachable(origin))?;
        let mut failure = flow.failure(origin, status, codes, Extent::WhileRecorded(self.file.id));
        failure.paths.retain(|path| path.state.delegate.is_none());
        let mut found = judge(body, flow, (origin, status), family, failure)?;
        let falls_back = |path: &FailurePath| self.callers.one_falls_back(body, path.at);
        let is_worth_telling =
            |found: &UnclearedFailure| !found.exits_early || call.is(Role::Recoverable) || falls_back(&found.paths[0]);
        // A caller may learn of the failure from the last error, and a clear would hide it. A tolerated code is no failure.
        let is_for_caller = |path: &FailurePath| {
            path.codes.only.is_none() && path.state.progress != Progress::Work && path.verdict != Ending::Throws
        };
        let has_any = is_worth_telling(&found) && !body.function.is_macro() && found.paths.iter().any(is_for_caller);
        if has_any && self.callers.one_reads_last_error(body) {
            found.paths.retain(|path| !is_for_caller(path));
            found.exits_early = is_early_exit(flow, origin, found.paths.first()?);
        }
        let is_translated = |test: NodeId| {
            let is_of_success =
                matches!(&body.graph[test].event, Event::Test(test) if test.constant.number() == Some(0));
            is_of_success && body.may_stop_on_own_code(test) == Some(true)
        };
        let is_own_code = |path: &FailurePath| path.codes.only.is_none() && path.state.test.is_some_and(is_translated);
        Some(found).filter(|found| is_worth_telling(found) && !is_own_code(&found.paths[0]))
    }

    fn of_wrapper(&self, body: &Body, position: u32, status: PlaceId) -> Option<UnclearedFailure> {
        let (function, callees) = (body.function, body.flow.callees);
        let FailureBehaviour { handling, family, mut failure } = failure_behaviour(body.graph, status, callees);
        let family =
            family.or(function.given_family.filter(|_| position == 0)).filter(|family| family.last_error.is_some())?;
        if handling != StatusHandling::Checks
            || (function.is_stream_callback && position == 1)
            || self.is_cleared_by_users(body)
        {
            return None;
        }
        failure.paths.retain(|path| !path.state.delegate.is_some_and(|(_, knows_family)| knows_family));
        let flow = Flow::new(body.graph, callees, Some(status));
        let origin = flow.arrival(status)?;
        let shown_at = if function.is_macro() { origin } else { flow.uses_of(status, |_| false).into_iter().min()? };
        let found = UnclearedFailure { shown_at, ..judge(body, &flow, (origin, status), family, failure)? };
        let users = self.uses_of(function.id.at);
        let only_leaves_main = function.is_macro()
            && !self.file.is_header()
            && !users.is_empty()
            && users.iter().all(|(user, _)| user.function.is_main());
        (!(found.exits_early && only_leaves_main)).then_some(found)
    }

    /// A source file holds every use of its own wrapper, and all of them may clear, before it or after.
    fn is_cleared_by_users(&self, wrapper: &Body) -> bool {
        let mut users: Vec<&Body> = self.uses_of(wrapper.function.id.at).iter().map(|&(user, _)| user).collect();
        users.dedup_by_key(|user| std::ptr::from_ref(*user));
        let clears = |user: &&Body| {
            let calls = user.graph.calls().filter(|(_, call)| !call.is(Role::ClearsLastError));
            let of_calls = calls.filter_map(|(node, call)| {
                Some(user.flow.failure(node, call.status()?.0, Default::default(), Extent::WhileRecorded(self.file.id)))
            });
            let of_arguments = user
                .graph
                .given_statuses()
                .map(|(_, status)| failure_behaviour(user.graph, status, user.flow.callees).failure);
            let is_ours = |path: &FailurePath| {
                path.state
                    .delegate
                    .is_some_and(|(it, _)| (it.file, it.span.start) == (self.file.id, wrapper.function.id.at))
            };
            of_calls
                .chain(of_arguments)
                .flat_map(|failure| failure.paths)
                .filter(is_ours)
                .all(|path| path.state.is_cleared)
        };
        !self.file.is_header() && !users.is_empty() && users.iter().all(clears)
    }
}

fn is_early_exit(flow: &Flow, origin: NodeId, path: &FailurePath) -> bool {
    path.state.progress == Progress::Nothing
        && matches!(path.verdict, Ending::Returns | Ending::Throws)
        && flow.is_failure_only(origin, path.at)
}

/// Keeps the paths that leave the error recorded where that can do harm.
fn judge(
    body: &Body,
    flow: &Flow,
    (origin, status): (NodeId, PlaceId),
    family: FamilyId,
    failure: Failure,
) -> Option<UnclearedFailure> {
    let Failure { mut paths, last_read } = failure;
    let is_main = body.function.is_main();
    let is_passed_on_later = paths.iter().any(|path| {
        path.state.progress != Progress::Nothing && matches!(path.verdict, Ending::Yielded | Ending::HandedOn)
    });
    let is_plain_macro = body.function.is_macro() && !matches!(body.graph[status].kind, PlaceKind::Argument(_));
    paths.retain(|path| {
        let is_left = match (path.state.progress, path.verdict) {
            (Progress::Work, _) => !is_passed_on_later,
            (Progress::Releases, ending) => !is_passed_on_later && ending != Ending::Aborts && !is_main,
            _ if path.state.is_cleared => false,
            (_, Ending::Throws | Ending::Returns | Ending::Ends) if is_main => false,
            // The user of a macro that is not a check goes on from here, and may clear.
            (_, ending @ (Ending::Jumps | Ending::Ends)) if is_plain_macro => {
                path.state.is_reported && ending == Ending::Ends
            }
            (_, Ending::Throws | Ending::Returns | Ending::Ends | Ending::Jumps) => true,
            (_, Ending::Yielded | Ending::HandedOn | Ending::Aborts | Ending::RunsArgument) => false,
        };
        is_left
            && path.is_sure
            && path.state.test.is_some()
            && !path.codes.only.is_some_and(|code| family.is_harmless(code))
    });
    paths.sort_by_key(|path| (is_early_exit(flow, origin, path), path.codes.only.is_none(), path.at));
    let exits_early = is_early_exit(flow, origin, paths.first()?);
    (!flow.is_exhausted()).then_some(UnclearedFailure {
        origin,
        shown_at: origin,
        status,
        family,
        paths,
        last_read,
        is_read_on_failure: last_read.is_some_and(|read| flow.is_failure_only(origin, read)),
        exits_early,
    })
}
