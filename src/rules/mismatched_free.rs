use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use crate::execution::{Acquired, Allocator, Fault, FieldUse, Released};

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let in_function = ran.facts.faults.iter().filter_map(|fault| match *fault {
        Fault::Mismatch { acquired, released } => Some((acquired.allocator, Some(acquired), released)),
        _ => None,
    });
    let of_fields = ran.facts.fields.iter().filter_map(|(field, usage)| {
        let FieldUse::Released { released, .. } = usage else { return None };
        let is_worth_a_search =
            !released.is_of_own_making && (!released.deallocator.is_heap() || ran.file.fills(*field));
        let allocator = is_worth_a_search.then(|| ran.fields.source(*field, |it| !it.fits(released.deallocator)))??;
        Some((allocator, None, **released))
    });
    for (allocator, acquired, released) in in_function.chain(of_fields) {
        let (source, here) = (acquired.map_or(allocator.at, |it| context.location(it.site.span)), released.site.span);
        if source.file == context.scope.file.id && !context.facts.are_compiled_together(source.span, here) {
            continue;
        }
        let message = format!(
            "{} from `{}` is freed with `{}`",
            allocator.resource.what, allocator.name, released.deallocator.name
        );
        let draft = match acquired {
            Some(acquired) => Draft::of_site(released.site, message).acquired(context, acquired),
            None => Draft::of_site(released.site, message).step(allocator.at, "created here"),
        };
        let draft = draft.through(context, released.trail(), "this fails or corrupts the heap");
        let right = allocator.resource.release.first().map_or("its own deallocator".into(), |name| format!("`{name}`"));
        drafts.push(draft.help(format!("free it with {right}")).remedy(remedy(context, allocator, acquired, released)));
    }
}

fn remedy(context: &Context, allocator: Allocator, acquired: Option<Acquired>, released: Released) -> Remedy {
    let is_through_wrapper = released.deallocator.at != context.location(released.site.span)
        || acquired.is_some_and(|acquired| allocator.at != context.location(acquired.site.span));
    if is_through_wrapper {
        return Remedy::None("a wrapper is involved, so the project may have its own way to free it");
    }
    let is_same_family = allocator.api.zip(released.deallocator.api).is_some_and(|(from, to)| from.family == to.family);
    // Only the releases of memory all take one pointer.
    let right = allocator.resource.release.first().filter(|_| is_same_family && allocator.resource.has_plain_release());
    match released.plain_call.zip(right) {
        Some((family, to)) => Remedy::Rewrite(Rewrite::Name { within: released.site.name, from: None, to, family }),
        None => Remedy::None("the right deallocator has another signature, so the code around it must change too"),
    }
}
