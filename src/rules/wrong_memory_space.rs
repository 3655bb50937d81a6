use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::api::{self, Memory};
use crate::execution::{CopySide, Fault, Placement, Side, Site};

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut reported = FxHashSet::default();
    for fault in &ran.facts.faults {
        match *fault {
            Fault::HostAccess { subject, placement, access, spelling, is_output } => {
                let access = story::narrowed(context, access, spelling.filter(|_| !is_output));
                let Some(made) = ran.file.allocation_of(placement, Memory::Device) else { continue };
                let allocator =
                    api::get().function(context.text_at(made).split(['(', '<', ' ']).next().unwrap_or_default());
                if allocator.is_some_and(|it| it.family.host_may_reach_device_memory) {
                    continue;
                }
                // As in `cudaMalloc(&device_struct->cells, n)`, where the host stores the new pointer.
                let (message, help) = match is_output {
                    true => (
                        format!(
                            "`{}` stores its result in device memory, from the host",
                            context.text(access.site.name)
                        ),
                        "receive it in a host variable, and copy that to the device",
                    ),
                    false if reported.insert(subject) => (
                        format!("the host dereferences {}, which is device memory", story::name(context, subject)),
                        "copy it with `cudaMemcpy`, or allocate managed or pinned memory",
                    ),
                    false => continue,
                };
                let draft = Draft::of_site(access.site, message)
                    .step(made, if is_output { "this is device memory" } else { "it comes from here" });
                drafts.push(draft.through(context, access, "this faults on the host").help(help));
            }
            Fault::Copy { site, ref sides } => drafts.extend(misplaced(context, ran, site, sides)),
            Fault::OppositeCopies { subject, first, named, second } => {
                let message = format!("two copies into {} name opposite directions", story::name(context, subject));
                let opposite = if named == Side::Host { Side::Device } else { Side::Host };
                let draft = Draft::of_site(first, message)
                    .label(first.span, format!("this takes it for {} memory", place_of(named)))
                    .label(second, format!("this takes it for {} memory", place_of(opposite)));
                drafts.push(draft.help("correct the direction of one of them"));
            }
            _ => {}
        }
    }
}

fn place_of(side: Side) -> &'static str {
    if side == Side::Host { "host" } else { "device" }
}

/// A copy whose direction contradicts where an operand was allocated.
fn misplaced(context: &Context, ran: Ran, site: Site, sides: &[CopySide]) -> Option<Draft> {
    let seems_on_device = |side: &CopySide| match side.placement {
        Placement::OfField { field, .. } if ran.file.fills(field) => {
            ran.fields.source(field, |_| true).is_none_or(|it| it.memory() == Some(Memory::Device))
        }
        placement => ran.fields.memory(placement, |it| it == Memory::Device).is_some(),
    };
    // The device can reach pinned memory, so a copy may name that on purpose. It is no purpose to swap both sides.
    let is_swapped = || sides.iter().any(|other| other.named == Some(Side::Host) && seems_on_device(other));
    sides.iter().find_map(|side| {
        let named = side.named?;
        let contradiction = |memory| match (named, memory) {
            (Side::Host, Memory::Device) => Some("device memory"),
            (Side::Device, Memory::Pageable) => Some("pageable host memory"),
            (Side::Device, Memory::Pinned) if is_swapped() => Some("pinned host memory"),
            _ => None,
        };
        let (memory, made) = ran.fields.memory(side.placement, |it| contradiction(it).is_some())?;
        let actual = contradiction(memory)?;
        let (name, end) =
            (story::name(context, side.subject), if side.is_destination { "destination" } else { "source" });
        let message = format!("this copy takes its {end} for {} memory, but {name} is {actual}", place_of(named));
        let draft = Draft::of_site(site, message).step(made, format!("this is {actual}"));
        let draft = draft.label(site.span, format!("the direction puts the {end} on the {}", place_of(named)));
        Some(draft.help("name the direction that the operands have, or use `cudaMemcpyDefault`"))
    })
}
