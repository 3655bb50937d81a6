//! Tells which functions must be run. One that only uses classes which look after their own resources need not.

use super::effect::{Effect, Summary, Task};
use super::term::{Term, Val};
use crate::api::libraries::{self, Does};
use crate::api::{FamilyId, Role};
use crate::ir::{Call, Callee, Event, Function, FunctionKind, Lookup, Place, PlaceKind, Sort, Value};

/// Whether the event can be part of a fault, whatever the function's callees do.
pub fn is_eventful(function: &Function, event: &Event) -> bool {
    match event {
        Event::Call(call) if call.api().is_some() => !call.is(Role::ReadsLastError),
        Event::Call(call) => {
            let is_run =
                |family: FamilyId| call.callee().is_some_and(|it| libraries::get().runs(family.name, it.name.text()));
            let has_policy = |it: Callee| matches!(it.lookup, Lookup::Qualified(space) if !libraries::get().default_policies(space.text()).is_empty());
            matches!(call.in_library(), Some(Does::Copies | Does::CurrentStream))
                || call.family.is_some_and(is_run)
                || (call.callee().is_some_and(has_policy) && may_have_stream(function))
        }
        Event::HostRelease(..) => function.is_member,
        event => matches!(event, Event::Launch(_) | Event::Fork(_)),
    }
}

/// Whether it names a stream or a tensor, or is a lambda whose function may.
pub fn may_have_stream(function: &Function) -> bool {
    let is_sign = |place: &Place| matches!(place.shape.sort, Sort::Stream | Sort::Tensor);
    function.kind == FunctionKind::Lambda || function.whole().places.iter().any(is_sign)
}

/// Whether a callee leaves something for `call`'s function to look after.
pub fn concerns_caller(summary: &Summary, function: &Function, call: &Call) -> bool {
    let graph = function.whole();
    let places = || call.arguments.iter().filter_map(|it| it.named_place()).chain(call.object).chain(call.yields);
    let passes_own_parameter = || {
        call.arguments.iter().any(|&it| {
            matches!(it, Value::Place(place) if matches!(graph[place].kind, PlaceKind::Parameter(_))
                && !(graph[place].shape.is_number || graph[place].shape.is_owner || graph[place].shape.is_reference))
        })
    };
    let is_argument = |value: Val| matches!(summary.term(value), Term::Initial(cell) if matches!(summary.term(cell), Term::Argument(_)));
    let is_replaced = |value: Val| {
        let is_its_cell =
            |it: &Effect| matches!(*it, Effect::Store { address, .. } if summary.term(value) == Term::Initial(address));
        summary.effects().any(is_its_cell)
    };
    let is_destructor = call.callee().is_some_and(|it| it.name.text().starts_with('~'));
    summary.fork.is_some()
        || (summary.works_where_called()
            && ((function.is_member && call.object.is_none()) || may_have_stream(function)))
        || summary.effects().any(|effect| match *effect {
            Effect::Acquire { is_in_field, .. } => !is_in_field || places().any(|it| graph[it].shape.is_plain_struct),
            Effect::Release { deallocator, .. } if deallocator.is_heap() => false,
            Effect::Release { value, is_in_field, .. } => !is_in_field || !(is_destructor || is_replaced(value)),
            Effect::Enqueue { task, .. } => task != Task::Kernel,
            Effect::Use { value, access, .. } => !access.is_by_host() && is_argument(value) && passes_own_parameter(),
            Effect::SetDevice { .. } => true,
            _ => false,
        })
}
