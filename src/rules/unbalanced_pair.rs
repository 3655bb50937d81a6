use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use crate::execution::{Fault, Pair};

pub fn check(_: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        if let Fault::PopWithoutPush { pop, push } = *fault {
            let draft = Draft::of_site(pop, "this pops a context also on a path that has pushed none".into())
                .label(push, "other paths make a context current here")
                .label(pop.span, "this fails, or pops the caller's context");
            drafts.push(draft.help("pop it only where it was pushed, best from the destructor of a guard"));
        }
        let Fault::LeftOpen { pair, open, exit, ref exits, close } = *fault else { continue };
        let (what, harm) = match pair {
            Pair::Capture => ("capture", "later allocations, copies and synchronizes fail"),
            Pair::Context => ("pushed context", "the caller goes on in the wrong context"),
            Pair::Group => ("NCCL group", "later collectives are queued and never start"),
        };
        let draft = Draft::of_site(exit, format!("this `return` leaves the {what} open"))
            .exits(exits.iter().copied())
            .label(open, "it is opened here")
            .label(exit.span, format!("after this, {harm}"))
            .label(close, "other paths close it here");
        drafts.push(draft.help("close it on every path, best from the destructor of a guard"));
    }
}
