//! Visits functions after all that they call, with those that call each other together, by Tarjan's algorithm.

use rustc_hash::FxHashMap;

use crate::ir::FunctionId;

struct Open<T> {
    id: FunctionId,
    data: T,
    callees: std::vec::IntoIter<FunctionId>,
    /// The lowest position on the stack that it is known to call into.
    lowest: usize,
}

/// `open` gives a function's callees, and `close` gets each cycle, which most often is one function. The search has a
/// stack of its own, so a chain of calls can have any length.
pub fn search<T>(
    root: FunctionId,
    is_done: impl Fn(FunctionId) -> bool,
    open: impl Fn(FunctionId) -> (T, Vec<FunctionId>),
    close: impl Fn(Vec<(FunctionId, T)>),
) {
    let (mut stack, mut positions): (Vec<Open<T>>, FxHashMap<FunctionId, usize>) = Default::default();
    let (mut path, mut next) = (Vec::new(), Some(root));
    loop {
        if let Some(id) = next.take() {
            let (data, callees) = open(id);
            positions.insert(id, stack.len());
            path.push(stack.len());
            stack.push(Open { id, data, callees: callees.into_iter(), lowest: stack.len() });
        }
        let Some(&position) = path.last() else { return };
        if let Some(callee) = stack[position].callees.next() {
            match positions.get(&callee) {
                Some(&on_stack) => stack[position].lowest = stack[position].lowest.min(on_stack),
                None => next = Some(callee).filter(|&callee| !is_done(callee)),
            }
            continue;
        }
        path.pop();
        let lowest = stack[position].lowest;
        match path.last() {
            Some(&caller) if lowest < position => stack[caller].lowest = stack[caller].lowest.min(lowest),
            _ => {
                stack[position..].iter().for_each(|member| _ = positions.remove(&member.id));
                close(stack.drain(position..).map(|member| (member.id, member.data)).collect());
            }
        }
    }
}
