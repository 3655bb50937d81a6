//! The `#if` structure of a file.

use rustc_hash::FxHashSet;

use super::directive::{Condition, Directive};
use super::token::{Run, Token};
use crate::limits::{self, Limit};
use crate::source::Span;

pub type ArmId = usize;
pub const WHOLE_FILE: ArmId = 0;
const NVRTC: &str = "__CUDACC_RTC__";

#[derive(Debug, Default)]
pub struct Arm {
    pub parent: ArmId,
    /// The arm before this one in the same `#if`.
    pub previous: Option<ArmId>,
    pub(super) next: Option<ArmId>,
    /// `None` for `#else`.
    pub condition: Option<Condition>,
    pub span: Span,
    /// Where the line that opens it ends.
    pub opening_end: u32,
    /// Under `#if 0`, or only for NVRTC, which compiles no host code.
    pub is_dead: bool,
    depth: usize,
}

pub struct Conditionals {
    pub arms: Vec<Arm>,
    /// The stretches of tokens between directives.
    pub(super) stretches: Vec<(Run, ArmId)>,
    /// The offset at which each of them starts.
    pub code_starts: Vec<u32>,
    /// Every directive that is not a conditional or dead.
    pub directives: Vec<(Directive, ArmId)>,
    /// The names that only NVRTC has: its own, and those that this file defines for it alone.
    nvrtc_flags: FxHashSet<String>,
}

impl Conditionals {
    pub fn read(text: &str, tokens: &[Token], lines: &[(Span, usize)]) -> Result<Self, Limit> {
        let file = Arm { span: Span::new(0, text.len()), ..Arm::default() };
        let directives = Vec::with_capacity(lines.len());
        let mut this = Self {
            arms: vec![file],
            stretches: Vec::new(),
            code_starts: Vec::new(),
            directives,
            nvrtc_flags: FxHashSet::default(),
        };
        let (mut current, mut start) = (WHOLE_FILE, 0);
        for &(line, index) in lines {
            this.add_stretch(tokens, Run::new(start, index), current);
            start = index;
            let directive = Directive::read(text, line);
            current = match directive.word(text) {
                "if" | "ifdef" | "ifndef" => this.open(current, None, &directive, text)?,
                "else" | "elif" | "elifdef" | "elifndef" if current != WHOLE_FILE => {
                    this.arms[current].span.end = line.start;
                    this.open(this.arms[current].parent, Some(current), &directive, text)?
                }
                "endif" if current != WHOLE_FILE => {
                    this.arms[current].span.end = line.end;
                    this.arms[current].parent
                }
                word => {
                    if word == "define" {
                        this.note_definition(&text[directive.name(text).range()], current);
                    }
                    if !this.arms[current].is_dead {
                        this.directives.push((directive, current));
                    }
                    current
                }
            };
        }
        this.add_stretch(tokens, Run::new(start, tokens.len()), current);
        Ok(this)
    }

    fn note_definition(&mut self, name: &str, arm: ArmId) {
        if !self.arms[arm].is_dead {
            self.nvrtc_flags.remove(name);
        } else if self.requirements(arm).any(|requirement| requirement == (NVRTC, true)) {
            self.nvrtc_flags.insert(name.to_owned());
        }
    }

    /// The value that a condition has in every build of host code.
    fn constant(&self, condition: &Condition) -> Option<bool> {
        match condition.text.as_str() {
            "0" | "false" | NVRTC => Some(!condition.holds),
            "1" | "true" => Some(condition.holds),
            text if self.nvrtc_flags.contains(text) => Some(!condition.holds),
            text => {
                let needs_false = text.split("&&").any(|term| matches!(term, "0" | NVRTC));
                (condition.holds && needs_false && !text.contains("||")).then_some(false)
            }
        }
    }

    fn add_stretch(&mut self, tokens: &[Token], run: Run, arm: ArmId) {
        if !run.is_empty() && !self.arms[arm].is_dead {
            self.stretches.push((run, arm));
            self.code_starts.push(tokens[run.start].span.start);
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
            || condition.as_ref().and_then(|condition| self.constant(condition)) == Some(false)
            || earlier.and_then(|arm| self.constant(arm.condition.as_ref()?)) == Some(true);
        let id = self.arms.len();
        if let Some(previous) = previous {
            self.arms[previous].next = Some(id);
        }
        let span = Span::new(directive.span.start as usize, text.len());
        self.arms.push(Arm {
            parent,
            previous,
            next: None,
            condition,
            span,
            opening_end: directive.span.end,
            is_dead,
            depth,
        });
        Ok(id)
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

    pub fn own_requirements(&self, arm: ArmId) -> impl Iterator<Item = (&str, bool)> {
        std::iter::successors(Some(arm), |&arm| self.arms[arm].previous).take(limits::CONFIGURATIONS).filter_map(
            move |tried| {
                let condition = self.arms[tried].condition.as_ref()?;
                Some((condition.text.as_str(), condition.holds == (tried == arm)))
            },
        )
    }
}
