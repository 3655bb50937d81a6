//! What a rule gives back: a finding before its fix is written.

use std::borrow::Cow;

use super::evidence::{Clue, Evidence};
use super::remedy::Remedy;
use super::root::Root;
use crate::api::Function;
use crate::ir::{Name, Node};
use crate::source::Span;
use crate::vfs::{FileId, Location};

pub struct Draft {
    pub span: Span,
    pub statement: Span,
    pub message: String,
    /// The story, in the order in which it runs. A step without a file is in the finding's own.
    pub steps: Vec<(Option<FileId>, Span, Cow<'static, str>)>,
    pub help: Cow<'static, str>,
    pub remedy: Remedy,
    /// The API function that it is about.
    pub called: Option<&'static Function>,
    pub root: Option<Root>,
    /// A later check of the last error sees the failure that it loses.
    pub is_seen_later: bool,
    pub evidence: Evidence,
    /// Every exit at which the fault shows, such as each `return` that leaks. One more makes an accepted finding new.
    pub exits: Vec<Span>,
    /// Where to report this cause instead, unless a comment accepts it here.
    pub moves_to: Vec<Moved>,
}

/// A finding in any file, whose cause another function's rule found.
pub struct Moved {
    pub file: FileId,
    pub function: Name,
    pub draft: Draft,
}

impl Draft {
    pub fn new(span: Span, statement: Span, message: String) -> Self {
        let remedy = Remedy::None("the right change depends on what the code is meant to do");
        Self {
            span,
            statement,
            message,
            steps: Vec::new(),
            help: "".into(),
            remedy,
            called: None,
            root: None,
            is_seen_later: false,
            evidence: Evidence::default(),
            exits: Vec::new(),
            moves_to: Vec::new(),
        }
    }

    pub fn at(node: &Node, message: String) -> Self {
        Self::new(node.span, node.statement, message).about(node)
    }

    pub fn about(self, node: &Node) -> Self {
        Self { called: node.event.call().and_then(|call| call.api()), ..self }
    }

    pub fn root(self, root: Option<Root>) -> Self {
        Self { root, ..self }
    }

    pub fn evidence(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    pub fn clue(self, clue: Clue, holds: bool) -> Self {
        Self { evidence: self.evidence.with(clue, holds), ..self }
    }

    pub fn label(self, span: Span, message: impl Into<Cow<'static, str>>) -> Self {
        self.add_step(None, span, message.into())
    }

    /// A label that may be in another file.
    pub fn step(self, at: Location, message: impl Into<Cow<'static, str>>) -> Self {
        self.add_step(Some(at.file), at.span, message.into())
    }

    fn add_step(mut self, file: Option<FileId>, span: Span, message: Cow<'static, str>) -> Self {
        if self.steps.iter().all(|step| (step.0, step.1) != (file, span)) {
            self.steps.push((file, span, message));
        }
        self
    }

    pub fn exits(self, exits: impl IntoIterator<Item = Span>) -> Self {
        let mut exits: Vec<Span> = exits.into_iter().collect();
        exits.sort_unstable();
        exits.dedup();
        Self { exits, ..self }
    }

    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }
}
