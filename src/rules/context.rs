//! What a rule is given.

use std::rc::Rc;

use crate::analysis::{Attitude, Body, FileAnalysis, UnclearedFailure};
use crate::api::FamilyId;
use crate::cache::Memo;
use crate::index::Scope;
use crate::ir::{FileFacts, FunctionId};
use crate::source::Span;
use crate::vfs::Location;

pub struct Context<'a> {
    pub file: &'a FileAnalysis<'a>,
    pub scope: &'a Scope<'a>,
    pub facts: &'a dyn FileFacts,
    /// The family whose last error a launch sets.
    pub launch_family: FamilyId,
    pub(super) attitudes: Memo<FunctionId, Attitude>,
    uncleared: Memo<(FunctionId, usize), Rc<[UnclearedFailure]>>,
}

impl<'a> Context<'a> {
    pub fn new(
        file: &'a FileAnalysis<'a>,
        scope: &'a Scope<'a>,
        facts: &'a dyn FileFacts,
        launch_family: FamilyId,
    ) -> Self {
        Self { file, scope, facts, launch_family, attitudes: Memo::default(), uncleared: Memo::default() }
    }

    /// For the words of a message, and the kind of a remedy.
    pub fn is_python(&self) -> bool {
        self.scope.file.is_python()
    }

    /// Whether each thread has a default stream of its own, which waits for no other.
    pub fn has_per_thread_stream(&self) -> bool {
        let settings = &self.scope.index.settings;
        let is_defined = |flag: &str| !self.scope.macros(flag, u32::MAX - 1).is_empty();
        settings.per_thread_default_stream
            || settings.build_includes.has_per_thread_stream
            || ["CUDA_API_PER_THREAD_DEFAULT_STREAM", "HIP_API_PER_THREAD_DEFAULT_STREAM"].into_iter().any(is_defined)
    }

    pub fn location(&self, span: Span) -> Location {
        Location { file: self.scope.file.id, span }
    }

    /// Source text, for messages alone.
    pub fn text(&self, span: Span) -> &'a str {
        self.scope.file.source.slice(span)
    }

    /// A name with the classes and namespaces that are written before it, as in `cub::DeviceReduce::Sum`.
    pub fn full_name(&self, name: Span) -> &'a str {
        let mut before = self.text(Span { start: 0, end: name.start });
        while let Some(rest) = before.strip_suffix("::").filter(|rest| rest.ends_with(is_in_name)) {
            before = rest.trim_end_matches(is_in_name);
        }
        self.text(Span { start: before.len() as u32, ..name })
    }

    pub fn text_at(&self, Location { file, span }: Location) -> &'a str {
        self.scope.index.file(file).source.slice(span)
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
        self.scope.file.source.line_of(span.start)
    }

    /// Two rules share these.
    pub fn uncleared_failures(&self, body: &Body) -> Rc<[UnclearedFailure]> {
        let key = (body.function.id, body.function.configuration);
        let lasts = |failure: &UnclearedFailure| !self.scope.index.settings.overwrites_last_error(failure.family);
        self.uncleared.get_or(key, || self.file.uncleared_failures(body).into_iter().filter(lasts).collect())
    }
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
