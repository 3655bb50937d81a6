use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::api::{Argument, Memory};
use crate::ir::{Call, NodeId, Value};
use crate::lifetimes::{CopySide, Side, Tracked};

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let mut reported = FxHashSet::default();
    for (node, place, access) in tracked.host_accesses(Memory::Device) {
        let Some(placement) = tracked.pointee_placement(place).filter(|_| reported.insert(place)) else { continue };
        let name = story::name(context, tracked, place);
        let draft = Draft::at(&tracked.graph[node], format!("the host dereferences {name}, which is device memory"))
            .step(placement.at, "it comes from here")
            .through(tracked, node, access, "this faults on the host");
        drafts.push(draft.help("copy it with `cudaMemcpy`, or allocate managed or pinned memory"));
    }
    let calls = tracked.graph.calls().filter(|&(node, call)| call.api().is_some() && tracked.flow.is_reachable(node));
    drafts.extend(calls.filter_map(|(node, call)| {
        misplaced(context, tracked, node, call)
            .or_else(|| contradicted(context, tracked, node, call))
            .or_else(|| written_on_device(context, tracked, node, call))
    }));
}

/// As in `cudaMalloc(&device_struct->cells, n)`, where the host stores the new pointer.
fn written_on_device(context: &Context, tracked: &Tracked, node: NodeId, call: &Call) -> Option<Draft> {
    let receiver = call.argument(Argument::New).filter(|it| matches!(it, Value::AddressOf(_)))?;
    let placement = tracked.placement(receiver).filter(|it| it.memory == Memory::Device && !it.is_by_class)?;
    let message = format!("`{}` stores its result in device memory, from the host", context.text(call.name));
    let draft = Draft::at(&tracked.graph[node], message).step(placement.at, "this is device memory");
    let draft = draft.label(tracked.graph[node].span, "this faults on the host");
    Some(draft.help("receive it in a host variable, and copy that to the device"))
}

fn end_of(side: CopySide) -> &'static str {
    if side.is_destination { "destination" } else { "source" }
}

fn place_of(side: Side) -> &'static str {
    if side == Side::Host { "host" } else { "device" }
}

/// A copy whose direction contradicts where an operand was allocated.
fn misplaced(context: &Context, tracked: &Tracked, node: NodeId, call: &Call) -> Option<Draft> {
    let sides = tracked.copy_sides(call);
    // The device can reach pinned memory, so a copy may name that on purpose. It is no purpose to swap both sides.
    let is_swapped =
        || sides.iter().any(|other| other.named == Some(Side::Host) && tracked.seems_on_device(other.value));
    sides.iter().find_map(|&side| {
        let (named, placement) = (side.named?, tracked.placement(side.value)?);
        let actual = match (named, placement.memory) {
            (Side::Host, Memory::Device) => "device memory",
            (Side::Device, Memory::Pageable) => "pageable host memory",
            (Side::Device, Memory::Pinned) if is_swapped() => "pinned host memory",
            _ => return None,
        };
        let (name, end) = (story::name(context, tracked, tracked.buffer(side.value)?.place), end_of(side));
        let message = format!("this copy takes its {end} for {} memory, but {name} is {actual}", place_of(named));
        let draft = Draft::at(&tracked.graph[node], message).step(placement.at, format!("this is {actual}"));
        let draft =
            draft.label(tracked.graph[node].span, format!("the direction puts the {end} on the {}", place_of(named)));
        Some(draft.help("name the direction that the operands have, or use `cudaMemcpyDefault`"))
    })
}

/// A copy that the next one into the same buffer contradicts, where nothing shows which is right.
fn contradicted(context: &Context, tracked: &Tracked, node: NodeId, call: &Call) -> Option<Draft> {
    let (buffer, named, other) = tracked.opposite_copy(node, call)?;
    let message = format!("two copies into {} name opposite directions", story::name(context, tracked, buffer));
    let opposite = if named == Side::Host { Side::Device } else { Side::Host };
    let draft = Draft::at(&tracked.graph[node], message)
        .label(tracked.graph[node].span, format!("this takes it for {} memory", place_of(named)))
        .label(tracked.graph[other].span, format!("this takes it for {} memory", place_of(opposite)));
    Some(draft.help("correct the direction of one of them"))
}
