use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use crate::analysis::{Acquisition, Allocator, Body, Release};
use crate::ir::{Call, Event, HostHeap, PlaceKind, Value};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    // On the device, `cudaMalloc` and `free` use the same heap.
    if body.function.is_device {
        return;
    }
    let mut releases: Vec<Release> = body.flow.releases().collect();
    releases.sort_by_key(|release| (release.place, release.function.map(|function| function.name)));
    let mut kinds = releases.clone();
    kinds.dedup_by_key(|release| (release.place, release.function.map(|function| function.name)));
    let releases_on = |place| {
        kinds[kinds.partition_point(|release| release.place < place)..]
            .iter()
            .take_while(move |release| release.place == place)
    };
    for acquired in body.flow.acquisitions().filter(|_| !releases.is_empty()) {
        let fits = |release: &Release| acquired.allocator.fits(release.function);
        if body.flow.copies_of(acquired.place).into_iter().flat_map(releases_on).all(fits) {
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
        releases.iter().filter(|release| body.function.is_member && body.graph[release.place].kind.is_outside())
    {
        drafts.extend(across_members(context, body, *release));
    }
}

fn has_one_source(body: &Body, release: &Release) -> bool {
    let graph = body.graph;
    let sources = graph.nodes.iter().filter(|node| match node.event {
        Event::Call(ref call) => {
            call.written_handle() == Some(release.place)
                && call.api().is_some_and(|function| function.acquires.is_some())
        }
        Event::Store { to, value } => {
            to == release.place && !matches!(value, Value::Constant(_)) && !graph[to].is_declared_bare(node.span)
        }
        _ => false,
    });
    graph[release.place].kind == PlaceKind::Local && !graph[release.place].is_aliased && sources.count() == 1
}

/// A member that every write in the file fills from allocators that this release does not fit.
fn across_members(context: &Context, body: &Body, release: Release) -> Option<Draft> {
    let member = &body.graph[release.place];
    let sources = context.file.field_sources(body.function.scope, member.key);
    let is_wrong = sources.iter().all(|(_, acquired)| !acquired.allocator.fits(release.function));
    let first = *sources
        .first()
        .filter(|_| is_wrong && context.facts.writes_to_field(body.function.scope, member.name) <= sources.len())?;
    draft(context, first, (body, release))
}

fn draft(
    context: &Context,
    (home, acquired): (&Body, Acquisition),
    (body, release): (&Body, Release),
) -> Option<Draft> {
    let (source, node) = (&home.graph[acquired.node], &body.graph[release.node]);
    let varies = [source, node].iter().any(|node| node.event.call().is_some_and(|call| call.varies));
    if varies || !context.facts.are_compiled_together(source.span, node.span) {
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
    // A pointer or a method may have no namesake for the right function.
    let is_written_by_name = |call: &Call| !call.is_assembled && !call.is_indirect;
    let remedy = match node.event.call() {
        Some(call) if same_family && !node.is_spliced && is_written_by_name(call) && call.arguments.len() == 1 => {
            Remedy::Rename { name: call.name, to: right }
        }
        _ => Remedy::None("the right deallocator has another signature, so the code around it must change too"),
    };
    let draft = Draft::at(node, format!("{what} from `{allocator}` is released with `{wrong}`"));
    Some(
        draft
            .label(source.span, "acquired here")
            .label(node.span, "this fails or corrupts the heap")
            .help(format!("release it with `{right}`"))
            .remedy(remedy),
    )
}
