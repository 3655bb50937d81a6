use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Body, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{Binding, Call, NodeId};

pub const SHARED_CLEAR: &str = "`cudaGetLastError` through `ctypes`, on the `libcudart` that PyTorch has loaded";

/// Follows a failure until it meets a clear that only a failure gets to, through another runtime than its own.
struct Failure<'a> {
    body: &'a Body<'a>,
    origin: NodeId,
    is_shared: bool,
}

impl Typestate for Failure<'_> {
    /// Whether the status has been tested.
    type State = bool;
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;
    const WANTS_ONE: bool = true;

    fn step(&mut self, step: &Step<bool>, is_tested: &mut bool) -> Next<()> {
        let Body { flow, .. } = self.body;
        match step.action {
            Action::IsTested(_) => *is_tested = true,
            Action::Call(call) if uses_runtime(self.body, call, !self.is_shared) => {
                let is_clear = call.is(Role::ClearsLastError) && !flow.is_check(step.node, call);
                // After any other call, a clear may be meant for that one.
                let is_for_this = is_clear && *is_tested && flow.is_failure_only(self.origin, step.node);
                return if is_for_this { Next::End(()) } else { Next::Stop };
            }
            _ if step.is_subject_lost() && !*is_tested => return Next::Stop,
            _ => {}
        }
        Next::Go
    }
}

fn uses_runtime(body: &Body, call: &Call, is_shared: bool) -> bool {
    call.family.is_some_and(|family| family.last_error.is_some())
        && body.graph.binding_of(call).is_some_and(|binding| binding.shares_last_error() == is_shared)
}

/// Code that tries several ways to clear is right if one of them works.
fn may_clear(body: &Body, is_shared: bool) -> bool {
    body.graph.calls().any(|(_, call)| match call.is(Role::ClearsLastError) {
        true => uses_runtime(body, call, is_shared) && body.graph.binding_of(call) != Some(Binding::Torch),
        false => body.flow.summary(call).clears_last_error.is_possible(),
    })
}

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let graph = body.graph;
    let reads = || graph.calls().filter(|(_, call)| call.is(Role::ReadsLastError) && graph.binding_of(call).is_some());
    if reads().next().is_none() {
        return;
    }
    let (may_clear_private, may_clear_shared) = (may_clear(body, false), may_clear(body, true));
    for (node, call) in reads().filter(|(_, call)| graph.binding_of(call) == Some(Binding::Torch) && !may_clear_shared)
    {
        let message = format!("`torch.cuda.cudart()` has no `{}`", context.text(call.name));
        let draft = Draft::at(&graph[node], message);
        let label = "this raises `AttributeError`, and the last error stays as it is";
        drafts.push(draft.label(graph[node].span, label).help(format!("call {SHARED_CLEAR}")));
    }
    for (origin, call) in graph.status_calls().filter(|(_, call)| !call.is(Role::ReadsLastError)) {
        let Some((binding, (status, _))) = graph.binding_of(call).zip(call.status()) else { continue };
        let is_shared = binding.shares_last_error();
        if !uses_runtime(body, call, is_shared) || if is_shared { may_clear_shared } else { may_clear_private } {
            continue;
        }
        let outcomes =
            body.flow.follow(Start::after(origin, Some(status), false), &mut Failure { body, origin, is_shared });
        let Some(clear) = outcomes.iter().find(|outcome| outcome.is_sure).map(|outcome| &graph[outcome.at]) else {
            continue;
        };
        let Some(other) = clear.event.call().and_then(|call| graph.binding_of(call)) else { continue };
        // A helper's clear may be there for its other users.
        if other == Binding::Torch || clear.is_spliced {
            continue;
        }
        let right = match binding {
            Binding::Torch | Binding::Ctypes => SHARED_CLEAR,
            Binding::CudaPython => "the `cudaGetLastError` of `cuda.bindings.runtime`",
            Binding::CudaCython => "the `cudaGetLastError` of `cuda.bindings.cyruntime`",
            Binding::Extern => "a `cudaGetLastError` that is declared in a `cdef extern` block",
        };
        let message = format!(
            "`{}` failed in another copy of the CUDA runtime, so this does not clear its error",
            context.text(call.name)
        );
        let draft = Draft::at(clear, message)
            .label(graph[origin].span, format!("this fails in the runtime of `{}`", binding.name()))
            .label(clear.span, format!("the runtime of `{}` has a last error of its own", other.name()));
        drafts.push(draft.help(format!("call {right}")));
    }
}
