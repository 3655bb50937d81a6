use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::remedy::Remedy;
use super::rewrite::{ArgumentEdit, Rewrite};
use super::story;
use crate::api::Argument;
use crate::execution::{BadSize, Fault};

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        let Fault::Size { site, subject, problem } = *fault else { continue };
        let (name, called) = (story::name(context, subject), site.called.map_or("", |it| it.name));
        let (message, help) = match problem {
            BadSize::Count => (
                format!("`{called}` is given a count of elements for {name}, where it takes bytes"),
                "multiply it by the size of an element",
            ),
            BadSize::OfPointer => (
                format!("`{called}` is given the size of a pointer, and not that of an element of {name}"),
                "take the `sizeof` of what the pointer points to",
            ),
            BadSize::BelowElement { given, element } => (
                format!("`{called}` allows {given} of the {element} bytes that an element of {name} takes"),
                "take the `sizeof` of what the pointer points to",
            ),
            BadSize::PastAllocation(_) => (
                format!("`{called}` is given more bytes than {name} has"),
                "use one size for the allocation and for this call",
            ),
            BadSize::UnmeasuredScratch => (
                format!("{name} is the number of items, and not the scratch size that `{called}` needs"),
                "make the same call first with a null pointer, which stores the size",
            ),
        };
        let mut draft = Draft::of_site(site, message).help(help);
        if let BadSize::PastAllocation(allocation) = problem {
            draft = draft.label(allocation, "it is allocated here");
        }
        let position = site.called.and_then(|it| it.position(Argument::Bytes));
        if let (BadSize::Count, Some(position), Some(pointer)) = (problem, position, story::spelling(context, subject))
        {
            draft = draft.remedy(Remedy::Rewrite(Rewrite::Argument {
                site,
                position,
                edit: ArgumentEdit::TimesElementOf(pointer),
            }));
        }
        drafts.push(draft.label(site.span, "this size is in bytes"));
    }
}
