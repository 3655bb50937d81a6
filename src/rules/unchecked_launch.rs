use super::context::{Body, Context, Draft, Link, Remedy};
use crate::api;
use crate::flow::{Event, Miss, NodeId};
use crate::syntax::{UnitKind, name_key};

/// How many callers deep a check is looked for.
const CALLER_DEPTH: usize = 4;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let mut callers_check = None;
    for (id, node) in body.graph.iter().filter(|_| !body.is_device) {
        let Event::Launch(file, written) = node.event else { continue };
        // A launch in one of this file's macros is reported there. Another file's can only be judged here.
        let is_ours = !node.is_spliced || (file != context.file && body.unit.kind != UnitKind::Macro);
        let Some(miss) = is_ours.then(|| body.flow.miss(id)).flatten().filter(|_| body.flow.is_reachable(id)) else {
            continue;
        };
        let is_covered = !body.flow.outlook_after(id).is_cleared
            && match body.unit.kind {
                UnitKind::Macro => context
                    .linked(Link::Holds(written.start))
                    .all(|(user, at)| user.is_device || is_checked(context, user, at, 1)),
                _ => *callers_check.get_or_insert_with(|| do_callers_check(context, body, 1)),
            };
        if is_covered {
            continue;
        }
        let mut words = context.text(node.span).split(['<', '(', ',']).map(str::trim);
        let kernel =
            words.find(|word| api::get().word(word).is_none() && !word.ends_with("KERNEL_NAME")).unwrap_or_default();
        let named = if kernel.is_empty() || kernel.contains('\n') { "a kernel".into() } else { format!("`{kernel}`") };
        let mut draft = Draft::new(node.span, node.statement, format!("the launch of {named} is not checked"))
            .label(node.span, "if this is refused, the kernel does not run and only the last error shows it");
        if let Miss::At(exit) = miss {
            draft = draft.label(body.graph[exit].span, "a path gets here before any check");
        }
        let getter = context.launch_family.last_error.map_or("", |last| &last.get);
        let remedy = match node.is_spliced {
            true => Remedy::None("the launch is in another file's macro"),
            false => Remedy::CheckLaunch {
                launch: node.span,
                statement: node.statement,
                in_block: node.in_block,
                family: context.launch_family,
            },
        };
        drafts.push(
            draft
                .help(format!("check `{getter}()` after the launch; a synchronize does not report a refused one"))
                .remedy(remedy),
        );
    }
}

fn is_checked(context: &Context, body: &Body, node: NodeId, depth: usize) -> bool {
    body.flow.miss(node).is_none()
        || (!body.flow.outlook_after(node).is_cleared
            && (body.unit.kind == UnitKind::Macro || do_callers_check(context, body, depth + 1)))
}

fn do_callers_check(context: &Context, body: &Body, depth: usize) -> bool {
    let is_named = body.unit.name.start < body.unit.name.end;
    let by_name = context.linked(Link::Call(name_key(context.text(body.unit.name).as_bytes())));
    let mut callers: Vec<_> = by_name.filter(|(caller, _)| is_named && !std::ptr::eq(*caller, body)).collect();
    if callers.is_empty() && body.unit.kind == UnitKind::Lambda {
        callers.extend(context.linked(Link::Holds(body.span().start)));
    }
    depth <= CALLER_DEPTH
        && !callers.is_empty()
        && callers.into_iter().take(64).all(|(caller, node)| is_checked(context, caller, node, depth))
}
