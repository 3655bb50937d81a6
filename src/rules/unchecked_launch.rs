use super::clues;
use super::context::Context;
use super::draft::{Draft, Moved};
use super::evidence::{Clue, is_mostly_checked};
use super::remedy::{CheckLaunch, Remedy, Setting};
use super::root::Root;
use crate::analysis::{Blame, Body, Caller, UncheckedCall, UncheckedPath};
use crate::api;
use crate::ir::{BuildFlags, Event, Launch, NodeId};
use crate::vfs::Location;

const REFUSED: &str = "if this launch fails, the kernel does not run and only the last error shows it";
const LEAVES_LAUNCH: &str = "leaves the check of its launch to its users";
const GETS_HERE_FIRST: &str = "a path gets here before any check";

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (mut blame, mut checked, first) = (None, 0, drafts.len());
    for (id, node) in body.graph.iter().filter(|_| !body.function.is_device) {
        let Event::Launch(launch) = &node.event else { continue };
        // A launch in one of this file's macros is reported there. Another file's can only be judged here.
        let is_ours = !node.is_spliced || (launch.written.file != body.function.id.file && !body.function.is_macro());
        let Some(path) = is_ours.then(|| body.unchecked_path(id, launch.needs)).flatten() else {
            checked += usize::from(is_ours);
            continue;
        };
        let blame = match body.next_last_error_use(id, launch.needs) {
            _ if !body.flow.is_reachable(id) => continue,
            next if next.is_cleared || !next.is_left => &Blame::Function,
            _ if body.function.is_macro() && do_users_check(context, launch) => continue,
            _ if body.function.is_macro() => &Blame::Function,
            _ => blame.get_or_insert_with(|| context.file.callers.blame(body)),
        };
        let calls = match blame {
            Blame::Nobody => continue,
            Blame::Function => &[],
            Blame::Calls(calls) => calls.as_slice(),
        };
        let moves_to = calls.iter().map(|call| at_call(context, body.location(id), call)).collect();
        drafts.push(Draft { moves_to, ..at_launch(context, body, id, launch, path) });
    }
    let is_slip = is_mostly_checked(checked, drafts.len() - first);
    drafts[first..].iter_mut().for_each(|draft| draft.evidence = draft.evidence.with(Clue::AmongChecked, is_slip));
}

/// For a launch in a macro: whether every use in this file is checked, there or by all the callers.
fn do_users_check(context: &Context, launch: &Launch) -> bool {
    context.file.uses_of(launch.written.span.start).iter().all(|&(user, at)| {
        let Event::Launch(expanded) = &user.graph[at].event else { return true };
        let is_left_to_others =
            || user.function.is_macro() || matches!(context.file.callers.blame(user), Blame::Nobody);
        user.function.is_device
            || user.unchecked_path(at, expanded.needs).is_none()
            || (!user.next_last_error_use(at, expanded.needs).is_cleared && is_left_to_others())
    })
}

fn help(context: &Context, place: &str) -> String {
    let getter = context.launch_family.last_error.map_or("", |last| &last.get);
    format!(
        "check `{getter}()` after the {place}; a synchronize does not report a refused {}",
        if place == "launch" { "one" } else { "launch" }
    )
}

fn at_launch(context: &Context, body: &Body, id: NodeId, launch: &Launch, path: UncheckedPath) -> Draft {
    let node = &body.graph[id];
    let mut words = context.text(node.span).split(['<', '(', ',']).map(str::trim);
    let kernel =
        words.find(|word| api::get().word(word).is_none() && !word.ends_with("KERNEL_NAME")).unwrap_or_default();
    let named = if kernel.is_empty() || kernel.contains('\n') { "a kernel".into() } else { format!("`{kernel}`") };
    let relation = if node.is_spliced { "in" } else { "of" };
    let mut draft = Draft::at(node, format!("the launch {relation} {named} is not checked")).label(node.span, REFUSED);
    let (next, later) = (body.next_last_error_use(id, BuildFlags::ALL), context.file.callers.later(body, id));
    let setting = Setting { is_always_read: next.is_always_checked(), ..Setting::of(node, Some(later)) };
    let remedy = match setting.is_always_read && !next.passes_launch {
        true => Remedy::None("a check follows, but only in some builds: give it to all of them"),
        false => Remedy::CheckLaunch(CheckLaunch { code: node.span, family: context.launch_family, setting }),
    };
    draft = draft.evidence(clues::of_launch(body, id, launch));
    draft = match node.is_spliced {
        true => draft.step(launch.written, "the macro launches here").root(Root::holding(
            context,
            launch.written,
            LEAVES_LAUNCH,
        )),
        false => {
            let wait = Root::wait_after(context, body, id);
            draft.root(wait).clue(Clue::WaitIsChecked, wait.is_some())
        }
    };
    if let UncheckedPath::To(exit) = path {
        draft = draft.label(body.graph[exit].span, GETS_HERE_FIRST);
    }
    draft.help(help(context, "launch")).remedy(remedy)
}

fn at_call(
    context: &Context,
    launch: Location,
    UncheckedCall { call, through, counterexample }: &UncheckedCall,
) -> Moved {
    let Caller { span, statement, in_block, within, .. } = *call;
    let name = context.text_at(Location { span: call.name, ..call.location() });
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let named = if is_name { format!("`{name}`") } else { "this".into() };
    let mut draft = Draft::new(span, statement, format!("the launch that {named} makes is not checked here"))
        .label(span, "other callers check the last error after this, and this one does not")
        .clue(Clue::AmongChecked, true);
    for &inner in through {
        draft = draft.step(inner, "it calls this, and leaves the check to its callers");
    }
    draft = draft.step(launch, REFUSED).root(Root::holding(context, launch, LEAVES_LAUNCH));
    if let Some(exit) = call.unchecked_exit {
        draft = draft.label(exit, GETS_HERE_FIRST);
    }
    let remedy = match call.is_statement && statement.start == span.start {
        true => {
            let setting = Setting { statement, in_block, is_caught: false, later: None, is_always_read: false };
            Remedy::CheckLaunch(CheckLaunch { code: span, family: context.launch_family, setting })
        }
        false => Remedy::None("the call is not a statement of its own"),
    };
    let draft = draft.step(*counterexample, "this call is checked").help(help(context, "call")).remedy(remedy);
    Moved { file: within.id.file, function: within.name, draft }
}
