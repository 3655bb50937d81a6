//! Finds who may run a method that nobody is seen to call: a template that is given its class, or an object of it.

use memchr::memmem::Finder;

use super::body::Body;
use super::caller::{Caller, Link};
use super::callers::{Callers, caller};
use super::last_error::NextLastErrorUse;
use crate::index::{File, Symbol};
use crate::ir::{Call, CallContext, FunctionId, NodeId, Value};
use crate::source::Span;

impl Callers<'_> {
    /// The calls that hand the class of `method` on. `None` where one may hide in code that could not be read.
    pub(super) fn lenders(&self, method: Symbol) -> Option<Vec<Caller>> {
        // A function that is only called in code which is switched off does not run as the project stands.
        let (home, name) = (self.summaries.program.index.file(method.id.file), Finder::new(method.name.text()));
        let is_switched_off =
            |&(_, at): &(_, u32)| home.outline().dead_arms.iter().any(|arm| arm.contains(Span::at(at)));
        if !method.name.is_none()
            && !home.outline().dead_arms.is_empty()
            && home.uses(&name).iter().any(is_switched_off)
        {
            return None;
        }
        let Some(class) = method.class.filter(|&class| class != method.name && !method.name.text().starts_with('~'))
        else {
            return Some(Vec::new());
        };
        let (word, mut found) = (Finder::new(class.text()), Vec::new());
        for file in self.summaries.program.index.files_seeing(method) {
            for (holder, at) in file.uses(&word) {
                // The head of a method names its class without using it.
                if holder.is_kernel || at < holder.name.start {
                    continue;
                }
                let mention = Span { start: at, end: at + class.text().len() as u32 };
                self.with_bodies(FunctionId { file: file.id, at: holder.span.start }, |bodies| {
                    for body in bodies {
                        let calls = body.graph.calls().filter(|&(node, call)| lends(file, body, node, call, mention));
                        found.extend(calls.map(|(node, call)| lender(body, node, call)));
                    }
                })?;
            }
        }
        Some(found)
    }
}

/// Whether the call names the class at `mention`, or is given the object that is declared with it there.
fn lends(file: &File, body: &Body, node: NodeId, call: &Call, mention: Span) -> bool {
    let is_declared_there = |value: &Value| {
        let Some(name) = value.named_place().map(|place| body.graph[place].span) else { return false };
        let between =
            (mention.end <= name.start).then(|| file.source.slice(Span { start: mention.end, end: name.start }));
        between.map(str::trim).is_some_and(|text| {
            matches!(text, "" | "&") || (text.starts_with('<') && text.ends_with('>') && !text.contains(';'))
        })
    };
    let names_it = body.graph[node].span.contains(mention) && body.graph[node].span.start != mention.start;
    call.callee().is_some_and(|callee| callee.name.text() != file.source.slice(mention))
        && call.context != CallContext::ScopeExit
        && !body.function.is_device
        && (names_it || call.arguments.iter().any(is_declared_there))
}

fn lender(body: &Body, node: NodeId, call: &Call) -> Caller {
    let found = Caller { link: Link::Possible, ..caller(body, node, call.needs) };
    // The template may check after it has run the method.
    match body.flow.summary(call).checks_last_error.is_possible() {
        true => Caller {
            next: NextLastErrorUse { may_be_checked: true, ..NextLastErrorUse::default() },
            is_unchecked: false,
            ..found
        },
        false => found,
    }
}
