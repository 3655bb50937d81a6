use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use crate::api::Role;
use crate::execution::{Facts, Fault, Once, Site};
use crate::ir::{Event, Node, Sort};
use crate::source::Span;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut flags = Vec::new();
    for fault in &ran.facts.faults {
        let Fault::OnceOnly { site, function, once } = *fault else { continue };
        let (flag, is_local) = match once {
            Once::Flag { at, is_local } => (at, is_local),
            Once::Initializer if is_in_static(context, ran, site) => {
                (Span { end: site.statement.start + 1, ..site.statement }, true)
            }
            Once::Lambda if let Some(flag) = context.scope.static_once_flag(ran.function.span) => (flag, true),
            _ => continue,
        };
        // A global is usually all that a program for one device has.
        let is_attribute = function.is(Role::SetsForDevice);
        let selects_first =
            ran.facts.device.selection.is_some_and(|it| it.span.start < flag.start.max(first_test(ran, flag)));
        let knows_of_devices = |facts: &Facts| facts.device.asks_which || facts.device.selection.is_some();
        let is_library = || ran.file.functions.iter().all(|(it, _)| !it.is_main());
        let takes_stream = || ran.function.whole().has_place(Sort::Stream);
        let serves_several = context.scope.is_extension()
            || (is_local && selects_first)
            || (is_local
                && is_attribute
                && is_library()
                && (takes_stream() || ran.file.functions.iter().any(|(_, facts)| knows_of_devices(facts))));
        if !serves_several || flags.contains(&flag) {
            continue;
        }
        flags.push(flag);
        let verb = if is_attribute { "sets" } else { "makes" };
        let message =
            format!("`{}` runs once per process, but what it {verb} is only for the current device", function.name);
        let draft = Draft::of_site(site, message)
            .label(flag, "this is shared by all devices")
            .label(site.span, "a second device never gets this");
        drafts.push(draft.help("keep one flag, and one result, for each device"));
    }
}

/// Where the function first reads the flag that is declared at `flag`.
fn first_test(ran: Ran, flag: Span) -> u32 {
    let graph = ran.function.whole();
    let tests_it = |node: &&Node| matches!(&node.event, Event::Test(test) if graph[test.place].span == flag);
    graph.nodes.iter().find(tests_it).map_or(0, |node| node.span.start)
}

fn is_in_static(context: &Context, ran: Ran, site: Site) -> bool {
    let graph = ran.function.whole();
    let declarations = graph.nodes.iter().map(|node| node.statement).filter(|it| it.contains(site.span));
    declarations.map(|it| context.text(it)).any(|text| text.starts_with("static") && !text.contains("thread_local"))
}
