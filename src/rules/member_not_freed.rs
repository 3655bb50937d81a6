use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::api::Role;
use crate::execution::{Acquired, Facts, Field, FieldUse};
use crate::ir::{Name, Owner};
use crate::limits;
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut seen = FxHashSet::default();
    for (field, acquired) in filled(ran).filter(|&(field, _)| seen.insert(field)) {
        let mut has_getter = false;
        if may_be_freed(ran, field, acquired, &mut has_getter) {
            drafts.extend(freed_in_vain(context, ran, field, acquired));
            continue;
        }
        let sibling = freed_sibling(context, ran, field, acquired);
        let (name, allocator) = (field.name, acquired.allocator);
        let (message, teardown) = match field.owner {
            Owner::Class(class) => {
                let owns_it = context.scope.declares_destructor(class) || context.scope.is_private_field(class, name);
                // A pool, or whoever calls a getter, may free it. A release of its sibling shows that neither does.
                let is_evident = owns_it && !has_getter && !allocator.is_also_kept && !allocator.resource.lasting;
                if !(is_evident || sibling.is_some())
                    || !is_teardown_in_sight(context, ran, class)
                    || is_named_by_macro(context, ran, class, name)
                {
                    continue;
                }
                (
                    format!("`{class}::{name}` gets {} that is never {}", allocator.what(), story::freed(acquired)),
                    format!("in the destructor or the teardown function of `{class}`"),
                )
            }
            _ if sibling.is_none() => continue,
            _ => (
                format!("the global `{name}` gets {} that is never {}", allocator.what(), story::freed(acquired)),
                "where the others are freed".into(),
            ),
        };
        let mut draft = Draft::of_site(acquired.site, message).acquired(context, acquired);
        if let Some((release, sibling)) = sibling {
            draft = draft.step(release, format!("`{sibling}` is freed here, and `{name}` nowhere"));
        }
        drafts.push(draft.help(format!("call {} {teardown}", story::release_of(context, acquired))));
    }
}

/// For a field whose only release cannot be reached, or is under a flag that its allocation does not heed.
fn freed_in_vain(context: &Context, ran: Ran, field: Field, acquired: Acquired) -> Option<Draft> {
    let Owner::Class(class) = field.owner else { return None };
    let (index, mut only) = (ran.fields.query.index(), None);
    let may_be_freed_otherwise = ran.fields.any_use(field, |user, _, usage| match usage {
        FieldUse::Released { released, .. } => only.replace((user, **released)).is_some(),
        usage => matches!(usage, FieldUse::HandedOn | FieldUse::CopiedTo(_) | FieldUse::Returned),
    });
    let (user, released) = only.filter(|_| may_be_freed_otherwise == Some(false))?;
    let method = index.symbol(user).filter(|it| it.class == Some(class))?;
    let why = match released.flag {
        _ if !method.name.text().starts_with('~') => {
            let is_idle = !context.scope.may_be_overridden_or_exported(class, method.name)
                && !context.scope.declares_destructor(class);
            let has_caller = |id| ran.fields.any_caller(id, |_, _| true);
            (is_idle && has_caller(user) == Some(false) && has_caller(ran.function.id) == Some(true))
                .then(|| format!("nothing calls `{}`", method.name))?
        }
        Some(flag) if flag.owner == field.owner && !context.scope.is_initialized(class, flag.name) => {
            let is_unconditional = ran.function.is_constructor() && !acquired.is_conditional;
            let may_follow = |_, _, it: &FieldUse| {
                matches!(it, FieldUse::Set(true)) || (matches!(it, FieldUse::Written) && !is_unconditional)
            };
            (ran.fields.any_use(flag, may_follow) == Some(false))
                .then(|| format!("it is allocated whether or not `{}` is set", flag.name))?
        }
        _ => return None,
    };
    let draft = Draft::of_site(
        acquired.site,
        format!("`{class}::{}` gets {} that may never be freed", field.name, acquired.allocator.what()),
    )
    .acquired(context, acquired)
    .step(Location { file: user.file, span: released.site.span }, format!("only this frees it, and {why}"));
    Some(draft.help(format!("free it in the destructor of `{class}` whenever it was allocated")))
}

