use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::api::{Argument, Role};
use crate::ir::{Call, Constant, NodeId, PlaceId, Value};
use crate::lifetimes::{Acquisition, Tracked};
use crate::vfs::Location;

/// Calls that are followed to see whether they switch back.
const DEEPEST_SWITCH: u8 = 3;

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    for (node, call) in tracked.graph.calls().filter(|(_, call)| call.is(Role::RecordsEvent)) {
        let place = |role| call.argument(role).and_then(Value::place);
        let Some((event, stream)) = place(Argument::Event).zip(place(Argument::Stream)) else { continue };
        let Some(made) = only_source(tracked, event) else { continue };
        let other = match only_source(tracked, stream) {
            Some(stream_made) => on_other_number(tracked, made, stream_made),
            None => on_chosen_device(tracked, stream),
        };
        let Some((switch, stream_made)) = other else { continue };
        let (event, stream) = (story::name(context, tracked, event), story::name(context, tracked, stream));
        let draft = Draft::at(
            &tracked.graph[node],
            format!("{event} is recorded on {stream}, which was made under another current device"),
        )
        .step(switch, "this device is current")
        .step(stream_made, "when the stream is made")
        .label(tracked.graph[made.node].span, "the event belongs to the device that is current here")
        .label(tracked.graph[node].span, "this fails if the two differ");
        drafts.push(draft.help("make the event while the stream's device is current"));
    }
}

fn only_source(tracked: &Tracked, place: PlaceId) -> Option<Acquisition> {
    let is_direct = |it: &&Acquisition| it.place == place && it.allocator.at == tracked.location(it.node);
    let found = tracked.acquisitions().iter().find(is_direct)?;
    (!tracked.outlives(place) && tracked.sources(place).len() == 1).then_some(*found)
}

/// The switch of device that is in force at `node`, if this function makes one on every path.
fn switch_before<'a>(tracked: &Tracked<'a>, node: NodeId) -> Option<(NodeId, &'a Call)> {
    let earlier = tracked.graph.calls().take_while(|&(other, _)| other < node);
    let last = earlier.filter(|(_, call)| tracked.may_have_role(call, Role::SetsDevice)).last();
    last.filter(|&(switch, call)| call.is(Role::SetsDevice) && tracked.always_precedes(switch, node, None))
}

/// Both are made here, after switches to two different numbers.
fn on_other_number(tracked: &Tracked, event: Acquisition, stream: Acquisition) -> Option<(Location, Location)> {
    let number = |made: Acquisition| match switch_before(tracked, made.node)? {
        (switch, call) if let [Value::Constant(Constant::Number(number))] = *call.arguments => Some((switch, number)),
        _ => None,
    };
    let ((_, ours), (switch, theirs)) = number(event).zip(number(stream))?;
    (ours != theirs).then(|| (tracked.location(switch), tracked.location(stream.node)))
}

/// The stream is a field that is made between a switch and a switch back, and nothing above this function switches.
fn on_chosen_device(tracked: &Tracked, stream: PlaceId) -> Option<(Location, Location)> {
    let switches = |user: &Tracked, after: NodeId| {
        user.graph.calls().any(|(node, call)| node >= after && user.may_have_role(call, Role::SetsDevice))
    };
    let field = tracked.field(stream).filter(|_| !switches(tracked, 0))?;
    let mut found = None;
    let is_otherwise = tracked.any_mention(field, |user, place| {
        let Some(made) = user.acquisitions().iter().find(|it| it.place == place) else { return false };
        let switch = switch_before(user, made.node).filter(|_| switches(user, made.node));
        found = switch.map(|(switch, _)| (user.location(switch), user.location(made.node)));
        found.is_none()
    });
    let is_switcher = |caller| tracked.any_in(caller, |it| may_switch(it, DEEPEST_SWITCH)) != Some(false);
    found.filter(|_| is_otherwise == Some(false) && !tracked.may_run_under(is_switcher))
}

/// Whether it may switch the device itself, or call something that does not switch back.
fn may_switch(tracked: &Tracked, depth: u8) -> bool {
    let mut switching = tracked.graph.calls().filter(|(_, call)| tracked.may_have_role(call, Role::SetsDevice));
    let stays_away = |callee: &Tracked| !switches_back(callee) && may_switch(callee, depth - 1);
    switching.any(|(_, call)| {
        let bodies = call.callee().filter(|_| depth > 0).map(|it| tracked.project.bodies(&it)).unwrap_or_default();
        bodies.is_empty() || bodies.into_iter().any(|body| tracked.any_in(body, stays_away) != Some(false))
    })
}

/// Whether its last switch always runs, and goes to a device that it has saved.
fn switches_back(tracked: &Tracked) -> bool {
    let last = tracked.graph.calls().filter(|(_, call)| tracked.may_have_role(call, Role::SetsDevice)).last();
    let is_saved =
        |place| tracked.graph.calls().any(|(_, it)| it.is(Role::GetsDevice) && it.written_handle() == Some(place));
    last.is_some_and(|(node, call)| {
        call.is(Role::SetsDevice) && tracked.is_unavoidable(node) && call.read_handle().is_some_and(is_saved)
    })
}
