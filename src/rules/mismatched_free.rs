use super::context::{Body, Context, Draft, Remedy};
use crate::flow::{Acquisition, Allocator, Event, HostHeap, Release, Value, VarKind};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let mut releases: Vec<Release> = body.flow.releases().collect();
    releases.sort_by_key(|release| (release.var, release.function.map(|function| function.name)));
    let mut kinds = releases.clone();
    kinds.dedup_by_key(|release| (release.var, release.function.map(|function| function.name)));
    let releases_on = |var| {
        kinds[kinds.partition_point(|release| release.var < var)..].iter().take_while(move |release| release.var == var)
    };
    for acquired in body.flow.acquisitions().filter(|_| !releases.is_empty()) {
        let fits = |release: &Release| acquired.allocator.fits(release.function);
        if body.flow.copies_of(acquired.var).flat_map(releases_on).all(fits) {
            continue;
        }
        let reached = body.flow.releases_of(acquired);
        // With a right release on another path, the branches may be correlated in a way that does not show.
        let is_sure = |release: &Release| !reached.iter().any(fits) || has_one_source(body, release);
        for release in reached.iter().filter(|release| !fits(release) && is_sure(release)) {
            drafts.extend(draft(context, (body, acquired), (body, *release)));
        }
    }
    for release in
        releases.iter().filter(|release| body.unit.is_member && body.graph[release.var].kind == VarKind::Outside)
    {
        drafts.extend(across_members(context, body, *release));
    }
}

fn has_one_source(body: &Body, release: &Release) -> bool {
    let graph = body.graph;
    let sources = graph.nodes.iter().filter(|node| match node.event {
        Event::Call(ref call) => {
            call.handle == Some(release.var) && call.function().is_some_and(|function| function.acquires.is_some())
        }
        Event::Store { to, value } => {
            to == release.var && !matches!(value, Value::Constant(_)) && !graph[to].is_declared_bare(node.span)
        }
        _ => false,
    });
    graph[release.var].kind == VarKind::Local && !graph[release.var].is_aliased && sources.count() == 1
}

/// A member that every write in the file fills from allocators that this release does not fit.
fn across_members(context: &Context, body: &Body, release: Release) -> Option<Draft> {
    let member = &body.graph[release.var];
    let sources = context.member_sources(body, member.key);
    let is_wrong = sources.iter().all(|(_, acquired)| !acquired.allocator.fits(release.function));
    let name = context.text(member.name);
    let name = name.split('[').next().and_then(|path| path.rsplit(['.', '>']).next()).unwrap_or(name).trim();
    let first = *sources.first().filter(|_| is_wrong && context.writes_in_class(body, name) <= sources.len())?;
    draft(context, first, (body, release))
}

fn draft(
    context: &Context,
    (home, acquired): (&Body, Acquisition),
    (body, release): (&Body, Release),
) -> Option<Draft> {
    let (source, node) = (&home.graph[acquired.node], &body.graph[release.node]);
    let varies = [source, node].iter().any(|node| node.event.call().is_some_and(|call| call.varies));
    if varies || !context.are_compiled_together(source.span, node.span) {
        return None;
    }
    let (what, allocator, right) = match acquired.allocator {
        Allocator::Api(function, resource) => (resource.what.as_str(), function.name, resource.release[0].as_str()),
        Allocator::Host(HostHeap::Malloc) => ("heap memory", "malloc", "free"),
        Allocator::Host(HostHeap::New) => ("heap memory", "new", "delete"),
    };
    let is_delete = matches!(node.event, Event::HostRelease(_, HostHeap::New));
    let wrong = release.function.map_or(if is_delete { "delete" } else { "free" }, |function| function.name);
    let same_family = matches!((acquired.allocator, release.function), (Allocator::Api(from, _), Some(to)) if from.family == to.family);
    let remedy = match node.event.call() {
        Some(call) if same_family && !node.is_spliced && !context.text(node.span).contains(',') => {
            Remedy::Rename { name: call.name, to: right }
        }
        _ => Remedy::None("the right deallocator has another signature, so the code around it must change too"),
    };
    let draft = Draft::new(node.span, node.statement, format!("{what} from `{allocator}` is released with `{wrong}`"));
    Some(
        draft
            .label(source.span, "acquired here")
            .label(node.span, "this fails or corrupts the heap")
            .help(format!("release it with `{right}`"))
            .remedy(remedy),
    )
}
