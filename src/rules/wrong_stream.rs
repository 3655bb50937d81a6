use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::remedy::Remedy;
use super::rewrite::{Rewrite, StreamSlot};
use super::story;
use crate::api::{Argument, Role};
use crate::execution::{Fault, FieldUse, InSight, Queuing, Site, Stray};

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        match *fault {
            Fault::Stray { stray, stream } => {
                let stream = stream.filter(|it| context.has_per_thread_stream() || !is_blocking(context, ran, it));
                drafts
                    .extend((stream.is_some() || context.scope.is_extension()).then(|| draft(context, stray, stream)));
            }
            Fault::CachedStream(site) if context.text(site.statement).starts_with("static") => drafts.push(
                Draft::of_site(site, "a static keeps the stream that was current at the first call".into())
                    .label(site.span, "this runs once, though each caller can make another stream current")
                    .help("ask for the current stream at every call"),
            ),
            _ => {}
        }
    }
}

/// Such a stream and the default one wait for each other.
fn is_blocking(context: &Context, ran: Ran, stream: &InSight) -> bool {
    let is_made = |field, is_blocking: bool| {
        let is_so = |_, _, usage: &FieldUse| matches!(usage, FieldUse::Filled(it) if !it.allocator.is_heap() && it.allocator.is_blocking_stream() == is_blocking);
        ran.fields.any_use(field, is_so) == Some(true)
    };
    // A program in one file has no streams but its own.
    let is_program = || ran.file.functions.iter().any(|(it, _)| it.is_main());
    let has_only_blocking =
        || ["NonBlocking", "NON_BLOCKING", "BeginCapture"].iter().all(|word| !context.scope.file.has_in_code(word));
    stream.field.is_some_and(|field| is_made(field, true) && !is_made(field, false))
        || (is_program() && has_only_blocking())
}

fn draft(context: &Context, Stray { trail, how, .. }: Stray, stream: Option<InSight>) -> Draft {
    let (site, called) = (trail.site, || format!("`{}`", context.full_name(trail.site.name)));
    let (what, label) = match how {
        Queuing::Launch => ("this kernel".into(), "this is queued on the default stream"),
        Queuing::Call(function) => (format!("`{}`", function.name), "this is queued on the default stream"),
        Queuing::Unbound(function) => (format!("`{}`", function.name), "its handle was never given a stream"),
        Queuing::Library => (called(), "this is given no stream"),
        Queuing::LeftOut { .. } => (called(), "this leaves the stream out"),
        Queuing::Helper => (called(), "this queues work on the default stream"),
    };
    let named = stream.filter(|it| !it.subject.name.is_none()).map(|it| story::name(context, it.subject));
    let other = match (&named, stream) {
        (Some(name), _) => name.as_str(),
        (None, Some(_)) => "the stream of the work around it",
        (None, None) => "the framework's current stream",
    };
    let mut draft = Draft::of_site(site, format!("{what} runs on the default stream, and not on {other}"));
    if let Some(stream) = stream {
        draft = draft.label(stream.at, "the function works on this stream");
    }
    draft = draft.through(context, trail, label);
    if let Queuing::LeftOut { parameter, .. } = how {
        draft = draft.step(parameter, "so it takes this default");
    }
    let help = match how {
        Queuing::Unbound(_) => "give the handle the stream, with the library's `SetStream` call",
        Queuing::Helper => "give the function a stream parameter, and queue its work there",
        Queuing::Call(function) if function.is(Role::UsesDefaultStream) => {
            "use its `Async` form on that stream, since nothing else orders the two"
        }
        _ => "pass that stream: nothing orders the two, and a captured graph leaves this work out",
    };
    draft.help(help).remedy(remedy(context, site, how, stream))
}

fn remedy(context: &Context, site: Site, how: Queuing, stream: Option<InSight>) -> Remedy {
    let slot = match how {
        Queuing::Launch => StreamSlot::Launch,
        Queuing::Call(function) if let Some(position) = function.position(Argument::Stream) => {
            StreamSlot::Argument(position)
        }
        Queuing::Call(function) if function.family.takes_stream_last => StreamSlot::Last,
        Queuing::Call(function) if !function.is(Role::Synchronizes) => StreamSlot::AsyncForm(function.name),
        Queuing::LeftOut { position, .. } => StreamSlot::Argument(position),
        _ => return Remedy::None("this call has no place for a stream"),
    };
    let is_in_scope =
        |it: &InSight| it.scope_end == 0 || (it.at.start < site.span.start && site.span.end <= it.scope_end);
    let spelling = stream.filter(is_in_scope).and_then(|it| story::spelling(context, it.subject));
    match spelling.is_some() || context.scope.is_extension() {
        true => Remedy::Rewrite(Rewrite::PassStream { site, slot, stream: spelling }),
        false => Remedy::None("no variable in scope holds the stream"),
    }
}
