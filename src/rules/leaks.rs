//! `missing-free` and `leak-on-failure`: a function makes a resource, and neither frees it nor hands it on.

use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::evidence::Clue;
use super::ran::Ran;
use super::story;
use crate::execution::{Fault, Field, FieldUse, Leak, LostBy};
use crate::ir::FunctionKind;

pub fn missing_free(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for leak in leaks(context, ran).filter(|leak| leak.by != LostBy::Failure) {
        let when = match leak.by {
            LostBy::Return => format!("the `return` on line {}", context.line(leak.at)),
            LostBy::Overwriting => format!("it is overwritten on line {}", context.line(leak.at)),
            _ => "the end of the function".into(),
        };
        let (name, what) = (story::name(context, leak.subject), leak.acquired.allocator.what());
        let freed = story::freed(leak.acquired);
        let draft = Draft::of_site(leak.acquired.site, format!("{name}, {what}, is not {freed} before {when}"));
        let release = story::release_of(context, leak.acquired);
        let help = format!("call {release} on every path, or give it to an owner with a destructor");
        let draft = draft.exits(leak.exits.iter().copied()).acquired(context, leak.acquired);
        drafts.push(
            draft
                .label(leak.at, "lost here")
                .help(help)
                .clue(Clue::OnEarlyReturn, leak.by == LostBy::Return && leak.is_released_on_another_path),
        );
    }
}

pub fn leak_on_failure(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut sites = FxHashSet::default();
    let on_failure = leaks(context, ran).filter(|leak| leak.by == LostBy::Failure && !ran.function.is_main());
    let all: Vec<&Leak> =
        on_failure.filter(|leak| sites.insert((leak.acquired.site.span, leak.subject.name))).collect();
    let Some(leak) = all.first() else { return };
    let (name, what) = (story::name(context, leak.subject), leak.acquired.allocator.what());
    let others = match all.len() - 1 {
        0 => String::new(),
        1 => "; so does one more".into(),
        count => format!("; so do {count} more"),
    };
    let message = format!("{name}, {what}, leaks if line {} fails{others}", context.line(leak.at));
    let draft = Draft::of_site(leak.acquired.site, message).acquired(context, leak.acquired);
    let draft = draft.exits(all.iter().flat_map(|leak| leak.exits.iter().copied()));
    let draft = draft.label(leak.at, "on failure this leaves the function without freeing it");
    drafts.push(draft.help("give it to an owner with a destructor, or free it on the failing path too"));
}

fn leaks<'a>(context: &Context, ran: Ran<'a>) -> impl Iterator<Item = &'a Leak> {
    // Of two `#if`s that each fill the variable for their platform, only one holds.
    let is_built = |leak: &Leak| {
        leak.replaced_at.is_none_or(|at| context.facts.are_compiled_together(leak.acquired.site.span, at))
    };
    let is_code = matches!(ran.function.kind, FunctionKind::Function | FunctionKind::Lambda);
    let leaks =
        ran.facts.faults.iter().filter_map(|fault| if let Fault::Leak(leak) = fault { Some(leak) } else { None });
    leaks.filter(move |leak| is_code && is_built(leak) && is_release_due(ran, leak) && is_like_a_local(ran, leak))
}

/// The end of `main` frees everything, a pool keeps what it gives out, and some handles are meant to last. There, only
/// the habit of freeing its like shows that a release was forgotten.
fn is_release_due(ran: Ran, leak: &Leak) -> bool {
    let allocator = leak.acquired.allocator;
    match leak.is_released_on_another_path {
        // Each of these is one more reference to the same thing.
        _ if allocator.resource.counted && leak.replaced_at.is_some() => false,
        true => !ran.function.is_main(),
        false if allocator.resource.lasting => false,
        false => leak.is_its_like_released || !(ran.function.is_main() || allocator.is_also_kept),
    }
}

/// A field is, if each of its users fills it afresh.
fn is_like_a_local(ran: Ran, leak: &Leak) -> bool {
    let Some(field) = leak.scratch else { return true };
    let relies_on_it = |uses: &[(_, FieldUse)]| {
        let own =
            || uses.iter().filter(|(used, _): &&(Field, _)| used.may_be_named_like(field)).map(|(_, usage)| usage);
        let releases = own().filter(|usage| matches!(usage, FieldUse::Released { .. })).count();
        let frees_first = releases > 0 && matches!(own().next(), Some(FieldUse::Released { .. }));
        frees_first || (own().next().is_some() && !own().any(|usage| matches!(usage, FieldUse::Filled(_))))
    };
    ran.fields.any_user(field, |_, facts| relies_on_it(&facts.fields)) == Some(false)
}
