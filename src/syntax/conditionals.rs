//! The `#if` structure of a file, and the passes that together see every arm.

use rustc_hash::FxHashMap;

use super::directive::Directive;
use super::token::{Kind, Run, Token, link_brackets};
use crate::limits::{self, Limit};
use crate::source::Span;

pub type ArmId = usize;
pub const WHOLE_FILE: ArmId = 0;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    /// Without `defined`, blanks and a leading `!`, so that `#ifndef A` and `#if !defined(A)` agree.
    pub text: String,
    pub holds: bool,
}

#[derive(Debug)]
pub struct Arm {
    pub parent: ArmId,
    /// The arm before this one in the same `#if`.
    pub previous: Option<ArmId>,
    next: Option<ArmId>,
    /// `None` for `#else`.
    pub condition: Option<Condition>,
    pub span: Span,
    /// Under `#if 0`.
    pub is_dead: bool,
    depth: usize,
}

pub struct Conditionals {
    pub arms: Vec<Arm>,
    /// The stretches of tokens between directives.
    stretches: Vec<(Run, ArmId)>,
    /// Every directive that is not a conditional or dead.
    pub directives: Vec<(Directive, ArmId)>,
}

impl Conditionals {
    pub fn read(text: &str, tokens: &[Token]) -> Result<Self, Limit> {
        let span = Span::new(0, text.len());
        let file =
            Arm { parent: WHOLE_FILE, previous: None, next: None, condition: None, span, is_dead: false, depth: 0 };
        let mut this = Self { arms: vec![file], stretches: Vec::new(), directives: Vec::new() };
        let (mut current, mut start) = (WHOLE_FILE, 0);
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Directive) {
            this.add_stretch(Run::new(start, index), current);
            start = index + 1;
            let directive = Directive::read(text, token.span);
            current = match directive.word(text) {
                "if" | "ifdef" | "ifndef" => this.open(current, None, &directive, text)?,
                "else" | "elif" | "elifdef" | "elifndef" if current != WHOLE_FILE => {
                    this.arms[current].span.end = token.span.start;
                    this.open(this.arms[current].parent, Some(current), &directive, text)?
                }
                "endif" if current != WHOLE_FILE => {
                    this.arms[current].span.end = token.span.end;
                    this.arms[current].parent
                }
                _ => {
                    if !this.arms[current].is_dead {
                        this.directives.push((directive, current));
                    }
                    current
                }
            };
        }
        this.add_stretch(Run::new(start, tokens.len()), current);
        Ok(this)
    }

    fn add_stretch(&mut self, run: Run, arm: ArmId) {
        if !run.is_empty() && !self.arms[arm].is_dead {
            self.stretches.push((run, arm));
        }
    }

    fn open(
        &mut self,
        parent: ArmId,
        previous: Option<ArmId>,
        directive: &Directive,
        text: &str,
    ) -> Result<ArmId, Limit> {
        let depth = self.arms[parent].depth + 1;
        if depth > limits::IF_NESTING {
            return Err(Limit::IfNesting);
        }
        let condition = directive.condition(text);
        let earlier = previous.map(|previous| &self.arms[previous]);
        let is_dead = self.arms[parent].is_dead
            || condition.as_ref().and_then(Condition::constant) == Some(false)
            || earlier.and_then(|arm| arm.condition.as_ref()?.constant()) == Some(true);
        let id = self.arms.len();
        if let Some(previous) = previous {
            self.arms[previous].next = Some(id);
        }
        let span = Span::new(directive.span.start as usize, text.len());
        self.arms.push(Arm { parent, previous, next: None, condition, span, is_dead, depth });
        Ok(id)
    }

    /// The tokens outside `#if 0`, with no directives.
    pub fn live_runs(&self) -> impl Iterator<Item = Run> {
        self.stretches.iter().map(|&(run, _)| run)
    }

    /// The innermost arm that holds `offset`.
    pub fn arm_at(&self, offset: u32) -> ArmId {
        let last_opened = self.arms.partition_point(|arm| arm.span.start <= offset).saturating_sub(1);
        self.enclosing(last_opened).find(|&arm| offset < self.arms[arm].span.end).unwrap_or(WHOLE_FILE)
    }

    /// Where the `#endif` of the `#if` that `arm` belongs to ends.
    pub fn group_end(&self, arm: ArmId) -> u32 {
        let last = std::iter::successors(Some(arm), |&arm| self.arms[arm].next).last().unwrap_or(arm);
        self.arms[last].span.end
    }

    /// `arm` and the arms around it, without the file itself.
    pub fn enclosing(&self, arm: ArmId) -> impl Iterator<Item = ArmId> {
        std::iter::successors(Some(arm), |&arm| Some(self.arms[arm].parent)).take_while(|&arm| arm != WHOLE_FILE)
    }

    /// Each condition that decides whether `arm` is compiled, and the truth value that it needs.
    pub fn requirements(&self, arm: ArmId) -> impl Iterator<Item = (&str, bool)> {
        self.enclosing(arm).flat_map(|arm| self.own_requirements(arm))
    }

    fn own_requirements(&self, arm: ArmId) -> impl Iterator<Item = (&str, bool)> {
        std::iter::successors(Some(arm), |&arm| self.arms[arm].previous).take(limits::CONFIGURATIONS).filter_map(
            move |tried| {
                let condition = self.arms[tried].condition.as_ref()?;
                Some((condition.text.as_str(), condition.holds == (tried == arm)))
            },
        )
    }

    /// Calls `read` with tokens that take one arm of every `#if`, alike for like conditions, until all were seen.
    /// It returns the runs of `tokens`, in order, that later passes may leave out.
    pub fn each_pass(
        &self,
        tokens: &[Token],
        mut read: impl FnMut(Vec<Token>, bool) -> Result<Vec<Run>, Limit>,
    ) -> Result<(), Limit> {
        let mut unseen = vec![false; self.arms.len()];
        self.stretches.iter().for_each(|&(_, arm)| unseen[arm] = true);
        let mut stretches = self.stretches.clone();
        let (mut passes, mut total) = (0, 0);
        while let Some(target) = unseen.iter().position(|&unseen| unseen) {
            let active = self.choose(target, &unseen);
            let taken = || stretches.iter().filter(|&&(_, arm)| active[arm]).map(|&(run, _)| run);
            let mut chosen = Vec::with_capacity(taken().map(Run::len).sum());
            taken().for_each(|run| chosen.extend_from_slice(&tokens[run.indices()]));
            (passes, total) = (passes + 1, total + chosen.len() + self.arms.len());
            if passes > limits::CONFIGURATIONS || total > limits::CONFIGURED_TOKENS {
                return Err(Limit::Configurations);
            }
            link_brackets(&mut chosen);
            unseen.iter_mut().zip(&active).for_each(|(unseen, active)| *unseen &= !active);
            stretches = without(&stretches, &read(chosen, unseen.contains(&true))?);
        }
        Ok(())
    }

    /// Which arms a pass takes: `target` for certain, and as many other unseen ones as agree with it.
    fn choose(&self, target: ArmId, unseen: &[bool]) -> Vec<bool> {
        let mut leads_to_unseen = unseen.to_vec();
        for arm in (1..self.arms.len()).rev() {
            leads_to_unseen[self.arms[arm].parent] |= leads_to_unseen[arm];
        }
        let mut active = vec![false; self.arms.len()];
        active[WHOLE_FILE] = true;
        self.enclosing(target).for_each(|arm| active[arm] = true);
        let mut assumed: FxHashMap<&str, bool> = self.requirements(target).collect();
        for first in 1..self.arms.len() {
            let group = || std::iter::successors(Some(first), |&arm| self.arms[arm].next);
            if self.arms[first].previous.is_some() || !active[self.arms[first].parent] || group().any(|arm| active[arm])
            {
                continue;
            }
            let agrees = |&arm: &ArmId| {
                !self.arms[arm].is_dead
                    && self
                        .own_requirements(arm)
                        .all(|(text, holds)| assumed.get(text).is_none_or(|&known| known == holds))
            };
            if let Some(arm) = group().filter(|&arm| leads_to_unseen[arm]).find(agrees).or_else(|| group().find(agrees))
            {
                active[arm] = true;
                assumed.extend(self.own_requirements(arm));
            }
        }
        active
    }
}

/// Each of `holes` lies within one stretch.
fn without(stretches: &[(Run, ArmId)], holes: &[Run]) -> Vec<(Run, ArmId)> {
    let mut holes = holes.iter().peekable();
    let mut rest = Vec::with_capacity(stretches.len());
    for &(mut run, arm) in stretches {
        while let Some(hole) = holes.next_if(|hole| hole.start < run.end) {
            rest.push((run.until(hole.start), arm));
            run = run.from(hole.end);
        }
        rest.push((run, arm));
    }
    rest.retain(|(run, _)| !run.is_empty());
    rest
}

impl Condition {
    fn constant(&self) -> Option<bool> {
        match self.text.as_str() {
            "0" | "false" => Some(!self.holds),
            "1" | "true" => Some(self.holds),
            text => (self.holds && text.starts_with("0&&") && !text.contains("||")).then_some(false),
        }
    }
}
