//! What the branches of a path have shown of its values: equal, unequal, or within a range.

use super::term::{Term, Terms, Val};
use crate::ir::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Equal,
    Less,
}

/// `left == right` or `left < right`, or the opposite. A constant stands on the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    pub left: Val,
    pub relation: Relation,
    pub right: Val,
    pub holds: bool,
}

impl Condition {
    pub fn new(terms: &mut Terms, left: Val, relation: Relation, right: Val) -> Self {
        let plain = Self { left, relation, right, holds: true };
        match (relation, terms[left].term, terms.number(left), terms.number(right)) {
            // The value of a comparison is itself tested.
            (
                Relation::Equal,
                Term::Operation(inner @ (Operator::Equal | Operator::Less), one, other),
                _,
                Some(truth @ (0 | 1)),
            ) => {
                let relation = if inner == Operator::Equal { Relation::Equal } else { Relation::Less };
                Self::new(terms, one, relation, other).being(truth == 1)
            }
            (Relation::Equal, _, _, Some(_)) => plain,
            (Relation::Equal, Term::Constant(_), ..) if terms.number(left).is_some() || !terms.is_constant(right) => {
                Self::new(terms, right, relation, left)
            }
            (Relation::Equal, ..) if right < left && !terms.is_constant(right) => {
                Self { left: right, right: left, ..plain }
            }
            (Relation::Less, _, Some(bound), None) => {
                Self { left: right, relation, right: terms.of_number(bound.saturating_add(1)), holds: false }
            }
            _ => plain,
        }
    }

    /// Itself if `truth`, and else its opposite.
    pub fn being(self, truth: bool) -> Self {
        Self { holds: self.holds == truth, ..self }
    }

    /// Its truth if `left` is this number.
    pub fn with_left(self, terms: &Terms, left: i64) -> Option<bool> {
        let right = terms.number(self.right)?;
        Some(self.holds == if self.relation == Relation::Equal { left == right } else { left < right })
    }
}

/// Sorted.
#[derive(Clone, Debug, Default)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn iter(&self) -> impl Iterator<Item = Condition> {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn about(&self, value: Val) -> &[Condition] {
        let rest = &self.0[self.0.partition_point(|known| known.left < value)..];
        &rest[..rest.iter().take_while(|known| known.left == value).count()]
    }

    pub fn assume(&mut self, condition: Condition) {
        if let Err(at) = self.0.binary_search(&condition) {
            self.0.insert(at, condition);
        }
    }

    pub fn retain(&mut self, keep: impl FnMut(&Condition) -> bool) {
        self.0.retain(keep);
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.retain(|condition| other.0.binary_search(condition).is_ok());
    }

    pub fn is_null(&self, terms: &Terms, value: Val) -> bool {
        self.range(terms, value) == (0, 0)
    }

    /// The lowest and the highest number that it can be.
    fn range(&self, terms: &Terms, value: Val) -> (i64, i64) {
        let (mut low, mut high) = terms.number(value).map_or((i64::MIN, i64::MAX), |number| (number, number));
        for known in self.about(value) {
            match (known.relation, known.holds, terms.number(known.right)) {
                (Relation::Equal, true, Some(number)) => return (number, number),
                (Relation::Less, true, Some(bound)) => high = high.min(bound.saturating_sub(1)),
                (Relation::Less, false, Some(bound)) => low = low.max(bound),
                _ => {}
            }
        }
        (low, high)
    }

    /// `None` where it may go either way.
    pub fn decide(&self, terms: &Terms, asked: Condition) -> Option<bool> {
        let Condition { left, relation, right, holds } = asked;
        let known = self.about(left);
        let is_symbol = |value: Val| terms.is_constant(value) && terms.number(value).is_none();
        let is_other_symbol = |it: &Condition| it.relation == Relation::Equal && it.holds && is_symbol(it.right);
        let (low, high) = self.range(terms, left);
        let is_true = match (relation, terms.number(right)) {
            _ if left == right => relation == Relation::Equal,
            _ if let Some(same) = known.iter().find(|it| (it.relation, it.right) == (relation, right)) => same.holds,
            (Relation::Equal, Some(number)) if number < low || high < number => false,
            (Relation::Equal, Some(_)) if low == high => true,
            (Relation::Equal, Some(0)) if is_address(terms[left].term) => false,
            (Relation::Equal, None) if is_symbol(right) && (is_symbol(left) || known.iter().any(is_other_symbol)) => {
                false
            }
            (Relation::Less, Some(bound)) if high < bound || bound <= low => high < bound,
            _ => return None,
        };
        Some(is_true == holds)
    }
}

fn is_address(term: Term) -> bool {
    matches!(
        term,
        Term::Variable(_) | Term::Global(..) | Term::Field(..) | Term::This | Term::Argument(_) | Term::Closure(_)
    )
}
