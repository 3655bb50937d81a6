//! Looks at the grid and the block of each launch.

use super::argument_fault::{BadLaunch, Extent};
use super::conditions::{Condition, Relation};
use super::executor::Executor;
use super::fault::Fault;
use super::state::State;
use super::term::{Term, Val};
use crate::ir::{Name, Operator};

const MOST_THREADS: i64 = 1024;
const MOST_BLOCK_DEPTH: i64 = 64;
const MOST_GRID_HEIGHT: i64 = 65_535;
const MOST_SHARED_BYTES: i64 = 48 << 10;

pub struct Geometry {
    pub grid: [Val; 3],
    pub block: [Val; 3],
    pub shared: Val,
}

impl Executor<'_> {
    /// `arguments` are the kernel's.
    pub fn on_geometry(&mut self, state: &State, geometry: &Geometry, kernel: Name, arguments: &[Val]) {
        let site = self.site(self.node);
        if let Some(problem) = self.past_limit(state, geometry).or_else(|| self.confusion(state, geometry)) {
            // On another path the sizes may differ, and whatever chose this one may rule the launch out.
            return self.suspect(state, None, None, Fault::Launch { site, problem });
        }
        let Geometry { grid, block, .. } = geometry;
        if let Term::Operation(Operator::Divide, count, divisor) = self.terms[grid[0]].term
            && self.are_equal(divisor, block[0])
            && self.constant_of(divisor) != Some(1)
            && let Some(position) = arguments.iter().position(|&it| it == count)
            && matches!(self.terms[count].term, Term::Initial(cell) if matches!(self.terms[cell].term, Term::Argument(_)))
        {
            self.seen.rounded_down.push((count, site, BadLaunch::RoundedDown { kernel, position }));
        }
    }

    fn past_limit(&self, state: &State, Geometry { grid, block, shared }: &Geometry) -> Option<BadLaunch> {
        // Under a branch, a zero is usually a counter's first value, which the branch rules out.
        if state.guesses.is_empty() && grid.iter().chain(block).any(|&size| self.terms.number(size) == Some(0)) {
            return Some(BadLaunch::Empty);
        }
        let past = |extent: Extent, sizes: &[Val], limit: i64| {
            let known = sizes.iter().filter_map(|&it| self.constant_of(it)).fold(1, i64::saturating_mul);
            let mut open = sizes.iter().filter(|&&it| self.constant_of(it).is_none());
            let (size, is_constant) = match (open.next(), open.next()) {
                _ if known > limit => (known, true),
                (Some(&only), None) if extent != Extent::SharedBytes => {
                    (self.highest(state, only)?.saturating_mul(known), false)
                }
                _ => return None,
            };
            (size > limit).then_some(BadLaunch::PastLimit { extent, size, limit, is_constant })
        };
        past(Extent::Threads, block, MOST_THREADS)
            .or_else(|| past(Extent::BlockDepth, &block[2..], MOST_BLOCK_DEPTH))
            .or_else(|| past(Extent::GridHeight, &grid[1..2], MOST_GRID_HEIGHT))
            .or_else(|| past(Extent::GridDepth, &grid[2..], MOST_GRID_HEIGHT))
            .or_else(|| past(Extent::SharedBytes, &[*shared], MOST_SHARED_BYTES))
    }

    /// The way in which each size was computed shows that it is meant for something else.
    fn confusion(&self, state: &State, Geometry { grid, block, .. }: &Geometry) -> Option<BadLaunch> {
        let counts_blocks_of = |value: Val, size: Val| {
            self.divisor_rounding_up(value)
                .is_some_and(|divisor| self.are_equal(divisor, size) && self.constant_of(size) != Some(1))
        };
        let is_bounded = |value: Val| {
            let is_upper_bound = |it: Condition| {
                it.relation == Relation::Less
                    && self.depends_on(value, if it.holds { it.left } else { it.right })
                    && self.constant_of(if it.holds { it.left } else { it.right }).is_none()
            };
            self.constant_of(value).is_some() || state.conditions.iter().any(is_upper_bound)
        };
        if counts_blocks_of(block[0], grid[0]) && self.divisor_rounding_up(grid[0]).is_none() && !is_bounded(block[0]) {
            return Some(BadLaunch::Swapped);
        }
        let Term::Operation(Operator::Multiply, one, other) = self.terms[grid[0]].term else { return None };
        let is_padded = |blocks: Val, size: Val| self.are_equal(size, block[0]) && counts_blocks_of(blocks, size);
        (is_padded(one, other) || is_padded(other, one)).then_some(BadLaunch::GridOfThreads)
    }

    /// A function that takes the remainder of the count, or what is left of it, has thought of that.
    pub fn conclude_launches(&mut self) {
        for (count, site, problem) in std::mem::take(&mut self.seen.rounded_down) {
            self.spend(self.terms.len() / 4);
            let looks_at_rest = |term: Term| {
                use Operator::*;
                matches!(term, Term::Operation(Remainder | Mask | Subtract | Equal, left, right) if left == count || right == count)
            };
            if !self.terms.iter().any(|(_, term)| looks_at_rest(term)) {
                self.seen.faults.push(Fault::Launch { site, problem });
            }
        }
    }
}
