use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::execution::{Fault, Field, FieldUse, Released, Subject};
use crate::ir::FunctionId;
use crate::source::Span;
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    // One misplaced release, or one macro with several, is one cause.
    let (mut causes, mut names) = (FxHashSet::default(), FxHashSet::default());
    for fault in &ran.facts.faults {
        match *fault {
            Fault::DoubleFree(ref reuse) if !story::is_in_one_build(context, reuse) => {}
            Fault::DoubleFree(ref reuse) if causes.insert(reuse.released.site.span) && names.insert(reuse.subject) => {
                let name = story::name(context, reuse.subject);
                let is_in_loop = reuse.again.site.span == reuse.released.site.span;
                let freed = reuse.acquired.map_or("freed", story::freed);
                let message =
                    format!("{name} is {freed} {}", if is_in_loop { "in every round of the loop" } else { "twice" });
                let draft = Draft::of_site(reuse.again.site, message).released(context, reuse, format!("{freed} here"));
                let draft = draft.through(context, reuse.again, format!("{freed} again here"));
                drafts.push(draft.help("free it once, or set it to null after the first free"));
            }
            Fault::FreedBeforeOwner(reuse) => {
                drafts.push(again_by_owner(context, reuse.subject, reuse.released, None, reuse.again.at))
            }
            Fault::FreedField { subject, released, field, getter } => {
                let by_owner =
                    ran.fields.release_by_destructor(field).map(|it| it.at).filter(|&at| at != released.deallocator.at);
                let by_owner = by_owner.filter(|_| getter.is_some() || is_left_for_destructor(ran, field));
                drafts.extend(
                    by_owner.map(|at| again_by_owner(context, subject, released, getter.map(|it| (it, field)), at)),
                );
            }
            _ => {}
        }
    }
}

fn again_by_owner(
    context: &Context,
    subject: Subject,
    released: Released,
    getter: Option<(Span, Field)>,
    by_owner: Location,
) -> Draft {
    let message = format!("{} is freed here, and again by its owner's destructor", story::name(context, subject));
    let mut draft = Draft::of_site(released.site, message);
    if let Some((call, field)) = getter {
        draft = draft.label(call, format!("this gives the field `{}`, which the object keeps", field.name));
    }
    let draft = draft.through(context, released.trail(), "freed here").step(by_owner, "freed again here");
    draft.help("leave the free to the owner, or set its field to null")
}

/// Whether nothing can fill the field again between this method and the destructor.
fn is_left_for_destructor(ran: Ran, field: Field) -> bool {
    let (index, class) = (ran.fields.query.index(), ran.function.scope);
    let is_constructor = |id: FunctionId| index.symbol(id).is_some_and(|it| it.name == class);
    let is_other_method = |id: FunctionId| {
        id != ran.function.id
            && index.symbol(id).is_some_and(|it| it.class == Some(class) && !it.name.text().starts_with('~'))
    };
    let refills =
        |user, _, usage: &FieldUse| matches!(usage, FieldUse::Filled(_) | FieldUse::Written) && !is_constructor(user);
    ran.fields.any_use(field, refills) == Some(false)
        && ran.fields.any_caller(ran.function.id, |caller, _| is_other_method(caller)) == Some(false)
}
