use super::context::Context;
use super::draft::Draft;
use super::ran::{FileRun, Ran};
use super::story;
use crate::api::{Hint, Hints};
use crate::execution::{Facts, Fault, Field, FieldUse, Overwrite};
use crate::index::{CopyOperation, Provision};
use crate::ir::{FunctionId, FunctionKind, Owner};
use crate::vfs::Location;

/// What shows that the field can hold a resource when the store runs.
type Sign = (Option<Location>, String);

pub fn check<'a>(context: &Context, run: &'a FileRun<'a>, drafts: &mut Vec<Draft>) {
    let may_repeat = |ran: &Ran| ran.function.kind == FunctionKind::Function && !ran.function.is_main();
    for ran in run.each().filter(may_repeat) {
        drafts.extend(
            overwrites(ran.facts).filter_map(|it| Some(draft(context, it, of_new_resource(context, ran, it)?))),
        );
    }
    let is_of_owner =
        |it: &CopyOperation| it.provision == Provision::Written && context.scope.declares_destructor(it.class);
    for operation in context.scope.own_copy_operations().filter(is_of_owner) {
        let facts = run.fields.query.facts(FunctionId { file: context.scope.file.id, at: operation.name.start });
        for overwrite in overwrites(&facts) {
            let release = run.fields.release_by_destructor(overwrite.field);
            drafts
                .extend(release.map(|it| {
                    draft(context, overwrite, (Some(it.at), "the object owns it, and frees it here".into()))
                }));
        }
    }
}

fn overwrites(facts: &Facts) -> impl Iterator<Item = &Overwrite> {
    facts.faults.iter().filter_map(|fault| if let Fault::Overwrite(it) = fault { Some(&**it) } else { None })
}

fn draft(context: &Context, &Overwrite { site, subject, .. }: &Overwrite, (at, why): Sign) -> Draft {
    let name = story::name(context, subject);
    let draft = Draft::of_site(site, format!("{name} is overwritten, and what it held is never freed"));
    let draft = match at {
        Some(at) => draft.step(at, why).label(site.span, "this can run while it holds a resource"),
        None => draft.label(site.span, why),
    };
    draft.help("free the old value first")
}

fn of_new_resource(context: &Context, ran: Ran, overwrite: &Overwrite) -> Option<Sign> {
    let field = overwrite.acquired.and(Some(overwrite.field))?;
    let sets = |&(flag, _): &(Field, bool)| {
        has_use(ran, flag, |it| matches!(it, FieldUse::Set(_) | FieldUse::Written | FieldUse::Filled(_)))
    };
    if overwrite.flags.iter().any(sets) {
        return None;
    }
    sign_in_function(context, ran, overwrite).filter(|_| !overwrite.is_scratch).or_else(|| {
        let may_be_once = |&(flag, is_zero): &(Field, bool)| is_changed(ran, flag, is_zero, false);
        let sign = sign_in_class(context, ran, overwrite).filter(|_| !overwrite.flags.iter().any(may_be_once))?;
        // A field that nothing frees is `member-not-freed`'s.
        let is_owned =
            ran.fields.any_use(field, |_, _, usage| matches!(usage, FieldUse::Released { .. })) == Some(true);
        let frees_it = |caller: FunctionId, facts: &Facts| {
            caller != ran.function.id && facts.freed.iter().any(|&(it, _)| it == field)
        };
        let is_freed_first =
            || !ran.function.is_destructor() && ran.fields.any_caller(ran.function.id, frees_it) != Some(false);
        (is_owned && !is_freed_first()).then_some(sign)
    })
}

fn has_use(ran: Ran, field: Field, wanted: fn(&FieldUse) -> bool) -> bool {
    ran.facts.fields.iter().any(|(it, usage)| *it == field && wanted(usage))
}

