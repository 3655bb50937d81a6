//! Answers the rules' questions about a file's `#if`s and classes.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{Code, Kind, Parsed, UnitKind, WHOLE_FILE};
use crate::ir::{FileFacts, Name};
use crate::source::Span;

pub struct Facts<'a> {
    text: &'a str,
    parsed: &'a Parsed,
    /// By class and name, the offsets of the writes.
    writes: OnceCell<FxHashMap<(&'a str, &'a str), FxHashSet<u32>>>,
    assertions_kept_from: OnceCell<Option<u32>>,
}

impl<'a> Facts<'a> {
    pub fn new(text: &'a str, parsed: &'a Parsed) -> Self {
        Self { text, parsed, writes: OnceCell::new(), assertions_kept_from: OnceCell::new() }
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

    fn writes_to_field(&self, class: Name, field: Name) -> usize {
        let writes = self.writes.get_or_init(|| {
            let mut writes: FxHashMap<_, FxHashSet<u32>> = FxHashMap::default();
            for (_, code, unit) in self.parsed.units(self.text).filter(|(.., unit)| unit.kind != UnitKind::Class) {
                for index in unit.run().indices().filter(|&index| is_write(code, index)) {
                    let member = (&self.text[unit.scope.range()], code.text(index));
                    writes.entry(member).or_default().insert(code.tokens[index].span.start);
                }
            }
            writes
        });
        writes.get(&(class.text(), field.text())).map_or(0, FxHashSet::len)
    }
}

fn is_write(code: Code, index: usize) -> bool {
    let after = if code.kind(index + 1) == Kind::OpenBracket { code.after(index + 1) } else { index + 1 };
    let is_null = || matches!(code.text(after + 1), "nullptr" | "NULL" | "0" | ")" | "}");
    let is_assigned = matches!(code.kind(after), Kind::Assign | Kind::OpenParen | Kind::OpenBrace) && !is_null();
    let is_addressed = code.kind_before(index) == Kind::Ampersand
        || (code.kind_before(index) == Kind::Arrow && code.kind(index.wrapping_sub(3)) == Kind::Ampersand);
    is_assigned || is_addressed
}
