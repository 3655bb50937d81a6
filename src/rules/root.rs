//! The one macro or function behind several findings, where a single edit mends them all.

use super::clues;
use super::context::Context;
use crate::analysis::Body;
use crate::api::{Hint, Hints};
use crate::ir::NodeId;
use crate::source::Span;
use crate::vfs::Location;

#[derive(Clone, Copy)]
pub struct Root {
    /// Its name, in its definition.
    pub name: Location,
    /// Reads well after that name.
    pub fault: &'static str,
}

impl Root {
    /// The definition that holds `inside`.
    pub fn holding(context: &Context, inside: Location, fault: &'static str) -> Option<Self> {
        let holder = context.scope.index.file(inside.file).outline().holding(inside.span.start)?;
        (holder.name.start < holder.name.end).then_some(Self { name: Location { span: holder.name, ..inside }, fault })
    }

    /// The macro whose use starts at `code`.
    pub fn macro_at(context: &Context, code: Span, fault: &'static str) -> Option<Self> {
        let name = context.text(code).split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()?;
        let &(file, definition) = context.scope.macros(name, code.start).first()?;
        Some(Self { name: Location { file: file.id, span: definition.name }, fault })
    }

    /// The project's helper that waits for `launch`, and is meant to be its check.
    pub fn wait_after(context: &Context, body: &Body, launch: NodeId) -> Option<Self> {
        const FAULT: &str = "synchronizes after a launch, but never checks the last error";
        let node = &body.graph[clues::work_after(body.graph, launch)?];
        let root = match node.event.call()?.callee() {
            _ if node.is_spliced => Self::macro_at(context, node.statement, FAULT)?,
            callee => {
                let &(function, _) = context.scope.targets(&callee?, false).bodies.first()?;
                Self::holding(context, Location { file: function.file, span: Span::at(function.at) }, FAULT)?
            }
        };
        Hints::of(context.text_at(root.name)).has(Hint::Waits).then_some(root)
    }
}