/// The function itself is written for a second call.
fn sign_in_function(
    context: &Context,
    ran: Ran,
    Overwrite { site, field, measures, is_own, .. }: &Overwrite,
) -> Option<Sign> {
    let mut freed_before = ran.facts.freed.iter().filter(|(_, at)| at.start < site.span.start);
    if let Some((_, at)) = freed_before.clone().find(|(it, _)| it == field) {
        return is_own.then(|| (Some(context.location(*at)), "this frees it, but not on the way to the store".into()));
    }
    let is_renewed = |other: Field| {
        other.owner == field.owner
            && has_use(ran, other, |it| matches!(it, FieldUse::Filled(it) if !it.allocator.is_heap()))
    };
    if let Some((other, at)) = freed_before.find(|&&(it, _)| is_renewed(it)) {
        return Some((Some(context.location(*at)), format!("`{}` is freed before it is allocated again", other.name)));
    }
    let measure = measures.iter().find(|&&it| has_use(ran, it, |it| matches!(it, FieldUse::Written)))?;
    Some((None, format!("this runs again whenever `{}` has to change", measure.name)))
}

fn sign_in_class(
    context: &Context,
    ran: Ran,
    Overwrite { field, flags, is_own, is_scratch, .. }: &Overwrite,
) -> Option<Sign> {
    let is_never_set = |&&(flag, is_zero): &&(Field, bool)| {
        let Owner::Class(class) = flag.owner else { return false };
        is_zero && !context.scope.is_initialized(class, flag.name) && !is_changed(ran, flag, true, true)
    };
    match flags.iter().find(is_never_set) {
        _ if !is_own || !ran.function.is_member => None,
        Some((flag, _)) if !is_scratch => {
            Some((None, format!("this runs at every call, since nothing sets `{}`", flag.name)))
        }
        _ if !flags.is_empty() => None,
        _ => made_by_constructor(ran, *field).or_else(|| {
            (!is_scratch && can_run_again(ran))
                .then(|| (None, "nothing keeps this from running twice on one object".into()))
        }),
    }
}

fn is_constructor(ran: Ran, function: FunctionId) -> bool {
    ran.fields.query.index().symbol(function).is_some_and(|it| it.class == Some(it.name))
}

/// Whether anything may give the flag another truth than it has where the store runs.
fn is_changed(ran: Ran, flag: Field, is_zero: bool, counts_constructors: bool) -> bool {
    let changes = |user, _, usage: &FieldUse| {
        let is_change = matches!(*usage, FieldUse::Written | FieldUse::Filled(_))
            || matches!(*usage, FieldUse::Set(is_raised) if is_raised || !is_zero);
        is_change && (counts_constructors || !is_constructor(ran, user))
    };
    ran.fields.any_use(flag, changes) != Some(false)
}

/// Every constructor that names the field fills it on all its paths, and none leaves that to this method.
fn made_by_constructor(ran: Ran, field: Field) -> Option<Sign> {
    let mut constructors: Vec<(FunctionId, Option<Location>)> = Vec::new();
    ran.fields.any_use(field, |user, _, usage| {
        if is_constructor(ran, user) {
            let made = match usage {
                FieldUse::Filled(it) if !it.is_conditional => Some(Location { file: user.file, span: it.site.span }),
                _ => None,
            };
            constructors.push((user, made));
        }
        false
    });
    let fills = |constructor: FunctionId| constructors.iter().any(|&(it, made)| it == constructor && made.is_some());
    let made = constructors.iter().find_map(|it| it.1).filter(|_| constructors.iter().all(|it| fills(it.0)))?;
    let is_part_of_setup = is_setup(ran.function.name.text())
        || ran.fields.any_caller(ran.function.id, |caller, _| is_constructor(ran, caller) && !fills(caller))
            == Some(true);
    (!is_part_of_setup).then(|| (Some(made), "the constructor has created one".into()))
}

fn is_setup(name: &str) -> bool {
    Hints::of(name).has(Hint::Setup)
}

/// Most methods that fill a field are called once, by a protocol that does not show. One like `resize` is not.
fn can_run_again(ran: Ran) -> bool {
    let index = ran.fields.query.index();
    let runs_once = |id: FunctionId, _: &Facts| {
        is_constructor(ran, id)
            || index.symbol(id).is_some_and(|it| is_setup(it.name.text()) || it.name.text() == "main")
    };
    Hints::of(ran.function.name.text()).has(Hint::Repeats)
        && !runs_once(ran.function.id, ran.facts)
        && ran.fields.any_caller(ran.function.id, runs_once) == Some(false)
}
