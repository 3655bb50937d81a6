use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::analysis::Body;
use crate::execution::{Fault, Field, FieldUse, Released, Site};
use crate::ir::Owner;
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut reported = Vec::new();
    for fault in &ran.facts.faults {
        let Fault::NeverCreated { site, subject, is_null, made } = *fault else { continue };
        if !reported.contains(&subject) {
            reported.push(subject);
            let label = if is_null { "it is still null here" } else { "it has no value here" };
            let draft = draft(site, story::name(context, subject), made.map(|it| context.location(it)));
            drafts.push(draft.label(site.span, label));
        }
    }
    // The handles of one class usually lack the same branch.
    let mut uses = ran.facts.fields.iter().filter(|_| ran.function.is_destructor());
    drafts.extend(uses.find_map(|(field, usage)| match usage {
        FieldUse::Released { released, .. } => of_field(context, ran, *field, released),
        _ => None,
    }));
}

fn draft(site: Site, name: String, made: Option<Location>) -> Draft {
    let called = site.called.map_or("this call".into(), |it| format!("`{}`", it.name));
    match made {
        Some(made) => Draft::of_site(site, format!("{name} may not have been created when {called} uses it"))
            .step(made, "only some paths create it")
            .help("use it under the condition that creates it"),
        None => {
            Draft::of_site(site, format!("{called} is given {name}, which is never created")).help("create it first")
        }
    }
}

/// A destructor always destroys a handle that nothing creates, or that its constructor creates under a condition.
fn of_field(context: &Context, ran: Ran, field: Field, released: &Released) -> Option<Draft> {
    let class = ran.function.scope;
    let is_own = field.owner == Owner::Class(class) && field.subscripts == 0;
    if !is_own || released.is_conditional || !released.deallocator.refuses_null() {
        return None;
    }
    let (index, mut made) = (ran.fields.query.index(), None);
    let may_be_set = ran.fields.any_use(field, |user, _, usage| match usage {
        FieldUse::Filled(it) => {
            let is_constructor = index.symbol(user).is_some_and(|it| it.name == class);
            made.replace(Location { file: user.file, span: it.site.span }).is_some()
                || !is_constructor
                || !it.is_conditional
        }
        usage => matches!(usage, FieldUse::Written | FieldUse::Set(true)),
    });
    let is_hidden = context.scope.is_private_field(class, field.name) || context.scope.declares_constructor(class);
    let is_unset = may_be_set == Some(false)
        && !context.scope.is_initialized(class, field.name)
        && context.scope.code_pasting(class, field.name).is_empty();
    let is_always_reached = || {
        let body = Body::new(ran.function, context.file.callers.summaries);
        body.graph
            .calls()
            .any(|(node, _)| body.graph[node].span == released.site.span && body.flow.is_unavoidable(node, None))
    };
    (is_hidden && is_unset && is_always_reached()).then(|| {
        draft(released.site, format!("`{}`", field.name), made)
            .label(released.site.span, "the destructor always gets here")
    })
}
