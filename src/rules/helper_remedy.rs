//! The remedy for a dropped status in Python: a helper that raises, where an exception is surely wanted.

use super::context::Context;
use super::remedy::Remedy;
use crate::analysis::{Attitude, Body};
use crate::api::Role;
use crate::ir::{Call, Dropped, NodeId};

pub fn wrap(context: &Context, body: &Body, node: NodeId, call: &Call, how: Dropped) -> Remedy {
    let attitude = context.attitudes.get_or(body.function.id, || Attitude::of(body));
    if call.is(Role::Polls) {
        Remedy::None("a query is expected to return \"not ready\": assign it to `_`")
    } else if how != Dropped::Statement(true) {
        Remedy::None("the code around the call needs its value")
    } else if call.is(Role::Cleanup) || attitude.cleans_up_from.is_some_and(|first| first < node) {
        Remedy::None("an exception would cut the clean-up short: log a failure, or assign the result to `_`")
    } else if call.is(Role::Advises) || call.is(Role::Recoverable) {
        Remedy::None("the program may be meant to go on when this call fails")
    } else if attitude.tolerates_a_failure || !body.flow.runs_on_success(node) {
        Remedy::None("the function handles other failures itself, and an exception would take that over")
    } else {
        Remedy::GiveToHelper(body.graph[node].span)
    }
}
