use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::remedy::Remedy;
use super::rewrite::{Guard, Rewrite};
use super::root::Root;
use crate::analysis::Callees;
use crate::api::{Hint, Hints, Role};
use crate::execution::{Facts, Site, Trail};
use crate::ir::{Call, Callee, Event, Function, FunctionId, FunctionKind, Home, Lookup, Name, PlaceKind, Sort};

/// Fewer methods with a guard show no habit of their class.
const FEWEST_SIBLINGS: usize = 2;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let Some(need) = ran.facts.device.need.filter(|_| ran.function.kind == FunctionKind::Function) else { return };
    drafts.extend(if ran.function.is_member { of_method(context, ran, need) } else { of_operator(context, ran, need) });
}

/// The functions of this file that select a device and then work on it, each with that selection.
fn guarded(ran: Ran<'_>) -> impl Iterator<Item = (&Function, Site)> {
    let selection = |facts: &Facts| {
        facts.device.selection.filter(|_| facts.device.works_on_selected && facts.device.need.is_none())
    };
    ran.file.functions.iter().filter_map(move |(function, facts)| Some((*function, selection(facts)?)))
}

fn of_operator(context: &Context, ran: Ran, need: Trail) -> Option<Draft> {
    let (function, graph) = (ran.function, ran.function.whole());
    let mut tensors =
        graph.places.iter().filter(|it| it.shape.sort == Sort::Tensor && matches!(it.kind, PlaceKind::Parameter(_)));
    let tensor = tensors.find(|it| !is_required_on_host(context, function, it.name))?;
    let binder = context.scope.is_extension().then(|| context.scope.binder_of(function.id))??;
    if may_select_before(ran, need) {
        return None;
    }
    let sibling = guarded(ran).find(|(it, _)| !it.is_member);
    let copied = sibling.filter(|&(other, selection)| can_copy(function, other, selection));
    let guard = copied.map_or(Guard::OfTensor(tensor.span), |(_, selection)| Guard::Like(selection.statement));
    let message = format!("`{}` works on the current device, whichever its tensors are on", function.name);
    let draft = Draft::of_site(need.site, message).step(binder, "this binds it to Python, and selects no device");
    let root = sibling.is_none().then_some(Root { name: binder, fault: "binds operators that select no device" });
    let draft = finish(context, draft.root(root), need, sibling.map(|it| it.1));
    let remedy = Remedy::Rewrite(Rewrite::AddGuard { function: function.span, opening: function.opening, guard });
    Some(
        draft
            .help(format!("guard the device of `{}` at the top, as with `c10::cuda::CUDAGuard`", tensor.name))
            .remedy(remedy),
    )
}

/// As by `CHECK_CPU(tensor)` or `TORCH_CHECK(tensor.is_cpu())`.
fn is_required_on_host(context: &Context, function: &Function, tensor: Name) -> bool {
    function.whole().nodes.iter().map(|node| context.text(node.statement)).any(|statement| {
        let check = statement.split([',', '"']).next().unwrap_or_default();
        check.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == tensor.text())
            && Hints::of(check).is_about_errors()
            && Hints::of(check).has(Hint::Host)
    })
}

fn of_method(context: &Context, ran: Ran, need: Trail) -> Option<Draft> {
    let (function, class) = (ran.function, ran.function.scope);
    let is_sibling = |other: &Function| other.is_member && other.scope == class && other.kind == FunctionKind::Function;
    let siblings: Vec<_> =
        guarded(ran).filter(|&(it, selection)| is_sibling(it) && selects_own_device(context, it, selection)).collect();
    let is_static = || context.scope.file.outline().holding(function.id.at).is_some_and(|it| it.is_static);
    let unguarded =
        ran.file.functions.iter().filter(|(it, facts)| is_sibling(it) && facts.device.need.is_some()).count();
    if siblings.len() < FEWEST_SIBLINGS.max(unguarded)
        || is_static()
        || may_select_before(ran, need)
        || is_selected_for(ran)
    {
        return None;
    }
    let message =
        format!("`{class}::{}` works on the current device, though other methods select their own", function.name);
    let draft = finish(context, Draft::of_site(need.site, message), need, Some(siblings[0].1));
    let remedy = match siblings.iter().find(|&&(other, selection)| can_copy(function, other, selection)) {
        Some((_, selection)) => Remedy::Rewrite(Rewrite::AddGuard {
            function: function.span,
            opening: function.opening,
            guard: Guard::Like(selection.statement),
        }),
        None => Remedy::None("the other methods select with a variable that this one lacks"),
    };
    Some(draft.help("select the object's device first, as they do").remedy(remedy))
}

