//! `ineffective-check` in C++: the code is ready for a failure, but a fatal check stops on that failure first.

use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Arm, Body, Decision, Ending, FailurePath, decision, is_work};
use crate::api::Role;
use crate::ir::{Call, Constant, Event, NodeId, Value};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let own = body.graph.status_calls().filter(|&(node, _)| !body.graph[node].is_spliced && !body.function.is_macro());
    for (node, call) in own {
        if call.is(Role::CountsDevices) {
            drafts.extend(without_device(context, body, node, call));
        } else if call.is(Role::ReadsLastError) {
            drafts.extend(after_failure(context, body, node, call));
        }
    }
}

/// Codes that a check lets pass are no part of a fallback.
fn is_fatal(paths: &[FailurePath]) -> bool {
    let stops = |path: &FailurePath| path.state.is_inspected && matches!(path.verdict, Ending::Aborts | Ending::Throws);
    paths.iter().any(stops) && paths.iter().all(|path| stops(path) || path.codes.only.is_some())
}

/// `None` unless the code's own test goes on along `edge`. The first arm is that one.
fn arms<'a>(body: &Body<'a>, test: NodeId, edge: usize) -> Option<[Arm<'a>; 2]> {
    let mut arms = body.arms(test).filter(|_| !body.function.whole()[test].is_spliced)?;
    arms.rotate_left(edge);
    arms[0].goes_on(&arms[1], body.function.is_main()).then_some(arms)
}

fn without_device(context: &Context, body: &Body, node: NodeId, call: &Call) -> Option<Draft> {
    let (graph, &Value::AddressOf(count)) = (body.function.whole(), call.arguments.first()?) else { return None };
    let between = |counts: [i64; 2]| decision(graph, body.in_whole(node)?, count, counts.map(Constant::Number));
    let no_device = between([0, 1])?;
    // `count == 1` tells one device from several.
    let test = match Some(no_device).filter(|&it| between([2, 1]) != Some(it))? {
        Decision::Answer(answer) => answer,
        Decision::Branch(test, edge) => {
            let [none, some] = arms(body, test, edge)?;
            (none.acts(&some) || some.acts(&none)).then_some(test)?
        }
    };
    let paths = body.flow.failure_with(node, call, call.family?.no_device_code()?)?;
    let stops = |path: &FailurePath| matches!(path.verdict, Ending::Aborts | Ending::Throws);
    (is_fatal(&paths) && paths.iter().all(stops)).then(|| {
        let message = format!("the fatal check of `{}` comes before the test for no device", context.text(call.name));
        Draft::at(&body.graph[node], message)
            .label(body.graph[node].span, "with no device this fails, and the check stops here")
            .label(graph[test].span, "so this never sees a count of 0")
            .help("test the status without stopping, and take a failure for a count of 0")
    })
}

fn after_failure(context: &Context, body: &Body, read: NodeId, call: &Call) -> Option<Draft> {
    let (graph, flow) = (body.graph, &body.flow);
    let is_call = |id: NodeId| is_work(&graph[id]) || graph[id].event.call().is_some_and(|call| call.api().is_some());
    let before = flow.last_before(read, is_call)?;
    let may_be_survived = |&id: &NodeId| graph[id].event.call().is_some_and(|call| call.is(Role::Recoverable));
    before.iter().all(may_be_survived).then_some(())?;

    let (whole, from) = (body.function.whole(), body.in_whole(read)?);
    let cases = [2, 0].map(Constant::Number);
    // A loop's own test is no decision, but here it is the retry.
    let (test, edge) = match (&whole.after(from)?.event, decision(whole, from, call.status()?.0, cases)) {
        (Event::Test(test), _) if whole.is_tested_next(from, call.status()?.0) && test.constant.number() == Some(0) => {
            (whole[from].next[0], 1)
        }
        (_, Some(Decision::Branch(test, edge))) => (test, edge),
        _ => return None,
    };
    let [failure, success] = arms(body, test, edge)?;
    let is_checked = |&id: &NodeId| graph[id].event.call().is_some_and(|call| is_fatal(&flow.any_failure(id, call)));
    (failure.acts(&success) && before.iter().all(is_checked) && !flow.may_bring_news(read)).then_some(())?;

    let checked = &graph[before.into_iter().max()?];
    let name = context.text(checked.event.call()?.name);
    let draft = Draft::at(checked, format!("the fatal check of `{name}` comes before the test of the last error"))
        .label(checked.span, "if this fails, the check stops here")
        .label(whole[test].span, "so this never sees the failure");
    Some(draft.help("test the status that the call returns, without the fatal check, and clear the last error"))
}
