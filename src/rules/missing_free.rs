use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Allocator, Body};
use crate::ir::{Event, FunctionKind};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    if body.function.is_main()
        || body.function.is_device
        || !matches!(body.function.kind, FunctionKind::Function | FunctionKind::Lambda)
    {
        return;
    }
    for acquired in body.flow.acquisitions() {
        let Allocator::Api(_, resource) = acquired.allocator else { continue };
        let Some(exit) = body.flow.leak_of(acquired).filter(|_| body.flow.is_reachable(acquired.node)) else {
            continue;
        };
        let (node, exit) = (&body.graph[acquired.node], &body.graph[exit]);
        let name = context.quote(body.graph[acquired.place].span);
        let when = if matches!(exit.event, Event::Return(_)) {
            format!("the `return` on line {}", context.line(exit.span))
        } else {
            "the end of the function".into()
        };
        let draft = Draft::at(node, format!("`{name}`, {}, is not released before {when}", resource.what));
        let draft = draft.label(node.span, "acquired here").label(exit.span, "lost here");
        drafts.push(
            draft.help(format!(
                "call `{}` on every path, or give it to an owner with a destructor",
                resource.release[0]
            )),
        );
    }
}
