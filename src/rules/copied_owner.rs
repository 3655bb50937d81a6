use super::context::Context;
use super::draft::Draft;
use super::ran::{FileRun, Ran};
use crate::execution::Field;
use crate::index::{CopyOperation, Provision};
use crate::ir::{Event, FunctionId, Name, Node, Owner, PlaceId, PlaceKind, Value};
use crate::vfs::Location;

const HELP: &str = "delete the copy operations, and write a move that leaves the source empty";

pub fn check<'a>(context: &Context, run: &'a FileRun<'a>, drafts: &mut Vec<Draft>) {
    for operation in context.scope.own_copy_operations() {
        drafts.extend(of_operation(context, run, operation));
    }
    for ran in run.each() {
        drafts.extend(ran.function.whole().nodes.iter().filter_map(|node| of_copy(context, ran, node)));
    }
}

/// The first field that `is_shared` accepts, of those which the destructor always frees, with that release.
fn freed_field(
    context: &Context,
    run: &FileRun,
    class: Name,
    is_shared: impl Fn(Name) -> bool,
) -> Option<(Name, Location)> {
    let names = context.scope.has_own_destructor(class).then(|| context.scope.field_names(class))?;
    let freed =
        |name: Name| run.fields.release_by_destructor(Field { owner: Owner::Class(class), name, subscripts: 0 });
    names
        .into_iter()
        .filter(|&name| is_shared(name))
        .find_map(|name| Some((name, freed(name).filter(|it| !it.is_counted())?.at)))
}

/// A defaulted move, or a constructor or assignment that leaves the field in its source.
fn of_operation(
    context: &Context,
    run: &FileRun,
    CopyOperation { class, name, is_move, provision, .. }: CopyOperation,
) -> Option<Draft> {
    let (field, release) = match provision {
        Provision::Defaulted if is_move => freed_field(context, run, class, |_| true)?,
        Provision::Written => {
            let shares = |field: Name| {
                let facts = run.fields.query.facts(FunctionId { file: context.scope.file.id, at: name.start });
                facts.summaries.as_ref().is_some_and(|all| all.iter().all(|it| it.shares_field(field)))
            };
            freed_field(context, run, class, |_| true).and_then(|_| freed_field(context, run, class, shares))?
        }
        _ => return None,
    };
    let what = if is_move { "move" } else { "copy" };
    let draft = Draft::new(name, name, format!("this {what} leaves `{field}` in both objects, so it is freed twice"))
        .label(name, "this copies the field as it is")
        .step(release, "each object frees it here");
    Some(draft.help(HELP))
}

fn of_copy(context: &Context, ran: Ran, node: &Node) -> Option<Draft> {
    let graph = ran.function.whole();
    let owner = |value: Value| {
        let is_named = |&place: &PlaceId| graph[place].kind != PlaceKind::Temporary;
        let shape = graph[graph.as_place(value).filter(is_named)?].shape;
        (shape.layers == 0 && !shape.class.is_none() && (shape.is_owner || shape.is_reference)).then_some(shape.class)
    };
    let is_copied = |class: Name, is_assignment: bool| context.scope.copies_by_member(class, is_assignment);
    let owners = |arguments: &[Value]| -> Vec<(usize, Name)> {
        arguments.iter().enumerate().filter_map(|(at, &it)| Some((at, owner(it)?))).collect()
    };
    let owned = |class: Name| Some((class, freed_field(context, ran.file, class, |_| true)?));
    let (class, (field, release)) = match &node.event {
        &Event::Declare { to, value } | &Event::Store { to, value } => {
            let (target, is_assignment) = (graph[to].shape, matches!(node.event, Event::Store { .. }));
            let is_object =
                target.is_owner && !target.is_reference && target.layers == 0 && graph[to].kind != PlaceKind::Temporary;
            owned(owner(value).filter(|&class| is_object && target.class == class)?)
                .filter(|it| is_copied(it.0, is_assignment))?
        }
        Event::Launch(launch) => owners(&launch.arguments).into_iter().find_map(|(position, class)| {
            owned(class)
                .filter(|_| context.scope.kernel_takes_copy(launch.kernel, position, class) && is_copied(class, false))
        })?,
        Event::Call(call) => owners(&call.arguments).into_iter().find_map(|(position, class)| {
            let callee = call.callee()?;
            let constructs = callee.name == class && call.arguments.len() == 1;
            owned(class).filter(|_| {
                (constructs || context.scope.takes_copy(&callee, position, class)) && is_copied(class, false)
            })
        })?,
        _ => return None,
    };
    let draft = Draft::new(
        node.span,
        node.statement,
        format!("this copies an object of `{class}`, and both objects then free `{field}`"),
    )
    .label(node.span, "the copy gets the same value")
    .step(release, "each object frees it here");
    Some(draft.help(HELP))
}