/// The fields and globals that the function puts a CUDA resource into.
fn filled(ran: Ran<'_>) -> impl Iterator<Item = (Field, Acquired)> {
    ran.facts.fields.iter().filter_map(|(field, usage)| match usage {
        FieldUse::Filled(it) if !it.allocator.is_heap() && field.owner != Owner::Unknown => Some((*field, **it)),
        _ => None,
    })
}

fn may_be_freed(ran: Ran, field: Field, acquired: Acquired, has_getter: &mut bool) -> bool {
    let summaries = ran.fields.query.summaries;
    if acquired.allocator.is_registration() {
        let unregisters = |user, _: &Facts| summaries.of_function(user).roles.has(Role::Unregisters);
        // Whoever is handed the pointer may unregister it.
        let is_handed_out = || ran.fields.any_use(field, |_, _, usage| matches!(usage, FieldUse::Returned));
        return ran.fields.any_user(field, unregisters) != Some(false) || is_handed_out() != Some(false);
    }
    ran.fields.may_be_freed(field, &mut |getter| {
        *has_getter = true;
        let frees =
            |(used, usage): &(Field, FieldUse)| used.name == field.name && matches!(usage, FieldUse::Released { .. });
        let gives_it_up = ran.fields.query.facts(getter).writes_fields;
        gives_it_up || ran.fields.any_caller(getter, |_, it| it.fields.iter().any(frees)) != Some(false)
    })
}

/// Whether code that does not spell the field's name may free it or hand it on.
fn is_named_by_macro(context: &Context, ran: Ran, class: Name, name: Name) -> bool {
    let gives_it_up = |(used, usage): &(Field, FieldUse)| {
        used.name == name && matches!(usage, FieldUse::Released { .. } | FieldUse::HandedOn | FieldUse::Returned)
    };
    let users = context.scope.code_pasting(class, name);
    ran.fields.any_in(&users, |_, facts| facts.fields.iter().any(gives_it_up)) != Some(false)
}

/// A release of another field, and that field.
fn freed_sibling(context: &Context, ran: Ran, field: Field, acquired: Acquired) -> Option<(Location, Name)> {
    let names = match field.owner {
        Owner::Class(class) => context.scope.field_names(class),
        // A global's siblings are those that the same function fills with the same kind of thing.
        _ => {
            let is_alike = |(other, it): &(Field, Acquired)| {
                other.owner == field.owner && it.allocator.resource.what == acquired.allocator.resource.what
            };
            filled(ran).filter(is_alike).map(|(other, _)| other.name).collect()
        }
    };
    // The fields declared nearest to it are the likeliest to be of its kind.
    let own = names.iter().position(|&name| name == field.name).unwrap_or(0);
    let mut others: Vec<(usize, Name)> = names.into_iter().enumerate().filter(|&(_, it)| it != field.name).collect();
    others.sort_by_key(|&(position, _)| position.abs_diff(own));
    others.into_iter().take(limits::SIBLING_FIELDS).find_map(|(_, name)| {
        let (sibling, mut found) = (Field { name, ..field }, None);
        ran.fields.any_use(sibling, |user, used, usage| {
            if let FieldUse::Released { released, is_renewal: false } = usage
                && used.owner == field.owner
                && !released.deallocator.is_heap()
                && !released.is_after_failure
            {
                found = Some((Location { file: user.file, span: released.site.span }, name));
            }
            found.is_some()
        });
        let is_from_same_pool =
            || ran.fields.source(sibling, |_| true).is_some_and(|it| it.at == acquired.allocator.at);
        found.filter(|_| !acquired.allocator.is_also_kept || is_from_same_pool())
    })
}

/// A destructor whose body is elsewhere, or that resets the device, may free anything.
fn is_teardown_in_sight(context: &Context, ran: Ran, class: Name) -> bool {
    let (destructor, query) = (ran.fields.destructor_of(class), ran.fields.query);
    let has_body = !query.bodies(&destructor).is_empty() || !context.scope.leaves_destructor_undefined(class);
    has_body && !query.summaries.of_callee(&destructor).releases_all.is_possible()
}
