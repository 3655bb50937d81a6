//! The passes over a file that together see every `#if` arm.

use super::assumptions::Assumptions;
use super::conditionals::{ArmId, Conditionals, WHOLE_FILE};
use super::token::{Kind, Run, Token, link_brackets};
use super::units::Unit;
use crate::limits::{self, Limit};

/// What the passes must show. They take the same arms for both, so that an outline does not depend on which made it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Bodies,
    /// A function once, unless the arms in its body can change where it ends.
    Heads,
}

type Stretch = (Run, ArmId);

impl Conditionals {
    /// Calls `read` with tokens that take one arm of every `#if`, alike for like conditions, until all were seen.
    /// If told that a pass may follow, it returns the functions in order, so that none is read twice to no purpose.
    pub fn each_pass(
        &self,
        mut tokens: Vec<Token>,
        detail: Detail,
        mut read: impl FnMut(Vec<Token>, bool) -> Result<Vec<Unit>, Limit>,
    ) -> Result<(), Limit> {
        let mut stretches = self.stretches.clone();
        let mut unseen = vec![false; self.arms.len()];
        stretches.iter().for_each(|&(_, arm)| unseen[arm] = true);
        let mut is_balanced = None;
        let (mut passes, mut total) = (0, 0);
        while let Some(target) = unseen.iter().position(|&unseen| unseen) {
            let active = self.choose(target, &unseen, Assumptions::new(passes < limits::EXCLUSIVE_CONFIGURATIONS));
            unseen.iter_mut().zip(&active).for_each(|(unseen, active)| *unseen &= !active);
            let has_next = unseen.contains(&true);
            let taken = || stretches.iter().filter(|&&(_, arm)| active[arm]).map(|&(run, _)| run);
            let length: usize = taken().map(Run::len).sum();
            (passes, total) = (passes + 1, total + length + self.arms.len());
            if passes > limits::CONFIGURATIONS || total > limits::CONFIGURED_TOKENS {
                return Err(Limit::Configurations);
            }
            let mut chosen = Vec::new();
            if !has_next && length == tokens.len() {
                std::mem::swap(&mut chosen, &mut tokens);
            } else {
                chosen.reserve_exact(length);
                taken().for_each(|run| chosen.extend_from_slice(&tokens[run.indices()]));
            }
            link_brackets(&mut chosen);
            let functions = read(chosen, has_next)?;
            if !has_next {
                break;
            }
            if detail == Detail::Heads {
                is_balanced.get_or_insert_with(|| self.balanced_arms(&tokens));
            }
            stretches = without(&stretches, &active, &functions, is_balanced.as_deref());
        }
        // A file of directives alone has its pass too: that is where its macros belong.
        if passes == 0 {
            read(Vec::new(), false)?;
        }
        Ok(())
    }

    /// Whether each arm closes the braces that it opens, and no others.
    fn balanced_arms(&self, tokens: &[Token]) -> Vec<bool> {
        let mut depths = vec![Some(0u32); self.arms.len()];
        for &(run, arm) in self.stretches.iter().filter(|&&(_, arm)| arm != WHOLE_FILE) {
            depths[arm] = depths[arm].and_then(|depth| {
                tokens[run.indices()].iter().try_fold(depth, |depth, token| {
                    (depth + u32::from(token.kind == Kind::OpenBrace))
                        .checked_sub(u32::from(token.kind == Kind::CloseBrace))
                })
            });
        }
        depths.into_iter().map(|depth| depth == Some(0)).collect()
    }

    /// Which arms a pass takes: `target` for certain, and as many other unseen ones as agree with it.
    fn choose<'a>(&'a self, target: ArmId, unseen: &[bool], mut assumed: Assumptions<'a>) -> Vec<bool> {
        let mut leads_to_unseen = unseen.to_vec();
        for arm in (1..self.arms.len()).rev() {
            leads_to_unseen[self.arms[arm].parent] |= leads_to_unseen[arm];
        }
        let mut active = vec![false; self.arms.len()];
        active[WHOLE_FILE] = true;
        self.enclosing(target).for_each(|arm| active[arm] = true);
        self.requirements(target).for_each(|requirement| assumed.add(requirement));
        for first in 1..self.arms.len() {
            let group = || std::iter::successors(Some(first), |&arm| self.arms[arm].next);
            if self.arms[first].previous.is_some() || !active[self.arms[first].parent] || group().any(|arm| active[arm])
            {
                continue;
            }
            let agrees = |&arm: &ArmId| {
                !self.arms[arm].is_dead && self.own_requirements(arm).all(|requirement| assumed.allows(requirement))
            };
            if let Some(arm) = group().filter(|&arm| leads_to_unseen[arm]).find(agrees).or_else(|| group().find(agrees))
            {
                active[arm] = true;
                self.own_requirements(arm).for_each(|requirement| assumed.add(requirement));
            }
        }
        active
    }
}

/// Cuts out each function that no directive interrupts, and with `is_balanced` each whose body has only such arms.
/// The functions' indices count the tokens of `active` arms alone.
fn without(stretches: &[Stretch], active: &[bool], functions: &[Unit], is_balanced: Option<&[bool]>) -> Vec<Stretch> {
    let mut total = 0;
    let mut end_of = |&(run, arm): &Stretch| {
        total += if active[arm] { run.len() } else { 0 };
        total
    };
    let ends: Vec<usize> = stretches.iter().map(&mut end_of).collect();
    // A token's stretch, and its index among all the tokens.
    let locate = |chosen: usize| {
        let stretch = ends.partition_point(|&end| end <= chosen);
        (stretch, stretches[stretch].0.end - (ends[stretch] - chosen))
    };
    let holes = functions.iter().filter_map(|function| {
        let ((first, start), (last, end)) = (locate(function.run().start), locate(function.body.end - 1));
        let arm = stretches[first].1;
        let is_settled = first == last
            || is_balanced.is_some_and(|is_balanced| {
                function.body.start < ends[first]
                    && stretches[last].1 == arm
                    && stretches[first..last].iter().all(|&(_, inner)| inner == arm || is_balanced[inner])
            });
        is_settled.then(|| Run::new(start, end + 1))
    });
    let mut holes = holes.peekable();
    let mut rest = Vec::with_capacity(stretches.len());
    for &(mut run, arm) in stretches {
        while let Some(&hole) = holes.peek().filter(|hole| hole.start < run.end) {
            rest.push((run.until(hole.start), arm));
            run = run.from(hole.end.max(run.start));
            if hole.end > run.end {
                break;
            }
            holes.next();
        }
        rest.push((run, arm));
    }
    rest.retain(|(run, _)| !run.is_empty());
    rest
}
