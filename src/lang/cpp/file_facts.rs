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

    fn conditions_naming(&self, word: &str) -> Vec<Span> {
        let (text, conditionals) = (self.text, &self.parsed.conditionals);
        let line_around = |(at, _): (usize, &str)| {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let line = text[start..].lines().next()?;
            let directive = line.trim_start().strip_prefix('#')?.trim_start();
            let line = Span::new(start + line.len() - line.trim_start().len(), start + line.len());
            let is_comment = self.parsed.comments.iter().any(|it| it.contains(Span::at(at as u32)));
            let is_live = !is_comment && !conditionals.arms[conditionals.arm_at(line.start)].is_dead;
            ((directive.starts_with("if") || directive.starts_with("elif")) && is_live).then_some(line)
        };
        text.match_indices(word).filter_map(line_around).collect()
    }

    fn is_in_configuration(&self, configuration: usize, at: u32) -> bool {
        self.parsed.has_token(configuration, at)
    }
}