fn finish(context: &Context, draft: Draft, need: Trail, sibling: Option<Site>) -> Draft {
    let draft = draft.through(context, need, "this acts on whichever device is current");
    sibling.into_iter().fold(draft, |draft, it| draft.label(it.span, "another function selects it here"))
}

/// For code that was not run: a callee that can select, or one that is named as if it did.
fn may_select_before(ran: Ran, need: Trail) -> bool {
    let graph = ran.function.whole();
    let may_select = |call: &Call| {
        let roles = ran.fields.query.summaries.summary(call).roles;
        let is_unread = call.callee().filter(|it| ran.fields.query.bodies(it).is_empty() && call.object.is_none());
        [Role::SetsDevice, Role::SetsContext, Role::PushesContext].into_iter().any(|role| roles.has(role))
            || is_unread
                .map(|it| Hints::of(it.name.text()))
                .is_some_and(|it| it.may_select_device() && !it.is_about_errors())
    };
    graph.calls().any(|(node, call)| graph[node].span.start <= need.site.span.start && may_select(call))
}

/// Whether the selection takes its device from the object: from a field, or through another method.
fn selects_own_device(context: &Context, method: &Function, selection: Site) -> bool {
    let graph = method.whole();
    let mut nodes = graph.nodes.iter().filter(|node| node.statement == selection.statement);
    // A callee that selects a device for work of its own is no guard, and set-up may select one for good.
    let is_guard = |it: Callee| it.lookup == Lookup::Member(it.name) || Hints::of(it.name.text()).may_select_device();
    let is_meant =
        selection.called.is_some() || nodes.clone().filter_map(|node| node.event.call()?.callee()).any(is_guard);
    is_meant
        && !method.is_constructor()
        && !method.is_destructor()
        && nodes.any(|node| {
            let callee = node.event.call().and_then(Call::callee);
            let mut is_own = callee.is_some_and(|it| context.scope.class_of_method(&it) == Some(method.scope));
            graph.each_place(&node.event, &mut |place| is_own |= graph[place].home == Home::OwnField);
            is_own
        })
}

/// A method that its own class calls is answered for there. Any other is right if all its callers select.
fn is_selected_for(ran: Ran) -> bool {
    let (index, mut has_caller) = (ran.fields.query.index(), false);
    if ran.function.is_constructor() || ran.function.is_destructor() {
        return false;
    }
    let is_own = |caller: FunctionId| {
        caller != ran.function.id && index.symbol(caller).is_some_and(|it| it.class == Some(ran.function.scope))
    };
    let lacks_selection = |caller: FunctionId, facts: &Facts| {
        has_caller = true;
        index.symbol(caller).is_some() && facts.device.selection.is_none()
    };
    ran.fields.any_caller(ran.function.id, |caller, _| is_own(caller)) != Some(false)
        || (ran.fields.any_caller(ran.function.id, lacks_selection) != Some(true) && has_caller)
}

/// Whether each variable that the selection in `other` names is a field, or a parameter that `function` has too.
fn can_copy(function: &Function, other: &Function, selection: Site) -> bool {
    let (graph, mut can) = (other.whole(), true);
    let is_parameter =
        |name| function.whole().places.iter().any(|it| it.name == name && matches!(it.kind, PlaceKind::Parameter(_)));
    let is_name_free = |name| function.whole().places.iter().all(|it| it.name != name);
    for node in graph.nodes.iter().filter(|node| node.statement == selection.statement) {
        graph.each_place(&node.event, &mut |place| {
            can &= match graph[place].kind {
                PlaceKind::Parameter(_) => is_parameter(graph[place].name),
                PlaceKind::Local => selection.statement.contains(graph[place].span) && is_name_free(graph[place].name),
                _ => true,
            }
        });
        can &= node.in_block && !matches!(node.event, Event::Return(_));
    }
    can
}
