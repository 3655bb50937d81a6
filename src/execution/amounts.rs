//! Works out what a size or a count comes to: a constant, an upper bound, a product, or a rounded quotient.

use smallvec::SmallVec;

use super::conditions::{Condition, Relation};
use super::executor::Executor;
use super::state::State;
use super::term::{Origin, Term, Val};
use crate::ir::{Constant, Operator, Size};

#[derive(Clone, PartialEq)]
pub struct Product {
    pub scale: i64,
    pub sizes: SmallVec<[Size; 1]>,
    /// Sorted.
    pub others: SmallVec<[Val; 3]>,
}

impl Product {
    /// Its numbers and sizes together, if all those are known.
    pub fn bytes(&self) -> Option<i64> {
        self.sizes.iter().try_fold(self.scale, |all, size| all.checked_mul(size.bytes.into()).filter(|&it| it > 0))
    }
}

impl Executor<'_> {
    /// With named constants looked up.
    pub fn constant_of(&self, value: Val) -> Option<i64> {
        let of_both =
            |operator: Operator, left, right| operator.on_counts(self.constant_of(left)?, self.constant_of(right)?);
        match self.terms[value].term {
            Term::Constant(Constant::Symbol(key)) => self.project.number(self.function.id.file, key),
            Term::Constant(constant) => constant.number(),
            Term::Size(size) => (size.bytes > 0).then_some(size.bytes.into()),
            Term::Initial(cell) | Term::Later(cell, _) if let Term::Global(name, file, 0) = self.terms[cell].term => {
                self.project.number(file, name.key())
            }
            Term::Offset(left, right) => of_both(Operator::Add, left, right),
            Term::Operation(operator, left, right) => of_both(operator, left, right),
            _ => None,
        }
    }

    pub fn are_equal(&self, one: Val, other: Val) -> bool {
        one == other || self.constant_of(one).is_some_and(|it| self.constant_of(other) == Some(it))
    }

    /// The most that the guards on the way let it be, if it depends on one input alone.
    pub fn highest(&self, state: &State, value: Val) -> Option<i64> {
        match self.terms[value].term {
            Term::Operation(operator @ (Operator::Multiply | Operator::Divide), left, right)
                if let Some(by) = self.constant_of(right) =>
            {
                operator.on_counts(self.highest(state, left)?, by)
            }
            Term::Operation(Operator::Multiply, left, right) => {
                self.highest(state, right)?.checked_mul(self.constant_of(left)?)
            }
            Term::Offset(left, right) => self.highest(state, left)?.checked_add(self.constant_of(right)?),
            Term::Initial(_) if self.terms[value].is_exact => self.guarded_bound(state, value),
            _ => None,
        }
    }

    fn guarded_bound(&self, state: &State, value: Val) -> Option<i64> {
        let mut bound: Option<i64> = None;
        for Condition { left, relation, right, holds } in state.conditions.iter() {
            let most = match (relation, holds) {
                _ if !self.depends_on(left, value) && !self.depends_on(right, value) => continue,
                // Any other test of it may be the tighter one.
                _ if left != value && right != value => return None,
                (Relation::Less, true) if left == value => self.constant_of(right)? - 1,
                (Relation::Less, false) if right == value => self.constant_of(left)?,
                (Relation::Equal, true) => return None,
                _ => continue,
            };
            bound = Some(bound.map_or(most, |known| known.min(most)));
        }
        bound
    }

    pub fn depends_on(&self, value: Val, part: Val) -> bool {
        let is_arithmetic = matches!(self.terms[value].term, Term::Offset(..) | Term::Operation(..));
        // A value is made after its parts.
        value == part
            || (part < value
                && is_arithmetic
                && self.terms[value].term.children().iter().any(|&it| self.depends_on(it, part)))
    }

    pub fn product(&self, value: Val) -> Product {
        let mut product = Product { scale: 1, sizes: SmallVec::new(), others: SmallVec::new() };
        let mut pending: SmallVec<[Val; 4]> = [value][..].into();
        while let Some(factor) = pending.pop() {
            match (self.terms[factor].term, self.terms.number(factor)) {
                (Term::Operation(Operator::Multiply, left, right), _) => pending.extend([left, right]),
                (Term::Size(size), _) => product.sizes.push(size),
                (_, Some(number)) => product.scale = product.scale.saturating_mul(number),
                _ => product.others.push(factor),
            }
        }
        product.others.sort_unstable();
        product
    }

    /// For `(n + d - 1) / d`, `(n - 1) / d + 1` and `n / d + 1`, gives `d`.
    pub fn divisor_rounding_up(&self, value: Val) -> Option<Val> {
        match self.terms[value].term {
            Term::Offset(quotient, one) if self.terms.number(one) == Some(1) => match self.terms[quotient].term {
                Term::Operation(Operator::Divide, _, divisor) => Some(divisor),
                _ => None,
            },
            Term::Operation(Operator::Divide, sum, divisor) if let Term::Offset(_, added) = self.terms[sum].term => {
                let is_one_less = match self.terms[added].term {
                    Term::Offset(same, by) => same == divisor && self.terms.number(by) == Some(-1),
                    _ => self.constant_of(added).is_some_and(|it| self.constant_of(divisor) == it.checked_add(1)),
                };
                is_one_less.then_some(divisor)
            }
            _ => None,
        }
    }

    /// The `x`, `y` and `z` of a `dim3`, or of a number that stands for one.
    pub fn dimensions(&mut self, value: Val) -> [Val; 3] {
        let one = self.terms.of_number(1);
        match self.terms[value].term {
            Term::With(rest, name, field) => {
                let mut all = self.dimensions(rest);
                ["x", "y", "z"]
                    .iter()
                    .zip(&mut all)
                    .filter(|(it, _)| **it == name.text())
                    .for_each(|(_, it)| *it = field);
                all
            }
            Term::Operation(Operator::Dimensions, x, rest) if let Term::Operation(_, y, z) = self.terms[rest].term => {
                [x, y, z]
            }
            _ if self.terms[value].origin == Origin::Unset && self.seen.bare.contains(&value) => [one; 3],
            _ => [value, one, one],
        }
    }
}
