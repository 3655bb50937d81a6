//! Answers the rules' questions about a file's `#if`s.

use std::cell::OnceCell;

use super::syntax::{Parsed, WHOLE_FILE};
use crate::ir::FileFacts;
use crate::source::Span;

pub struct Facts<'a> {
    text: &'a str,
    parsed: &'a Parsed,
    assertions_kept_from: OnceCell<Option<u32>>,
}

impl<'a> Facts<'a> {
    pub fn new(text: &'a str, parsed: &'a Parsed) -> Self {
        Self { text, parsed, assertions_kept_from: OnceCell::new() }
    }

    fn requirements(&self, at: Span) -> impl Iterator<Item = (&'a str, bool)> + use<'a> {
        let conditionals = &self.parsed.conditionals;
        conditionals.requirements(conditionals.arm_at(at.start))
    }

    /// Where an `#undef NDEBUG` turns assertions on. `assert` is settled when its header is included.
    fn find_undef(&self) -> Option<u32> {
        let (text, mut lines) = (self.text, self.parsed.conditionals.directives.iter().map(|(line, _)| line));
        let includes_assert = |included: Option<(&str, bool)>| matches!(included, Some(("cassert" | "assert.h", _)));
        let has_include = lines.clone().any(|line| includes_assert(line.included(text)));
        let undef = lines.find(|line| line.word(text) == "undef" && &text[line.name(text).range()] == "NDEBUG")?;
        let from = if has_include { lines.find(|line| includes_assert(line.included(text)))? } else { undef };
        Some(from.span.end)
    }
}

impl FileFacts for Facts<'_> {
    fn are_compiled_together(&self, first: Span, second: Span) -> bool {
        let [first, second] = [first, second].map(|at| self.requirements(at).collect::<Vec<_>>());
        first.iter().all(|need| second.contains(need)) || second.iter().all(|need| first.contains(need))
    }

    fn keeps_assertions(&self, at: Span) -> bool {
        self.requirements(at)
            .any(|(condition, holds)| condition.contains("DEBUG") && holds != condition.contains("NDEBUG"))
            || self.assertions_kept_from.get_or_init(|| self.find_undef()).is_some_and(|from| from <= at.start)
    }

    fn ends_conditional(&self, statement: Span) -> bool {
        let conditionals = &self.parsed.conditionals;
        let arm = conditionals.arm_at(statement.start);
        let end = conditionals.arms[arm].span.end;
        arm != WHOLE_FILE
            && end == conditionals.group_end(arm)
            && !self.parsed.has_token_in(Span { start: statement.end, end })
    }

    fn is_in_configuration(&self, configuration: usize, at: u32) -> bool {
        self.parsed.has_token(configuration, at)
    }
}
