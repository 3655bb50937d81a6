use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::remedy::Remedy;
use super::rewrite::{ArgumentEdit, Rewrite};
use super::story;
use crate::api::Argument;
use crate::execution::{BadArgument, Fault};

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        let Fault::Argument { site, subject, position, problem } = *fault else { continue };
        let Some(function) = site.called else { continue };
        let (name, called) = (story::name(context, subject), function.name);
        let (message, help, edit) = match problem {
            BadArgument::MissingAddress => (
                format!("`{called}` is given {name}, where it takes its address"),
                "pass the pointer's address, so that the call can store to it",
                Some(ArgumentEdit::AddAddress),
            ),
            BadArgument::ExtraAddress => (
                format!("`{called}` is given the address of the pointer {name}, and not its value"),
                "pass the pointer itself",
                Some(ArgumentEdit::DropAddress),
            ),
            BadArgument::NullDestination => {
                (format!("`{called}` writes to a null pointer"), "allocate the destination first", None)
            }
            BadArgument::RealFill => (
                format!("`{called}` sets each byte, so it cannot write a floating-point value"),
                "fill the buffer with a kernel, or copy the values to it",
                None,
            ),
            BadArgument::SwappedFill => (
                format!("the value and the size of this `{called}` are swapped, so it sets nothing"),
                "put the value first",
                function.position(Argument::Bytes).map(ArgumentEdit::SwapWith),
            ),
            BadArgument::InterprocessWithTiming => (
                format!("`{called}` refuses an interprocess event that has timing"),
                "add the flag that disables timing",
                None,
            ),
            BadArgument::Untimed(_) => (
                format!("`{called}` is given {name}, which was made without timing"),
                "create the event with the default flags",
                None,
            ),
            BadArgument::SwappedWith(other) => (
                format!("by their names, arguments {} and {} of `{called}` are swapped", position + 1, other + 1),
                "swap the two",
                Some(ArgumentEdit::SwapWith(other)),
            ),
        };
        let mut draft = Draft::of_site(site, message).help(help);
        if let BadArgument::Untimed(made) = problem {
            draft = draft.label(made, "it is created here");
        }
        if let Some(edit) = edit {
            draft = draft.remedy(Remedy::Rewrite(Rewrite::Argument { site, position, edit }));
        }
        drafts.push(draft.label(site.span, format!("see argument {}", position + 1)));
    }
}
