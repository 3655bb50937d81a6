//! What a rule is given, and what it gives back.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::uncleared::Leftover;
use crate::api::FamilyId;
use crate::flow::{Branch, Dropped, Event, FileId, Flow, Graph, NodeId};
use crate::report::Label;
use crate::source::{Source, Span};
use crate::summary::Scope;
use crate::syntax::{Code, Parsed, Unit, UnitKind, name_key};

/// A function, lambda, macro or initializer under one choice of `#if` arms.
pub struct Body<'a> {
    pub code: Code<'a>,
    pub unit: Unit,
    pub name: Arc<str>,
    pub graph: &'a Graph,
    pub flow: Flow<'a>,
    pub is_device: bool,
    /// What it is, if an exception must not leave it: "a destructor".
    pub must_not_throw: Option<&'static str>,
    /// The family of the statuses that this file gives it as its first argument.
    pub fed_family: Option<FamilyId>,
    /// Two rules share these.
    pub leftovers: OnceCell<Vec<Leftover>>,
}

impl Body<'_> {
    pub fn is_main(&self) -> bool {
        self.unit.kind == UnitKind::Function
            && !self.unit.is_member
            && matches!(&*self.name, "main" | "wmain" | "_tmain" | "WinMain")
    }

    pub fn span(&self) -> Span {
        self.code.span(self.unit.run())
    }
}

/// How one body reaches another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Link {
    /// It calls a function of this name.
    Call(u64),
    /// It makes the lambda, or expands the macro with the launch, that starts here.
    Holds(u32),
}

pub struct Context<'a> {
    pub source: &'a Source,
    pub file: FileId,
    pub scope: &'a Scope<'a>,
    pub parsed: &'a Parsed,
    pub bodies: &'a [Body<'a>],
    /// The family whose last error a launch sets.
    pub launch_family: FamilyId,
    pub links: OnceCell<FxHashMap<Link, Vec<(usize, NodeId)>>>,
    pub classes: Classes<'a>,
}

impl<'a> Context<'a> {
    pub fn text(&self, span: Span) -> &'a str {
        self.source.slice(span)
    }

    /// Code as a message quotes it: on one line, and short.
    pub fn quote(&self, span: Span) -> String {
        let words: Vec<&str> = self.text(span).split_whitespace().take(12).collect();
        let mut text = words.join(" ");
        if let Some((cut, _)) = text.char_indices().nth(60) {
            text.replace_range(cut.., "...");
        }
        text
    }

    pub fn line(&self, span: Span) -> usize {
        self.source.line_of(span.start)
    }

    /// The places in this file that have `link`.
    pub fn linked(&self, link: Link) -> impl Iterator<Item = (&'a Body<'a>, NodeId)> {
        let links = self.links.get_or_init(|| {
            let mut links: FxHashMap<Link, Vec<_>> = FxHashMap::default();
            for (index, body) in self.bodies.iter().enumerate() {
                for (id, node) in body.graph.iter() {
                    let link = match &node.event {
                        Event::Invoke { callee, .. } if callee.file == self.file => {
                            Link::Call(name_key(self.text(callee.name).as_bytes()))
                        }
                        Event::Closure(start) => Link::Holds(*start),
                        Event::Launch(file, written) if node.is_spliced && *file == self.file => {
                            Link::Holds(written.start)
                        }
                        Event::Delegate { file, name, .. } if *file == self.file => Link::Holds(name.start),
                        _ => continue,
                    };
                    links.entry(link).or_default().push((index, id));
                }
            }
            links
        });
        links.get(&link).into_iter().flatten().map(|&(index, node)| (&self.bodies[index], node))
    }

    /// Whether two places are compiled under the same `#if` conditions, or one under none beyond the other's.
    pub fn are_compiled_together(&self, first: Span, second: Span) -> bool {
        let conditionals = &self.parsed.conditionals;
        let needs = |span: Span| conditionals.requirements(conditionals.arm_at(span.start)).collect::<Vec<_>>();
        let (first, second) = (needs(first), needs(second));
        first.iter().all(|need| second.contains(need)) || second.iter().all(|need| first.contains(need))
    }
}

/// A finding before its fix is written.
pub struct Draft {
    pub span: Span,
    pub statement: Span,
    pub message: String,
    pub labels: Vec<Label>,
    pub help: Cow<'static, str>,
    pub remedy: Remedy,
}

impl Draft {
    pub fn new(span: Span, statement: Span, message: String) -> Self {
        Self {
            span,
            statement,
            message,
            labels: Vec::new(),
            help: "".into(),
            remedy: Remedy::None("the right change depends on what the code is meant to do"),
        }
    }

    pub fn label(mut self, span: Span, message: impl Into<Cow<'static, str>>) -> Self {
        if self.labels.iter().all(|label| label.span != span) {
            self.labels.push(Label { span, message: message.into() });
        }
        self
    }

    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }
}

/// What a fix must do. `fix` decides how to write it.
pub enum Remedy {
    None(&'static str),
    Wrap(Wrap),
    Clear(Clear),
    /// Put the warn-only macro where the name `check` is.
    SwapCheck {
        check: Span,
        wrap: Wrap,
    },
    CheckLaunch {
        launch: Span,
        statement: Span,
        in_block: bool,
        family: FamilyId,
    },
    Rename {
        name: Span,
        to: &'static str,
    },
}

/// Give a status to the warn-only macro.
pub struct Wrap {
    pub expression: Span,
    pub position: Dropped,
    pub family: FamilyId,
    /// The API function's name, unless it is the project's.
    pub function: Option<&'static str>,
    pub takes_check_macro: bool,
    pub is_safe: bool,
}

/// Clear the last error when a status is a failure.
pub struct Clear {
    pub family: FamilyId,
    /// An `if` whose failing side every uncleared path takes.
    pub branch: Option<Branch>,
    /// The statement after which a variable holds the status, and its name.
    pub stored: Option<(Span, Span)>,
    /// The expression that yields the status.
    pub expression: Option<Span>,
    /// The last statement on a failing path that reads the last error, and whether a block holds it.
    pub last_read: Option<(Span, bool)>,
}
