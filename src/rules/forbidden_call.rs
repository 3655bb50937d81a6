//! `forbidden-call`: the project's own bans, from `[[forbid]]` in its settings.

use super::context::{Context, is_in_name};
use super::draft::Draft;
use super::remedy::Remedy;
use crate::analysis::Body;
use crate::api::{Argument, Role};
use crate::ir::{BuildFlags, Call, Constant, Event, Graph, Node, Target, Value, name_key};
use crate::settings::{Ban, NamePattern};

/// Besides zero. The per-thread stream is left out, since it holds up no other.
const DEFAULT_STREAMS: [&str; 5] =
    ["cudaStreamLegacy", "cudaStreamDefault", "CU_STREAM_LEGACY", "hipStreamLegacy", "hipStreamDefault"];

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    // A macro is judged where it is used, since a ban may cover only some paths.
    let bans = context.scope.index.settings.bans_in(&context.scope.file.source.path);
    for ban in bans.filter(|_| !body.function.is_macro()) {
        let graph = body.function.whole();
        for node in &graph.nodes {
            let Some(fault) = breach(context, graph, node, ban) else { continue };
            let message = ban.message.as_ref().map_or_else(|| fault.clone(), |why| format!("{fault}: {why}"));
            let draft = Draft::at(node, message).label(node.span, "a `[[forbid]]` in the settings rules this out");
            let draft = draft.help("replace it, or accept it with a `cudacheck: ignore[forbidden-call]` comment");
            drafts.push(draft.remedy(Remedy::None("the settings do not say what to write in its place")));
        }
    }
}

fn breach(context: &Context, graph: &Graph, node: &Node, ban: &Ban) -> Option<String> {
    let through = match node.is_spliced {
        true => Some(macro_behind(context, node)?),
        false => None,
    };
    if let Some(name) = through.filter(|name| ban.calls.iter().any(|it| it.matches(name))) {
        return Some(format!("`{name}` is forbidden here"));
    }
    // A check macro often synchronizes in debug builds alone.
    let is_built = |needs: BuildFlags| through.is_none() || needs == BuildFlags::NONE;
    let (name, is_forbidden, is_on_default_stream) = match &node.event {
        Event::Call(call) if is_built(call.needs) => {
            let is_forbidden = ban.calls.iter().any(|pattern| is_named(context, call, pattern));
            (Some(name_of(context, node, call)), is_forbidden, uses_default_stream(context, graph, node, call))
        }
        Event::Launch(launch) if is_built(launch.needs) => (None, false, is_default_stream(graph, launch.stream())),
        _ => return None,
    };
    let subject = through.or(name).map_or("this launch".into(), |name| format!("`{name}`"));
    match (through, name) {
        (Some(_), Some(name)) if is_forbidden => Some(format!("{subject} calls `{name}`, which is forbidden here")),
        _ if is_forbidden => Some(format!("{subject} is forbidden here")),
        _ => (ban.default_stream && is_on_default_stream)
            .then(|| format!("{subject} uses the default stream, which is forbidden here")),
    }
}

/// `None` for code that was copied from a helper function, which answers for it in its own file.
fn macro_behind<'a>(context: &Context<'a>, node: &Node) -> Option<&'a str> {
    let name = context.text(node.span).split(|it| !is_in_name(it)).next().filter(|name| !name.is_empty())?;
    let is_macro = !name.contains(char::is_lowercase) || !context.scope.macros(name, node.span.start).is_empty();
    (is_macro && !context.is_python()).then_some(name)
}

fn name_of<'a>(context: &Context<'a>, node: &Node, call: &Call) -> &'a str {
    match call.target {
        Target::Api(function) => function.name,
        Target::Project(callee) if node.is_spliced || call.is_indirect => callee.name.text(),
        Target::Project(_) => context.full_name(call.name),
    }
}

fn is_named(context: &Context, call: &Call, pattern: &NamePattern) -> bool {
    match call.target {
        Target::Api(function) => pattern.matches(function.name),
        Target::Project(callee) => {
            pattern.matches_last_part(callee.name.text())
                && pattern.owner().is_none_or(|owner| context.scope.is_of(&callee, owner))
        }
    }
}

fn uses_default_stream(context: &Context, graph: &Graph, node: &Node, call: &Call) -> bool {
    let Some(position) = call.api().and_then(|function| function.position(Argument::Stream)) else {
        return call.is(Role::UsesDefaultStream);
    };
    // A pack, a macro's `__VA_ARGS__` or a keyword may bring a stream that is not among the arguments.
    let has_all_arguments = || match node.is_spliced {
        true => matches!(call.arguments.last(), Some(Value::Constant(_))),
        false => !context.is_python() && !call.has_pack,
    };
    call.arguments.get(position).map_or_else(has_all_arguments, |&stream| is_default_stream(graph, stream))
}

fn is_default_stream(graph: &Graph, stream: Value) -> bool {
    match stream {
        Value::Constant(Constant::Symbol(key)) => DEFAULT_STREAMS.iter().any(|name| name_key(name.as_bytes()) == key),
        Value::Place(place) => DEFAULT_STREAMS.contains(&graph[place].name.text()),
        _ => stream == Value::ZERO,
    }
}
