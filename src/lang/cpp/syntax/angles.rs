//! Tells template arguments and launch chevrons from comparisons and shifts, without knowing any types.

use smallvec::SmallVec;

use super::token::{Code, Kind, Run};

use crate::limits;

impl Code<'_> {
    /// Whether `<<<` starts at `index`. Formatters sometimes split it.
    pub fn starts_launch(self, index: usize) -> bool {
        (index..index + 3).all(|at| self.kind(at) == Kind::Less)
            && !matches!(self.kind_before(index), Kind::Operator | Kind::Less)
            && self.kind(index + 3) != Kind::Less
    }

    /// The index after the `>>>` that matches the `<<<` at `index`.
    pub fn launch_end(self, run: Run, index: usize) -> Option<usize> {
        let closes = |&at: &usize| {
            (at..at + 3).all(|at| self.kind_in(run, at) == Kind::Greater) && self.kind_in(run, at + 3) != Kind::Greater
        };
        self.outermost(run.from(index + 3)).take(limits::TEMPLATE_TOKENS).find(closes).map(|at| at + 3)
    }

    /// The index after the `>` that matches the `<` at `open`, where the two can enclose template arguments.
    pub fn angle_end(self, run: Run, open: usize) -> Option<usize> {
        if self.kind_in(run, open) != Kind::Less || self.kind(open + 1) == Kind::Less {
            return None;
        }
        let (mut depth, mut has_logic) = (0usize, false);
        for index in self.outermost(run.from(open)).take(limits::TEMPLATE_TOKENS) {
            match self.kind(index) {
                Kind::Less if self.kind(index + 1) == Kind::Less || self.kind_before(index) == Kind::Less => {}
                Kind::Less if depth == limits::TEMPLATE_DEPTH => return None,
                Kind::Less => depth += 1,
                Kind::Greater if depth > 1 => depth -= 1,
                Kind::Greater => {
                    // `a < b && c > d` compares, unless what follows leaves no doubt.
                    let is_certain =
                        matches!(self.kind(index + 1), Kind::Scope | Kind::Less) || !self.kind_before(open).is_name();
                    return (!has_logic || is_certain).then_some(index + 1);
                }
                Kind::And | Kind::Or => {
                    has_logic |= !matches!(self.kind(index + 1), Kind::Greater | Kind::Comma | Kind::Ellipsis)
                }
                Kind::Semicolon | Kind::Stray => return None,
                _ => {}
            }
        }
        None
    }

    /// Like [`Self::angle_end`] inside an expression, where an operand after `>` shows a comparison.
    pub fn template_end(self, run: Run, open: usize) -> Option<usize> {
        self.angle_end(run, open).filter(|&end| {
            let next = self.kind_in(run, end);
            !next.is_name()
                && !matches!(
                    next,
                    Kind::Number | Kind::String | Kind::Constant | Kind::Unevaluated | Kind::Sign | Kind::Cast
                )
        })
    }

    /// The arguments, if the name at `index` is called, with template arguments or without.
    pub fn call_arguments(self, index: usize) -> Option<Run> {
        let open = if self.kind(index + 1) == Kind::Less { self.angle_end(self.all(), index + 1)? } else { index + 1 };
        (self.kind(open) == Kind::OpenParen).then(|| self.inside(open))
    }

    /// Splits at the commas outside brackets, template arguments and launch chevrons.
    pub fn split_commas(self, run: Run) -> SmallVec<[Run; 8]> {
        self.split(run, |index| self.template_end(run, index))
    }

    /// The same for declarations, where a name may follow template arguments.
    pub fn split_declared(self, run: Run) -> SmallVec<[Run; 8]> {
        self.split(run, |index| self.angle_end(run, index))
    }

    fn is_subscript(self, open: usize) -> bool {
        let before = self.kind_before(open);
        before.is_name() || matches!(before, Kind::CloseParen | Kind::CloseBracket | Kind::Greater | Kind::String)
    }

    fn split(self, run: Run, skip_angles: impl Fn(usize) -> Option<usize>) -> SmallVec<[Run; 8]> {
        let mut parts = SmallVec::new();
        let (mut start, mut index) = (run.start, run.start);
        while index < run.end {
            index = match self.kind(index) {
                Kind::Comma => {
                    parts.push(Run::new(start, index));
                    start = index + 1;
                    start
                }
                Kind::Less if self.starts_launch(index) => self.launch_end(run, index).unwrap_or(index + 3),
                Kind::Less if self.kind_before(index).is_name() || self.kind_before(index) == Kind::Cast => {
                    skip_angles(index).unwrap_or(index + 1)
                }
                // A lambda's template parameters.
                Kind::Less
                    if self.kind_before(index) == Kind::CloseBracket && !self.is_subscript(self.partner(index - 1)) =>
                {
                    self.angle_end(run, index).unwrap_or(index + 1)
                }
                _ => self.after(index),
            };
        }
        if !run.is_empty() {
            parts.push(run.from(start));
        }
        parts
    }
}
